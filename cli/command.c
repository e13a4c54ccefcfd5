#include "cli/command.h"

#include "cli/json.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

void command_add_options(Invocation *call, const GOptionEntry *entries) {
    g_option_context_add_main_entries(call->options, entries, NULL);
}

static bool fail_usage(GError **error, const char *problem) {
    return hlo_fail(error, HLO_ERROR_INVALID, "%s\nSee '%s --help'.", problem, g_get_prgname());
}

bool command_parse(Invocation *call, const GOptionEntry *entries, GError **error) {
    const Command *command = call->command;
    const GOptionEntry common[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &call->json, "Print one JSON object"},
        {NULL},
    };
    if (entries)
        command_add_options(call, entries);
    command_add_options(call, common);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(call->options, &call->words, &cause))
        return fail_usage(error, cause->message);
    call->operands = call->words + 1;
    if (g_strcmp0(*call->operands, "--") == 0)
        call->operands++;
    call->operand_count = (int)g_strv_length(call->operands);
    if (call->operand_count >= command->least_operands &&
        call->operand_count <= command->most_operands)
        return true;
    g_autofree char *problem =
        g_strdup_printf("usage: %s [OPTION...] %s", g_get_prgname(), command->operands);
    return fail_usage(error, problem);
}

static GOptionContext *describe(const Command *command) {
    GOptionContext *options = g_option_context_new(command->operands);
    g_autofree char *summary = g_strjoin("\n\n", command->summary, command->details, NULL);
    g_autoptr(GString) example = g_string_new(command->example);
    g_string_replace(example, "\n", "\n  ", 0);
    g_string_append_c(g_string_prepend(example, "Examples:\n  "), '\n');
    g_option_context_set_summary(options, summary);
    g_option_context_set_description(options, example->str);
    return options;
}

Status command_main(const Command *command, const char *program, char **words) {
    setlocale(LC_CTYPE, "");
    g_set_prgname(program);
    g_autoptr(GOptionContext) options = describe(command);
    Invocation call = {.command = command, .words = g_strdupv(words), .options = options};
    g_autoptr(GError) error = NULL;
    Status status = command->run(&call, &error);
    g_strfreev(call.words);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        hlo_fail(&error, HLO_ERROR_IO, "<stdout>: %s", g_strerror(errno));
    if (!error)
        return status;
    fprintf(stderr, "%s\n", error->message);
    if (call.json)
        json_print(json_pack("{s:o}", "error", json_text(error->message)));
    return STATUS_ERROR;
}

void command_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "note: %s\n", message);
}

bool command_wants_colour(void) {
    return isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR");
}

double command_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
