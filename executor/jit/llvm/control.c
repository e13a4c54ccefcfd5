// A small loop or branch as one function, with the kernels inside it written in place.
#include "executor/jit/llvm/emitter-private.h"

typedef struct {
    LLVMValueRef temporaries, budget;
    LLVMBasicBlockRef stopped;
} Control;

static LLVMValueRef byte_offset(Emitter *e, LLVMValueRef base, int64_t bytes) {
    return LLVMBuildGEP2(e->builder, int_type(e, 8), base,
                         (LLVMValueRef[]){int64_constant(e, bytes)}, 1, "");
}

// A temporary is at a fixed distance from the others. Any other buffer says where it is this run.
static LLVMValueRef address_of(Emitter *e, const Control *control, const Value *array) {
    const Buffer *buffer = value_buffer(array);
    if (buffer->kind == BUFFER_TEMPORARY)
        return byte_offset(e, control->temporaries, buffer->offset);
    LLVMValueRef field =
        LLVMConstIntToPtr(int64_constant(e, (intptr_t)&buffer->address), pointer_type(e));
    return LLVMBuildLoad2(e->builder, pointer_type(e), field, "array");
}

static LLVMValueRef load_selector(Emitter *e, const Control *control, const Thunk *thunk) {
    const Value *selector = thunk->inputs.at[0];
    return LLVMBuildLoad2(e->builder, memory_type(e, selector->shape->type),
                          address_of(e, control, selector), "selector");
}

static void emit_generated(Emitter *e, const Control *control, const Thunk *thunk) {
    g_autofree LLVMValueRef *arrays = g_new(LLVMValueRef, thunk->generated->array_count);
    for (int i = 0; i < thunk->generated->array_count; i++)
        arrays[i] = address_of(e, control, thunk_array(thunk, i));
    emit_kernel_body(e, thunk->generated, arrays, NULL, NULL);
}

static void continue_in(Emitter *e, LLVMBasicBlockRef block) {
    LLVMBuildBr(e->builder, block);
    LLVMPositionBuilderAtEnd(e->builder, block);
}

// Takes `steps` from the budget, and leaves the function if it is spent or the run is cancelled.
static void spend(Emitter *e, const Control *control, int64_t steps) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef steps_left = byte_offset(e, control->budget, offsetof(Budget, steps_left));
    LLVMValueRef left = LLVMBuildSub(b, LLVMBuildLoad2(b, int_type(e, 64), steps_left, ""),
                                     int64_constant(e, steps), "");
    LLVMBuildStore(b, left, steps_left);
    LLVMValueRef flag = LLVMBuildLoad2(
        b, pointer_type(e), byte_offset(e, control->budget, offsetof(Budget, cancelled)), "");
    LLVMValueRef cancelled = LLVMBuildLoad2(b, int_type(e, 32), flag, "cancelled");
    LLVMSetVolatile(cancelled, true);
    LLVMValueRef stop = LLVMBuildOr(b, LLVMBuildICmp(b, LLVMIntSLT, left, int64_constant(e, 0), ""),
                                    LLVMBuildIsNotNull(b, cancelled, ""), "");
    LLVMBasicBlockRef go_on = add_block(e, "go_on");
    LLVMBuildCondBr(b, stop, control->stopped, go_on);
    LLVMPositionBuilderAtEnd(b, go_on);
}

static void emit_thunk(Emitter *e, const Control *control, const Thunk *thunk);

static void emit_sequence(Emitter *e, const Control *control, const Sequence *sequence) {
    HLO_EACH (thunk, *sequence)
        emit_thunk(e, control, thunk);
}

static void emit_loop(Emitter *e, const Control *control, const Thunk *loop) {
    LLVMBasicBlockRef condition = add_block(e, "condition"), body = add_block(e, "body"),
                      after = add_block(e, "after_loop");
    continue_in(e, condition);
    emit_sequence(e, control, &loop->sequences[0]);
    LLVMBuildCondBr(e->builder, LLVMBuildIsNotNull(e->builder, load_selector(e, control, loop), ""),
                    body, after);
    LLVMPositionBuilderAtEnd(e->builder, body);
    spend(e, control, 1 + loop->sequences[0].count + loop->sequences[1].count);
    emit_sequence(e, control, &loop->sequences[1]);
    LLVMBuildBr(e->builder, condition);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

// The last branch also takes every index that is out of range. A true predicate picks the first.
static void emit_branch(Emitter *e, const Control *control, const Thunk *branch) {
    LLVMValueRef selector = load_selector(e, control, branch);
    int last = branch->sequence_count - 1;
    LLVMBasicBlockRef otherwise = add_block(e, "branch"), after = add_block(e, "after_branch");
    LLVMValueRef choice = LLVMBuildSwitch(e->builder, selector, otherwise, last);
    for (int i = 0; i <= last; i++) {
        LLVMBasicBlockRef block = i < last ? add_block(e, "branch") : otherwise;
        if (i < last)
            LLVMAddCase(
                choice,
                int_like(e, selector, branch->inputs.at[0]->shape->type == HLO_PRED ? 1 : i),
                block);
        LLVMPositionBuilderAtEnd(e->builder, block);
        emit_sequence(e, control, &branch->sequences[i]);
        LLVMBuildBr(e->builder, after);
    }
    LLVMPositionBuilderAtEnd(e->builder, after);
}

static void emit_thunk(Emitter *e, const Control *control, const Thunk *thunk) {
    switch (thunk->kind) {
    case THUNK_GENERATED: emit_generated(e, control, thunk); break;
    case THUNK_LOOP: emit_loop(e, control, thunk); break;
    case THUNK_BRANCH: emit_branch(e, control, thunk); break;
    default:
        LLVMBuildMemCpy(e->builder, address_of(e, control, thunk->output), 1,
                        address_of(e, control, thunk->inputs.at[0]), 1,
                        int64_constant(e, thunk->output->shape->bytes));
    }
}

void emit_control_function(Emitter *e, const Thunk *control, const char *name) {
    LLVMTypeRef verdict = int_type(e, 8);
    begin_function(
        e, name,
        LLVMFunctionType(verdict, (LLVMTypeRef[]){pointer_type(e), pointer_type(e)}, 2, false));
    Control state = {LLVMGetParam(e->function, 0), LLVMGetParam(e->function, 1),
                     add_block(e, "stopped")};
    emit_thunk(e, &state, control);
    LLVMBuildRet(e->builder, LLVMConstInt(verdict, true, false));
    LLVMPositionBuilderAtEnd(e->builder, state.stopped);
    LLVMBuildRet(e->builder, LLVMConstInt(verdict, false, false));
}
