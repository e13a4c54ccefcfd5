// What a pass changed, as text.
#include "viewer/panes/pane.h"

#include "viewer/widgets/code_view.h"

typedef struct {
    Pane pane;
    GtkWidget *placeholder, *view;
} Diff;

static const HloInstruction *shown_by_line(const Document *document, int number) {
    if (number >= document->report->lines.count)
        return NULL;
    const HloReportLine *line = &document->report->lines.at[number];
    return line->instruction ? document_shown(document, line->side, line->instruction) : NULL;
}

static void on_line_chosen(void *data, int line) {
    Diff *diff = data;
    const HloInstruction *instruction = shown_by_line(diff->pane.document, line);
    if (instruction)
        session_select(diff->pane.session, instruction, NULL);
}

static void show_report(GtkWidget *view, const HloReport *report) {
    static const LineStyle styles[] = {[HLO_LINE_HEADING] = LINE_HEADING,
                                       [HLO_LINE_NOTE] = LINE_NOTE,
                                       [HLO_LINE_PLACE] = LINE_NOTE,
                                       [HLO_LINE_REMOVED] = LINE_REMOVED,
                                       [HLO_LINE_ADDED] = LINE_ADDED};
    g_autoptr(GString) text = g_string_new(NULL);
    HLO_EACH (line, report->lines) {
        g_autofree char *shown = text_for_display(line.text);
        g_string_append_c(g_string_append(text, shown), '\n');
    }
    code_view_set_text(view, text->str);
    for (int number = 0; number < report->lines.count; number++) {
        HloReportLine line = report->lines.at[number];
        code_view_style_line(view, number, styles[line.style]);
        code_view_stress(view, number, (int)g_utf8_strlen(line.text, line.stress_start),
                         (int)g_utf8_strlen(line.text, line.stress_end));
    }
}

static GtkWidget *build(void *data) {
    Diff *diff = data;
    diff->view = code_view_new("hlo", on_line_chosen, diff);
    diff->placeholder = placeholder_new(code_view_frame_new(diff->view), NULL);
    return diff->placeholder;
}

static void refresh(void *data, Changes changes) {
    Diff *diff = data;
    const Document *document = diff->pane.document;
    const HloInstruction *selected = diff->pane.session->selected;
    bool has_report = document && document->report;
    placeholder_set(diff->placeholder, has_report ? NULL : "Nothing to Compare",
                    "Choose a pass of a dump folder to see what it changed.");
    if (!has_report)
        return;
    if (changes & CHANGED_DOCUMENT)
        show_report(diff->view, document->report);
    int line = selected ? document->report->lines.count - 1 : -1;
    while (line >= 0 && shown_by_line(document, line) != selected)
        line--;
    code_view_mark(diff->view, line, 0, 0);
}

const PaneKind diff_pane = {sizeof(Diff), CHANGED_SELECTION, build, refresh};
