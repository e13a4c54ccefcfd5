// All the commands, for the programs' main functions and for the manual.
#pragma once

#include "cli/command.h"

// A subcommand of `hloscope`, or the title above the next ones.
typedef struct {
    const Command *command;
    const char *title;
} CommandRow;

extern const CommandRow command_rows[];
extern const size_t command_row_count;

// `hloscope` itself: it has texts, but no `run`.
extern const Command command_hloscope;
extern const Command command_hlo2graphdef;
