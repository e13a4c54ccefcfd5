#include "samples/support/run.h"

#include "executor/engine.h"
#include "libgraph/text.h"

int sample_fail(const GError *error) {
    g_printerr("%s\n", error->message);
    return 1;
}

int sample_run(const char *engine_name, const HloModule *module, const char *const *arguments,
               const HloRunOptions *options) {
    g_autoptr(GError) error = NULL;
    HloEngine engine = HLO_ENGINE_INTERPRETER;
    if (engine_name && !hlo_engine_from_name(engine_name, &engine, &error))
        return sample_fail(error);
    g_autoptr(GPtrArray) values = hlo_literal_list_new();
    for (; *arguments && !error; arguments++)
        g_ptr_array_add(values, hlo_literal_parse(*arguments, &error));
    g_autoptr(HloLiteral) result = error ? NULL : hlo_run(module, engine, values, options, &error);
    if (!result)
        return sample_fail(error);
    g_autofree char *text = hlo_literal_to_string(result, -1);
    g_print("result: %s\n", text);
    return 0;
}
