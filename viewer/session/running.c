// Getting a run to step through: the document's own trace, or a recording made now.
#include "viewer/session/session-private.h"

static void run_clear(void *data) {
    Run *run = data;
    g_clear_pointer(&run->debugger, hlo_session_free);
    if (run->trace && run->trace != run->document->trace)
        hlo_trace_free(run->trace);
    document_unref(run->document);
}

Run *run_ref(Run *run) {
    return g_atomic_rc_box_acquire(run);
}

void run_unref(Run *run) {
    g_atomic_rc_box_release_full(run, run_clear);
}

// ---- The overview

typedef struct {
    Run *run;
    Overview *overview;
} Survey;

static void overview_free(Overview *overview) {
    g_free(overview->instructions);
    g_free(overview->seconds);
    g_free(overview->health);
    g_free(overview->group_health);
    g_free(overview);
}

// A computation that several instructions call shares its time among them evenly.
static double *add_up_seconds(const HloModule *module, const HloInstructionSummary *summaries) {
    double *seconds = g_new0(double, module->instruction_count);
    HLO_EACH (computation, module->computations) {
        double total = 0;
        HLO_EACH (instruction, computation->instructions) {
            seconds[instruction->id] += (double)summaries[instruction->id].nanoseconds * 1e-9;
            total += seconds[instruction->id];
        }
        HLO_EACH (caller, computation->callers)
            seconds[caller->id] += total / computation->callers.count;
    }
    return seconds;
}

static void judge_health(Overview *overview, const Document *document) {
    const HloGroups *groups = document->groups;
    overview->health = g_new0(HloMarks, document->module->instruction_count);
    overview->group_health = g_new0(HloMarks, groups->all.count);
    for (int id = 0; id < document->module->instruction_count; id++) {
        const HloInstruction *instruction = document->instructions[id];
        const HloInstructionSummary *summary = &overview->instructions[id];
        HloMarks marks = (summary->nan_steps > 0 ? HLO_MARK_NAN : 0) |
                         (summary->infinity_steps > 0 ? HLO_MARK_INFINITY : 0);
        overview->health[id] = marks || summary->steps == 0 ? marks : HLO_MARK_FINITE;
        if (hlo_groups_host(groups, instruction) == instruction)
            overview->group_health[hlo_group_of(groups, instruction)->id] |= marks;
    }
    for (int id = groups->all.count - 1; id > 0; id--)
        overview->group_health[groups->all.at[id]->parent->id] |= overview->group_health[id];
}

static bool survey_work(Job *job, void *data, GError **error) {
    Survey *survey = data;
    HloTrace *trace = survey->run->trace;
    Overview *overview = survey->overview;
    overview->instructions = hlo_trace_summarize(trace, job_progress(job), error);
    if (!overview->instructions)
        return false;
    overview->seconds = add_up_seconds(survey->run->document->module, overview->instructions);
    judge_health(overview, survey->run->document);
    overview->mark_count = (int)MIN(TIMELINE_PARTS, hlo_trace_info(trace)->step_count);
    return hlo_trace_marks(trace, overview->marks, overview->mark_count, job_progress(job), error);
}

static void survey_done(void *owner, void *data) {
    ViewerSession *session = owner;
    session->overview = g_steal_pointer(&((Survey *)data)->overview);
    session_emit(session, CHANGED_OVERVIEW);
}

static void survey_free(void *data) {
    g_autofree Survey *survey = data;
    g_clear_pointer(&survey->overview, overview_free);
    run_unref(survey->run);
}

static const JobKind surveying = {
    .title = "Surveying the run", .work = survey_work, .done = survey_done, .free = survey_free};

// ---- Recording

typedef struct {
    Run *run;
    RunRequest *request; // NULL to replay the document's trace
    GPtrArray *notes;
} Recording;

static HloTrace *record(const Recording *recording, const HloProgress *progress, GError **error) {
    const Document *document = recording->run->document;
    HloArgumentSource source = run_request_source(recording->request, &document->snapshot);
    g_autoptr(GPtrArray) arguments =
        hlo_arguments_load(document->module, &source, recording->notes, error);
    return arguments ? hlo_trace_new_from_run(document->module, arguments,
                                              &recording->request->options, progress, error)
                     : NULL;
}

static bool recording_work(Job *job, void *data, GError **error) {
    Recording *recording = data;
    Run *run = recording->run;
    run->trace =
        recording->request ? record(recording, job_progress(job), error) : run->document->trace;
    if (!run->trace)
        return false;
    const HloTraceInfo *info = hlo_trace_info(run->trace);
    if (info->step_count == 0 && info->failure)
        return hlo_fail(error, HLO_ERROR_INVALID, "%s", info->failure);
    run->debugger = hlo_session_new(run->trace, error);
    return run->debugger != NULL;
}

static void recording_done(void *owner, void *data) {
    ViewerSession *session = owner;
    Recording *recording = data;
    session->run = run_ref(recording->run);
    session_emit(session, CHANGED_RUN);
    if (recording->notes->len > 0)
        session_note(session, "%s", (const char *)recording->notes->pdata[0]);

    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){run_ref(session->run), g_new0(Overview, 1)};
    jobs_start(session->jobs, &surveying, session, survey);
    session_start_stepping(session);
    if (session->wants_nan)
        session_find_origin(session, HLO_SEEK_NAN);
    session->wants_nan = false;
}

static void recording_free(void *data) {
    g_autofree Recording *recording = data;
    run_unref(recording->run);
    run_request_unref(recording->request);
    g_ptr_array_unref(recording->notes);
}

static const JobKind running = {.title = "Running",
                                .keeps_part = true,
                                .work = recording_work,
                                .done = recording_done,
                                .free = recording_free};

void session_start_run(ViewerSession *session) {
    Document *document = session->document;
    bool is_given = session->request && run_request_is_given(session->request);
    if (!is_given && !document->trace && !document->snapshot.arguments && !session->wants_nan)
        return;
    if (!session->request)
        session->request = run_request_new((HloArgumentSource){0}, NULL);
    Recording *recording = g_new(Recording, 1);
    recording->run = g_atomic_rc_box_new0(Run);
    recording->run->document = document_ref(document);
    recording->request = is_given || !document->trace ? run_request_ref(session->request) : NULL;
    recording->notes = g_ptr_array_new_with_free_func(g_free);
    jobs_start(session->jobs, &running, session, recording);
}

void session_drop_run(ViewerSession *session) {
    if (!session->dump)
        g_clear_pointer(&session->finding, finding_free);
    g_clear_pointer(&session->reading, reading_free);
    g_clear_pointer(&session->moment, moment_free);
    g_clear_pointer(&session->overview, overview_free);
    g_clear_pointer(&session->has_breakpoint, g_free);
    g_clear_pointer(&session->run, run_unref);
}

void session_run(ViewerSession *session, RunRequest *request) {
    g_autoptr(RunRequest) old_request = session->request;
    session->request = run_request_ref(request);
    if (session->dump)
        return;
    // Setting the document anew ends every job of the run before.
    session_set_document(session, document_ref(session->document), session->selected);
    session_start_run(session);
}
