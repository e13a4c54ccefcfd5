#include "samples/support/run.h"

#include "executor/interpreter/machine.h"
#include "libgraph/text.h"

int sample_fail(const GError *error) {
    g_printerr("%s\n", error->message);
    return 1;
}

static HloLiteral *execute(const char *engine, const HloModule *module, const GPtrArray *arguments,
                           const HloRunOptions *options, GError **error) {
    if (!engine || g_str_equal(engine, "interp"))
        return hlo_interpret(module, arguments, options, NULL, error);
    hlo_fail(error, HLO_ERROR_INVALID, "there is no engine '%s'", engine);
    return NULL;
}

int sample_run(const char *engine, const HloModule *module, const char *const *arguments,
               const HloRunOptions *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) values = hlo_literal_list_new();
    for (; *arguments && !error; arguments++)
        g_ptr_array_add(values, hlo_literal_parse(*arguments, &error));
    g_autoptr(HloLiteral) result = error ? NULL : execute(engine, module, values, options, &error);
    if (!result)
        return sample_fail(error);
    g_autofree char *text = hlo_literal_to_string(result, -1);
    g_print("result: %s\n", text);
    return 0;
}
