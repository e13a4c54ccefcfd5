// Questions about the steps of a run: which match a filter, which are slow, and which first differs
// from another run's.
#include "viewer/session/session-private.h"

#include "debugger/describe.h"
#include "debugger/trace_diff.h"
#include "viewer/session/words.h"

enum { MOST_STEPS = 100, MOST_SLOW_INSTRUCTIONS = 30 };

typedef struct {
    Run *run;
    char *text; // a filter, or the path of the other trace
    Finding *finding;
} Query;

static void query_done(void *session, void *data) {
    session_set_finding(session, g_steal_pointer(&((Query *)data)->finding));
}

static void query_free(void *data) {
    g_autofree Query *query = data;
    g_clear_pointer(&query->finding, finding_free);
    g_free(query->text);
    run_unref(query->run);
}

static void ask(ViewerSession *session, const JobKind *kind, const char *text) {
    Query query = {run_ref(session->run), g_strdup(text)};
    jobs_start(session->jobs, kind, session, g_memdup2(&query, sizeof query));
}

static char *words_for_statistics(HloStatistics statistics) {
    GString *text = g_string_new(NULL);
    hlo_print_statistics(text, statistics, hlo_style(false));
    return g_string_free(text, false);
}

static bool add_step(Query *query, const char *heading, HloTrace *trace, const HloTraceStep *step,
                     GError **error) {
    g_autoptr(GArray) iterations = hlo_trace_iterations(trace, step, error);
    if (!iterations)
        return false;
    Clue clue = {
        .title = g_strdup(step->instruction->name),
        .note = words_for_iterations((HloInts){(int64_t *)iterations->data, (int)iterations->len}),
        .text = words_for_statistics(step->statistics),
        .leads_to = trace == query->run->trace ? RECORDED_STEP : INTERPRETED_STEP,
        .step = step->number,
    };
    finding_add(query->finding, heading, clue);
    return true;
}

// ---- Those that match

typedef struct {
    Query *query;
    const HloStepFilter *filter;
    HloTrace *trace;
    int64_t count;
} Listing;

static HloVerdict list_step(void *data, const HloTraceStep *step, GError **error) {
    Listing *listing = data;
    bool passes;
    if (!hlo_step_filter_test(listing->filter, listing->trace, step, &passes, error))
        return HLO_ABORT;
    bool is_listed = passes && listing->count++ < MOST_STEPS;
    return !is_listed || add_step(listing->query, NULL, listing->trace, step, error) ? HLO_GO_ON
                                                                                     : HLO_ABORT;
}

static bool scan(Listing *listing, HloTrace *trace, const HloProgress *progress, GError **error) {
    listing->trace = trace;
    return trace &&
           hlo_trace_scan(trace, (HloTraceScan){0, INT64_MAX}, list_step, listing, progress, error);
}

static bool listing_work(Job *job, void *data, GError **error) {
    Query *query = data;
    HloTrace *trace = query->run->trace;
    const HloProgress *progress = job_progress(job);
    g_autoptr(HloStepFilter) filter =
        hlo_step_filter_parse(query->run->document->module, query->text, error);
    Listing listing = {query, filter};
    query->finding = finding_new("%s", query->text);
    if (!filter || !scan(&listing, trace, progress, error))
        return false;
    // What was asked for may lie inside a fusion.
    if (listing.count == 0 && hlo_trace_info(trace)->compiled &&
        !scan(&listing, hlo_trace_interpreted(trace, progress, error), progress, error))
        return false;
    g_autofree char *count = words_for_count(listing.count, "step matches", "steps match");
    g_string_printf(query->finding->text, "%s.", count);
    if (listing.count > MOST_STEPS)
        g_string_append_printf(query->finding->text, " These are the first %d.", MOST_STEPS);
    return true;
}

static const JobKind filtering = {
    .title = "Listing steps", .work = listing_work, .done = query_done, .free = query_free};

void session_list_steps(ViewerSession *session, const char *filter) {
    ask(session, &filtering, filter);
}

// ---- The slowest

static int slowest_first(const void *a, const void *b, void *data) {
    const HloInstructionSummary *summaries = data;
    int64_t x = summaries[(*(HloInstruction *const *)a)->id].nanoseconds;
    int64_t y = summaries[(*(HloInstruction *const *)b)->id].nanoseconds;
    return (x < y) - (x > y);
}

static bool ranking_work(Job *job, void *data, GError **error) {
    Query *query = data;
    const HloModule *module = query->run->document->module;
    g_autofree HloInstructionSummary *summaries =
        hlo_trace_summarize(query->run->trace, job_progress(job), error);
    if (!summaries)
        return false;
    g_autofree HloInstruction **ranked = hlo_module_list_instructions(module);
    g_qsort_with_data(ranked, module->instruction_count, sizeof *ranked, slowest_first, summaries);
    int64_t total = 0;
    for (int id = 0; id < module->instruction_count; id++)
        total += summaries[id].nanoseconds;

    g_autofree char *whole = words_for_duration(total);
    query->finding = finding_new("%s is the slowest", ranked[0]->name);
    g_string_printf(query->finding->text, "All steps together took %s.", whole);
    for (int i = 0; i < MIN(module->instruction_count, MOST_SLOW_INSTRUCTIONS); i++) {
        int64_t nanoseconds = summaries[ranked[i]->id].nanoseconds;
        if (nanoseconds == 0)
            break;
        g_autofree char *time = words_for_duration(nanoseconds);
        char *note = g_strdup_printf("%s, %.0f%%", time, 100 * (double)nanoseconds / (double)total);
        finding_add(query->finding, NULL,
                    (Clue){g_strdup(ranked[i]->name), .note = note, .instruction = ranked[i]});
    }
    return true;
}

static const JobKind ranking = {
    .title = "Adding up times", .work = ranking_work, .done = query_done, .free = query_free};

void session_list_slowest(ViewerSession *session) {
    ask(session, &ranking, NULL);
}

// ---- Against another run

static bool comparing_work(Job *job, void *data, GError **error) {
    Query *query = data;
    g_autoptr(HloTrace) other = hlo_trace_open(query->text, error);
    HloTraceDifference difference;
    if (!other ||
        !hlo_traces_compare(query->run->trace, other, NULL, &difference, job_progress(job), error))
        return false;
    const HloInstruction *first = difference.left.instruction;
    query->finding = difference.differs ? finding_new("The runs first differ at %s", first->name)
                                        : finding_new("The runs agree");
    g_autofree char *count = words_for_count(difference.compared, "step gives", "steps give");
    g_string_printf(query->finding->text, "%s the same bits.", count);
    if (!difference.differs)
        return true;
    if (!add_step(query, "This Run", query->run->trace, &difference.left, error))
        return false;
    g_ptr_array_add(query->finding->path, (void *)first);
    g_autofree char *name = g_path_get_basename(query->text);
    char *text = difference.right.number == HLO_NO_STEP
                     ? g_strdup("It runs fewer times.")
                     : words_for_statistics(difference.right.statistics);
    finding_add(query->finding, name, (Clue){.text = text});
    return true;
}

static const JobKind comparing = {
    .title = "Comparing the runs", .work = comparing_work, .done = query_done, .free = query_free};

void session_compare_with(ViewerSession *session, const char *trace_path) {
    ask(session, &comparing, trace_path);
}
