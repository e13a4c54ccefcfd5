#include "cli/view_options.h"

void view_options_clear(ViewOptions *options) {
    inputs_clear(&options->inputs);
    g_free(options->screenshot);
    g_free(options->module);
}

bool view_options_parse(ViewOptions *options, Invocation *call, GError **error) {
    const GOptionEntry entries[] = {
        {"find-nan", 0, 0, G_OPTION_ARG_NONE, &options->find_nan,
         "Open at the step where the result's NaN was born"},
        {"module", 'm', 0, G_OPTION_ARG_STRING, &options->module,
         "In a dump folder, the module's name, number or prefix", "NAME"},
        {"bisect", 0, 0, G_OPTION_ARG_NONE, &options->bisect,
         "In a dump folder, open at the first pass that changes the result"},
        {"screenshot", 0, 0, G_OPTION_ARG_FILENAME, &options->screenshot,
         "Save the window once the graph is drawn, and exit", "OUT.png"},
        {NULL},
    };
    inputs_add_options(&options->inputs, call);
    if (!command_parse(call, entries, error))
        return false;
    bool needs_path =
        inputs_given(&options->inputs) || options->find_nan || options->module || options->bisect;
    return call->operand_count > 0 || !needs_path ||
           hlo_fail(error, HLO_ERROR_INVALID, "these options need a PATH to open");
}
