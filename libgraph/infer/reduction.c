// Operations that combine or order the elements along dimensions.
#include "libgraph/infer/infer-private.h"

const HloShape *infer_reduced_operands(Inference *in) {
    int count = operand_count(in) / 2;
    if (!expect_least_operands(in, 2))
        return NULL;
    if (operand_count(in) % 2)
        return infer_reject(in, "expected an initial value for each array, found %d operands",
                            operand_count(in));
    const HloShape *joined = operand(in, 0);
    for (int i = 0; i < count; i++) {
        if (!expect_dims_of(in, i, joined) ||
            !expect_operand(in, count + i, scalar(in, operand(in, i)->type)))
            return NULL;
        joined = join_dynamic(in, joined, operand(in, i));
    }
    return expect_reducer(in, callee(in, 0), count) ? joined : NULL;
}

const HloShape *infer_reduce(Inference *in) {
    const HloShape *source = infer_reduced_operands(in);
    uint64_t reduced = 0;
    if (!source || !expect_free_dims(in, HLO_ATTR_DIMENSIONS, source->rank, &reduced))
        return NULL;
    Dims dims = {0};
    dims_add_others(&dims, source, reduced);
    return make_one_for_each(in, operand_count(in) / 2, &dims);
}

// It takes two elements of the first operand, then two of the next.
static bool expect_comparator(Inference *in) {
    if (!expect_parameter_count(in, callee(in, 0), 2 * operand_count(in)))
        return false;
    for (int number = 0; number < 2 * operand_count(in); number++)
        if (!expect_parameter(in, callee(in, 0), number, scalar(in, operand(in, number / 2)->type)))
            return false;
    return expect_root(in, callee(in, 0), scalar(in, HLO_PRED));
}

const HloShape *infer_sort(Inference *in) {
    int64_t dim;
    if (!expect_least_operands(in, 1) || !expect_one_dim(in, operand(in, 0)->rank, &dim) ||
        !expect_comparator(in))
        return NULL;
    Dims dims = dims_of(operand(in, 0));
    for (int place = 1; place < operand_count(in); place++) {
        if (!expect_dims_of(in, place, operand(in, 0)))
            return NULL;
        dims.dynamic |= operand(in, place)->dynamic;
    }
    return make_one_for_each(in, operand_count(in), &dims);
}

const HloShape *infer_topk(Inference *in) {
    const HloShape *source = operand(in, 0);
    int64_t k = attr_int(in, HLO_ATTR_K);
    if (!expect_kinds(in, 0, PREDS | INTEGERS | FLOATS) || !expect_rank(in, 0, 1, HLO_MAX_RANK) ||
        !expect_range(in, "k", k, 0, source->dims[source->rank - 1]))
        return NULL;
    Dims dims = dims_of(source);
    dims.sizes[dims.rank - 1] = k;
    const HloShape *values = make_array(in, source->type, &dims);
    return values ? MAKE_TUPLE(in, values, hlo_shape_with_type(in->arena, values, HLO_S32)) : NULL;
}

// After the array come vectors with an element for each feature; a gradient's last operand is
// like the array.
const HloShape *infer_batch_norm(Inference *in) {
    HloOpcode opcode = in->instruction->opcode;
    const HloShape *source = operand(in, 0);
    int64_t feature_dim = attr_int(in, HLO_ATTR_FEATURE_INDEX);
    if (!expect_kinds(in, 0, FLOATS) ||
        !expect_range(in, "feature_index", feature_dim, 0, source->rank - 1))
        return NULL;
    Dims dims = {0};
    dims_add_from(&dims, source, feature_dim);
    const HloShape *features = make_array(in, source->type, &dims);
    for (int place = 1; place < operand_count(in); place++) {
        bool is_gradient = opcode == HLO_OP_BATCH_NORM_GRAD && place == 4;
        if (!expect_operand(in, place, is_gradient ? source : features))
            return NULL;
    }
    return opcode == HLO_OP_BATCH_NORM_INFERENCE ? source
                                                 : MAKE_TUPLE(in, source, features, features);
}
