#include "tests/fuzz/targets.h"

#include "executor/interpreter/machine.h"
#include "libgraph/arguments.h"
#include "libgraph/text.h"
#include "libgraph/verify.h"

enum { MOST_RUN_BYTES = 1 << 20, MOST_STEPS = 2000 };

void fuzz_run(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(HloModule) module = hlo_module_parse(text, "", NULL);
    if (!module || !hlo_module_verify(module, NULL))
        return;
    HloRunOptions options = {.threads = 1,
                             .max_memory = MOST_RUN_BYTES,
                             .max_steps = MOST_STEPS,
                             .make_up_constants = true};
    g_autoptr(GError) error = NULL;
    g_autoptr(HloMachine) machine = hlo_machine_new(module, &options, &error);
    g_autoptr(GPtrArray) arguments =
        machine ? hlo_arguments_load(module, &(HloArgumentSource){.random = true}, NULL, &error)
                : NULL;
    bool ran = arguments && hlo_machine_start(machine, arguments, &error) &&
               hlo_machine_resume(machine, NULL, &error);
    g_assert_true(ran != (error != NULL));
    g_assert_true(!ran ||
                  hlo_literal_fits(hlo_machine_result(machine), module->entry->root->shape));
}
