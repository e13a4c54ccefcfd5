#include "viewer/session/finding.h"

#include "viewer/session/words.h"

static void clear_clue(void *data) {
    Clue *clue = data;
    g_free(clue->title);
    g_free(clue->subtitle);
    g_free(clue->note);
    g_free(clue->text);
    g_free(clue->heading);
}

Finding *finding_new(const char *title_format, ...) {
    Finding *finding = g_new0(Finding, 1);
    va_list arguments;
    va_start(arguments, title_format);
    finding->title = g_strdup_vprintf(title_format, arguments);
    va_end(arguments);
    finding->text = g_string_new(NULL);
    finding->clues = g_array_new(false, false, sizeof(Clue));
    g_array_set_clear_func(finding->clues, clear_clue);
    finding->path = g_ptr_array_new();
    return finding;
}

void finding_free(Finding *finding) {
    g_free(finding->title);
    g_string_free(finding->text, true);
    g_array_unref(finding->clues);
    g_ptr_array_unref(finding->path);
    g_free(finding);
}

void finding_add(Finding *finding, const char *heading, Clue clue) {
    clue.heading = g_strdup(heading);
    if (!clue.subtitle && clue.instruction)
        clue.subtitle = words_for_source_of(clue.instruction);
    g_array_append_val(finding->clues, clue);
}
