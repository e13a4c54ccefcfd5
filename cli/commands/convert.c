#include "cli/command.h"
#include "cli/json.h"
#include "cli/outputs.h"

static Status run(Invocation *call, GError **error) {
    g_autofree char *output = NULL;
    gboolean long_form = false, no_metadata = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write here instead of stdout", "OUT"},
        {"long", 0, 0, G_OPTION_ARG_NONE, &long_form, "Print the shape of each operand"},
        {"no-metadata", 0, 0, G_OPTION_ARG_NONE, &no_metadata, "Leave metadata out"},
        {NULL},
    };
    if (!command_parse(call, options, error))
        return STATUS_ERROR;
    if (call->json && !output) {
        hlo_fail(error, HLO_ERROR_INVALID, "--json needs -o, since both would write to stdout");
        return STATUS_ERROR;
    }
    g_auto(HloSnapshot) snapshot = {NULL};
    g_autoptr(HloModule) module = hlo_module_load(call->operands[0], &snapshot, error);
    HloPrintFlags flags =
        (long_form ? HLO_PRINT_OPERAND_SHAPES : 0) | (no_metadata ? HLO_PRINT_NO_METADATA : 0);
    if (!module || !outputs_save_module(module, output ? output : "-", flags, error))
        return STATUS_ERROR;
    if (snapshot.arguments)
        command_note("only the snapshot's module was written, not its values");
    if (call->json)
        json_print(json_pack("{s:o}", "output", json_text(output)));
    return STATUS_OK;
}

const Command command_convert = {
    .name = "convert",
    .operands = "MODULE",
    .summary = "Write a module as text or as a proto",
    .details = "The ending of OUT picks the form: .pb is a binary HloModuleProto, .pbtxt is its\n"
               "text form, and any other is HLO text.",
    .example = "hloscope convert module.pb -o module.hlo",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
