// The kernel of every element-wise instruction.
#include "executor/kernels/elementwise/loops-private.h"
#include "executor/kernels/families-private.h"

typedef struct {
    const HloElementwise *operation;
    HloLiteral *const *operands;
    HloLiteral *result;
} ElementwiseCall;

static void run_range(void *data, int64_t begin, int64_t end, int worker) {
    const ElementwiseCall *call = data;
    const void *in[3];
    for (int i = 0; i < call->operation->arity; i++)
        in[i] = hlo_element_address(call->operands[i], begin);
    hlo_elementwise_run(call->operation, hlo_element_address(call->result, begin), in, end - begin);
}

// A scalar beside arrays, such as a bound of clamp, stands for every element.
static void run_range_with_scalars(void *data, int64_t begin, int64_t end, int worker) {
    const ElementwiseCall *call = data;
    HloBlock repeated[3];
    for (int64_t start = begin; start < end; start += HLO_BLOCK) {
        int64_t length = MIN(HLO_BLOCK, end - start);
        const void *in[3];
        for (int i = 0; i < call->operation->arity; i++) {
            const HloLiteral *operand = call->operands[i];
            if (operand->rank == 0 && start == begin)
                hlo_copy_repeated(NULL, repeated[i].bytes, operand->data, length,
                                  hlo_type_bytes(operand->type));
            in[i] = operand->rank == 0 ? repeated[i].bytes : hlo_element_address(operand, start);
        }
        hlo_elementwise_run(call->operation, hlo_element_address(call->result, start), in, length);
    }
}

static bool fill(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                 HloLiteral *result, GError **error) {
    ElementwiseCall call = {kernel->state, operands, result};
    bool has_scalars = false;
    for (int i = 0; i < call.operation->arity; i++)
        has_scalars |= operands[i]->rank != result->rank;
    hlo_split_work(runtime, result->elements, HLO_GRAIN,
                   has_scalars ? run_range_with_scalars : run_range, &call);
    return true;
}

const HloElementwise *hlo_elementwise_of(const HloKernel *kernel) {
    return kernel->state;
}

bool hlo_select_elementwise(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    HloElementwise operation;
    if (!hlo_elementwise_init(&operation, instruction))
        return hlo_instruction_fail(
            instruction, error, HLO_ERROR_UNSUPPORTED, "hloscope cannot run %s from %s to %s",
            hlo_instruction_opcode_name(instruction), hlo_type_name(operation.operands[0].stored),
            hlo_type_name(operation.result.stored));
    kernel->fill = fill;
    kernel->state = g_memdup2(&operation, sizeof operation);
    kernel->free_state = g_free;
    for (int i = 0; i < operation.arity; i++)
        if (hlo_shape_compatible(hlo_operand(instruction, i)->shape, instruction->shape))
            kernel->overwrites |= 1U << i;
    return true;
}
