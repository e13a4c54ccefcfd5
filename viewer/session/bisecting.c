// "Find the Guilty Pass".
#include "viewer/session/session-private.h"

typedef struct {
    Dump *dump;
    RunRequest *request;
    HloBisection *bisection;
} Inquiry;

static bool inquiry_work(Job *job, void *data, GError **error) {
    Inquiry *inquiry = data;
    const HloDumpModule *dump = inquiry->dump->pipeline->dump;
    g_auto(HloSnapshot) snapshot = {0};
    if (!run_request_is_given(inquiry->request) &&
        !hlo_dump_module_load_snapshot(dump, &snapshot, NULL, error))
        return false;
    HloArgumentSource source = run_request_source(inquiry->request, &snapshot);
    g_autoptr(HloModule) first = hlo_dump_module_load_first(dump, error);
    g_autoptr(GPtrArray) arguments = first ? hlo_arguments_load(first, &source, NULL, error) : NULL;
    if (!arguments)
        return false;
    HloBisectOptions options = {inquiry->request->options, HLO_TOLERANCE_BY_TYPE, snapshot.results,
                                job_dump_progress(job)};
    options.run.cancelled = job_progress(job)->cancelled;
    inquiry->bisection = hlo_bisect(dump, arguments, &options, error);
    return inquiry->bisection != NULL;
}

// A report states a fact as "  label  text".
static Clue clue_for_line(const char *line) {
    line += strspn(line, " ");
    const char *gap = strstr(line, "  ");
    if (!gap)
        return (Clue){.text = g_strdup(line)};
    char *label = g_strndup(line, (size_t)(gap - line));
    *label = g_ascii_toupper(*label);
    return (Clue){.subtitle = label, .text = g_strchug(g_strdup(gap))};
}

// The report that `hloscope bisect` prints, but for the rewrite, which has a pane of its own.
static Finding *describe(const HloBisection *bisection) {
    g_autoptr(HloReport) report = hlo_report_new();
    hlo_report_add_bisection(report, bisection);
    g_autoptr(GString) title = g_string_new(NULL);
    const HloReportLine *line = report->lines.at, *end = line + report->lines.count;
    for (; line < end && line->style == HLO_LINE_HEADING; line++)
        g_string_append_printf(title, "%s%s", title->len ? " " : "", line->text);

    Finding *finding = finding_new("%s", title->str);
    bool is_rewrite = false;
    for (const char *heading = NULL; line < end; line++) {
        is_rewrite = line->style == HLO_LINE_PLACE || (is_rewrite && *line->text);
        if (line->style == HLO_LINE_HEADING || !*line->text)
            heading = line->text;
        else if (!is_rewrite)
            finding_add(finding, heading, clue_for_line(line->text));
    }
    return finding;
}

static void inquiry_done(void *owner, void *data) {
    ViewerSession *session = owner;
    const HloBisection *bisection = ((Inquiry *)data)->bisection;
    int count = bisection->dump->stages.count;
    session->outcomes = g_renew(HloStageOutcome, session->outcomes, count);
    for (int stage = 0; stage < count; stage++)
        session->outcomes[stage] = bisection->stages[stage].outcome;
    session_set_finding(session, describe(bisection));
    if (bisection->guilty < 0) {
        session_emit(session, CHANGED_DUMP);
        return;
    }
    const HloInstruction *culprit =
        bisection->parting ? bisection->parting->instructions[HLO_AFTER] : NULL;
    g_autofree char *name =
        culprit ? g_strconcat(culprit->parent->name, "/", culprit->name, NULL) : NULL;
    session_show_stage_at(session, bisection->guilty, name);
}

static void inquiry_free(void *data) {
    g_autofree Inquiry *inquiry = data;
    g_clear_pointer(&inquiry->bisection, hlo_bisection_free);
    run_request_unref(inquiry->request);
    dump_unref(inquiry->dump);
}

static const JobKind bisecting = {.title = "Running the passes",
                                  .lasts = true,
                                  .work = inquiry_work,
                                  .done = inquiry_done,
                                  .free = inquiry_free};

void session_bisect(ViewerSession *session) {
    Inquiry inquiry = {dump_ref(session->dump),
                       session->request ? run_request_ref(session->request)
                                        : run_request_new((HloArgumentSource){0}, NULL)};
    jobs_start(session->jobs, &bisecting, session, g_memdup2(&inquiry, sizeof inquiry));
}

void session_cancel_bisection(ViewerSession *session) {
    jobs_cancel(session->jobs, &bisecting);
}
