// Dynamic dimensions through a reshape. Its operand and its result fall into groups of neighbouring
// dimensions with equal products. One dimension of the result takes up what varies in a group.
#include "libgraph/binding/binding-private.h"

typedef struct {
    int source_start, source_end, result_start, result_end;
} Group;

// Moves `group`, which starts as all zero, to the next one with a dynamic dimension.
static bool next_dynamic_group(const HloInstruction *reshape, Group *group) {
    const HloShape *source = hlo_operand(reshape, 0)->shape, *result = reshape->shape;
    int i = group->source_end, j = group->result_end;
    while (i < source->rank && source->elements > 0) {
        bool is_dynamic = hlo_shape_is_dynamic_dim(source, i);
        int64_t before = source->dims[i++], after = 1;
        while (before > 1 && result->dims[j] == 1)
            j++;
        *group = (Group){.source_start = i - 1, .result_start = j};
        if (before == 1 && is_dynamic && j < result->rank && result->dims[j] == 1)
            j++;
        while (before != after)
            if (after < before) {
                after *= result->dims[j++];
            } else {
                is_dynamic |= hlo_shape_is_dynamic_dim(source, i);
                before *= source->dims[i++];
            }
        group->source_end = i;
        group->result_end = j;
        if (is_dynamic && j > group->result_start)
            return true;
    }
    return false;
}

// The dimension of the result that varies, or -1 where that cannot be told.
static int varying_dim(const HloInstruction *reshape, Group group, HloInts bounds) {
    const HloShape *source = hlo_operand(reshape, 0)->shape, *result = reshape->shape;
    int64_t declared = hlo_attr_int(reshape, HLO_ATTR_INFERRED_DIMENSION);
    if (declared >= group.result_start && declared < group.result_end)
        return (int)declared;
    if (group.result_end - group.result_start == 1 ||
        (hlo_shape_is_dynamic_dim(source, group.source_start) &&
         result->dims[group.result_start] % source->dims[group.source_start] == 0))
        return group.result_start;
    // Dimensions that were merged are being split again, and one has the size of a bound one.
    int found = -1, candidates = 0;
    for (int d = group.result_start; d < group.result_end; d++)
        if (hlo_ints_find(bounds, result->dims[d]) >= 0) {
            found = d;
            candidates++;
        }
    return candidates == 1 ? found : -1;
}

bool reshape_find_dynamic_dims(const HloInstruction *reshape, HloInts bounds, uint64_t *dynamic,
                               GError **error) {
    for (Group group = {0}; next_dynamic_group(reshape, &group);) {
        int dim = varying_dim(reshape, group, bounds);
        if (dim < 0)
            return hlo_instruction_fail(
                reshape, error, HLO_ERROR_UNSUPPORTED,
                "it splits a bound dimension, and which of dimensions %d to %d varies cannot be "
                "told; name it with inferred_dimension",
                group.result_start, group.result_end - 1);
        if (reshape->shape->elements > INT32_MAX)
            return hlo_instruction_fail(reshape, error, HLO_ERROR_LIMIT,
                                        "the size of a dynamic reshape must fit in an s32");
        *dynamic |= UINT64_C(1) << dim;
    }
    return true;
}

static HloInstruction *add_size(HloComputation *computation, int64_t size) {
    g_autoptr(HloLiteral) literal = hlo_literal_new_integer(HLO_S32, size);
    return hlo_computation_add_constant(computation, literal, NULL);
}

static HloInstruction *varying_size(HloInstruction *reshape, Group group, int dim) {
    HloInstruction *source = hlo_operand(reshape, 0), *size = NULL;
    for (int64_t d = group.source_start; d < group.source_end; d++) {
        HloInstruction *factor = add_inferred(HLO_OP_GET_DIMENSION_SIZE, &source, 1,
                                              &(HloAttribute){HLO_ATTR_DIMENSIONS, 1, .items = &d});
        size = size ? add_inferred(HLO_OP_MULTIPLY, HLO_OPERANDS(size, factor), NULL) : factor;
    }
    int64_t others = 1;
    for (int d = group.result_start; d < group.result_end; d++)
        others *= d == dim ? 1 : reshape->shape->dims[d];
    return others == 1 ? size
                       : add_inferred(HLO_OP_DIVIDE,
                                      HLO_OPERANDS(size, add_size(reshape->parent, others)), NULL);
}

void reshape_compute_sizes(HloInstruction *reshape, HloInts bounds) {
    HloInstruction *sizes[HLO_MAX_RANK] = {NULL};
    bool varies = false;
    for (Group group = {0}; next_dynamic_group(reshape, &group); varies = true) {
        int dim = varying_dim(reshape, group, bounds);
        sizes[dim] = varying_size(reshape, group, dim);
    }
    if (!varies)
        return;
    reshape->opcode = HLO_OP_DYNAMIC_RESHAPE;
    hlo_attr_remove(reshape, HLO_ATTR_INFERRED_DIMENSION);
    for (int d = 0; d < reshape->shape->rank; d++)
        hlo_instruction_add_operand(reshape,
                                    sizes[d] ?: add_size(reshape->parent, reshape->shape->dims[d]));
}
