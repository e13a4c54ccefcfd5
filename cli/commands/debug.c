#include "cli/prompt/prompt.h"
#include "cli/recording.h"

#include <unistd.h>

// Commands that come from `-ex` or from a file. The first that fails ends it.
typedef struct {
    Prompt *prompt;
    json_t *transcript; // NULL for text
} Script;

static bool run_line(Script *script, const char *line, GError **error) {
    Prompt *prompt = script->prompt;
    bool succeeded = prompt_execute(prompt, line, error);
    if (script->transcript)
        json_array_append_new(
            script->transcript,
            json_pack("{s:o, s:o, s:I}", "command", json_text(line), "output",
                      json_text(prompt->out->str), "step",
                      (json_int_t)hlo_session_position(prompt->session).outer_step));
    else
        fputs(prompt->out->str, stdout);
    fflush(stdout);
    g_string_truncate(prompt->out, 0);
    if (!succeeded)
        g_prefix_error(error, "%s: ", line);
    return succeeded;
}

static bool run_standard_input(Script *script, GError **error) {
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (!script->prompt->done && getline(&line, &capacity, stdin) >= 0) {
        char *command =
            g_strstrip(g_str_has_prefix(line, "\uFEFF") ? line + strlen("\uFEFF") : line);
        if (*command && !run_line(script, command, error))
            return false;
    }
    return true;
}

static bool greet(Prompt *prompt, GError **error) {
    print_trace_info(prompt->out, prompt->trace);
    g_string_append(prompt->out, "Type 'help' for the commands.\n\n");
    bool shown = prompt_show_position(prompt, error);
    fputs(prompt->out->str, stdout);
    g_string_truncate(prompt->out, 0);
    return shown;
}

static bool print_transcript(const Script *script, GError **error) {
    HloPosition here = hlo_session_position(script->prompt->session);
    json_t *object = json_step(here.trace, &here.step, error);
    if (!object)
        return false;
    json_object_set_new(object, "step", json_integer(here.outer_step));
    json_object_set(object, "commands", script->transcript);
    json_print(object);
    return true;
}

static bool converse(Script *script, char **commands, bool batch, GError **error) {
    Prompt *prompt = script->prompt;
    bool on_terminal = !batch && !script->transcript && isatty(STDIN_FILENO);
    if (on_terminal && !commands && !greet(prompt, error))
        return false;
    for (; commands && *commands && !prompt->done; commands++)
        if (!run_line(script, *commands, error))
            return false;
    if (on_terminal)
        prompt_converse(prompt);
    else if (!batch && !isatty(STDIN_FILENO) && !run_standard_input(script, error))
        return false;
    return !script->transcript || print_transcript(script, error);
}

// GLib would read gdb's `-ex` as two short options.
static void respell_ex(char **words) {
    for (; *words; words++)
        if (g_str_equal(*words, "-ex")) {
            g_free(*words);
            *words = g_strdup("--ex");
        }
}

static Status run(Invocation *call, GError **error) {
    g_auto(Inputs) inputs = {0};
    g_auto(GStrv) commands = NULL;
    gboolean batch = false;
    const GOptionEntry entries[] = {
        {"ex", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &commands, "Run this command first; also -ex",
         "COMMAND"},
        {"batch", 0, 0, G_OPTION_ARG_NONE, &batch, "Leave after the -ex commands"},
        {NULL},
    };
    inputs_add_options(&inputs, call);
    respell_ex(call->words);
    g_auto(Subject) subject = {0};
    if (!command_parse(call, entries, error) ||
        !subject_open(&subject, call->operands[0], &inputs, error))
        return STATUS_ERROR;
    g_autoptr(HloSession) session = hlo_session_new(subject.trace, error);
    g_autoptr(GString) out = g_string_new(NULL);
    json_auto_t *transcript = call->json ? json_array() : NULL;
    Prompt prompt = {subject.trace, session, hlo_style(command_wants_colour() && !call->json), out};
    return session && converse(&(Script){&prompt, transcript}, commands, batch, error)
               ? STATUS_OK
               : STATUS_ERROR;
}

const Command command_debug = {
    .name = "debug",
    .operands = "MODULE|TRACE",
    .summary = "Step through a run, forwards and backwards",
    .details =
        "A prompt with gdb's words; `help` lists them. Commands also come from -ex and from\n"
        "standard input, and there the first that fails ends the program.",
    .example = "hloscope debug model.hlo --args args.npz\n"
               "hloscope debug t.db --batch -ex 'break log if nan' -ex run -ex backtrace",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
