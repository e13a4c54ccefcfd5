// The command line that `hloscope view` and hloscope-viewer share.
#pragma once

#include "cli/inputs.h"

// Start from all zero.
typedef struct {
    Inputs inputs;
    char *screenshot, *module;
    gboolean find_nan, bisect;
} ViewOptions;

void view_options_clear(ViewOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ViewOptions, view_options_clear)

// Calls command_parse.
bool view_options_parse(ViewOptions *options, Invocation *call, GError **error);

// A Command with this `run`.
#define VIEW_COMMAND(run_function)                                                                 \
    {                                                                                              \
        .name = "view", .operands = "[PATH]",                                                      \
        .summary = "Show a module, a trace or a dump folder in a window",                          \
        .details =                                                                                 \
            "With arguments, a module is run and recorded, so that you can step through it.",      \
        .example = "hloscope view model.hlo\n"                                                     \
                   "hloscope view train.hlo --args args.npz --find-nan\n"                          \
                   "hloscope view dump --screenshot passes.png",                                   \
        .most_operands = 1, .run = run_function,                                                   \
    }
