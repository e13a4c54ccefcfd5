// The options of every command that runs a module: ARGS, and the settings of the run.
#pragma once

#include "cli/command.h"
#include "executor/runtime.h"
#include "libgraph/load.h"

// Start from all zero.
typedef struct {
    char *archive;
    char **files;
    char **bindings;
    bool random;
    uint64_t random_seed;

    gint64 rng_seed, max_steps;
    int threads;
    char *max_memory, *infeed_path;
    gboolean make_up_constants, excess_precision;
    GPtrArray *infeed;
    char **plugins;
    HloCustomCalls *custom_calls;
} Inputs;

void inputs_clear(Inputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

void inputs_add_options(Inputs *inputs, Invocation *call);
// Whether the user gave ARGS.
bool inputs_given(const Inputs *inputs);

// Reads a module and applies its dynamic parameter bindings, and those of --bind.
HloModule *inputs_load_module(const Inputs *inputs, const char *path, HloSnapshot *snapshot,
                              GError **error);

// The arguments for `module`: the user's, or else those of `snapshot`, which may be NULL. Prints
// any notes about them.
GPtrArray *inputs_arguments(const Inputs *inputs, const HloModule *module,
                            const HloSnapshot *snapshot, GError **error);
// `options` borrows from `inputs`.
bool inputs_run_options(Inputs *inputs, HloRunOptions *options, GError **error);

// Reads "4096", "512M" or "2GiB".
bool parse_byte_size(const char *text, const char *option, int64_t *bytes, GError **error);
