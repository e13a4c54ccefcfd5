#include "cli/command.h"
#include "cli/json.h"
#include "libgraph/load.h"

static Status run(Invocation *call, GError **error) {
    if (!command_parse(call, NULL, error))
        return STATUS_ERROR;
    double start = command_seconds();
    g_autoptr(HloModule) module = hlo_module_load(call->operands[0], NULL, error);
    double parse_seconds = command_seconds() - start;
    if (!module)
        return STATUS_ERROR;
    if (call->json)
        json_print(json_pack("{s:o, s:i, s:i, s:f}", "module", json_text(module->name),
                             "computations", module->computations.count, "instructions",
                             module->instruction_count, "parse_s", parse_seconds));
    else
        printf("%s: %d instructions in %d computations\n", module->name, module->instruction_count,
               module->computations.count);
    return STATUS_OK;
}

const Command command_info = {
    .name = "info",
    .operands = "MODULE",
    .summary = "Describe a module",
    .example = "hloscope info model.hlo",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
