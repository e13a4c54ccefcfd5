// Man pages, in the macros of man(7).
#include "cli/manual/manual.h"

// Appends text so that roff takes none of it for a request, and prints it as it is typed.
static void append_text(GString *out, const char *text) {
    for (const char *c = text; *c; c++) {
        if (*c == '.' && out->str[out->len - 1] == '\n')
            g_string_append(out, "\\&");
        switch (*c) {
        case '\\': g_string_append(out, "\\e"); break;
        case '-': g_string_append(out, "\\-"); break;
        case '\'': g_string_append(out, "\\(aq"); break;
        case '`': g_string_append(out, "\\(ga"); break;
        case '^': g_string_append(out, "\\(ha"); break;
        case '~': g_string_append(out, "\\(ti"); break;
        default: g_string_append_c(out, *c);
        }
    }
}

// Appends `markup`, with each % replaced by the next of the texts that follow.
static void append(GString *out, const char *markup, ...) {
    va_list texts;
    va_start(texts, markup);
    for (const char *c = markup; *c; c++)
        if (*c == '%')
            append_text(out, va_arg(texts, const char *));
        else
            g_string_append_c(out, *c);
    va_end(texts);
}

static void append_opening(GString *out, const Command *command, const char *program) {
    g_autofree char *page = g_strdelimit(g_strdup(program), " ", '-');
    g_autofree char *title = g_ascii_strup(page, -1);
    append(out, ".TH % 1 \"\" \"%\" \"hloscope manual\"\n.nh\n.ad l\n", title, COMMAND_VERSION);
    append(out, ".SH NAME\n% \\- %\n", page, command->summary);
    append(out, ".SH SYNOPSIS\n\\fB%\\fR %%\n", program, command->run ? "[OPTION...] " : "",
           command->operands);
    append(out, ".SH DESCRIPTION\n%.\n", command->summary);
    g_auto(GStrv) paragraphs = g_strsplit(command->details ? command->details : "", "\n\n", 0);
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        append(out, ".PP\n%\n", *paragraph);
}

static void append_option(GString *out, const GOptionEntry *option) {
    append(out, ".TP\n");
    if (option->short_name)
        append(out, "\\fB\\-%\\fR, ", (char[]){option->short_name, 0});
    append(out, "\\fB\\-\\-%\\fR", option->long_name);
    if (option->arg_description)
        append(out, " \\fI%\\fR", option->arg_description);
    append(out, "\n%\n", option->description);
}

static void append_examples(GString *out, const Command *command) {
    append(out, ".SH EXAMPLES\n.EX\n%\n.EE\n", command->example);
}

void manual_command_page(GString *out, const Command *command, const char *program) {
    append_opening(out, command, program);
    append(out, ".SH OPTIONS\n");
    g_autoptr(GArray) options = command_list_options(command);
    for (const GOptionEntry *option = (GOptionEntry *)options->data; option->long_name; option++)
        append_option(out, option);
    append_examples(out, command);
    append(out, ".SH SEE ALSO\n.BR hloscope (1)\n");
}

void manual_overview_page(GString *out) {
    append_opening(out, &command_hloscope, "hloscope");
    append(out, ".SH COMMANDS\n");
    for (const CommandRow *row = command_rows; row < command_rows + command_row_count; row++)
        if (row->command)
            append(out, ".TP\n.BR hloscope\\-% (1)\n%\n", row->command->name,
                   row->command->summary);
        else
            append(out, ".SS %\n", row->title);
    append(out,
           ".SH EXIT STATUS\n"
           ".TP\n0\nNothing is wrong.\n"
           ".TP\n1\nA finding: a NaN, a difference or a guilty pass.\n"
           ".TP\n2\nAn error, which is described on standard error.\n"
           ".SH ENVIRONMENT\n"
           ".TP\n.B NO_COLOR\nIf set, nothing is printed in colour.\n"
           ".SH FILES\n"
           ".TP\n.I PREFIX/share/hloscope/samples\nModules and a dump to try the commands on.\n"
           ".TP\n.I PREFIX/share/doc/hloscope\nThe guides.\n");
    append_examples(out, &command_hloscope);
    append(out, ".SH SEE ALSO\n.BR hlo2graphdef (1)\n");
}
