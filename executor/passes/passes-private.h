// The passes, and the tools that they share.
//
// Every pass keeps instructions with side effects in the order of the text, which is the order in
// which both engines run them.
#pragma once

#include "executor/passes/pipeline.h"
#include "libgraph/ir/edit.h"

#pragma GCC visibility push(hidden)

typedef bool PassFunc(HloModule *module, GError **error);
PassFunc pass_expand_library_calls, pass_inline_calls, pass_simplify_tuples, pass_dce, pass_cse,
    pass_unroll_loops, pass_fold_constants, pass_expand, pass_split_complex, pass_simplify_movement,
    pass_simplify_algebra, pass_hoist_invariants, pass_canonicalize_products,
    pass_expand_small_dots, pass_split_reductions, pass_fuse, pass_schedule;

// ---- rewrite.c

// What a pass knows of the module's computations, by id, as they were when it began.
typedef struct {
    bool *has_effect; // it, or something that it calls
    bool *is_stepped; // the entry, or a loop's, branch's or call's: not a reducer or a fusion
    int count;
} Roles;

Roles roles_find(const HloModule *module);
void roles_clear(Roles *roles);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Roles, roles_clear)
bool roles_has_effect(const Roles *roles, const HloInstruction *instruction);

// Returns what is to stand in for `instruction`, or NULL to keep it. Instructions that it adds to
// the computation are placed just before `instruction`.
typedef HloInstruction *RewriteFunc(HloInstruction *instruction, void *data);

// Offers each instruction in order, with its operands already rewritten, then removes dead code.
// Returns whether anything was replaced.
bool rewrite_computation(HloComputation *computation, const Roles *roles, RewriteFunc *rewrite,
                         void *data);
// Does so in each stepped computation until nothing changes, leaving dynamic shapes alone.
void rewrite_module(HloModule *module, RewriteFunc *rewrite, void *data);
void remove_dead_instructions(HloComputation *computation, const Roles *roles);

// `value` as `user` must see it where it read `original`: a copy where the two differ in a dynamic
// dimension, or in a layout that a bitcast depends on. `user` is NULL for a root.
HloInstruction *adapt_operand(HloComputation *into, const HloInstruction *user,
                              const HloInstruction *original, HloInstruction *value);

// ---- compose.c: new instructions beside `origin`, with its metadata.

const HloShape *array_beside(const HloInstruction *origin, HloType type, HloInts dims);
// Takes over `literal`.
HloInstruction *add_constant(const HloInstruction *origin, HloLiteral *literal);
HloInstruction *add_tuple_member(const HloInstruction *origin, HloInstruction *tuple, int index);
// The result has the element type of `origin`.
HloInstruction *add_reduce(const HloInstruction *origin, HloInstruction *operand,
                           HloInstruction *initial, HloComputation *reducer, HloInts reduced);
// These three return the operand itself where it needs no change.
HloInstruction *add_reshape(const HloInstruction *origin, HloInstruction *operand, HloInts dims);
HloInstruction *add_transpose(const HloInstruction *origin, HloInstruction *operand,
                              HloInts permutation);
HloInstruction *add_broadcast(const HloInstruction *origin, HloInstruction *operand, HloInts dims,
                              HloInts mapping);

// The scalar that every element of a constant, or of a broadcast one, equals; or NULL.
const HloLiteral *splat_value(const HloInstruction *instruction);
bool has_static_shapes(const HloInstruction *instruction);

// ---- inline_calls.c

// Copies `callee` beside `caller`, and returns the copy of its root. A copy keeps its name where
// `names`, those of the caller's computation, lacks it; with NULL each gets a new one.
HloInstruction *add_inlined(const HloInstruction *caller, const HloComputation *callee,
                            HloInstruction *const *arguments, GHashTable *names);

// ---- arithmetic.c: both leave the module tidy.

bool arithmetic_before_passes(HloModule *module, HloArithmetic arithmetic, GError **error);
bool arithmetic_after_passes(HloModule *module, HloArithmetic arithmetic, GError **error);

// ---- equivalence.c

// The same operations on the same parameters, whatever their names and metadata.
bool computations_equivalent(const HloComputation *a, const HloComputation *b);
uint64_t computation_hash(const HloComputation *computation);
// The same, of two instructions apart from their operands.
bool operations_equivalent(const HloInstruction *a, const HloInstruction *b);

#pragma GCC visibility pop
