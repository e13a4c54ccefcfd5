// Runs that are recorded: `--trace`, and the commands that take a trace or else a module.
#pragma once

#include "cli/inputs.h"
#include "executor/interpreter/machine.h"
#include "executor/trace/trace.h"

// Start from all zero.
typedef struct {
    char *path; // NULL without `--trace`
    char *budget;
} Recording;

void recording_clear(Recording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

void recording_add_options(Recording *recording, Invocation *call);
// Runs `machine` from its start to its end. With `--trace` it records that, and clears `path` so
// that a repeat is not recorded. `module_path` is the file that the user named.
bool recording_run(Recording *recording, HloMachine *machine, const GPtrArray *arguments,
                   const char *module_path, GError **error);

// The run that a command asks about. Start from all zero.
typedef struct {
    HloTrace *trace;
    HloModule *module; // where the user named one
} Subject;

void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

// Opens a trace, or runs a module on `inputs`. Tells the user where the run did not finish.
bool subject_open(Subject *subject, const char *path, Inputs *inputs, GError **error);
// Tells the user where the run did not finish.
void note_if_unfinished(const HloTrace *trace);
