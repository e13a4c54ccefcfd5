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
    const HloInstruction *instruction = mapping->instruction;
    if (instruction->opcode != HLO_OP_SELECT)
        return mapping_use(mapping,
                           relation_of_operation(instruction->opcode, instruction->shape->type),
                           feed_operands);
    mapping->state = mapping_value(mapping, 0);
    return mapping->state && mapping_use(mapping, RELATION_MOVES, feed_selected);
}
