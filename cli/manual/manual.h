// Man pages and shell completion, made at build time from the commands' own descriptions.
#pragma once

#include "cli/commands/table.h"

// `program` is how the command is spelled, such as "hloscope run".
void manual_command_page(GString *out, const Command *command, const char *program);
void manual_overview_page(GString *out);

// Each script completes both `hloscope` and `hlo2graphdef`.
void manual_bash_completion(GString *out);
void manual_zsh_completion(GString *out);
