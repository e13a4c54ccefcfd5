// "Rank Rounding Error".
#include "debugger/precision.h"
#include "viewer/session/session-private.h"
#include "viewer/session/words.h"

enum { MOST_RANKED = 30, MOST_LIT = 5 };

typedef struct {
    Run *run;
    RunRequest *request;
    Finding *finding;
} Ranking;

static void add_rounding(Finding *finding, HloRounding rounding) {
    GString *details = g_string_new(NULL);
    const char *fault = rounding.overflows > 0    ? "overflow · "
                        : rounding.cancels        ? "cancellation · "
                        : rounding.accumulates    ? "accumulation · "
                        : rounding.underflows > 0 ? "underflow · "
                                                  : "";
    g_autofree char *source = words_for_source_of(rounding.instruction);
    g_string_printf(details, "%s%.3g ULP%s%s", fault, rounding.max_ulps, source ? " · " : "",
                    source ? source : "");
    finding_add(finding, "Relative Error Added",
                (Clue){g_strdup(rounding.instruction->name), g_string_free(details, false),
                       g_strdup_printf("%.1e", rounding.added),
                       .instruction = rounding.instruction});
    if (finding->path->len < MOST_LIT)
        g_ptr_array_add(finding->path, (void *)rounding.instruction);
}

static Finding *describe(const HloPrecision *precision) {
    if (precision->ranking.count == 0)
        return finding_new("No instruction adds any error");
    Finding *finding =
        finding_new("%s adds the most error", precision->ranking.at[0].instruction->name);
    double worst = 0;
    HLO_EACH (error, precision->result_errors)
        worst = MAX(worst, error);
    g_string_printf(finding->text,
                    "Against a run in f64 the result is off by %.2g, which is %s rounding usually "
                    "accounts for.",
                    worst, precision->results_agree ? "within what" : "more than");
    for (int i = 0; i < MIN(precision->ranking.count, MOST_RANKED); i++)
        add_rounding(finding, precision->ranking.at[i]);
    return finding;
}

static bool ranking_work(Job *job, void *data, GError **error) {
    Ranking *ranking = data;
    HloRunOptions options = ranking->request->options;
    options.cancelled = job_progress(job)->cancelled;
    g_autoptr(GPtrArray) arguments = hlo_trace_arguments(ranking->run->trace, error);
    g_autoptr(HloPrecision) precision =
        arguments ? hlo_precision_measure(ranking->run->document->module, arguments, &options,
                                          job_progress(job), error)
                  : NULL;
    ranking->finding = precision ? describe(precision) : NULL;
    return precision != NULL;
}

static void ranking_done(void *session, void *data) {
    session_set_finding(session, g_steal_pointer(&((Ranking *)data)->finding));
}

static void ranking_free(void *data) {
    g_autofree Ranking *ranking = data;
    g_clear_pointer(&ranking->finding, finding_free);
    run_request_unref(ranking->request);
    run_unref(ranking->run);
}

static const JobKind measuring = {.title = "Running beside f64",
                                  .work = ranking_work,
                                  .done = ranking_done,
                                  .free = ranking_free};

void session_rank_precision(ViewerSession *session) {
    Ranking ranking = {run_ref(session->run), run_request_ref(session->request)};
    jobs_start(session->jobs, &measuring, session, g_memdup2(&ranking, sizeof ranking));
}
