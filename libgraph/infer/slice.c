// Operations that cut, overwrite or extend a rectangular part of an array.
#include "libgraph/infer/infer-private.h"

const HloShape *infer_slice(Inference *in) {
    const HloShape *source = operand(in, 0);
    if (!expect_length(in, HLO_ATTR_SLICE, source->rank))
        return NULL;
    Dims dims = {0};
    HLO_EACH (range, hlo_attr_slice(in->instruction)) {
        int d = dims.rank;
        if (range.start < 0 || range.start > range.limit || range.limit > source->dims[d])
            return infer_reject(in,
                                "expected a range within [0:%" PRId64 "] for dimension %d of %s, "
                                "found [%" PRId64 ":%" PRId64 "]",
                                source->dims[d], d, show_shape(in, source), range.start,
                                range.limit);
        if (!expect_range(in, "a stride", range.stride, 1, INT64_MAX) ||
            !expect_distance(in, "a stride", range.stride, source))
            return NULL;
        int64_t size = (range.limit - range.start + range.stride - 1) / range.stride;
        dims_add(&dims, size, hlo_shape_is_dynamic_dim(source, d) && size != 1);
    }
    return make_array(in, source->type, &dims);
}

// The operands from `first` on: a scalar for each dimension or, before 2019, one vector.
static bool expect_start_indices(Inference *in, int first) {
    int rank = operand(in, 0)->rank;
    if (operand_count(in) == first + 1 && operand(in, first)->rank == 1)
        return expect_kinds(in, first, INTEGERS) &&
               expect_number(in, "the number of start indices", operand(in, first)->dims[0], rank);
    if (!expect_number(in, "the number of start indices", operand_count(in) - first, rank))
        return false;
    for (int place = first; place < operand_count(in); place++)
        if (!expect_kinds(in, place, INTEGERS) ||
            !expect_operand(in, place, scalar(in, operand(in, first)->type)))
            return false;
    return true;
}

const HloShape *infer_dynamic_slice(Inference *in) {
    if (!expect_least_operands(in, 1) || !expect_start_indices(in, 1) ||
        !expect_length(in, HLO_ATTR_DYNAMIC_SLICE_SIZES, operand(in, 0)->rank))
        return NULL;
    const HloShape *source = operand(in, 0);
    Dims dims = {0};
    HLO_EACH (size, attr_ints(in, HLO_ATTR_DYNAMIC_SLICE_SIZES)) {
        int64_t whole = source->dims[dims.rank];
        if (!expect_range(in, "a size in dynamic_slice_sizes", size, 0, whole))
            return NULL;
        dims_add(&dims, size, hlo_shape_is_dynamic_dim(source, dims.rank) && size == whole);
    }
    return make_array(in, source->type, &dims);
}

const HloShape *infer_dynamic_update_slice(Inference *in) {
    if (!expect_least_operands(in, 2))
        return NULL;
    const HloShape *target = operand(in, 0), *update = operand(in, 1);
    if (!expect_type(in, 1, target->type) || !expect_rank(in, 1, target->rank, target->rank) ||
        !expect_start_indices(in, 2))
        return NULL;
    for (int d = 0; d < target->rank; d++)
        if (update->dims[d] > target->dims[d])
            return infer_reject(in, "expected an update that fits in %s, found %s",
                                show_shape(in, target), show_shape(in, update));
    return target;
}

const HloShape *infer_pad(Inference *in) {
    const HloShape *source = operand(in, 0);
    if (!expect_operand(in, 1, scalar(in, source->type)) ||
        !expect_length(in, HLO_ATTR_PADDING, source->rank))
        return NULL;
    Dims dims = {0};
    HLO_EACH (edge, hlo_attr_padding(in->instruction)) {
        if (!expect_range(in, "interior padding", edge.interior, 0, INT64_MAX) ||
            !expect_distance(in, "interior padding", edge.interior, source) ||
            !expect_distance(in, "low padding", edge.low, source) ||
            !expect_distance(in, "high padding", edge.high, source))
            return NULL;
        int64_t size = source->dims[dims.rank];
        size += MAX(size - 1, 0) * edge.interior + edge.low + edge.high;
        if (!expect_range(in, "a padded size", size, 0, INT64_MAX))
            return NULL;
        dims_add(&dims, size, hlo_shape_is_dynamic_dim(source, dims.rank));
    }
    return make_array(in, source->type, &dims);
}
