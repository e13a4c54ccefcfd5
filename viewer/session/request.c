#include "viewer/session/request.h"

RunRequest *run_request_new(HloArgumentSource source, const HloRunOptions *options) {
    RunRequest *request = g_atomic_rc_box_new0(RunRequest);
    request->archive = g_strdup(source.archive);
    request->files = g_strdupv((char **)source.files);
    request->random = source.random;
    request->seed = source.seed;
    if (options)
        request->options = *options;
    if (request->options.infeed)
        g_ptr_array_ref(request->options.infeed);
    return request;
}

static void clear(void *data) {
    RunRequest *request = data;
    g_free(request->archive);
    g_strfreev(request->files);
    g_clear_pointer(&request->options.infeed, g_ptr_array_unref);
}

RunRequest *run_request_ref(RunRequest *request) {
    return request ? g_atomic_rc_box_acquire(request) : NULL;
}

void run_request_unref(RunRequest *request) {
    if (request)
        g_atomic_rc_box_release_full(request, clear);
}

bool run_request_is_given(const RunRequest *request) {
    return request->archive || request->files || request->random;
}

HloArgumentSource run_request_source(const RunRequest *request, const HloSnapshot *snapshot) {
    return (HloArgumentSource){
        .archive = request->archive,
        .files = (const char *const *)request->files,
        .arrays = run_request_is_given(request) ? NULL : snapshot->arguments,
        .random = request->random,
        .seed = request->seed,
    };
}
