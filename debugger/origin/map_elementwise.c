#include "debugger/origin/mapping-private.h"

// The bounds of a clamp and the predicate of a select may be scalars.
static int64_t place_in(const Mapping *mapping, int input, int64_t position) {
    return mapping->inputs[input].dims.count == 0 ? 0 : position;
}

static bool feed_operands(Mapping *mapping, int64_t position) {
    bool taken = false;
    for (int input = 0; input < mapping->input_count; input++)
        taken |= feed_position(mapping, input, place_in(mapping, input, position));
    return taken;
}

static bool feed_selected(Mapping *mapping, int64_t position) {
    const HloLiteral *predicate = mapping->state;
    int64_t place = place_in(mapping, 0, position);
    return place < predicate->elements &&
           feed_position(mapping, ((const uint8_t *)predicate->data)[place] ? 1 : 2, position);
}

bool choose_elementwise(Mapping *mapping) {
    switch (mapping->instruction->opcode) {
    case HLO_OP_SELECT:
        mapping->state = mapping_value(mapping, 0);
        return mapping->state && mapping_use(mapping, RELATION_MOVES, feed_selected);
    case HLO_OP_MAXIMUM:
    case HLO_OP_MINIMUM:
    case HLO_OP_CLAMP: return mapping_use(mapping, RELATION_SELECTS, feed_operands);
    default: return mapping_use(mapping, RELATION_COMPUTES, feed_operands);
    }
}
