// The memory chart. Liveness is worked out only once the chart is wanted.
#include "viewer/panes/pane.h"

#include "viewer/canvas/memory_chart.h"

typedef struct {
    Pane pane;
    HloMemoryChart *chart;
    HloLiveness *liveness;
} Memory;

typedef struct {
    Document *document;
    HloLiveness *liveness;
} Analysis;

static bool analysis_work(Job *job, void *data, GError **error) {
    Analysis *analysis = data;
    analysis->liveness = hlo_liveness_new(analysis->document->module);
    return true;
}

static void analysis_done(void *owner, void *data) {
    Memory *memory = owner;
    memory->liveness = g_steal_pointer(&((Analysis *)data)->liveness);
    hlo_memory_chart_set_liveness(memory->chart, memory->liveness);
    hlo_memory_chart_point_at(memory->chart, memory->pane.session->selected);
}

static void analysis_free(void *data) {
    g_autofree Analysis *analysis = data;
    g_clear_pointer(&analysis->liveness, hlo_liveness_free);
    document_unref(analysis->document);
}

static const JobKind analysing = {.title = "Adding up memory",
                                  .work = analysis_work,
                                  .done = analysis_done,
                                  .free = analysis_free};

static void on_chosen(Memory *memory, const HloInstruction *instruction) {
    session_select(memory->pane.session, instruction, NULL);
}

static GtkWidget *build(void *data) {
    Memory *memory = data;
    memory->chart = HLO_MEMORY_CHART(hlo_memory_chart_new());
    g_signal_connect_swapped(memory->chart, "chosen", G_CALLBACK(on_chosen), memory);
    return GTK_WIDGET(memory->chart);
}

static void clear(void *data) {
    g_clear_pointer(&((Memory *)data)->liveness, hlo_liveness_free);
}

static void refresh(void *data, Changes changes) {
    Memory *memory = data;
    ViewerSession *session = memory->pane.session;
    if (changes & CHANGED_DOCUMENT) {
        hlo_memory_chart_set_liveness(memory->chart, NULL);
        clear(memory);
    }
    if (memory->liveness) {
        hlo_memory_chart_point_at(memory->chart, session->selected);
    } else if (session->document) {
        Analysis analysis = {document_ref(session->document)};
        jobs_start(session->jobs, &analysing, memory, g_memdup2(&analysis, sizeof analysis));
    }
}

const PaneKind memory_pane = {sizeof(Memory), CHANGED_SELECTION, build, refresh, clear};
