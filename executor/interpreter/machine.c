#include "executor/interpreter/machine-private.h"

#include "executor/devices/devices-private.h"
#include "executor/runtime/admit-private.h"
#include "executor/runtime/buffer_pool-private.h"

static Cursor *top(HloMachine *machine) {
    Device *device = machine->device;
    return &device->cursors[device->depth - 1];
}

static Operation *current_operation(HloMachine *machine) {
    return &top(machine)->plan->at[top(machine)->position];
}

static const HloInstruction *current_instruction(HloMachine *machine) {
    return current_operation(machine)->kernel.instruction;
}

static HloStep current_step(HloMachine *machine) {
    const Device *device = machine->device;
    return (HloStep){machine->step_count, current_instruction(machine), device->frames,
                     device->depth, device->number};
}

static inline void release(HloMachine *machine, HloLiteral **slot) {
    HloLiteral *value = g_steal_pointer(slot);
    if (value && (value->elements >= POOL_SMALLEST_ARRAY || value->members.count > 0))
        buffer_pool_release(&machine->runtime, value);
    else
        hlo_literal_unref(value);
}

static inline void release_expired_operands(HloMachine *machine, const Operation *operation) {
    HloLiteral **values = machine->device->values;
    HLO_EACH (id, operation->expired)
        release(machine, &values[id]);
}

// Takes over `value`, and returns it as a value of `shape`.
static HloLiteral *conform(HloMachine *machine, HloLiteral *value, const HloShape *shape,
                           GError **error) {
    if (!machine->has_dynamic || !value)
        return value;
    g_autoptr(HloLiteral) given = value;
    return hlo_kernel_conform(given, shape, error);
}

void machine_push_frame(HloMachine *machine, const HloComputation *computation,
                        const HloInstruction *caller, int64_t iteration) {
    Device *device = machine->device;
    device->frames[device->depth] = (HloFrame){computation, caller, iteration, machine->step_count};
    device->cursors[device->depth++] = (Cursor){&machine->plans[computation->id]};
}

static void enter(HloMachine *machine, const HloComputation *callee, const HloInstruction *caller,
                  int64_t iteration, HloLiteral *const *arguments) {
    machine_push_frame(machine, callee, caller, iteration);
    HLO_EACH (parameter, callee->parameters)
        machine->device->values[parameter->id] =
            hlo_literal_ref(arguments[parameter->parameter_number]);
}

// Pops a frame that has run to its end, and returns its result.
static HloLiteral *leave(HloMachine *machine) {
    Device *device = machine->device;
    const HloInstruction *root = device->frames[--device->depth].computation->root;
    return g_steal_pointer(&device->values[root->id]);
}

static void unwind_to(HloMachine *machine, int depth) {
    for (Device *device = machine->device; device->depth > depth; device->depth--) {
        HLO_EACH (instruction, device->frames[device->depth - 1].computation->instructions)
            release(machine, &device->values[instruction->id]);
        g_clear_pointer(&top(machine)->carried, hlo_literal_unref);
    }
}

static int chosen_branch(const HloInstruction *conditional, const HloLiteral *selector) {
    int64_t choice = hlo_literal_get_integer(selector, 0);
    if (selector->type == HLO_PRED)
        return choice ? 0 : 1;
    int last = conditional->called.count - 1;
    return choice >= 0 && choice < last ? (int)choice : last;
}

static void begin_call(HloMachine *machine, const Operation *current, HloLiteral *const *operands) {
    const HloInstruction *caller = current->kernel.instruction;
    HloComputation *const *called = caller->called.at;
    if (caller->opcode == HLO_OP_WHILE) {
        top(machine)->carried = hlo_literal_ref(operands[0]);
        enter(machine, called[HLO_WHILE_CONDITION], caller, 0, operands);
    } else if (caller->opcode == HLO_OP_CONDITIONAL) {
        int branch = chosen_branch(caller, operands[0]);
        enter(machine, called[branch], caller, -1, &operands[1 + branch]);
    } else {
        if (caller->opcode == HLO_OP_ASYNC_START)
            top(machine)->carried = hlo_literal_new_tuple(operands, caller->operands.count);
        enter(machine, called[0], caller, -1, operands);
    }
    release_expired_operands(machine, current);
}

// Gives the current instruction its value, which it takes over, and moves on. NULL is a failure.
G_ALWAYS_INLINE static inline HloVerdict complete(HloMachine *machine, Cursor *cursor,
                                                  const Operation *current, HloLiteral *value,
                                                  const HloObserver *observer, GError **error) {
    if (!value)
        return HLO_ABORT;
    machine->device->values[current->id] = value;
    release_expired_operands(machine, current);
    HloVerdict verdict = HLO_GO_ON;
    if (observer && observer->after) {
        HloStep step = current_step(machine);
        verdict = observer->after(observer->data, &step, value, error);
    }
    if (current->is_unused)
        release(machine, &machine->device->values[current->id]);
    cursor->position++;
    machine->step_count++;
    return verdict;
}

static HloVerdict complete_call(HloMachine *machine, HloLiteral *value, const HloObserver *observer,
                                GError **error) {
    value = conform(machine, value, current_instruction(machine)->shape, error);
    return complete(machine, top(machine), current_operation(machine), value, observer, error);
}

static HloVerdict continue_loop(HloMachine *machine, HloLiteral *returned,
                                const HloObserver *observer, GError **error) {
    HloFrame ended = machine->device->frames[machine->device->depth];
    Cursor *cursor = top(machine);
    HloComputation *const *called = ended.caller->called.at;
    if (!cursor->carried) { // the body has given the next state
        cursor->carried = returned;
        enter(machine, called[HLO_WHILE_CONDITION], ended.caller, ended.iteration + 1, &returned);
        return HLO_GO_ON;
    }
    bool again = hlo_literal_get_integer(returned, 0);
    hlo_literal_unref(returned);
    HloLiteral *state = g_steal_pointer(&cursor->carried);
    if (!again)
        return complete_call(machine, state, observer, error);
    enter(machine, called[HLO_WHILE_BODY], ended.caller, ended.iteration, &state);
    hlo_literal_unref(state);
    return HLO_GO_ON;
}

// An async-start's value is (operands, result, context...). The context holds nothing of ours.
static HloLiteral *pack_async(HloMachine *machine, const HloShape *shape, HloLiteral *returned,
                              GError **error) {
    g_autoptr(HloLiteral) tuple = hlo_literal_new_tuple(NULL, shape->members.count);
    g_autoptr(HloLiteral) operands = g_steal_pointer(&top(machine)->carried);
    bool bare_operand =
        !hlo_literal_fits(operands, shape->members.at[0]) && operands->members.count == 1;
    tuple->members.at[0] = hlo_literal_ref(bare_operand ? operands->members.at[0] : operands);
    tuple->members.at[1] = returned;
    for (int i = 2; i < shape->members.count; i++)
        if (!(tuple->members.at[i] = hlo_literal_new_zeros(shape->members.at[i], error)))
            return NULL;
    return g_steal_pointer(&tuple);
}

static HloVerdict end_call(HloMachine *machine, const HloObserver *observer, GError **error) {
    HloLiteral *returned = leave(machine);
    const HloInstruction *caller = current_instruction(machine);
    if (caller->opcode == HLO_OP_WHILE)
        return continue_loop(machine, returned, observer, error);
    if (caller->opcode == HLO_OP_ASYNC_START)
        returned = pack_async(machine, caller->shape, returned, error);
    return complete_call(machine, returned, observer, error);
}

// Asks the observer for a value to stand in for the current instruction's.
static bool announce(HloMachine *machine, const HloObserver *observer, HloLiteral **substitute,
                     GError **error) {
    HloStep step = current_step(machine);
    if (!observer->before(observer->data, &step, top(machine)->plan->operands, substitute, error))
        return false;
    if (!*substitute || hlo_literal_fits(*substitute, step.instruction->shape))
        return true;
    release(machine, substitute);
    return hlo_instruction_fail(step.instruction, error, HLO_ERROR_INVALID,
                                "the value given for it has another shape");
}

// `cursor` is the top one, and `in_company` says that other devices may share in the work.
G_ALWAYS_INLINE static inline HloVerdict begin_instruction(HloMachine *machine, Cursor *cursor,
                                                           const HloObserver *observer,
                                                           bool in_company, GError **error) {
    Operation *current = &cursor->plan->at[cursor->position];
    HloLiteral **values = machine->device->values;
    HloLiteral **operands = cursor->plan->operands, *value = NULL;
    for (int i = 0; i < current->operands.count; i++)
        operands[i] = values[current->operands.at[i]];
    if (observer && observer->before && !announce(machine, observer, &value, error))
        return HLO_ABORT;
    if (value) {
        release(machine, &values[current->id]); // a parameter's own
        release(machine, &machine->device->given);
    } else if (current->role == IS_PARAMETER) {
        value = conform(machine, g_steal_pointer(&values[current->id]),
                        current->kernel.instruction->shape, error);
    } else if (current->role == ENTERS) {
        begin_call(machine, current, operands);
        return HLO_GO_ON;
    } else if (in_company) {
        value = devices_execute(machine, current, operands, observer != NULL, error);
    } else if (current->may_stay_scalar && !observer) { // so the run cannot pause either
        value = hlo_literal_ref(operands[0]);
    } else if (current->may_join_chain && !observer) {
        value = chain_add(machine->chain, &current->kernel, operands, error);
    } else if (!machine->chain ||
               chain_make_way(machine->chain, current->kernel.instruction, operands, error)) {
        value = hlo_kernel_execute(&current->kernel, &machine->runtime, operands, current->expiring,
                                   error);
    }
    return complete(machine, cursor, current, value, observer, error);
}

static inline bool may_go_on(HloMachine *machine, GError **error) {
    const HloRunOptions *options = &machine->runtime.options;
    if (!hlo_runtime_may_go_on(&machine->runtime, error))
        return false;
    if (options->max_steps > 0 && machine->step_count >= options->max_steps) {
        hlo_instruction_fail(current_instruction(machine), error, HLO_ERROR_LIMIT,
                             "the run reached the limit of %" PRId64 " steps here",
                             options->max_steps);
        return hlo_suggest(error, "max-steps", NULL);
    }
    return true;
}

// Runs until the frame at `depth` reaches its end, or until a verdict other than HLO_GO_ON.
static HloVerdict run_frame(HloMachine *machine, int depth, const HloObserver *observer,
                            GError **error) {
    HloVerdict verdict = HLO_GO_ON;
    while (verdict == HLO_GO_ON) {
        Cursor *cursor = top(machine);
        if (cursor->position < cursor->plan->count)
            verdict = may_go_on(machine, error)
                          ? begin_instruction(machine, cursor, observer, false, error)
                          : HLO_ABORT;
        else if (machine->device->depth > depth)
            verdict = end_call(machine, observer, error);
        else
            return !machine->chain || chain_run(machine->chain, error) ? HLO_GO_ON : HLO_ABORT;
    }
    return verdict;
}

HloVerdict machine_advance(HloMachine *machine, const HloObserver *observer, GError **error) {
    if (top(machine)->position == top(machine)->plan->count)
        return end_call(machine, observer, error);
    return may_go_on(machine, error)
               ? begin_instruction(machine, top(machine), observer, true, error)
               : HLO_ABORT;
}

static HloLiteral *apply(HloRuntime *runtime, const HloComputation *computation,
                         HloLiteral *const *arguments, GError **error) {
    HloMachine *machine = runtime->engine;
    int depth = machine->device->depth;
    int64_t step_count = machine->step_count;
    enter(machine, computation, current_instruction(machine), -1, arguments);
    HloLiteral *result =
        run_frame(machine, depth + 1, NULL, error) == HLO_GO_ON ? leave(machine) : NULL;
    unwind_to(machine, depth);
    machine->step_count = step_count;
    return result;
}

HloMachine *hlo_machine_new(const HloModule *module, const HloRunOptions *options, GError **error) {
    HloRunOptions chosen = options ? *options : (HloRunOptions){0};
    g_autoptr(HloModule) rewritten = NULL;
    if (!hlo_arithmetic_rewrite(module, chosen.arithmetic, &rewritten, error))
        return NULL;
    if (rewritten)
        module = rewritten;
    if (!admit_module(module, &chosen, error))
        return NULL;
    HloArena *arena = hlo_arena_new();
    g_autoptr(HloMachine) machine = HLO_NEW(arena, HloMachine, 1);
    machine->module = module;
    machine->rewritten = g_steal_pointer(&rewritten);
    machine->factors = factors_new(module, chosen.arithmetic);
    machine->arena = arena;
    machine->runtime = (HloRuntime){.options = chosen, .apply = apply, .engine = machine};
    machine->plans = HLO_NEW(arena, Plan, module->computations.count);
    machine->positions = HLO_NEW(arena, int, module->instruction_count);
    machine->last_uses = HLO_NEW(arena, int, module->instruction_count);
    if (!devices_init(machine, error) || !machine_make_plans(machine, error))
        return NULL;
    return g_steal_pointer(&machine);
}

void machine_reset(HloMachine *machine) {
    factors_forget(machine->factors);
    for (int number = machine->devices.count - 1; number >= 0; number--) {
        Device *device = machine->device = machine->devices.at[number];
        unwind_to(machine, 0);
        release(machine, &device->given);
        device->has_turn = device->is_waiting = false;
    }
    devices_reset(machine);
    if (machine->chain)
        chain_clear(machine->chain);
    buffer_pool_release(&machine->runtime, g_steal_pointer(&machine->result));
    machine->runtime.state = (HloRunState){0};
    machine->step_count = 0;
}

void hlo_machine_free(HloMachine *machine) {
    if (!machine)
        return;
    machine_reset(machine);
    HLO_EACH (computation, machine->module->computations)
        HLO_EACH (operation, machine->plans[computation->id])
            hlo_kernel_clear(&operation.kernel);
    if (machine->fusions)
        machine->runtime.options.fusion_compiler->free(machine->fusions);
    chain_free(machine->chain);
    hlo_runtime_clear(&machine->runtime);
    devices_clear(machine);
    factors_free(machine->factors);
    hlo_module_free(machine->rewritten);
    hlo_arena_free(machine->arena);
}

bool hlo_machine_start(HloMachine *machine, const GPtrArray *arguments, GError **error) {
    machine_reset(machine);
    const HloComputation *entry = machine->module->entry;
    g_autoptr(GPtrArray) values = hlo_topology_unflatten(machine->topology, arguments, error);
    if (!values)
        return false;
    if (machine->devices.count == 1) {
        enter(machine, entry, NULL, -1, (HloLiteral **)values->pdata);
        return true;
    }
    g_autoptr(HloLiteral) shards = boundary_split_arguments(machine, arguments, error);
    for (int number = machine->devices.count - 1; shards && number >= 0; number--) {
        machine->device = machine->devices.at[number];
        enter(machine, entry, NULL, -1, shards->members.at[number]->members.at);
    }
    return shards != NULL;
}

// Makes the result, if every device has come to its end.
static bool conclude(HloMachine *machine, GError **error) {
    HLO_EACH (device, machine->devices)
        if (!device_has_ended(device))
            return true;
    if (machine->devices.count == 1)
        machine->result =
            hlo_literal_ref(hlo_machine_live_value(machine, machine->module->entry->root));
    else if (devices_check_ending(machine, error))
        machine->result = boundary_join_results(machine, error);
    return machine->result != NULL;
}

bool hlo_machine_resume(HloMachine *machine, const HloObserver *observer, GError **error) {
    if (machine->device->depth == 0)
        return hlo_fail(error, HLO_ERROR_INVALID, "the run has not been started");
    if (machine->result)
        return true;
    HloVerdict verdict = machine->devices.count == 1 ? run_frame(machine, 1, observer, error)
                                                     : devices_run(machine, observer, error);
    if (verdict != HLO_ABORT && conclude(machine, error))
        return true;
    machine_reset(machine);
    return false;
}

const HloModule *hlo_machine_module(const HloMachine *machine) {
    return machine->module;
}

int hlo_machine_device_count(const HloMachine *machine) {
    return machine->devices.count;
}

const HloTopology *hlo_machine_topology(const HloMachine *machine) {
    return machine->topology;
}

GArray *hlo_machine_disagreements(const HloMachine *machine) {
    return machine->disagreements;
}

const HloRunOptions *hlo_machine_options(const HloMachine *machine) {
    return &machine->runtime.options;
}

HloLiteral *hlo_machine_evaluate(HloMachine *machine, HloLiteral *const *operands, GError **error) {
    if (current_operation(machine)->role == MEETS)
        return hlo_literal_ref(machine->device->given);
    HloKernel *kernel = &current_operation(machine)->kernel;
    return hlo_kernel_execute(kernel, &machine->runtime, operands, 0, error);
}

HloLiteral *hlo_machine_result(const HloMachine *machine) {
    return machine->result;
}

int64_t hlo_machine_step_count(const HloMachine *machine) {
    return machine->step_count;
}

HloLiteral *hlo_machine_live_value(const HloMachine *machine, const HloInstruction *instruction) {
    return machine->device->values[instruction->id];
}

HloLiteral *hlo_machine_value_on(const HloMachine *machine, int device,
                                 const HloInstruction *instruction) {
    return machine->devices.at[device]->values[instruction->id];
}

HloLiteral *hlo_interpret(const HloModule *module, const GPtrArray *arguments,
                          const HloRunOptions *options, const HloObserver *observer,
                          GError **error) {
    g_autoptr(HloMachine) machine = hlo_machine_new(module, options, error);
    if (!machine || !hlo_machine_start(machine, arguments, error))
        return NULL;
    while (!machine->result)
        if (!hlo_machine_resume(machine, observer, error))
            return NULL;
    return hlo_literal_ref(machine->result);
}
