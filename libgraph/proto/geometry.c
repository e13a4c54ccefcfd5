// The attributes that are records for each dimension: slices, paddings, windows and labels.
#include "libgraph/proto/convert-private.h"

static void slice_from_proto(HloInstruction *instruction, const InstructionProto *proto) {
    HloSliceDim dims[HLO_MAX_RANK];
    for (size_t d = 0; d < proto->n_slice_dimensions; d++) {
        const Xla__SliceDimension *from = proto->slice_dimensions[d];
        dims[d] = (HloSliceDim){from->start, from->limit, from->stride};
    }
    hlo_attr_set_slice(instruction, (HloSlice){dims, (int)proto->n_slice_dimensions});
}

static void padding_from_proto(HloInstruction *instruction, const Xla__PaddingConfig *padding) {
    HloPaddingDim dims[HLO_MAX_RANK];
    for (size_t d = 0; d < padding->n_dimensions; d++) {
        const Xla__PaddingDimension *from = padding->dimensions[d];
        dims[d] = (HloPaddingDim){from->edge_padding_low, from->edge_padding_high,
                                  from->interior_padding};
    }
    hlo_attr_set_padding(instruction, (HloPadding){dims, (int)padding->n_dimensions});
}

static void window_from_proto(HloInstruction *instruction, const Xla__Window *window) {
    HloWindowDim dims[HLO_MAX_RANK];
    for (size_t d = 0; d < window->n_dimensions; d++) {
        const Xla__WindowDimension *from = window->dimensions[d];
        dims[d] = (HloWindowDim){from->size,           from->stride,        from->padding_low,
                                 from->padding_high,   from->base_dilation, from->window_dilation,
                                 from->window_reversal};
    }
    hlo_attr_set_window(instruction, (HloWindow){dims, (int)window->n_dimensions});
}

// Copies `spatial`, of `count` dimensions, to `places`. False unless all the dimensions differ and
// are below `rank`.
static bool take_labels(int64_t first, int64_t second, HloInts spatial, int64_t count, int64_t rank,
                        int64_t *places) {
    if (spatial.count != count || count > HLO_MAX_SPATIAL_DIMS)
        return false;
    int named = 0;
    for (int d = 0; d < rank; d++)
        named += d == first || d == second || hlo_ints_find(spatial, d) >= 0;
    for (int d = 0; d < count; d++)
        places[d] = spatial.at[d];
    return named == count + 2;
}

static bool labels_from_proto(HloInstruction *instruction,
                              const Xla__ConvolutionDimensionNumbers *from, GError **error) {
    HloDimLabels l = {
        .input_batch = from->input_batch_dimension,
        .input_feature = from->input_feature_dimension,
        .kernel_input_feature = from->kernel_input_feature_dimension,
        .kernel_output_feature = from->kernel_output_feature_dimension,
        .output_batch = from->output_batch_dimension,
        .output_feature = from->output_feature_dimension,
        .spatial_count = (int64_t)from->n_input_spatial_dimensions,
    };
    // A custom call's arrays may have dimensions that play no part.
    int64_t rank = instruction->opcode == HLO_OP_CUSTOM_CALL ? HLO_MAX_RANK : l.spatial_count + 2;
    if (!take_labels(l.input_batch, l.input_feature, INTS_OF(from, input_spatial_dimensions),
                     l.spatial_count, rank, l.input_spatial) ||
        !take_labels(l.kernel_input_feature, l.kernel_output_feature,
                     INTS_OF(from, kernel_spatial_dimensions), l.spatial_count, rank,
                     l.kernel_spatial) ||
        !take_labels(l.output_batch, l.output_feature, INTS_OF(from, output_spatial_dimensions),
                     l.spatial_count, rank, l.output_spatial))
        return hlo_instruction_fail(instruction, error, HLO_ERROR_INVALID,
                                    "its dimension numbers do not name each dimension once");
    hlo_attr_set_dim_labels(instruction, &l);
    return true;
}

bool geometry_from_proto(HloInstruction *instruction, const InstructionProto *proto,
                         GError **error) {
    size_t padding_rank = proto->padding_config ? proto->padding_config->n_dimensions : 0;
    size_t window_rank = proto->window ? proto->window->n_dimensions : 0;
    if (MAX(proto->n_slice_dimensions, MAX(padding_rank, window_rank)) > HLO_MAX_RANK)
        return hlo_instruction_fail(instruction, error, HLO_ERROR_LIMIT,
                                    "the rank is past the limit of %d", HLO_MAX_RANK);
    if (proto->n_slice_dimensions > 0 || instruction->opcode == HLO_OP_SLICE)
        slice_from_proto(instruction, proto);
    if (padding_rank > 0 || (proto->padding_config && instruction->opcode == HLO_OP_PAD))
        padding_from_proto(instruction, proto->padding_config);
    if (window_rank > 0)
        window_from_proto(instruction, proto->window);
    return !proto->convolution_dimension_numbers ||
           labels_from_proto(instruction, proto->convolution_dimension_numbers, error);
}

static Xla__PaddingConfig *padding_to_proto(Encoder *e, HloPadding padding) {
    Xla__PaddingConfig *proto = NEW_MESSAGE(e, padding_config);
    HLO_EACH (dim, padding) {
        Xla__PaddingDimension *to = ADD_MESSAGE(e, proto, dimensions, padding_dimension);
        to->edge_padding_low = dim.low;
        to->edge_padding_high = dim.high;
        to->interior_padding = dim.interior;
    }
    return proto;
}

static Xla__Window *window_to_proto(Encoder *e, HloWindow window) {
    Xla__Window *proto = NEW_MESSAGE(e, window);
    HLO_EACH (dim, window) {
        Xla__WindowDimension *to = ADD_MESSAGE(e, proto, dimensions, window_dimension);
        to->size = dim.size;
        to->stride = dim.stride;
        to->padding_low = dim.pad_low;
        to->padding_high = dim.pad_high;
        to->base_dilation = dim.base_dilation;
        to->window_dilation = dim.window_dilation;
        to->window_reversal = dim.reversed != 0;
    }
    return proto;
}

static Xla__ConvolutionDimensionNumbers *labels_to_proto(Encoder *e, const HloDimLabels *l) {
    Xla__ConvolutionDimensionNumbers *to = NEW_MESSAGE(e, convolution_dimension_numbers);
    to->input_batch_dimension = l->input_batch;
    to->input_feature_dimension = l->input_feature;
    to->kernel_input_feature_dimension = l->kernel_input_feature;
    to->kernel_output_feature_dimension = l->kernel_output_feature;
    to->output_batch_dimension = l->output_batch;
    to->output_feature_dimension = l->output_feature;
    for (int d = 0; d < l->spatial_count; d++) {
        HLO_MESSAGE_ADD(e->arena, to, input_spatial_dimensions) = l->input_spatial[d];
        HLO_MESSAGE_ADD(e->arena, to, kernel_spatial_dimensions) = l->kernel_spatial[d];
        HLO_MESSAGE_ADD(e->arena, to, output_spatial_dimensions) = l->output_spatial[d];
    }
    return to;
}

void geometry_to_proto(Encoder *e, const HloInstruction *instruction, InstructionProto *proto) {
    HloOpcode opcode = instruction->opcode;
    HLO_EACH (dim, hlo_attr_slice(instruction)) {
        Xla__SliceDimension *to = ADD_MESSAGE(e, proto, slice_dimensions, slice_dimension);
        to->start = dim.start;
        to->limit = dim.limit;
        to->stride = dim.stride;
    }
    if (hlo_attr_find(instruction, HLO_ATTR_PADDING) || opcode == HLO_OP_PAD)
        proto->padding_config = padding_to_proto(e, hlo_attr_padding(instruction));
    if (hlo_attr_find(instruction, HLO_ATTR_WINDOW) || opcode == HLO_OP_CONVOLUTION ||
        opcode == HLO_OP_REDUCE_WINDOW || opcode == HLO_OP_SELECT_AND_SCATTER)
        proto->window = window_to_proto(e, hlo_attr_window(instruction));
    const HloDimLabels *labels = hlo_attr_dim_labels(instruction);
    if (labels)
        proto->convolution_dimension_numbers = labels_to_proto(e, labels);
}
