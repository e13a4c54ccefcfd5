#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/recording.h"
#include "libgraph/npy.h"

static Status run(Invocation *call, GError **error) {
    g_auto(Inputs) inputs = {0};
    g_autofree char *output = NULL, *engine = NULL;
    int repeat = 1;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the results here", "OUT.npz"},
        {"engine", 0, 0, G_OPTION_ARG_STRING, &engine, "interp", "ENGINE"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &repeat, "Run this many times, to time it", "N"},
        {NULL},
    };
    inputs_add_options(&inputs, call);
    g_auto(Recording) recording = {0};
    recording_add_options(&recording, call);
    HloRunOptions options;
    if (!command_parse(call, entries, error) || !inputs_run_options(&inputs, &options, error))
        return STATUS_ERROR;
    if (engine && !g_str_equal(engine, "interp")) {
        hlo_fail(error, HLO_ERROR_INVALID, "there is no engine '%s'", engine);
        return STATUS_ERROR;
    }
    g_auto(HloSnapshot) snapshot = {0};
    g_autoptr(HloModule) module = inputs_load_module(&inputs, call->operands[0], &snapshot, error);
    double start = command_seconds();
    g_autoptr(HloMachine) machine = module ? hlo_machine_new(module, &options, error) : NULL;
    double compile_seconds = command_seconds() - start;
    g_autoptr(GPtrArray) arguments =
        machine ? inputs_arguments(&inputs, module, &snapshot, error) : NULL;
    if (!arguments)
        return STATUS_ERROR;
    json_auto_t *times = json_array();
    do {
        start = command_seconds();
        if (!recording_run(&recording, machine, arguments, call->operands[0], error))
            return STATUS_ERROR;
        json_array_append_new(times, json_real(command_seconds() - start));
    } while (--repeat > 0);
    g_autoptr(GPtrArray) results = hlo_literal_list_new();
    hlo_literal_flatten(hlo_machine_result(machine), results);
    if (output && !hlo_npz_write(output, results, error))
        return STATUS_ERROR;
    if (call->json)
        json_print(json_pack("{s:f, s:O}", "compile_s", compile_seconds, "run_s", times));
    for (unsigned i = 0; !call->json && !output && i < results->len; i++) {
        g_autofree char *shape = hlo_literal_shape_to_string(results->pdata[i]);
        g_autofree char *value = hlo_literal_to_string(results->pdata[i], 16);
        printf("arr_%u = %s %s\n", i, shape, value);
    }
    return STATUS_OK;
}

const Command command_run = {
    .name = "run",
    .operands = "MODULE",
    .summary = "Execute a module",
    .example = "hloscope run model.hlo --args args.npz -o results.npz",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
