// What the user has chosen to run a module with. It never changes once it is shared.
#pragma once

#include "executor/runtime.h"
#include "libgraph/arguments.h"
#include "libgraph/load.h"

typedef struct {
    char *archive; // at most one of these three is set; with none, a snapshot's arguments serve
    char **files;
    bool random;
    uint64_t seed;
    HloRunOptions options; // holds a reference to its `infeed`
} RunRequest;

// Copies both. `options` may be NULL.
RunRequest *run_request_new(HloArgumentSource source, const HloRunOptions *options);
// Both allow NULL.
RunRequest *run_request_ref(RunRequest *request);
void run_request_unref(RunRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunRequest, run_request_unref)

// Whether it names arguments of its own.
bool run_request_is_given(const RunRequest *request);
// It borrows from both.
HloArgumentSource run_request_source(const RunRequest *request, const HloSnapshot *snapshot);
