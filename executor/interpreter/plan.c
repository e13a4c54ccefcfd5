// Orders each computation, finds the last use of each value, and chooses the kernels.
#include "executor/devices/devices-private.h"

enum { SMALLEST_SPARED_ARRAY = 2048 }; // a smaller one is as quick to make as to do without

static bool follows_its_tuple(const HloInstruction *instruction) {
    return instruction->opcode == HLO_OP_GET_TUPLE_ELEMENT &&
           instruction->control->predecessors.count == 0;
}

static int by_index(const void *a, const void *b) {
    return (*(HloInstruction *const *)a)->index - (*(HloInstruction *const *)b)->index;
}

// Taking a tuple apart at once releases it, and leaves each member with a single owner.
static void place(HloMachine *machine, Plan *plan, const HloInstruction *instruction) {
    machine->positions[instruction->id] = machine->last_uses[instruction->id] = plan->count;
    HLO_EACH (operand, instruction->operands)
        machine->last_uses[operand->id] = plan->count;
    plan->at[plan->count++].kernel.instruction = instruction;
    if (instruction->shape->type != HLO_TUPLE || instruction->users.count == 0)
        return;
    // Sorted, so that a module and its printed text run alike.
    size_t count = instruction->users.count;
    g_autofree HloInstruction **users = g_memdup2(instruction->users.at, count * sizeof *users);
    qsort(users, count, sizeof *users, by_index);
    for (size_t i = 0; i < count; i++)
        if (follows_its_tuple(users[i]))
            place(machine, plan, users[i]);
}

static HloLiteral *refuse_unsupplied(HloKernel *kernel, HloRuntime *runtime,
                                     HloLiteral *const *operands, GError **error) {
    hlo_instruction_fail(kernel->instruction, error, HLO_ERROR_INVALID,
                         "its value was not supplied");
    return NULL;
}

// Element-wise kernels take a scalar in place of an array of it.
static bool may_stay_scalar(const HloInstruction *instruction) {
    if (instruction->opcode != HLO_OP_BROADCAST || hlo_operand(instruction, 0)->shape->rank > 0 ||
        hlo_instruction_is_root(instruction))
        return false;
    HLO_EACH (user, instruction->users)
        if (!hlo_opcode_is_elementwise(user->opcode))
            return false;
    return instruction->shape->elements >= SMALLEST_SPARED_ARRAY;
}

static void link_operation(HloMachine *machine, Operation *operation) {
    const HloInstruction *instruction = operation->kernel.instruction;
    int position = machine->positions[instruction->id], count = instruction->operands.count;
    operation->id = instruction->id;
    operation->has_effect = hlo_instruction_has_side_effect(instruction);
    operation->is_unused = machine->last_uses[instruction->id] == position;
    operation->operands = (Slots){HLO_NEW(machine->arena, int, 2 * count), count};
    operation->expired.at = operation->operands.at + count;
    for (int i = 0; i < count; i++) {
        int id = hlo_operand(instruction, i)->id;
        operation->operands.at[i] = id;
        if (machine->last_uses[id] == position) {
            operation->expired.at[operation->expired.count++] = id;
            operation->expiring |= i < 32 ? 1U << i : 0;
        }
    }
    machine->has_dynamic |= instruction->shape->has_dynamic;
}

static bool choose_role(HloMachine *machine, Operation *operation, GError **error) {
    const HloInstruction *instruction = operation->kernel.instruction;
    const HloRunOptions *options = &machine->runtime.options;
    if (instruction->opcode == HLO_OP_PARAMETER)
        operation->role = IS_PARAMETER;
    else if (machine->fusions &&
             options->fusion_compiler->select(machine->fusions, instruction, &operation->kernel))
        return true;
    else if (hlo_machine_enters(instruction))
        operation->role = ENTERS;
    else if (machine->devices.count > 1 && hlo_machine_meets(instruction))
        return meeting_plan(machine, operation, error);
    else if (options->supplied && options->supplied[instruction->id])
        operation->kernel.make = refuse_unsupplied;
    else if (hlo_kernel_select(&operation->kernel, instruction, options, error))
        factors_adapt_kernel(machine->factors, &operation->kernel);
    else
        return false;
    return true;
}

static bool make_plan(HloMachine *machine, const HloComputation *computation, GError **error) {
    Plan *plan = &machine->plans[computation->id];
    plan->at = HLO_NEW(machine->arena, Operation, computation->instructions.count);
    int most_operands = 0;
    HLO_EACH (instruction, computation->instructions) {
        most_operands = MAX(most_operands, instruction->operands.count);
        if (!follows_its_tuple(instruction))
            place(machine, plan, instruction);
    }
    machine->last_uses[computation->root->id] = NEVER_RELEASED;
    plan->operands = HLO_NEW(machine->arena, HloLiteral *, most_operands);

    for (int position = 0; position < plan->count; position++) {
        link_operation(machine, &plan->at[position]);
        if (!choose_role(machine, &plan->at[position], error))
            return false;
    }
    return true;
}

static void find_shortcuts(HloMachine *machine, Plan *plan) {
    for (Operation *operation = plan->at; operation != plan->at + plan->count; operation++) {
        const HloInstruction *instruction = operation->kernel.instruction;
        operation->may_stay_scalar = may_stay_scalar(instruction);
        operation->may_join_chain =
            operation->kernel.make != refuse_unsupplied && chain_takes(instruction);
        if (operation->may_join_chain && !machine->chain)
            machine->chain = chain_new(&machine->runtime);
    }
}

bool machine_make_plans(HloMachine *machine, GError **error) {
    const HloFusionCompiler *compiler = machine->runtime.options.fusion_compiler;
    if (compiler &&
        !(machine->fusions = compiler->compile(machine->module, &machine->runtime, error)))
        return false;
    g_autofree bool *reachable = hlo_module_find_reachable(machine->module);
    HLO_EACH (computation, machine->module->computations)
        if (reachable[computation->id] && !make_plan(machine, computation, error))
            return false;
    if (!machine->factors && !machine->has_dynamic && !machine->fusions)
        HLO_EACH (computation, machine->module->computations)
            find_shortcuts(machine, &machine->plans[computation->id]);
    return true;
}
