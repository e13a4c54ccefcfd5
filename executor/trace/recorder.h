// Writes a run into a trace. docs/traces.md describes the file.
//
// Steps are committed in batches, so a recording that is killed or runs out of disk leaves a trace
// that opens, with the steps committed so far.
#pragma once

#include "executor/interpreter/machine.h"
#include "executor/trace/progress.h"

#define HLO_DEFAULT_TRACE_BUDGET (INT64_C(256) << 20)

typedef struct {
    // Bytes for the values of steps and for checkpoints. Arguments, and values that cannot be
    // recomputed, are stored besides.
    int64_t budget;
    // The run is the JIT's, whose module is the optimized one. Its steps may come in any order
    // that the dataflow allows, and it makes none inside a fusion.
    bool compiled;
    const HloRunOptions *run;    // those of the engine; NULL for the defaults
    const HloProgress *progress; // must outlive the recorder
} HloRecordOptions;

typedef struct HloRecorder HloRecorder;

// Starts a trace of one run of `module`, which must outlive the recorder. It replaces an earlier
// trace at `path`, and refuses to replace anything else.
HloRecorder *hlo_recorder_new(const char *path, const HloModule *module, const GPtrArray *arguments,
                              const HloRecordOptions *options, GError **error);
// Without hlo_recorder_finish, the trace stays marked as unfinished.
void hlo_recorder_free(HloRecorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloRecorder, hlo_recorder_free)

// For an engine to call. It never pauses the run, and keeps no reference to any value.
const HloObserver *hlo_recorder_observer(HloRecorder *recorder);
// Instead of that: runs a started machine to its end, which also stores checkpoints.
bool hlo_recorder_run(HloRecorder *recorder, HloMachine *machine, GError **error);

// Commits the last steps and makes the trace one file. `failure` is what ended the run, or NULL.
bool hlo_recorder_finish(HloRecorder *recorder, const GError *failure, GError **error);
