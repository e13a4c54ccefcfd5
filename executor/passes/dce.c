// Removes instructions that have no user and no side effect, and computations that nothing calls.
#include "executor/passes/passes-private.h"

bool pass_dce(HloModule *module, GError **error) {
    g_auto(Roles) roles = roles_find(module);
    g_autofree bool *called = g_new0(bool, roles.count);
    called[module->entry->id] = true;
    for (int id = roles.count - 1; id >= 0; id--) {
        HloComputation *computation = module->computations.at[id];
        if (!called[id]) {
            hlo_computation_remove(computation);
            continue;
        }
        remove_dead_instructions(computation, &roles);
        HLO_EACH (instruction, computation->instructions)
            HLO_EACH (callee, instruction->called)
                called[callee->id] = true;
    }
    return true;
}
