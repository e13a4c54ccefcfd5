// Drops data movement that moves nothing, and merges chains of it. JAX spells one broadcast as
// three or four instructions, so this pass removes a good part of most modules.
#include "executor/passes/passes-private.h"

static HloInts dims_of(const HloInstruction *instruction) {
    return hlo_shape_dims(instruction->shape);
}

static HloInts listed_dims(const HloInstruction *instruction) {
    return hlo_attr_ints(instruction, HLO_ATTR_DIMENSIONS);
}

// Whether `mapping` keeps the dimensions longer than 1 in order, so that no element moves.
static bool keeps_order(HloInts mapping, HloInts sizes) {
    int64_t last = -1;
    for (int d = 0; d < mapping.count; d++) {
        if (sizes.at[d] != 1 && mapping.at[d] < last)
            return false;
        last = sizes.at[d] != 1 ? mapping.at[d] : last;
    }
    return true;
}

// For a reshape that only adds and drops dimensions of size 1: where each of the operand's others
// goes. False for any other reshape.
static bool map_long_dims(HloInts from, HloInts to, int64_t *destinations) {
    int next = 0;
    for (int d = 0; d < from.count; d++) {
        destinations[d] = -1;
        if (from.at[d] == 1)
            continue;
        while (next < to.count && to.at[next] == 1)
            next++;
        if (next == to.count || to.at[next] != from.at[d])
            return false;
        destinations[d] = next++;
    }
    return true;
}

static HloInstruction *reshape_of_broadcast(HloInstruction *reshape,
                                            const HloInstruction *broadcast,
                                            const int64_t *destinations) {
    HloInstruction *source = hlo_operand(broadcast, 0);
    int64_t sizes[HLO_MAX_RANK], mapping[HLO_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < source->shape->rank; d++)
        if (source->shape->dims[d] != 1) {
            sizes[rank] = source->shape->dims[d];
            mapping[rank++] = destinations[listed_dims(broadcast).at[d]];
        }
    return add_broadcast(reshape, add_reshape(reshape, source, (HloInts){sizes, rank}),
                         dims_of(reshape), (HloInts){mapping, rank});
}

// Puts the transpose last, where a dot can absorb it.
static HloInstruction *reshape_of_transpose(HloInstruction *reshape,
                                            const HloInstruction *transpose,
                                            const int64_t *destinations) {
    HloInstruction *source = hlo_operand(transpose, 0);
    int64_t sizes[HLO_MAX_RANK], permutation[HLO_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < reshape->shape->rank; d++)
        if (reshape->shape->dims[d] == 1) {
            sizes[rank] = 1;
            permutation[d] = rank++;
        }
    for (int d = 0; d < source->shape->rank; d++)
        if (source->shape->dims[d] != 1) {
            sizes[rank] = source->shape->dims[d];
            permutation[destinations[hlo_ints_find(listed_dims(transpose), d)]] = rank++;
        }
    return add_transpose(reshape, add_reshape(reshape, source, (HloInts){sizes, rank}),
                         (HloInts){permutation, rank});
}

static HloInstruction *simplify_reshape(HloInstruction *reshape, HloInstruction *operand) {
    if (hlo_ints_equal(dims_of(reshape), dims_of(operand)))
        return operand;
    if (operand->opcode == HLO_OP_RESHAPE && has_static_shapes(operand))
        return add_reshape(reshape, hlo_operand(operand, 0), dims_of(reshape));
    int64_t destinations[HLO_MAX_RANK];
    if (!has_static_shapes(operand) ||
        !map_long_dims(dims_of(operand), dims_of(reshape), destinations))
        return NULL;
    if (operand->opcode == HLO_OP_BROADCAST)
        return reshape_of_broadcast(reshape, operand, destinations);
    if (operand->opcode == HLO_OP_TRANSPOSE && operand->users.count == 1)
        return reshape_of_transpose(reshape, operand, destinations);
    return NULL;
}

static HloInstruction *simplify_broadcast(HloInstruction *broadcast, HloInstruction *operand) {
    HloInts mapping = listed_dims(broadcast);
    if (broadcast->shape->elements == operand->shape->elements &&
        keeps_order(mapping, dims_of(operand)))
        return add_reshape(broadcast, operand, dims_of(broadcast));
    if (operand->opcode != HLO_OP_BROADCAST || !has_static_shapes(operand))
        return NULL;
    HloInts inner = listed_dims(operand);
    int64_t merged[HLO_MAX_RANK];
    for (int d = 0; d < inner.count; d++)
        merged[d] = mapping.at[inner.at[d]];
    return add_broadcast(broadcast, hlo_operand(operand, 0), dims_of(broadcast),
                         (HloInts){merged, inner.count});
}

static HloInstruction *simplify_transpose(HloInstruction *transpose, HloInstruction *operand) {
    HloInts permutation = listed_dims(transpose);
    if (keeps_order(permutation, dims_of(transpose)))
        return add_reshape(transpose, operand, dims_of(transpose));
    if (operand->opcode != HLO_OP_TRANSPOSE || !has_static_shapes(operand))
        return NULL;
    int64_t merged[HLO_MAX_RANK];
    for (int d = 0; d < permutation.count; d++)
        merged[d] = listed_dims(operand).at[permutation.at[d]];
    return add_transpose(transpose, hlo_operand(operand, 0), (HloInts){merged, permutation.count});
}

static bool pads_nothing(const HloInstruction *pad) {
    HLO_EACH (dim, hlo_attr_padding(pad))
        if (dim.low || dim.high || dim.interior)
            return false;
    return true;
}

static bool feeds_bitcast(const HloInstruction *instruction) {
    HLO_EACH (user, instruction->users)
        if (user->opcode == HLO_OP_BITCAST)
            return true;
    return false;
}

// Whether the instruction only picks or reorders the elements of its first operand.
static bool only_rearranges(const HloInstruction *instruction) {
    HloOpcode opcode = instruction->opcode;
    return opcode == HLO_OP_RESHAPE || opcode == HLO_OP_TRANSPOSE || opcode == HLO_OP_SLICE ||
           opcode == HLO_OP_DYNAMIC_SLICE || opcode == HLO_OP_REVERSE;
}

static HloInstruction *simplify(HloInstruction *instruction, void *data) {
    if (instruction->operands.count == 0)
        return NULL;
    HloInstruction *operand = hlo_operand(instruction, 0);
    bool same_shape = hlo_shape_equal(instruction->shape, operand->shape);
    if (instruction->opcode == HLO_OP_COPY)
        return same_shape && !feeds_bitcast(instruction) ? operand : NULL;
    if (instruction->shape->type != operand->shape->type || instruction->shape->elements == 0)
        return NULL;
    if (only_rearranges(instruction) && operand->opcode == HLO_OP_BROADCAST &&
        hlo_operand(operand, 0)->shape->rank == 0)
        return add_broadcast(instruction, hlo_operand(operand, 0), dims_of(instruction),
                             HLO_NO_INTS);
    switch (instruction->opcode) {
    case HLO_OP_RESHAPE: return simplify_reshape(instruction, operand);
    case HLO_OP_BROADCAST: return simplify_broadcast(instruction, operand);
    case HLO_OP_TRANSPOSE: return simplify_transpose(instruction, operand);
    case HLO_OP_PAD: return same_shape && pads_nothing(instruction) ? operand : NULL;
    case HLO_OP_REVERSE: return listed_dims(instruction).count == 0 ? operand : NULL;
    case HLO_OP_SLICE:
    case HLO_OP_DYNAMIC_SLICE:
    case HLO_OP_CONCATENATE:
    case HLO_OP_CONVERT:
    case HLO_OP_BITCAST_CONVERT: return same_shape ? operand : NULL;
    case HLO_OP_DYNAMIC_UPDATE_SLICE:
        return hlo_shape_equal(instruction->shape, hlo_operand(instruction, 1)->shape)
                   ? hlo_operand(instruction, 1)
                   : NULL;
    default: return NULL;
    }
}

bool pass_simplify_movement(HloModule *module, GError **error) {
    rewrite_module(module, simplify, NULL);
    return true;
}
