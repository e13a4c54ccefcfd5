// A computation becomes a list of steps over slots. A slot is an argument, a constant repeated, or
// the result of a step, and holds LANES elements. Calls are inlined, and tuples resolved away.
#include "executor/kernels/lanes-private.h"

#include "executor/kernels/elementwise/loops-private.h"

// Inlining can grow exponentially, so a computation of more instructions is applied instead.
enum { LANES = 256, MOST_INSTRUCTIONS = 4096 };

typedef struct {
    HloType type;
    const void *constant; // or NULL
    char *data;
} Slot;

typedef struct {
    HloElementwise operation;
    int operands[3], result;
} Step;

// A slot, or a tuple of values.
typedef struct Value {
    int slot;
    const struct Value **members;
} Value;

struct HloLanes {
    const HloComputation *computation;
    HloArena *arena;
    struct {
        Slot *at; // the arguments come first
        int count, capacity;
    } slots;
    struct {
        Step *at;
        int count, capacity;
    } steps;
    int *results; // their slots; NULL where the computation must be applied
    int result_count;
    int instructions_seen;
    int64_t width; // the elements that the slots have room for
    char *memory;
};

static const Value *add_slot(HloLanes *lanes, HloType type, const void *constant) {
    Value *value = HLO_NEW(lanes->arena, Value, 1);
    value->slot = lanes->slots.count;
    HLO_APPEND(lanes->arena, lanes->slots, ((Slot){type, constant}));
    return value;
}

static const Value *add_step(HloLanes *lanes, const HloElementwise *operation,
                             const Value *const *operands) {
    const Value *result = add_slot(lanes, operation->result.stored, NULL);
    Step step = {*operation, .result = result->slot};
    for (int i = 0; i < operation->arity; i++)
        step.operands[i] = operands[i]->slot;
    HLO_APPEND(lanes->arena, lanes->steps, step);
    return result;
}

static const Value *add_copy(HloLanes *lanes, const Value *value, HloType type) {
    HloElementwise copy = hlo_elementwise_copy(type);
    return add_step(lanes, &copy, &value);
}

static const Value *add_computation(HloLanes *lanes, const HloInstruction *root,
                                    const Value *const *arguments);

// NULL for an instruction that cannot run in lanes.
static const Value *add_instruction(HloLanes *lanes, const HloInstruction *instruction,
                                    const Value **operands) {
    const HloShape *shape = instruction->shape;
    if (shape->has_dynamic || (shape->type != HLO_TUPLE && shape->elements != 1))
        return NULL;
    HloElementwise operation;
    switch (instruction->opcode) {
    case HLO_OP_CONSTANT:
        return instruction->literal && shape->type != HLO_TUPLE
                   ? add_slot(lanes, shape->type, instruction->literal->data)
                   : NULL;
    case HLO_OP_TUPLE: return hlo_arena_copy(lanes->arena, &(Value){-1, operands}, sizeof(Value));
    case HLO_OP_GET_TUPLE_ELEMENT:
        return operands[0]->members[hlo_attr_int(instruction, HLO_ATTR_INDEX)];
    case HLO_OP_CALL:
    case HLO_OP_FUSION: return add_computation(lanes, instruction->called.at[0]->root, operands);
    case HLO_OP_BROADCAST:
    case HLO_OP_COPY:
    case HLO_OP_RESHAPE: return operands[0];
    case HLO_OP_CUSTOM_CALL:
        return hlo_instruction_is_annotation(instruction) && instruction->operands.count == 1 &&
                       hlo_shape_equal(shape, hlo_operand(instruction, 0)->shape)
                   ? operands[0]
                   : NULL;
    case HLO_OP_BITCAST:
    case HLO_OP_BITCAST_CONVERT:
        return hlo_types[shape->type].bits >= 8 && shape->type != HLO_PRED &&
                       shape->bytes == hlo_operand(instruction, 0)->shape->bytes
                   ? operands[0]
                   : NULL;
    default:
        return hlo_opcode_is_elementwise(instruction->opcode) &&
                       hlo_elementwise_init(&operation, instruction)
                   ? add_step(lanes, &operation, operands)
                   : NULL;
    }
}

static const Value *add_computation(HloLanes *lanes, const HloInstruction *root,
                                    const Value *const *arguments) {
    const HloComputation *computation = root->parent;
    lanes->instructions_seen += computation->instructions.count;
    if (lanes->instructions_seen > MOST_INSTRUCTIONS)
        return NULL;
    const Value **values = HLO_NEW(lanes->arena, const Value *, computation->instructions.count);
    HLO_EACH (instruction, computation->instructions) {
        const Value **operands = HLO_NEW(lanes->arena, const Value *, instruction->operands.count);
        for (int i = 0; i < instruction->operands.count; i++)
            operands[i] = values[hlo_operand(instruction, i)->index];
        values[instruction->index] = instruction->opcode == HLO_OP_PARAMETER
                                         ? arguments[instruction->parameter_number]
                                         : add_instruction(lanes, instruction, operands);
        if (!values[instruction->index])
            return NULL;
    }
    return values[root->index];
}

static void drop_unused_steps(HloLanes *lanes) {
    bool *used = HLO_NEW(lanes->arena, bool, lanes->slots.count + 1);
    for (int i = 0; i < lanes->result_count; i++)
        used[lanes->results[i]] = true;
    for (int i = lanes->steps.count - 1; i >= 0; i--) {
        const Step *step = &lanes->steps.at[i];
        for (int j = 0; used[step->result] && j < step->operation.arity; j++)
            used[step->operands[j]] = true;
    }
    int kept = 0;
    HLO_EACH (step, lanes->steps)
        if (used[step.result])
            lanes->steps.at[kept++] = step;
    lanes->steps.count = kept;
}

static HloLanes *new_lanes(const HloInstruction *wanted) {
    const HloComputation *computation = wanted->parent;
    HloArena *arena = hlo_arena_new();
    HloLanes *lanes = HLO_NEW(arena, HloLanes, 1);
    const HloShape *shape = wanted->shape;
    bool is_tuple = shape->type == HLO_TUPLE;
    *lanes = (HloLanes){computation, arena, .result_count = is_tuple ? shape->members.count : 1};
    const Value **arguments = HLO_NEW(arena, const Value *, computation->parameters.count);
    HLO_EACH (parameter, computation->parameters)
        arguments[parameter->parameter_number] = add_slot(lanes, parameter->shape->type, NULL);
    const Value *root = add_computation(lanes, wanted, arguments);
    if (root)
        lanes->results = HLO_NEW(arena, int, MAX(lanes->result_count, 1));
    for (int i = 0; root && i < lanes->result_count; i++) {
        const Value *value = is_tuple ? root->members[i] : root;
        // An argument is copied first, since another result may be about to overwrite it.
        if (value->slot < computation->parameters.count)
            value = add_copy(lanes, value, lanes->slots.at[value->slot].type);
        lanes->results[i] = value->slot;
    }
    if (root)
        drop_unused_steps(lanes);
    return lanes;
}

HloLanes *hlo_lanes_new(const HloComputation *computation) {
    return new_lanes(computation->root);
}

HloLanes *hlo_lanes_new_part(const HloInstruction *value) {
    HloLanes *lanes = new_lanes(value);
    if (!lanes->results)
        g_clear_pointer(&lanes, hlo_lanes_free);
    return lanes;
}

void hlo_lanes_free(HloLanes *lanes) {
    if (!lanes)
        return;
    g_aligned_free(lanes->memory);
    hlo_arena_free(lanes->arena);
}

static void make_room(HloLanes *lanes, int64_t width) {
    int first = lanes->computation->parameters.count;
    int64_t slot_bytes = width * HLO_MAX_ELEMENT_BYTES;
    g_aligned_free(lanes->memory);
    lanes->memory = g_aligned_alloc(lanes->slots.count - first, hlo_scratch_align(slot_bytes),
                                    HLO_LITERAL_ALIGNMENT);
    lanes->width = width;
    for (int i = first; i < lanes->slots.count; i++) {
        Slot *slot = &lanes->slots.at[i];
        slot->data = lanes->memory + (i - first) * slot_bytes;
        if (slot->constant)
            hlo_copy_repeated(NULL, slot->data, slot->constant, width, hlo_type_bytes(slot->type));
    }
}

static void run_steps(HloLanes *lanes, const void *const *arguments, void *const *results,
                      int64_t start, int64_t count) {
    Slot *slots = lanes->slots.at;
    for (int i = 0; i < lanes->computation->parameters.count; i++)
        slots[i].data = (char *)arguments[i] + start * hlo_type_bytes(slots[i].type);
    for (const Step *step = lanes->steps.at; step != lanes->steps.at + lanes->steps.count; step++) {
        const void *in[] = {slots[step->operands[0]].data, slots[step->operands[1]].data,
                            slots[step->operands[2]].data};
        hlo_elementwise_run(&step->operation, slots[step->result].data, in, count);
    }
    for (int i = 0; i < lanes->result_count; i++) {
        const Slot *slot = &slots[lanes->results[i]];
        int width = hlo_type_bytes(slot->type);
        memcpy((char *)results[i] + start * width, slot->data, count * width);
    }
}

static bool apply_to_one(HloLanes *lanes, HloRuntime *runtime, const void *const *arguments,
                         void *const *results, int64_t position, GError **error) {
    g_autoptr(GPtrArray) scalars = hlo_literal_list_new();
    HLO_EACH (parameter, lanes->computation->parameters) {
        const HloShape *shape = parameter->shape;
        const char *array = arguments[parameter->parameter_number];
        g_ptr_array_add(scalars, hlo_literal_new_copy(shape->type, hlo_shape_dims(shape),
                                                      array + position * shape->bytes));
    }
    g_autoptr(HloLiteral) value =
        runtime->apply(runtime, lanes->computation, (HloLiteral **)scalars->pdata, error);
    for (int i = 0; value && i < lanes->result_count; i++) {
        const HloLiteral *scalar = hlo_result_array(value, i);
        int width = hlo_type_bytes(scalar->type);
        memcpy((char *)results[i] + position * width, scalar->data, width);
    }
    return value != NULL;
}

bool hlo_lanes_run(HloLanes *lanes, HloRuntime *runtime, const void *const *arguments,
                   void *const *results, int64_t count, GError **error) {
    if (!lanes->results) {
        for (int64_t i = 0; i < count; i++)
            if (!apply_to_one(lanes, runtime, arguments, results, i, error))
                return false;
        return true;
    }
    if (lanes->width < MIN(count, LANES))
        make_room(lanes, MIN(count, LANES));
    for (int64_t start = 0; start < count; start += LANES)
        run_steps(lanes, arguments, results, start, MIN(LANES, count - start));
    return true;
}
