// Folding leaves behind the instructions that computed shapes and axes.
#include "tfgraph/import/importer-private.h"

// Returns whether the computation has an effect. `effects` tells that of its callees, by id.
static bool prune_computation(HloComputation *computation, const bool *effects) {
    bool any_effect = false;
    for (int i = computation->instructions.count - 1; i >= 0; i--) {
        HloInstruction *instruction = computation->instructions.at[i];
        bool has_effect = hlo_instruction_has_side_effect(instruction);
        HLO_EACH (callee, instruction->called)
            has_effect |= effects[callee->id];
        any_effect |= has_effect;
        if (!has_effect && instruction->users.count == 0 && !hlo_instruction_is_root(instruction) &&
            instruction->opcode != HLO_OP_PARAMETER)
            hlo_instruction_remove(instruction);
    }
    return any_effect;
}

bool prune_module(HloModule *module, GError **error) {
    g_autofree bool *effects = g_new0(bool, module->computations.count);
    HLO_EACH (computation, module->computations)
        effects[computation->id] = prune_computation(computation, effects);
    if (!hlo_module_tidy(module, error))
        return false;
    g_autofree bool *reachable = hlo_module_find_reachable(module);
    HLO_EACH (computation, module->computations)
        if (!reachable[computation->id])
            hlo_computation_remove(computation);
    return hlo_module_tidy(module, error);
}
