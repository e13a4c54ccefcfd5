// The making of one nest's nodes.
#pragma once

#include "executor/jit/loops/loops-private.h"

typedef struct {
    HloArena *arena;
    Nest *nest;
    GHashTable *nodes;    // to find equal ones
    GPtrArray *order;     // by id
    GHashTable *elements; // what lower_element has answered
    const Node *column, *lane;
    int accumulated; // a scatter's result, whose loads and stores may not leave their loop; or -1
} Lowering;

// One element of an array.
typedef struct {
    const Node *index[HLO_MAX_RANK];
    const Node *offset; // row-major
    const Node *guard;  // where this is false the element does not exist; NULL for always
} Position;

enum { CYCLES_IN_A_PART = 6000 }; // below this, another thread would arrive too late to help

// What one nest is to do.
typedef struct {
    const HloInstruction *root;
    const HloShape *space; // whose elements the loops visit
    bool is_piece;         // of a concatenate, whose operands each get a nest
    int piece;
    int64_t piece_start;
    Fold fold;
    int lanes;
    // A short last dimension, such as a point's coordinates, is written out this many times; or 1.
    // A reduction then has accumulators for each, and any other nest takes whole points in a turn.
    int copies;
} NestSpec;

static inline bool is_reduced(const NestSpec *spec, int dim) {
    return spec->fold != FOLD_NONE &&
           hlo_ints_find(hlo_attr_ints(spec->root, HLO_ATTR_DIMENSIONS), dim) >= 0;
}

#pragma GCC visibility push(hidden)

// ---- node.c

Lowering lowering_new(HloArena *arena, Nest *nest);
void lowering_clear(Lowering *l);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lowering, lowering_clear)

// The nest's node that equals `draft`. What the operands vary with is added to its own.
const Node *node_intern(Lowering *l, const Node *draft);
const Node *node_constant(Lowering *l, const HloLiteral *scalar);
const Node *node_operation(Lowering *l, HloOpcode opcode, HloType type, const Node *const *operands,
                           int count);
const Node *node_binary(Lowering *l, HloOpcode opcode, const Node *a, const Node *b);
const Node *node_convert(Lowering *l, const Node *element, HloType type);
// For these two a NULL guard is true.
const Node *node_both(Lowering *l, const Node *a, const Node *b);
const Node *node_select(Lowering *l, const Node *guard, const Node *chosen, const Node *otherwise);

// ---- index.c

const Node *index_constant(Lowering *l, int64_t value);
const Node *index_variable(Lowering *l, Varies which, int64_t count);
// a * scale + b
const Node *index_scale_add(Lowering *l, const Node *a, int64_t scale, const Node *b);
const Node *index_quotient(Lowering *l, const Node *index, int64_t divisor);
const Node *index_remainder(Lowering *l, const Node *index, int64_t divisor);
const Node *index_clamp(Lowering *l, const Node *element, int64_t highest);
// The same without the work, for use only under a guard that the element is in that range.
const Node *index_trust(Lowering *l, const Node *element, int64_t highest);
// A guard that 0 <= index < size, or NULL where that always holds.
const Node *index_within(Lowering *l, const Node *index, int64_t size);
// A sum without one of its terms.
const Node *index_without(Lowering *l, const Node *index, const Node *term);

// Sets the listed dimensions of `position` from a row-major count over just those.
void position_spread(Lowering *l, Position *position, const HloShape *shape, HloInts dims,
                     const Node *count);
// Sets the offset, once every dimension has its index.
void position_finish(Lowering *l, Position *position, const HloShape *shape);

// ---- access.c. `shape` is the array's.

const Node *node_load(Lowering *l, int array, const HloShape *shape, const Position *position);
const Node *node_store(Lowering *l, int array, const HloShape *shape, const Node *offset,
                       const Node *element, const Node *guard);

// ---- nest.c, body.c and cost.c

// The cheapest nest for the spec. For a reduction, `fold` is FOLD_STEPS.
Nest nest_choose(HloArena *arena, NestSpec spec);
void lower_body(Lowering *l, const NestSpec *spec, const Position *at);
double nest_estimate_cycles(const Nest *nest);

// ---- element.c

const Node *lower_element(Lowering *l, const HloInstruction *instruction, const Position *position);
const Node *lower_scalar(Lowering *l, const HloInstruction *scalar);
// Applies a reducer or a map's function, giving one result for each member of its root.
void lower_function(Lowering *l, const HloComputation *function, const Node *const *arguments,
                    const Node **results);
// The type in which a reduction keeps its running value, and one step of it.
HloType running_type(const HloInstruction *reduction);
const Node *lower_combination(Lowering *l, const HloInstruction *reduction, const Node *running,
                              const Node *element);

// ---- movement.c: the element of an instruction that reads its operands at other positions.

const Node *lower_movement(Lowering *l, const HloInstruction *instruction,
                           const Position *position);
// Where an element of a gather's result or a scatter's updates lies in the operand. With NULL
// `inside`, its window is moved to fit; or else that gains the guard that the window does fit.
Position window_position(Lowering *l, const HloInstruction *instruction, const Position *at,
                         const Node **inside);

#pragma GCC visibility pop
