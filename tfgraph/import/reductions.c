#include "tfgraph/import/importer-private.h"

// Sums and products of narrow floats are kept in f32, and the sum of a mean of integers in 64 bits.
static HloInstruction *accumulable(Node *node, HloInstruction *x) {
    int variant = node->op->variant;
    if (variant == AVERAGE && hlo_type_is_integer(type_of(x)))
        return converted(node, x, hlo_type_is_signed(type_of(x)) ? HLO_S64 : HLO_U64);
    return variant == HLO_OP_MAXIMUM || variant == HLO_OP_MINIMUM ? x : widened(node, x);
}

static HloInstruction *reduced_along_axes(Node *node, HloInstruction *x) {
    Ints axes = {0}, kept_dims = copy_of(node, dims_of(x));
    double count = 1;
    Ints given = constant_ints(node, 1, "axes");
    HLO_EACH (axis, given) {
        if (!resolve_axis(node, &axis, rank_of(x)))
            return NULL;
        if (hlo_ints_find(view(axes), axis) < 0)
            push(node, &axes, axis);
        count *= (double)kept_dims.at[axis];
        kept_dims.at[axis] = 1;
    }
    bool is_mean = node->op->variant == AVERAGE;
    HloInstruction *result =
        reduced(node, is_mean ? HLO_OP_ADD : node->op->variant, accumulable(node, x), view(axes));
    if (is_mean)
        result = binary_with(node, HLO_OP_DIVIDE, result, count);
    result = converted(node, result, type_of(x));
    return attr_bool(node, "keep_dims", false) ? reshaped(node, result, view(kept_dims)) : result;
}

HloInstruction *convert_reduce(Node *node) {
    return reduced_along_axes(node, input(node, 0));
}

HloInstruction *convert_euclidean_norm(Node *node) {
    HloInstruction *x = widened(node, input(node, 0));
    HloInstruction *sum =
        reduced_along_axes(node, binary(node, HLO_OP_MULTIPLY, x, conjugated(node, x)));
    return sum ? converted(node, unary(node, HLO_OP_SQRT, sum), type_of(input(node, 0))) : NULL;
}

// The first place that holds the extreme, or else the first NaN.
HloInstruction *convert_arg_extreme(Node *node) {
    HloInstruction *x = input(node, 0);
    int64_t axis = constant_int(node, 1, "axis");
    if (!resolve_axis(node, &axis, rank_of(x)))
        return NULL;
    Ints others = with_removed(node, view(range_of(node, 0, rank_of(x))), (int)axis);
    HloInstruction *extreme = reduced(node, node->op->variant, x, HLO_INTS(axis));
    HloInstruction *is_extreme =
        compared(node, HLO_EQ, x, hlo_build_broadcast(node->b, extreme, dims_of(x), view(others)));
    if (hlo_type_is_float(type_of(x)))
        is_extreme = binary(node, HLO_OP_OR, is_extreme, compared(node, HLO_NE, x, x));
    HloType type = attr_type(node, "output_type", HLO_S64);
    HloInstruction *places =
        selected(node, is_extreme, hlo_build_iota(node->b, type, dims_of(x), axis),
                 identity_of(node, HLO_OP_MINIMUM, type));
    return reduced(node, HLO_OP_MINIMUM, places, HLO_INTS(axis));
}

// Each element's window reaches back to the start, or with `reverse` on to the end.
HloInstruction *convert_cumulative(Node *node) {
    HloInstruction *x = widened(node, input(node, 0));
    int64_t axis = constant_int(node, 1, "axis");
    if (!resolve_axis(node, &axis, rank_of(x)) || x->shape->elements == 0)
        return input(node, 0);
    int64_t size = x->shape->dims[axis], skipped = attr_bool(node, "exclusive", false);
    int64_t behind = size - 1 + skipped, ahead = -skipped;
    bool reverse = attr_bool(node, "reverse", false);
    HloWindowDim window[HLO_MAX_RANK];
    for (int d = 0; d < rank_of(x); d++)
        window[d] = (HloWindowDim){.size = 1};
    window[axis] = (HloWindowDim){size, 1, reverse ? ahead : behind, reverse ? behind : ahead};
    HloOpcode opcode = node->op->variant;
    HloInstruction *result = hlo_build_reduce_window(
        node->b, x, identity_of(node, opcode, type_of(x)),
        hlo_builder_reducer(node->b, opcode, type_of(x)), (HloWindow){window, rank_of(x)});
    return converted(node, result, type_of(input(node, 0)));
}

HloInstruction *convert_top_k(Node *node) {
    int64_t k = constant_int(node, 1, "k");
    HloInstruction *top = hlo_build_start(node->b, HLO_OP_TOPK, NULL, node->inputs.at, 1);
    hlo_attr_set_int(top, HLO_ATTR_K, k);
    hlo_attr_set_int(top, HLO_ATTR_LARGEST, true);
    top = hlo_build_complete(node->b, top);
    add_output(node, hlo_build_get_tuple_element(node->b, top, 0));
    add_output(node, converted(node, hlo_build_get_tuple_element(node->b, top, 1),
                               attr_type(node, "index_type", HLO_S32)));
    return NULL;
}
