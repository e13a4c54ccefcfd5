// Instructions that pass values on without touching their elements.
#include "executor/kernels/families-private.h"

static HloLiteral *pass_on(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                           GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    switch (instruction->opcode) {
    case HLO_OP_TUPLE: return hlo_literal_new_tuple(operands, instruction->operands.count);
    case HLO_OP_GET_TUPLE_ELEMENT:
        return hlo_literal_ref(operands[0]->members.at[hlo_attr_int(instruction, HLO_ATTR_INDEX)]);
    case HLO_OP_SELECT:
    case HLO_OP_TUPLE_SELECT:
        return hlo_literal_ref(operands[hlo_literal_get_integer(operands[0], 0) ? 1 : 2]);
    case HLO_OP_ALL_GATHER_DONE:
    case HLO_OP_COLLECTIVE_PERMUTE_DONE:
    case HLO_OP_COPY_DONE:
    case HLO_OP_ASYNC_DONE: return hlo_literal_ref(operands[0]->members.at[1]);
    case HLO_OP_AFTER_ALL: return hlo_literal_new(HLO_TOKEN, HLO_NO_INTS);
    default: return hlo_literal_ref(operands[0]);
    }
}

bool hlo_select_plumbing(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    kernel->make = pass_on;
    return true;
}
