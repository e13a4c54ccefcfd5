#include "viewer/session/jobs.h"

enum { PROGRESS_UNKNOWN = -1, PROGRESS_FULL = 1000 };

struct Job {
    ViewerJobs *jobs; // a reference
    const JobKind *kind;
    void *owner, *data;
    GError *error;
    int64_t started;
    HloProgress progress;
    int stopped, done; // atomic; `done` is out of PROGRESS_FULL
    bool cancelled;
};

struct _ViewerJobs {
    GObject parent;
    GThreadPool *parallel, *serial;
    GPtrArray *running; // oldest first
    bool closed;
};

G_DEFINE_FINAL_TYPE(ViewerJobs, viewer_jobs, G_TYPE_OBJECT)

static void report(Job *job) {
    if (job->error && job->kind->failed)
        job->kind->failed(job->owner, job->data, job->error);
    else if (job->error)
        g_signal_emit_by_name(job->jobs, "failed", job->error);
    else if (job->kind->done)
        job->kind->done(job->owner, job->data);
}

static gboolean finish(void *data) {
    g_autofree Job *job = data;
    g_autoptr(ViewerJobs) jobs = job->jobs;
    g_ptr_array_remove(jobs->running, job);
    if (!job->cancelled && !g_error_matches(job->error, HLO_ERROR, HLO_ERROR_CANCELLED))
        report(job);
    job->kind->free(job->data);
    g_clear_error(&job->error);
    g_signal_emit_by_name(jobs, "changed");
    return G_SOURCE_REMOVE;
}

static void work(void *data, void *unused) {
    Job *job = data;
    if (hlo_progress_update(&job->progress, 0, 0, &job->error))
        job->kind->work(job, job->data, &job->error);
    // Ahead of drawing, so that a frame shows the newest results.
    g_idle_add_full(G_PRIORITY_DEFAULT, finish, job, NULL);
}

static void note_progress(void *data, int64_t done, int64_t total) {
    Job *job = data;
    bool known = total > 0 && done <= total;
    g_atomic_int_set(&job->done, known ? (int)(PROGRESS_FULL * done / total) : PROGRESS_UNKNOWN);
}

void jobs_start(ViewerJobs *jobs, const JobKind *kind, void *owner, void *data) {
    if (!kind->queues)
        jobs_cancel(jobs, kind);
    Job *job = g_new(Job, 1);
    *job = (Job){
        .jobs = g_object_ref(jobs),
        .kind = kind,
        .owner = owner,
        .data = data,
        .started = g_get_monotonic_time(),
        .progress = {&job->stopped, note_progress, job},
        .stopped = jobs->closed,
        .done = PROGRESS_UNKNOWN,
        .cancelled = jobs->closed,
    };
    g_ptr_array_add(jobs->running, job);
    g_thread_pool_push(kind->serial ? jobs->serial : jobs->parallel, job, NULL);
    g_signal_emit_by_name(jobs, "changed");
}

void jobs_cancel(ViewerJobs *jobs, const JobKind *kind) {
    for (unsigned i = 0; i < jobs->running->len; i++) {
        Job *job = jobs->running->pdata[i];
        if (kind ? job->kind == kind : !job->kind->lasts || jobs->closed) {
            g_atomic_int_set(&job->stopped, true);
            job->cancelled = true;
        }
    }
}

void jobs_stop(ViewerJobs *jobs) {
    for (unsigned i = 0; i < jobs->running->len; i++) {
        Job *job = jobs->running->pdata[i];
        g_atomic_int_set(&job->stopped, true);
        job->cancelled |= !job->kind->keeps_part;
    }
    g_signal_emit_by_name(jobs, "changed");
}

void jobs_close(ViewerJobs *jobs) {
    jobs->closed = true;
    jobs_cancel(jobs, NULL);
}

bool jobs_are_idle(ViewerJobs *jobs) {
    return jobs->running->len == 0;
}

bool jobs_status(ViewerJobs *jobs, JobStatus *status) {
    for (unsigned i = 0; i < jobs->running->len; i++) {
        Job *job = jobs->running->pdata[i];
        if (job->cancelled)
            continue;
        *status = (JobStatus){
            .title = job->kind->title,
            .fraction = g_atomic_int_get(&job->done) / (double)PROGRESS_FULL,
            .seconds = (double)(g_get_monotonic_time() - job->started) / G_USEC_PER_SEC,
        };
        return true;
    }
    return false;
}

const HloProgress *job_progress(const Job *job) {
    return &job->progress;
}

static void note_stage(void *job, int done, int total, const HloDumpStage *next) {
    note_progress(job, done, total);
}

HloDumpProgress job_dump_progress(Job *job) {
    return (HloDumpProgress){note_stage, job};
}

static void finalize(GObject *object) {
    ViewerJobs *jobs = VIEWER_JOBS(object);
    g_thread_pool_free(jobs->parallel, false, true);
    g_thread_pool_free(jobs->serial, false, true);
    g_ptr_array_unref(jobs->running);
    G_OBJECT_CLASS(viewer_jobs_parent_class)->finalize(object);
}

static void viewer_jobs_class_init(ViewerJobsClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_signal_new("changed", VIEWER_TYPE_JOBS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 0);
    g_signal_new("failed", VIEWER_TYPE_JOBS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_ERROR);
}

static void viewer_jobs_init(ViewerJobs *jobs) {
    enum { UNLIMITED = -1 };
    jobs->parallel = g_thread_pool_new(work, NULL, UNLIMITED, false, NULL);
    jobs->serial = g_thread_pool_new(work, NULL, 1, false, NULL);
    jobs->running = g_ptr_array_new();
}
