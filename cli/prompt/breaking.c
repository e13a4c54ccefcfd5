#include "cli/prompt/prompt.h"

static void print_breakpoint(GString *out, const HloBreakpoint *breakpoint) {
    int count = hlo_step_filter_instruction_count(breakpoint->filter);
    g_string_append_printf(out, "Breakpoint %d: %s", breakpoint->number,
                           hlo_step_filter_text(breakpoint->filter));
    if (count > 1)
        g_string_append_printf(out, " (%d instructions)", count);
    if (breakpoint->hits > 0)
        g_string_append_printf(out, ", hit %" PRId64 " time%s", breakpoint->hits,
                               breakpoint->hits == 1 ? "" : "s");
    g_string_append(out, breakpoint->enabled ? "\n" : ", disabled\n");
}

bool prompt_break(Prompt *prompt, const PromptCommand *command, const char *rest, GError **error) {
    const char *here = hlo_session_position(prompt->session).step.instruction->name;
    const HloBreakpoint *breakpoint =
        hlo_session_add_breakpoint(prompt->session, *rest ? rest : here, error);
    if (breakpoint)
        print_breakpoint(prompt->out, breakpoint);
    return breakpoint != NULL;
}

// Those that `numbers` name, each once, or all where it is empty.
static GPtrArray *pick_breakpoints(Prompt *prompt, const char *numbers, GError **error) {
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    if (!*numbers)
        g_ptr_array_extend(picked, (GPtrArray *)hlo_session_breakpoints(prompt->session), NULL,
                           NULL);
    g_auto(GStrv) words = g_regex_split_simple("[\\s,]+", numbers, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        int64_t number = 0;
        g_ascii_string_to_signed(*word, 10, 1, INT_MAX, &number, NULL);
        HloBreakpoint *breakpoint = hlo_session_find_breakpoint(prompt->session, (int)number);
        if (!breakpoint) {
            hlo_fail(error, HLO_ERROR_INVALID, "there is no breakpoint '%s'", *word);
            return NULL;
        }
        if (!g_ptr_array_find(picked, breakpoint, NULL))
            g_ptr_array_add(picked, breakpoint);
    }
    return g_steal_pointer(&picked);
}

bool prompt_delete(Prompt *prompt, const PromptCommand *command, const char *rest, GError **error) {
    g_autoptr(GPtrArray) picked = pick_breakpoints(prompt, rest, error);
    for (unsigned i = 0; picked && i < picked->len; i++)
        hlo_session_remove_breakpoint(prompt->session, picked->pdata[i]);
    return picked != NULL;
}

bool prompt_enable(Prompt *prompt, const PromptCommand *command, const char *rest, GError **error) {
    g_autoptr(GPtrArray) picked = pick_breakpoints(prompt, rest, error);
    for (unsigned i = 0; picked && i < picked->len; i++)
        ((HloBreakpoint *)picked->pdata[i])->enabled = !command->opposite;
    return picked != NULL;
}

bool prompt_list_breakpoints(Prompt *prompt, const PromptCommand *command, const char *rest,
                             GError **error) {
    const GPtrArray *breakpoints = hlo_session_breakpoints(prompt->session);
    for (unsigned i = 0; i < breakpoints->len; i++)
        print_breakpoint(prompt->out, breakpoints->pdata[i]);
    if (breakpoints->len == 0)
        g_string_append(prompt->out, "There are no breakpoints.\n");
    return true;
}
