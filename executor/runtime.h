// What a run is given, and what its kernels may use. Both engines share it.
#pragma once

#include "executor/arithmetic.h"
#include "libgraph/ir.h"

typedef struct HloCallbacks HloCallbacks;           // see callbacks.h
typedef struct HloCustomCalls HloCustomCalls;       // see custom_call.h
typedef struct HloFusionCompiler HloFusionCompiler; // see kernels/kernel-private.h
typedef struct HloXla HloXla;                       // see xla.h

// All zero gives the defaults. What it points at must outlive the run.
typedef struct {
    uint64_t seed;          // of `rng`
    int threads;            // 0: one for each core
    int64_t max_memory;     // in bytes; 0: the machine's memory
    int64_t max_steps;      // 0: no limit
    bool make_up_constants; // run with made-up values for elided constants
    GPtrArray *infeed;      // of HloLiteral: the arrays that infeeds read, in order
    GPtrArray *outfeed;     // outfeeds append their arrays here; NULL drops them
    const int *cancelled;   // another thread sets it, atomically, to end the run with an error
    // By instruction id, or NULL: the observer substitutes these, so they need no kernel or plugin.
    const bool *supplied;
    // NULL, or names that end with NULL: attributes of unknown meaning to run as if absent.
    const char *const *ignored_attributes;
    HloArithmetic arithmetic;
    // Where it is set, a machine runs each fusion that this compiles as one step.
    const HloFusionCompiler *fusion_compiler;
    const HloCustomCalls *custom_calls; // the user's code
    const HloCallbacks *callbacks;      // what Python callbacks were recorded to give
    // The engine xla needs this, and heeds only these two and `cancelled`.
    HloXla *xla;
    const char *xla_disabled_passes; // names with commas between, or NULL
} HloRunOptions;

enum { HLO_MAX_RECORDED_CALLBACKS = 256 };

// All that a run changes apart from its values. Only int64_t, since checkpoints store it.
typedef struct {
    int64_t infeed_position;
    int64_t rng_draws;
    int64_t rng_state[2]; // of `rng-get-and-update-state`
    int64_t callback_calls[HLO_MAX_RECORDED_CALLBACKS];
} HloRunState;

typedef struct HloThreads HloThreads;

typedef struct HloRuntime HloRuntime;
struct HloRuntime {
    HloRunOptions options;
    HloRunState state;
    // Evaluates a computation that a kernel's instruction calls, unobserved, with one borrowed
    // argument for each parameter. It is slow, and for the run's own thread only.
    HloLiteral *(*apply)(HloRuntime *runtime, const HloComputation *computation,
                         HloLiteral *const *arguments, GError **error);
    void *engine; // for `apply`

    // Private to the files of runtime/. They start as zero and are made on first use.
    HloThreads *threads;
    GPtrArray *scratch;
    int scratch_taken;
    GPtrArray *pool;
    int64_t pool_bytes;
};

// Fails once the run is cancelled. Any thread may ask.
static inline bool hlo_runtime_may_go_on(const HloRuntime *runtime, GError **error) {
    const int *cancelled = runtime->options.cancelled;
    return !cancelled || !g_atomic_int_get(cancelled) ||
           hlo_fail(error, HLO_ERROR_CANCELLED, "the run was interrupted");
}

// Ends the runtime's threads and frees the memory that it keeps.
void hlo_runtime_clear(HloRuntime *runtime);
