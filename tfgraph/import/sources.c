// Ops that make values from shapes and numbers, or pass them on.
#include "tfgraph/import/importer-private.h"

#include <math.h>

HloInstruction *convert_identity(Node *node) {
    node->outputs = node->inputs;
    return NULL;
}

HloInstruction *convert_ensure_shape(Node *node) {
    const Tf__AttrValue *shape = required_attr(node, "shape", TF__ATTR_VALUE__VALUE_SHAPE);
    if (shape && !tf_shape_allows(shape->shape, dims_of(input(node, 0))))
        return node_fail(node, "expected the shape %s, found %s", tf_shape_text(node, shape->shape),
                         shape_text(node, input(node, 0)));
    return input(node, 0);
}

HloInstruction *convert_filled_like(Node *node) {
    return filled(node, type_of(input(node, 0)), dims_of(input(node, 0)), node->op->variant);
}

HloInstruction *convert_fill(Node *node) {
    Ints dims = constant_ints(node, 0, "shape");
    return broadcast_to(node, reshaped(node, input(node, 1), HLO_NO_INTS), view(dims));
}

// Negative where the steps lead away from the limit.
static long double range_length(const HloLiteral *const *bounds) {
    bool is_integer = hlo_type_is_integer(bounds[0]->type);
    long double values[3];
    for (int i = 0; i < 3; i++)
        values[i] = is_integer ? (long double)hlo_literal_get_integer(bounds[i], 0)
                               : hlo_literal_get_double(bounds[i], 0);
    // TensorFlow divides in the range's own type, which decides whether the limit is reached.
    long double steps = (values[1] - values[0]) / values[2];
    if (bounds[0]->type == HLO_F32)
        steps = ((float)values[1] - (float)values[0]) / (float)values[2];
    else if (!is_integer)
        steps = ((double)values[1] - (double)values[0]) / (double)values[2];
    return steps < 0 ? -1 : ceill(steps);
}

HloInstruction *convert_range(Node *node) {
    static const char *const parts[] = {"start", "limit", "delta"};
    const HloLiteral *bounds[3];
    for (int i = 0; i < 3; i++)
        if (!expect_rank(node, input(node, i), 0, 0) ||
            !(bounds[i] = need_constant(node, input(node, i), parts[i])))
            return NULL;
    long double length = range_length(bounds);
    if (!(length >= 0 && length <= HLO_MAX_SHAPE_BYTES))
        return node_fail(node, "its delta does not lead from its start to its limit");
    HloInstruction *start = widened(node, input(node, 0)), *delta = widened(node, input(node, 2));
    HloInstruction *steps = hlo_build_iota(node->b, type_of(start), HLO_INTS((int64_t)length), 0);
    HloInstruction *range =
        binary(node, HLO_OP_ADD, start, binary(node, HLO_OP_MULTIPLY, steps, delta));
    return converted(node, range, type_of(input(node, 0)));
}

HloInstruction *convert_one_hot(Node *node) {
    HloInstruction *indices = converted(node, input(node, 0), HLO_S64);
    int64_t axis = attr_int(node, "axis", -1), depth = constant_int(node, 1, "depth");
    if (!resolve_axis(node, &axis, rank_of(indices) + 1))
        return NULL;
    Ints dims = with_inserted(node, dims_of(indices), (int)axis, depth);
    HloInstruction *classes = hlo_build_iota(node->b, HLO_S64, view(dims), axis);
    indices = reshaped(node, indices, view(with_inserted(node, dims_of(indices), (int)axis, 1)));
    return selected(node, compared(node, HLO_EQ, indices, classes), input(node, 2), input(node, 3));
}

static HloInstruction *sizes_constant(Node *node, HloInts dims, HloInts sizes) {
    HloType type = attr_type(node, "out_type", HLO_S32);
    HLO_EACH (size, sizes)
        if (!hlo_type_is_integer(type) || (uint64_t)size > hlo_type_max_integer(type))
            return node_fail(node, "the size %" PRId64 " does not fit in %s", size,
                             hlo_type_name(type));
    return integer_constant(node, type, dims, sizes.at);
}

HloInstruction *convert_shape(Node *node) {
    HLO_EACH (x, node->inputs)
        add_output(node, sizes_constant(node, HLO_INTS(rank_of(x)), dims_of(x)));
    return NULL;
}

HloInstruction *convert_size(Node *node) {
    return sizes_constant(node, HLO_NO_INTS, HLO_INTS(input(node, 0)->shape->elements));
}

HloInstruction *convert_rank(Node *node) {
    return hlo_build_scalar(node->b, HLO_S32, rank_of(input(node, 0)));
}
