// The answer to the latest question, or the questions that can be asked.
#include "viewer/panes/pane.h"

typedef struct {
    Pane pane;
    GtkWidget *box;
} FindingPane;

static void show_questions(GtkWidget *box, const ViewerSession *session) {
    static const struct {
        const char *action, *title, *subtitle;
        bool is_for_dumps;
    } questions[] = {
        {"win.find-nan", "Find NaN Origin", "Where the result's NaN was born"},
        {"win.find-infinity", "Find Infinity Origin", "Where the result's infinity was born"},
        {"win.rank-precision", "Rank Rounding Error", "Which operations to widen"},
        {"win.bisect", "Find the Guilty Pass", "The first pass that changes the result", true},
    };
    box_add(box, label_new("Ask", "heading"));
    GtkWidget *section = section_add(box, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        if (questions[i].is_for_dumps == (session->dump != NULL))
            section_add_row(section,
                            (Row){g_strdup(questions[i].title), g_strdup(questions[i].subtitle)},
                            questions[i].action, NULL);
    if (!session->run && !session->dump)
        box_add(box, paragraph_new("Run the module first.", "dim-label"));
}

static void show_finding(GtkWidget *box, const Finding *finding) {
    GtkWidget *top = box_add(box, box_new(GTK_ORIENTATION_HORIZONTAL, 6, NULL));
    gtk_widget_set_hexpand(box_add(top, paragraph_new(finding->title, "title-4")), true);
    gtk_widget_set_valign(
        box_add(top, icon_button_new("window-close-symbolic", "Dismiss", "win.dismiss-finding")),
        GTK_ALIGN_START);
    g_autofree char *text = g_strstrip(g_strdup(finding->text->str));
    box_add(box, paragraph_new(text, "card padded"));

    GtkWidget *section = NULL;
    for (unsigned i = 0; i < finding->clues->len; i++) {
        const Clue *clue = &g_array_index(finding->clues, Clue, i);
        if (i == 0 || strcmp(clue->heading, clue[-1].heading) != 0)
            section = section_add(box, clue->heading);
        Row row = {g_strdup(clue->title), g_strdup(clue->subtitle), g_strdup(clue->note)};
        if (clue->step != HLO_NO_STEP)
            section_add_row(section, row, "win.go-to-clue", g_variant_new_int64(clue->step));
        else if (clue->instruction)
            section_add_link(section, row, clue->instruction);
        else
            section_add_row(section, row, NULL, NULL);
    }
}

static GtkWidget *build(void *data) {
    FindingPane *pane = data;
    pane->box = box_new(GTK_ORIENTATION_VERTICAL, 6, "sheet");
    gtk_widget_set_hexpand(pane->box, false);
    return scroller_new(pane->box);
}

static void refresh(void *data, Changes changes) {
    FindingPane *pane = data;
    const ViewerSession *session = pane->pane.session;
    box_clear(pane->box);
    if (session->finding)
        show_finding(pane->box, session->finding);
    else
        show_questions(pane->box, session);
}

const PaneKind finding_pane = {sizeof(FindingPane), CHANGED_FINDING | CHANGED_RUN, build, refresh};
