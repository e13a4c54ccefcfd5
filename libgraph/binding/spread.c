// Carries dynamic dimensions forward through a module. Dimensions only ever become dynamic, so
// going round a loop until nothing changes comes to an end. A computation with several callers is
// dynamic wherever any of them is, which suits the others too.
#include "libgraph/binding/binding-private.h"

#include "libgraph/infer.h"

typedef struct {
    HloArena *arena;
    HloInts bounds;
    bool *affected; // by instruction id
    GError **error;
} Spread;

// `shape` itself, unless the like-shaped `other` has more dynamic dimensions.
static const HloShape *widened(HloArena *arena, const HloShape *shape, const HloShape *other) {
    if (!other->has_dynamic)
        return shape;
    HloShape draft = *shape;
    draft.dynamic |= other->dynamic;
    bool changed = draft.dynamic != shape->dynamic;
    g_autofree const HloShape **members = g_new(const HloShape *, shape->members.count);
    for (int i = 0; i < shape->members.count; i++) {
        members[i] = widened(arena, shape->members.at[i], other->members.at[i]);
        changed |= members[i] != shape->members.at[i];
    }
    draft.members.at = members;
    return changed ? hlo_shape_new(arena, &draft) : shape;
}

// Returns whether the instruction's shape changed.
static bool widen(Spread *spread, HloInstruction *instruction, const HloShape *other) {
    const HloShape *before = instruction->shape;
    instruction->shape = widened(spread->arena, before, other);
    spread->affected[instruction->id] |= instruction->shape != before;
    return instruction->shape != before;
}

static bool spread_through(Spread *spread, HloComputation *computation);

static bool enter(Spread *spread, HloComputation *callee, HloInstruction *const *arguments) {
    bool changed = false;
    HLO_EACH (parameter, callee->parameters)
        changed |= widen(spread, parameter, arguments[parameter->parameter_number]->shape);
    return !changed || spread_through(spread, callee);
}

static bool enter_loop(Spread *spread, HloInstruction *loop) {
    HloComputation *body = loop->called.at[HLO_WHILE_BODY];
    if (!enter(spread, body, loop->operands.at))
        return false;
    while (widen(spread, body->parameters.at[0], body->root->shape))
        if (!spread_through(spread, body))
            return false;
    return enter(spread, loop->called.at[HLO_WHILE_CONDITION], body->parameters.at);
}

static bool enter_callees(Spread *spread, HloInstruction *caller) {
    switch (caller->opcode) {
    case HLO_OP_CALL:
    case HLO_OP_FUSION:
    case HLO_OP_ASYNC_START: return enter(spread, caller->called.at[0], caller->operands.at);
    case HLO_OP_WHILE: return enter_loop(spread, caller);
    case HLO_OP_CONDITIONAL:
        for (int i = 0; i < caller->called.count; i++)
            if (!enter(spread, caller->called.at[i], &caller->operands.at[1 + i]))
                return false;
        return true;
    default: return true;
    }
}

static bool acts_as_reshape(const HloInstruction *instruction) {
    if (instruction->opcode != HLO_OP_BITCAST)
        return instruction->opcode == HLO_OP_RESHAPE;
    const HloShape *source = hlo_operand(instruction, 0)->shape;
    return source->type == instruction->shape->type && hlo_shape_is_row_major(source) &&
           hlo_shape_is_row_major(instruction->shape);
}

static bool is_annotation(const HloInstruction *call) {
    return hlo_instruction_is_annotation(call) && call->operands.count == 1 &&
           hlo_shape_compatible(call->shape, hlo_operand(call, 0)->shape);
}

// A shape like the instruction's, with the dimensions that are dynamic because of its operands.
static const HloShape *follow(Spread *spread, HloInstruction *instruction) {
    if (acts_as_reshape(instruction)) {
        HloShape draft = *instruction->shape;
        return reshape_find_dynamic_dims(instruction, spread->bounds, &draft.dynamic, spread->error)
                   ? hlo_shape_new(spread->arena, &draft)
                   : NULL;
    }
    HloOpcode opcode = instruction->opcode;
    if (opcode == HLO_OP_CUSTOM_CALL && is_annotation(instruction))
        return hlo_operand(instruction, 0)->shape;
    if (opcode == HLO_OP_CUSTOM_CALL || opcode == HLO_OP_BITCAST || opcode == HLO_OP_UNKNOWN) {
        hlo_instruction_fail(instruction, spread->error, HLO_ERROR_UNSUPPORTED,
                             "a bound dimension reaches this %s, which would read its padding",
                             hlo_instruction_opcode_name(instruction));
        return NULL;
    }
    return enter_callees(spread, instruction) ? hlo_infer_shape(instruction, spread->error) : NULL;
}

static bool reads_affected(const Spread *spread, const HloInstruction *instruction) {
    HLO_EACH (operand, instruction->operands)
        if (spread->affected[operand->id])
            return true;
    return false;
}

// Recursion is bounded by HLO_MAX_CALL_DEPTH.
static bool spread_through(Spread *spread, HloComputation *computation) {
    HLO_EACH (instruction, computation->instructions) {
        if (!reads_affected(spread, instruction))
            continue;
        const HloShape *shape = follow(spread, instruction);
        if (!shape)
            return false;
        widen(spread, instruction, shape);
    }
    return true;
}

bool spread_dynamic_dims(HloModule *module, const GPtrArray *sources, HloInts bounds,
                         GError **error) {
    int count = module->instruction_count;
    g_autofree bool *affected = g_new0(bool, count);
    for (unsigned i = 0; i < sources->len; i++)
        affected[((HloInstruction *)sources->pdata[i])->id] = true;
    Spread spread = {module->arena, bounds, affected, error};
    if (!spread_through(&spread, module->entry))
        return false;
    g_autofree HloInstruction **instructions = hlo_module_list_instructions(module);
    for (int id = 0; id < count; id++)
        if (acts_as_reshape(instructions[id]) && reads_affected(&spread, instructions[id]))
            reshape_compute_sizes(instructions[id], bounds);
    return hlo_module_tidy(module, error);
}
