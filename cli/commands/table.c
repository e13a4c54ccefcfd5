#include "cli/commands/table.h"

#define HELP_SECTION(title)
#define COMMAND(name) extern const Command command_##name;
#include "cli/commands.def"
#undef COMMAND
#undef HELP_SECTION

const CommandRow command_rows[] = {
#define HELP_SECTION(title) {NULL, title},
#define COMMAND(name) {&command_##name, NULL},
#include "cli/commands.def"
#undef COMMAND
#undef HELP_SECTION
};

const size_t command_row_count = G_N_ELEMENTS(command_rows);

const Command command_hloscope = {
    .name = "hloscope",
    .operands = "COMMAND [OPTION...]",
    .summary = "A debugger and graph viewer for XLA programs",
    .details =
        "A MODULE is HLO text, a proto or a snapshot, told by its content; - is standard input.\n"
        "A DIR is a folder that XLA dumped to. A TRACE is written by run --trace.\n"
        "Every command takes --json, and explains itself with --help.",
    .example = "hloscope capture -o dump -- python train.py\n"
               "hloscope view model.hlo\n"
               "hloscope nan model.hlo --args args.npz\n"
               "hloscope bisect dump",
};
