// Gives a mapping the values of one step.
#include "debugger/origin/origin-private.h"

static HloLiteral *fetch(Inquiry *inquiry, int64_t step) {
    bool differs = false;
    HloLiteral *value = inquiry->error ? NULL
                                       : hlo_trace_value(inquiry->trace, step, &differs,
                                                         inquiry->progress, &inquiry->error);
    inquiry->inexact |= differs;
    return value;
}

static GPtrArray *flatten(HloLiteral *value) {
    return hlo_literal_arrays(value);
}

HloLiteral *fetch_array(Inquiry *inquiry, const StepArray *at) {
    g_autoptr(HloLiteral) value = fetch(inquiry, at->step.number);
    if (!value || value->type != HLO_TUPLE)
        return g_steal_pointer(&value);
    g_autoptr(GPtrArray) arrays = flatten(value);
    return hlo_literal_ref(arrays->pdata[at->array]);
}

HloStatistics fetch_counts(Inquiry *inquiry, const StepArray *at) {
    const HloShape *shape = at->step.instruction->shape;
    HloStatistics all = at->step.statistics;
    if (hlo_shape_is_array(shape))
        return all;
    if (all.nans == 0 && all.infinities == 0)
        return (HloStatistics){shape_of_array(shape, at->array)->elements};
    g_autoptr(HloLiteral) array = fetch_array(inquiry, at);
    return array ? hlo_count_non_finite(array, 0, array->elements) : HLO_NO_STATISTICS;
}

HloType step_view_input_type(const StepView *view, int input) {
    const Input *from = &view->mapping.inputs[input];
    return shape_of_array(hlo_operand(view->mapping.instruction, from->operand)->shape, from->array)
        ->type;
}

const HloTraceStep *step_view_operand(StepView *view, int input) {
    InputFacts *facts = &view->facts[input];
    if (facts->has_step)
        return &facts->step;
    HloTraceStep user = view->made.step;
    if (view->mapping.shares &&
        !find_partner(view->inquiry, &view->made.step, facts->device, &user))
        return NULL;
    facts->has_step =
        find_operand(view->inquiry, &user, view->mapping.inputs[input].operand, &facts->step);
    return facts->has_step ? &facts->step : NULL;
}

HloLiteral *step_view_value(Mapping *mapping, int input) {
    StepView *view = (StepView *)mapping;
    if (input == RESULT) {
        if (!view->result)
            view->result = fetch(view->inquiry, view->made.step.number);
        return view->result;
    }
    InputFacts *facts = &view->facts[input];
    if (!facts->value && step_view_operand(view, input))
        facts->value =
            fetch_array(view->inquiry, &(StepArray){facts->step, mapping->inputs[input].array});
    return facts->value;
}

HloLiteral *step_view_result_array(StepView *view) {
    if (!view->result_array && step_view_value(&view->mapping, RESULT)) {
        g_autoptr(GPtrArray) arrays = flatten(view->result);
        view->result_array = hlo_literal_ref(arrays->pdata[view->made.array]);
    }
    return view->result_array;
}

// Only a dynamic shape needs the value to tell its dimensions.
static bool list_inputs(StepView *view) {
    Mapping *mapping = &view->mapping;
    const HloInstruction *instruction = mapping->instruction;
    HLO_EACH (operand, instruction->operands)
        mapping->input_count += count_arrays(operand->shape);
    mapping->inputs = HLO_NEW(mapping->arena, Input, mapping->input_count);
    view->facts = HLO_NEW(mapping->arena, InputFacts, mapping->input_count);
    for (int operand = 0, input = 0; operand < instruction->operands.count; operand++) {
        const HloShape *whole = hlo_operand(instruction, operand)->shape;
        for (int array = 0, count = count_arrays(whole); array < count; array++, input++) {
            const HloShape *shape = shape_of_array(whole, array);
            mapping->inputs[input] = (Input){operand, array, hlo_shape_dims(shape)};
            if (!shape->has_dynamic)
                continue;
            if (!step_view_value(mapping, input))
                return false;
            mapping->inputs[input].dims = hlo_literal_dims(view->facts[input].value);
        }
    }
    return true;
}

bool step_view_init(StepView *view, Inquiry *inquiry, StepArray made, const Visitor *visitor,
                    void *data) {
    const HloShape *shape = shape_of_array(made.step.instruction->shape, made.array);
    *view = (StepView){
        .mapping = {.instruction = made.step.instruction,
                    .array = made.array,
                    .dims = hlo_shape_dims(shape),
                    .visitor = visitor,
                    .arena = hlo_arena_new()},
        .inquiry = inquiry,
        .made = made,
        .data = data,
    };
    if (shape->has_dynamic) {
        if (!step_view_result_array(view))
            return false;
        view->mapping.dims = hlo_literal_dims(view->result_array);
    }
    return is_meeting(inquiry, made.step.instruction) ? list_meeting_inputs(view)
                                                      : list_inputs(view);
}

void step_view_clear(StepView *view) {
    if (view->mapping.free_state)
        view->mapping.free_state(view->mapping.state);
    for (int input = 0; input < view->mapping.input_count; input++)
        hlo_literal_unref(view->facts[input].value);
    hlo_literal_unref(view->result);
    hlo_literal_unref(view->result_array);
    g_clear_pointer(&view->mapping.arena, hlo_arena_free);
}
