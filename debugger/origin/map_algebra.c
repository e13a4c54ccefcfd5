// Products and transforms.
#include "debugger/origin/mapping-private.h"

// A result's dimensions are the batch, then those that the left operand keeps, then the right's.
static bool feed_dot(Mapping *mapping, int64_t position) {
    static const struct {
        HloAttrKey batch, contracting;
    } sides[] = {{HLO_ATTR_LHS_BATCH_DIMS, HLO_ATTR_LHS_CONTRACTING_DIMS},
                 {HLO_ATTR_RHS_BATCH_DIMS, HLO_ATTR_RHS_CONTRACTING_DIMS}};
    int64_t index[HLO_MAX_RANK], from[HLO_MAX_RANK];
    hlo_position_to_index(mapping->dims, position, index);
    int kept = hlo_attr_ints(mapping->instruction, HLO_ATTR_LHS_BATCH_DIMS).count;
    bool taken = false;
    for (int side = 0; side < 2; side++) {
        HloInts batch = hlo_attr_ints(mapping->instruction, sides[side].batch);
        uint64_t summed =
            dimension_set(hlo_attr_ints(mapping->instruction, sides[side].contracting));
        for (int d = 0; d < mapping->inputs[side].dims.count; d++) {
            int place = hlo_ints_find(batch, d);
            from[d] = summed >> d & 1 ? 0 : place >= 0 ? index[place] : index[kept++];
        }
        taken |= feed_span(mapping, side, from, summed);
    }
    return taken;
}

// The features of its group, at each place of its window.
static bool feed_image(Mapping *mapping, const HloDimLabels *labels, const int64_t *output) {
    const HloInstruction *convolution = mapping->instruction;
    HloInts image = mapping->inputs[0].dims, kernel = mapping->inputs[1].dims;
    int64_t feature = output[labels->output_feature];
    int64_t features = mapping->dims.at[labels->output_feature];
    int64_t group = feature * hlo_attr_int(convolution, HLO_ATTR_FEATURE_GROUP_COUNT) / features;
    int64_t batch_group =
        feature * hlo_attr_int(convolution, HLO_ATTR_BATCH_GROUP_COUNT) / features;

    HloWindow window = hlo_attr_window(convolution);
    int64_t corner[HLO_MAX_RANK], sizes[HLO_MAX_RANK];
    int64_t place[HLO_MAX_SPATIAL_DIMS] = {0}, extent[HLO_MAX_SPATIAL_DIMS];
    for (int d = 0; d < image.count; d++)
        sizes[d] = 1;
    for (int s = 0; s < window.count; s++)
        extent[s] = window.at[s].size;
    sizes[labels->input_feature] = kernel.at[labels->kernel_input_feature];
    corner[labels->input_feature] = group * sizes[labels->input_feature];
    corner[labels->input_batch] =
        batch_group * mapping->dims.at[labels->output_batch] + output[labels->output_batch];
    bool taken = false;
    do {
        int s = 0;
        while (s < window.count && window_reaches(window.at[s], output[labels->output_spatial[s]],
                                                  place[s], image.at[labels->input_spatial[s]],
                                                  &corner[labels->input_spatial[s]]))
            s++;
        taken |= s == window.count && feed_box(mapping, 0, corner, sizes);
    } while (hlo_index_next((HloInts){extent, window.count}, place));
    return taken;
}

// The whole filter counts, since a NaN of it times the padding's 0 is NaN too.
static bool feed_convolution(Mapping *mapping, int64_t position) {
    const HloDimLabels *labels = hlo_attr_dim_labels(mapping->instruction);
    int64_t output[HLO_MAX_RANK], filter[HLO_MAX_RANK];
    hlo_position_to_index(mapping->dims, position, output);
    filter[labels->kernel_output_feature] = output[labels->output_feature];
    bool taken = mapping->visitor->wants(mapping, 0) && feed_image(mapping, labels, output);
    return feed_span(mapping, 1, filter, ~(UINT64_C(1) << labels->kernel_output_feature)) || taken;
}

static bool feed_fft(Mapping *mapping, int64_t position) {
    int64_t index[HLO_MAX_RANK];
    hlo_position_to_index(mapping->dims, position, index);
    int transformed = hlo_attr_ints(mapping->instruction, HLO_ATTR_FFT_LENGTH).count;
    return feed_span(mapping, 0, index, dimensions_from(mapping->dims.count - transformed));
}

bool choose_algebra(Mapping *mapping) {
    switch (mapping->instruction->opcode) {
    case HLO_OP_DOT: return mapping_use(mapping, RELATION_COMPUTES, feed_dot);
    case HLO_OP_CONVOLUTION: return mapping_use(mapping, RELATION_COMPUTES, feed_convolution);
    case HLO_OP_FFT: return mapping_use(mapping, RELATION_COMPUTES, feed_fft);
    default: return choose_opaque(mapping);
    }
}
