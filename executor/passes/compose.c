// Making and recognising the small patterns that several passes need.
#include "executor/passes/passes-private.h"

const HloShape *array_beside(const HloInstruction *origin, HloType type, HloInts dims) {
    return hlo_shape_array(origin->parent->module->arena, type, dims);
}

HloInstruction *add_constant(const HloInstruction *origin, HloLiteral *literal) {
    HloInstruction *constant = hlo_computation_add_constant(origin->parent, literal, NULL);
    constant->metadata = origin->metadata;
    hlo_literal_unref(literal);
    return constant;
}

HloInstruction *add_tuple_member(const HloInstruction *origin, HloInstruction *tuple, int index) {
    HloInstruction *member = hlo_add_beside(origin, HLO_OP_GET_TUPLE_ELEMENT,
                                            tuple->shape->members.at[index], HLO_OPERANDS(tuple));
    hlo_attr_set_int(member, HLO_ATTR_INDEX, index);
    return member;
}

HloInstruction *add_reshape(const HloInstruction *origin, HloInstruction *operand, HloInts dims) {
    if (hlo_ints_equal(dims, hlo_shape_dims(operand->shape)))
        return operand;
    return hlo_add_beside(origin, HLO_OP_RESHAPE, array_beside(origin, operand->shape->type, dims),
                          HLO_OPERANDS(operand));
}

static bool is_identity(HloInts permutation) {
    for (int d = 0; d < permutation.count; d++)
        if (permutation.at[d] != d)
            return false;
    return true;
}

HloInstruction *add_transpose(const HloInstruction *origin, HloInstruction *operand,
                              HloInts permutation) {
    if (is_identity(permutation))
        return operand;
    int64_t dims[HLO_MAX_RANK];
    for (int d = 0; d < permutation.count; d++)
        dims[d] = operand->shape->dims[permutation.at[d]];
    const HloShape *shape =
        array_beside(origin, operand->shape->type, (HloInts){dims, permutation.count});
    HloInstruction *transpose =
        hlo_add_beside(origin, HLO_OP_TRANSPOSE, shape, HLO_OPERANDS(operand));
    hlo_attr_set_ints(transpose, HLO_ATTR_DIMENSIONS, permutation);
    return transpose;
}

HloInstruction *add_broadcast(const HloInstruction *origin, HloInstruction *operand, HloInts dims,
                              HloInts mapping) {
    if (hlo_ints_equal(dims, hlo_shape_dims(operand->shape)) && is_identity(mapping))
        return operand;
    HloInstruction *broadcast =
        hlo_add_beside(origin, HLO_OP_BROADCAST, array_beside(origin, operand->shape->type, dims),
                       HLO_OPERANDS(operand));
    hlo_attr_set_ints(broadcast, HLO_ATTR_DIMENSIONS, mapping);
    return broadcast;
}

HloInstruction *add_reduce(const HloInstruction *origin, HloInstruction *operand,
                           HloInstruction *initial, HloComputation *reducer, HloInts reduced) {
    int64_t kept[HLO_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < operand->shape->rank; d++)
        if (hlo_ints_find(reduced, d) < 0)
            kept[rank++] = operand->shape->dims[d];
    HloInstruction *reduce = hlo_add_beside(
        origin, HLO_OP_REDUCE, array_beside(origin, origin->shape->type, (HloInts){kept, rank}),
        HLO_OPERANDS(operand, initial));
    hlo_attr_set_ints(reduce, HLO_ATTR_DIMENSIONS, reduced);
    hlo_instruction_add_called(reduce, reducer);
    return reduce;
}

const HloLiteral *splat_value(const HloInstruction *instruction) {
    if (instruction->opcode == HLO_OP_BROADCAST)
        instruction = hlo_operand(instruction, 0);
    return instruction->literal && instruction->literal->elements == 1 ? instruction->literal
                                                                       : NULL;
}

bool has_static_shapes(const HloInstruction *instruction) {
    HLO_EACH (operand, instruction->operands)
        if (operand->shape->has_dynamic)
            return false;
    return !instruction->shape->has_dynamic;
}
