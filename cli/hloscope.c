// The `hloscope` program: finds the subcommand and runs it.
#include "cli/command.h"

#include <stdio.h>

#define HELP_SECTION(title)
#define COMMAND(name) extern const Command command_##name;
#include "cli/commands.def"
#undef COMMAND
#undef HELP_SECTION

// A row is a command, or the title above the next ones.
static const struct {
    const Command *command;
    const char *title;
} rows[] = {
#define HELP_SECTION(title) {NULL, title},
#define COMMAND(name) {&command_##name, NULL},
#include "cli/commands.def"
#undef COMMAND
#undef HELP_SECTION
};

static void print_help(FILE *stream) {
    fputs("Usage:\n  hloscope COMMAND [OPTION...]\n  hloscope --version\n\n"
          "A debugger and graph viewer for XLA programs\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].command)
            fprintf(stream, "  %-10s %s\n", rows[i].command->name, rows[i].command->summary);
        else
            fprintf(stream, "\n%s:\n", rows[i].title);
    fputs("\nExit status: 0 nothing wrong, 1 a finding, 2 an error.\n"
          "\nExamples:\n  hloscope info model.hlo\n  hloscope run --help\n",
          stream);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return STATUS_ERROR;
    }
    const char *name = argv[1];
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help")) {
        print_help(stdout);
        return STATUS_OK;
    }
    if (g_str_equal(name, "--version")) {
        puts("hloscope " HLOSCOPE_VERSION);
        return STATUS_OK;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].command && g_str_equal(rows[i].command->name, name)) {
            g_autofree char *program = g_strconcat("hloscope ", name, NULL);
            return (int)command_main(rows[i].command, program, argv + 1);
        }
    fprintf(stderr, "hloscope has no command '%s'.\nSee 'hloscope --help'.\n", name);
    return STATUS_ERROR;
}
