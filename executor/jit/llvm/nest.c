// The loops of a kernel, with each node placed in the outermost one that can hold it.
#include "executor/jit/llvm/emitter-private.h"

typedef struct {
    LLVMValueRef begin, end;
} Range;

// A loop that turns at least once, or straight code where it turns exactly once.
typedef struct {
    LLVMValueRef counter, end;
    LLVMBasicBlockRef header;
    LLVMValueRef *carried; // the accumulators' phis, or NULL
} Loop;

LLVMBasicBlockRef add_block(Emitter *e, const char *name) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

void begin_function(Emitter *e, const char *name, LLVMTypeRef type) {
    e->function = LLVMAddFunction(e->module, name, type);
    unsigned never_throws = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));
    LLVMAddAttributeAtIndex(e->function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(e->context, never_throws, 0));
    LLVMPositionBuilderAtEnd(e->builder, add_block(e, "entry"));
}

static LLVMValueRef add_phi(Emitter *e, LLVMValueRef initial, LLVMBasicBlockRef before,
                            const char *name) {
    LLVMValueRef phi = LLVMBuildPhi(e->builder, LLVMTypeOf(initial), name);
    LLVMAddIncoming(phi, &initial, &before, 1);
    return phi;
}

static Loop open_loop(Emitter *e, NestState *state, Range range, bool accumulates,
                      const char *name) {
    if (LLVMIsConstant(range.end) && LLVMConstIntGetSExtValue(range.end) == 1)
        return (Loop){range.begin};
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    Loop loop = {.end = range.end, .header = add_block(e, name)};
    LLVMBuildBr(e->builder, loop.header);
    LLVMPositionBuilderAtEnd(e->builder, loop.header);
    loop.counter = add_phi(e, range.begin, before, name);
    int count = accumulates ? state->nest->accumulators.count : 0;
    for (int i = 0; i < count; i++)
        state->accumulators[i] = add_phi(e, state->accumulators[i], before, "running");
    loop.carried = g_memdup2(state->accumulators, count * sizeof(LLVMValueRef));
    return loop;
}

static void close_loop(Emitter *e, NestState *state, Loop loop) {
    if (!loop.header)
        return;
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->builder), after = add_block(e, "after");
    LLVMValueRef next = LLVMBuildNSWAdd(e->builder, loop.counter, int64_constant(e, 1), "");
    LLVMAddIncoming(loop.counter, &next, &latch, 1);
    for (int i = 0; loop.carried && i < state->nest->accumulators.count; i++)
        LLVMAddIncoming(loop.carried[i], &state->accumulators[i], &latch, 1);
    LLVMBuildCondBr(e->builder, LLVMBuildICmp(e->builder, LLVMIntNE, next, loop.end, ""),
                    loop.header, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
    g_free(loop.carried);
}

// Emits the nodes, not yet emitted, that vary with nothing outside `known`.
static void emit_ready(Emitter *e, NestState *state, unsigned known) {
    HLO_EACH (node, state->nest->nodes)
        if (!state->values[node->id] && !(node->varies & ~(known | VARIES_LANE)))
            state->values[node->id] = emit_node(e, state, node);
}

static void set_accumulators(Emitter *e, NestState *state, bool initial) {
    const Nest *nest = state->nest;
    for (int i = 0; i < nest->accumulators.count; i++) {
        Accumulator accumulator = nest->accumulators.at[i];
        state->accumulators[i] = splat(
            e, state->values[(initial ? accumulator.initial : accumulator.next)->id], nest->width);
    }
}

static Range whole(Emitter *e, int64_t count) {
    return (Range){int64_constant(e, 0), int64_constant(e, count)};
}

// What is emitted until close_if runs only where `condition` holds.
static LLVMBasicBlockRef open_if(Emitter *e, LLVMValueRef condition, const char *name) {
    if (condition == LLVMConstAllOnes(int_type(e, 1)))
        return NULL;
    LLVMBasicBlockRef work = add_block(e, name), done = add_block(e, "done");
    LLVMBuildCondBr(e->builder, condition, work, done);
    LLVMPositionBuilderAtEnd(e->builder, work);
    return done;
}

static void close_if(Emitter *e, LLVMBasicBlockRef done) {
    if (!done)
        return;
    LLVMBuildBr(e->builder, done);
    LLVMPositionBuilderAtEnd(e->builder, done);
}

// The work on the vector at `state->column`.
static void emit_vector(Emitter *e, NestState *state) {
    if (state->nest->fold == FOLD_COLUMNS) {
        emit_ready(e, state, VARIES_ROW | VARIES_STEP | VARIES_COLUMN | VARIES_RUNNING);
        set_accumulators(e, state, false);
        return;
    }
    emit_ready(e, state, VARIES_ROW | VARIES_COLUMN);
    if (state->nest->fold == FOLD_STEPS) {
        set_accumulators(e, state, true);
        Loop steps = open_loop(e, state, whole(e, state->nest->steps), true, "step");
        state->step = steps.counter;
        emit_ready(e, state, VARIES_ROW | VARIES_COLUMN | VARIES_STEP | VARIES_RUNNING);
        set_accumulators(e, state, false);
        close_loop(e, state, steps);
        emit_ready(e, state, VARIES_ROW | VARIES_COLUMN | VARIES_FINISHED);
    }
}

static void emit_vectors(Emitter *e, NestState *state, Range columns) {
    Loop vectors = open_loop(e, state, columns, state->nest->fold == FOLD_COLUMNS, "column");
    state->column = vectors.counter;
    emit_vector(e, state);
    close_loop(e, state, vectors);
}

// Before AVX-512 a masked store is slow, and narrow elements have no masked moves at all. So a
// short body is written twice: for the whole vectors, and for the last.
static bool peels_tail(const Emitter *e, const Nest *nest) {
    enum { MOST_NODES = 96 };
    return e->lanes < 16 && nest->tail && nest_vector_count(nest) > 2 &&
           nest->nodes.count <= MOST_NODES;
}

static void emit_columns(Emitter *e, NestState *state, Range columns) {
    const Nest *nest = state->nest;
    if (!peels_tail(e, nest)) {
        emit_vectors(e, state, columns);
        return;
    }
    LLVMBuilderRef b = e->builder;
    LLVMValueRef last = int64_constant(e, nest_vector_count(nest) - 1);
    LLVMValueRef has_last = LLVMBuildICmp(b, LLVMIntSGT, columns.end, last, "");
    columns.end = LLVMBuildSelect(b, has_last, last, columns.end, "");

    size_t bytes = nest->id_count * sizeof(LLVMValueRef);
    g_autofree LLVMValueRef *outside = g_memdup2(state->values, bytes);
    state->values[nest->tail->id] = LLVMConstAllOnes(with_width(int_type(e, 1), nest->width));
    LLVMBasicBlockRef done =
        open_if(e, LLVMBuildICmp(b, LLVMIntSLT, columns.begin, columns.end, ""), "whole");
    emit_vectors(e, state, columns);
    close_if(e, done);

    memcpy(state->values, outside, bytes);
    done = open_if(e, has_last, "tail");
    state->column = last;
    emit_vector(e, state);
    close_if(e, done);
}

static void emit_folded_columns(Emitter *e, NestState *state, Range columns) {
    set_accumulators(e, state, true);
    Loop steps = open_loop(e, state, whole(e, state->nest->steps), true, "step");
    state->step = steps.counter;
    emit_ready(e, state, VARIES_ROW | VARIES_STEP);
    emit_columns(e, state, columns);
    close_loop(e, state, steps);
    emit_ready(e, state, VARIES_ROW | VARIES_FINISHED);
}

static LLVMValueRef share_boundary(Emitter *e, LLVMValueRef count, LLVMValueRef part,
                                   LLVMValueRef part_count) {
    return LLVMBuildUDiv(e->builder, LLVMBuildMul(e->builder, count, part, ""), part_count, "");
}

static Range share_of(Emitter *e, LLVMValueRef count, LLVMValueRef part, LLVMValueRef part_count) {
    LLVMValueRef next_part = LLVMBuildAdd(e->builder, part, int64_constant(e, 1), "");
    return (Range){share_boundary(e, count, part, part_count),
                   share_boundary(e, count, next_part, part_count)};
}

static void emit_rows(Emitter *e, NestState *state, Range rows, Range columns) {
    emit_ready(e, state, 0);
    Loop loop = open_loop(e, state, rows, false, "row");
    state->row = loop.counter;
    emit_ready(e, state, VARIES_ROW);
    (state->nest->fold == FOLD_COLUMNS ? emit_folded_columns : emit_columns)(e, state, columns);
    close_loop(e, state, loop);
}

static void emit_nest(Emitter *e, NestState *state, LLVMValueRef part, LLVMValueRef part_count) {
    const Nest *nest = state->nest;
    Range rows = whole(e, nest->rows), columns = whole(e, nest_vector_count(nest));
    if (!part) {
        emit_rows(e, state, rows, columns);
        return;
    }
    Range *shared = nest_splits_rows(nest) ? &rows : &columns;
    *shared = share_of(e, shared->end, part, part_count);
    LLVMBasicBlockRef done =
        open_if(e, LLVMBuildICmp(e->builder, LLVMIntSLT, shared->begin, shared->end, ""), "share");
    emit_rows(e, state, rows, columns);
    close_if(e, done);
}

// Threads share the result, not the updates, so each element gets its updates in their order.
static void emit_scatter(Emitter *e, NestState *state, LLVMValueRef part, LLVMValueRef part_count) {
    LLVMBuilderRef b = e->builder;
    const Nest *nest = state->nest;
    Range own = whole(e, state->kernel->computation->root->shape->elements);
    if (part)
        own = share_of(e, own.end, part, part_count);
    LLVMValueRef own_count = LLVMBuildSub(b, own.end, own.begin, "");
    emit_ready(e, state, 0);
    Loop loop = open_loop(e, state, whole(e, nest->rows), false, "row");
    state->row = loop.counter;
    emit_ready(e, state, VARIES_ROW);
    LLVMValueRef lands =
        nest->lands ? state->values[nest->lands->id] : LLVMConstAllOnes(int_type(e, 1));
    if (part) {
        LLVMValueRef distance = LLVMBuildSub(b, state->values[nest->target->id], own.begin, "");
        lands = LLVMBuildAnd(b, lands, LLVMBuildICmp(b, LLVMIntULT, distance, own_count, ""), "");
    }
    LLVMBasicBlockRef done = open_if(e, lands, "lands");
    emit_columns(e, state, whole(e, nest_vector_count(nest)));
    close_if(e, done);
    close_loop(e, state, loop);
}

void emit_kernel_body(Emitter *e, const LoopKernel *kernel, const LLVMValueRef *arrays,
                      LLVMValueRef part, LLVMValueRef part_count) {
    for (int i = 0; i < kernel->nests.count; i++) {
        const Nest *nest = &kernel->nests.at[i];
        g_autofree LLVMValueRef *values = g_new0(LLVMValueRef, nest->id_count);
        g_autofree LLVMValueRef *accumulators = g_new0(LLVMValueRef, nest->accumulators.count);
        NestState state = {kernel, nest, arrays, values, .accumulators = accumulators};
        (kernel->scatters ? emit_scatter : emit_nest)(e, &state, part, part_count);
    }
}

void emit_kernel_function(Emitter *e, const LoopKernel *kernel, const char *name) {
    LLVMTypeRef parameters[] = {pointer_type(e), int_type(e, 64), int_type(e, 64)};
    begin_function(e, name,
                   LLVMFunctionType(LLVMVoidTypeInContext(e->context), parameters, 3, false));
    g_autofree LLVMValueRef *arrays = g_new(LLVMValueRef, kernel->array_count);
    for (int i = 0; i < kernel->array_count; i++) {
        LLVMValueRef place =
            LLVMBuildGEP2(e->builder, pointer_type(e), LLVMGetParam(e->function, 0),
                          (LLVMValueRef[]){int64_constant(e, i)}, 1, "");
        arrays[i] = LLVMBuildLoad2(e->builder, pointer_type(e), place, "array");
    }
    emit_kernel_body(e, kernel, arrays, kernel->runs_in_parts ? LLVMGetParam(e->function, 1) : NULL,
                     LLVMGetParam(e->function, 2));
    LLVMBuildRetVoid(e->builder);
}
