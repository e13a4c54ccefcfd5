// Instructions whose inside is closed to us: factorizations, custom calls, collectives and the
// like. Any element of their inputs may feed any of their result, unless the values show more.
#include "debugger/origin/mapping-private.h"
#include "libgraph/calls/targets.h"

// A factorization or a solve treats each matrix of a batch by itself.
static int batch_rank(const Mapping *mapping) {
    const HloInstruction *instruction = mapping->instruction;
    bool by_matrix = hlo_is_call(instruction, HLO_CALL_LAPACK);
    int rank = 0;
    for (int input = 0; by_matrix && input < mapping->input_count; input++)
        rank = MAX(rank, mapping->inputs[input].dims.count - 2);
    return MIN(rank, mapping->dims.count);
}

static bool feed_everything(Mapping *mapping, int64_t position) {
    int64_t index[HLO_MAX_RANK];
    hlo_position_to_index(mapping->dims, position, index);
    bool taken = false;
    for (int input = 0; input < mapping->input_count; input++)
        taken |= feed_span(mapping, input, index, dimensions_from(batch_rank(mapping)));
    return taken;
}

// The state is the input.
static bool feed_same_index(Mapping *mapping, int64_t position) {
    int input = GPOINTER_TO_INT(mapping->state);
    int64_t index[HLO_MAX_RANK];
    hlo_position_to_index(mapping->dims, position, index);
    return feed_span(mapping, input, index, 0);
}

static bool only_resizes(const Mapping *mapping) {
    const HloInstruction *instruction = mapping->instruction;
    return (instruction->opcode == HLO_OP_SET_DIMENSION_SIZE ||
            hlo_is_call(instruction, HLO_CALL_SLICE_TO_DYNAMIC) ||
            hlo_is_call(instruction, HLO_CALL_PAD_TO_STATIC)) &&
           mapping->array == 0 && mapping->input_count > 0 &&
           mapping->inputs[0].dims.count == mapping->dims.count;
}

static bool is_top_k(const Mapping *mapping) {
    const HloShape *shape = mapping->instruction->shape;
    return hlo_is_call(mapping->instruction, HLO_CALL_TOP_K) && mapping->input_count == 1 &&
           shape->members.count == 2 && shape->members.at[1]->type == HLO_S32 &&
           hlo_shape_is_array(shape->members.at[0]) && mapping->dims.count > 0 &&
           hlo_ints_equal(hlo_shape_dims(shape->members.at[0]),
                          hlo_shape_dims(shape->members.at[1])) &&
           mapping->inputs[0].dims.count == mapping->dims.count;
}

// An annotation, or a collective on one device, gives an input as it is. Sets `*same` to that one.
static bool find_same_input(Mapping *mapping, int *same) {
    for (int i = 0; i < mapping->input_count; i++) {
        int input = (mapping->array + i) % mapping->input_count; // its own place first
        if (!hlo_ints_equal(mapping->inputs[input].dims, mapping->dims))
            continue;
        HloLiteral *value = mapping_value(mapping, input), *result = mapping_value(mapping, RESULT);
        if (!value || !result)
            return false;
        g_autoptr(GPtrArray) arrays = hlo_literal_arrays(result);
        if (hlo_literal_identical(value, arrays->pdata[mapping->array])) {
            *same = input;
            break;
        }
    }
    return true;
}

bool choose_opaque(Mapping *mapping) {
    if (reads_a_triangle(mapping->instruction))
        return choose_triangle(mapping);
    if (is_top_k(mapping))
        return choose_top_k(mapping);
    if (hlo_is_call(mapping->instruction, HLO_CALL_PLAIN) && choose_plain_form(mapping))
        return true;
    int same = only_resizes(mapping) ? 0 : -1;
    if (same < 0 && !find_same_input(mapping, &same))
        return false;
    mapping->state = GINT_TO_POINTER(same);
    return same >= 0 ? mapping_use(mapping, RELATION_MOVES, feed_same_index)
                     : mapping_use(mapping, RELATION_COMPUTES, feed_everything);
}
