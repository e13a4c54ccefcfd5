#include "executor/admit.h"

#include "libgraph/binding.h"
#include "libgraph/verify.h"

#include <unistd.h>

static int64_t machine_memory(void) {
    return hlo_size_multiply(sysconf(_SC_PHYS_PAGES), sysconf(_SC_PAGESIZE));
}

static bool check_memory(const HloModule *module, int64_t allowed, GError **error) {
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions)
            if (instruction->shape->bytes > allowed) {
                g_autofree char *needed = g_format_size(instruction->shape->bytes),
                                *limit = g_format_size(allowed);
                return hlo_instruction_fail(
                    instruction, error, HLO_ERROR_LIMIT,
                    "the run needs %s of memory here, and the limit is %s (--max-memory)", needed,
                    limit);
            }
    return true;
}

bool hlo_admit(const HloModule *module, const HloRunOptions *options, GError **error) {
    if (hlo_module_has_bindings(module))
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "%s has dynamic parameter bindings; call hlo_module_apply_bindings first",
                        module->name);
    return hlo_module_verify_runnable(module, error) &&
           check_memory(module, options->max_memory ? options->max_memory : machine_memory(),
                        error);
}
