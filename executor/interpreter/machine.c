#include "executor/interpreter/machine-private.h"

#include "executor/admit.h"
#include "libgraph/arguments.h"

static Cursor *top(HloMachine *machine) {
    return &machine->cursors[machine->depth - 1];
}

static const HloInstruction *current_instruction(HloMachine *machine) {
    return top(machine)->plan->at[top(machine)->position].kernel.instruction;
}

static HloStep current_step(HloMachine *machine) {
    return (HloStep){machine->step_count, current_instruction(machine), machine->frames,
                     machine->depth};
}

static void release(HloMachine *machine, const HloInstruction *instruction) {
    g_clear_pointer(&machine->values[instruction->id], hlo_literal_unref);
}

static void release_expired_operands(HloMachine *machine, const HloInstruction *instruction) {
    HLO_EACH (operand, instruction->operands)
        if (machine->last_uses[operand->id] == machine->positions[instruction->id])
            release(machine, operand);
}

void machine_push_frame(HloMachine *machine, const HloComputation *computation,
                        const HloInstruction *caller, int64_t iteration) {
    machine->frames[machine->depth] =
        (HloFrame){computation, caller, iteration, machine->step_count};
    machine->cursors[machine->depth++] = (Cursor){&machine->plans[computation->id]};
}

static void enter(HloMachine *machine, const HloComputation *callee, const HloInstruction *caller,
                  int64_t iteration, HloLiteral *const *arguments) {
    machine_push_frame(machine, callee, caller, iteration);
    HLO_EACH (parameter, callee->parameters)
        machine->values[parameter->id] = hlo_literal_ref(arguments[parameter->parameter_number]);
}

// Pops a frame that has run to its end, and returns its result.
static HloLiteral *leave(HloMachine *machine) {
    const HloInstruction *root = machine->frames[--machine->depth].computation->root;
    return g_steal_pointer(&machine->values[root->id]);
}

static void unwind_to(HloMachine *machine, int depth) {
    for (; machine->depth > depth; machine->depth--) {
        HLO_EACH (instruction, machine->frames[machine->depth - 1].computation->instructions)
            release(machine, instruction);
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

static void begin_call(HloMachine *machine, const HloInstruction *caller,
                       HloLiteral *const *operands) {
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
    release_expired_operands(machine, caller);
}

// Gives the current instruction its value, which it takes over, and moves on.
static HloVerdict complete(HloMachine *machine, HloLiteral *value, const HloObserver *observer,
                           GError **error) {
    HloStep step = current_step(machine);
    const HloInstruction *instruction = step.instruction;
    release(machine, instruction);
    machine->values[instruction->id] = value;
    release_expired_operands(machine, instruction);
    HloVerdict verdict = observer && observer->after
                             ? observer->after(observer->data, &step, value, error)
                             : HLO_GO_ON;
    if (machine->last_uses[instruction->id] == top(machine)->position)
        release(machine, instruction);
    top(machine)->position++;
    machine->step_count++;
    return verdict;
}

static HloVerdict continue_loop(HloMachine *machine, HloLiteral *returned,
                                const HloObserver *observer, GError **error) {
    HloFrame ended = machine->frames[machine->depth];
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
        return complete(machine, state, observer, error);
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
    return returned ? complete(machine, returned, observer, error) : HLO_ABORT;
}

static HloVerdict begin_instruction(HloMachine *machine, const HloObserver *observer,
                                    GError **error) {
    Plan *plan = top(machine)->plan;
    Operation *operation = &plan->at[top(machine)->position];
    const HloInstruction *instruction = operation->kernel.instruction;
    for (int i = 0; i < instruction->operands.count; i++)
        plan->operands[i] = machine->values[hlo_operand(instruction, i)->id];

    HloLiteral *value = NULL;
    if (observer && observer->before) {
        HloStep step = current_step(machine);
        if (!observer->before(observer->data, &step, plan->operands, &value, error))
            return HLO_ABORT;
    }
    if (value && !hlo_literal_fits(value, instruction->shape)) {
        hlo_literal_unref(value);
        hlo_instruction_fail(instruction, error, HLO_ERROR_INVALID,
                             "the value given for it has another shape");
        return HLO_ABORT;
    }
    if (!value && hlo_machine_enters(instruction)) {
        begin_call(machine, instruction, plan->operands);
        return HLO_GO_ON;
    }
    if (!value)
        value = instruction->opcode == HLO_OP_PARAMETER
                    ? g_steal_pointer(&machine->values[instruction->id])
                    : hlo_kernel_execute(&operation->kernel, &machine->runtime, plan->operands,
                                         operation->expiring, error);
    return value ? complete(machine, value, observer, error) : HLO_ABORT;
}

static bool may_go_on(HloMachine *machine, GError **error) {
    const HloRunOptions *options = &machine->runtime.options;
    if (options->cancelled && g_atomic_int_get(options->cancelled))
        return hlo_fail(error, HLO_ERROR_CANCELLED, "the run was interrupted");
    if (options->max_steps > 0 && machine->step_count >= options->max_steps)
        return hlo_instruction_fail(current_instruction(machine), error, HLO_ERROR_LIMIT,
                                    "the run reached the limit of %" PRId64
                                    " steps (--max-steps) here",
                                    options->max_steps);
    return true;
}

// Runs until the frame at `depth` reaches its end, or until a verdict other than HLO_GO_ON.
static HloVerdict run_frame(HloMachine *machine, int depth, const HloObserver *observer,
                            GError **error) {
    HloVerdict verdict = HLO_GO_ON;
    while (verdict == HLO_GO_ON) {
        if (top(machine)->position < top(machine)->plan->count)
            verdict =
                may_go_on(machine, error) ? begin_instruction(machine, observer, error) : HLO_ABORT;
        else if (machine->depth > depth)
            verdict = end_call(machine, observer, error);
        else
            break;
    }
    return verdict;
}

static HloLiteral *apply(HloRuntime *runtime, const HloComputation *computation,
                         HloLiteral *const *arguments, GError **error) {
    HloMachine *machine = runtime->engine;
    int depth = machine->depth;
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
    if (!hlo_admit(module, &chosen, error))
        return NULL;
    HloArena *arena = hlo_arena_new();
    g_autoptr(HloMachine) machine = HLO_NEW(arena, HloMachine, 1);
    machine->module = module;
    machine->arena = arena;
    machine->runtime = (HloRuntime){.options = chosen, .apply = apply, .engine = machine};
    machine->plans = HLO_NEW(arena, Plan, module->computations.count);
    machine->positions = HLO_NEW(arena, int, module->instruction_count);
    machine->last_uses = HLO_NEW(arena, int, module->instruction_count);
    machine->values = HLO_NEW(arena, HloLiteral *, module->instruction_count);
    return machine_make_plans(machine, error) ? g_steal_pointer(&machine) : NULL;
}

void machine_reset(HloMachine *machine) {
    unwind_to(machine, 0);
    g_clear_pointer(&machine->result, hlo_literal_unref);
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
    hlo_runtime_clear(&machine->runtime);
    hlo_arena_free(machine->arena);
}

bool hlo_machine_start(HloMachine *machine, const GPtrArray *arguments, GError **error) {
    machine_reset(machine);
    g_autoptr(GPtrArray) values = hlo_arguments_unflatten(machine->module, arguments, error);
    if (values)
        enter(machine, machine->module->entry, NULL, -1, (HloLiteral **)values->pdata);
    return values != NULL;
}

bool hlo_machine_resume(HloMachine *machine, const HloObserver *observer, GError **error) {
    if (machine->depth == 0)
        return machine->result ||
               hlo_fail(error, HLO_ERROR_INVALID, "the run has not been started");
    if (run_frame(machine, 1, observer, error) == HLO_ABORT) {
        machine_reset(machine);
        return false;
    }
    if (machine->depth == 1 && top(machine)->position == top(machine)->plan->count)
        machine->result = leave(machine);
    return true;
}

const HloModule *hlo_machine_module(const HloMachine *machine) {
    return machine->module;
}

const HloRunOptions *hlo_machine_options(const HloMachine *machine) {
    return &machine->runtime.options;
}

HloLiteral *hlo_machine_evaluate(HloMachine *machine, HloLiteral *const *operands, GError **error) {
    HloKernel *kernel = &top(machine)->plan->at[top(machine)->position].kernel;
    return hlo_kernel_execute(kernel, &machine->runtime, operands, 0, error);
}

HloLiteral *hlo_machine_result(const HloMachine *machine) {
    return machine->result;
}

int64_t hlo_machine_step_count(const HloMachine *machine) {
    return machine->step_count;
}

HloLiteral *hlo_machine_live_value(const HloMachine *machine, const HloInstruction *instruction) {
    return machine->values[instruction->id];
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
