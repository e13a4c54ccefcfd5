// The state of planning, shared by its files.
//
// A computation is planned once for each place that calls it, along one timeline for the whole
// program. Tuples and reshapes only rename memory. A value overwrites an operand that dies with it
// where its kernel allows, and a computation's results are made where its caller wants them.
#pragma once

#include "executor/jit/plan-private.h"

enum { USED_TO_THE_END = INT_MAX };

typedef struct {
    Plan *plan;
    HloRuntime *runtime;
    int lanes;
    GHashTable *kernels; // by equivalent computation
    int time;
    int scope_count;
    GError **error;
} Planner;

// One planning of a computation.
typedef struct {
    Sequence *sequence;
    int id;
    Value **values; // by instruction index
} Scope;

#pragma GCC visibility push(hidden)

// ---- values.c

// A value of `shape` whose arrays have storage of their own, but no buffers yet.
Value *value_new(Planner *p, const HloShape *shape);
// The buffers of `outer` as a called computation sees them.
Value *value_enter(Planner *p, const Value *outer, bool writable);
// Gives each instruction its value, and each storage its last use.
void scope_find_values(Planner *p, Scope *scope, const HloComputation *computation,
                       Value *const *parameters);
// Whether a loop's body passes this member of its state on as it got it.
bool loop_keeps_member(const HloInstruction *loop, int member);
bool is_alias(const HloInstruction *instruction);

// ---- buffers.c

Buffer *buffer_new(Planner *p, const Scope *scope, BufferKind kind, const Value *array,
                   const char *name);
// New temporaries for the arrays of `value` that have no buffer.
void value_allocate(Planner *p, const Scope *scope, Value *value, const char *name);
// Extends the lives of the value's buffers to now.
void value_touch(Planner *p, const Value *value);
Thunk *thunk_new(Planner *p, ThunkKind kind, const HloInstruction *instruction, Value *output);
// Appends a thunk whose inputs and output have their buffers.
void thunk_append(Planner *p, Scope *scope, Thunk *thunk);
void append_copy(Planner *p, Scope *scope, const HloInstruction *reason, Value *from, Value *to);
// Whether `array` may be overwritten by the instruction that reads it.
bool dies_at(const Value *array, const HloInstruction *reader);
// Chooses where a kernel writes, and appends it.
void append_kernel(Planner *p, Scope *scope, Thunk *thunk);
// Ends a scope by leaving `from` in the buffers of `to`.
void deliver(Planner *p, Scope *scope, const HloInstruction *root, Value *from, Value *to);

#pragma GCC visibility pop
