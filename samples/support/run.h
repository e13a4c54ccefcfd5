// What the sample programs share. Each takes the name of an engine as its first argument.
#pragma once

#include "executor/runtime.h"

// Runs `module` on the engine, prints its result and returns 0. `arguments` are literals as text,
// ending with NULL. `options` may be NULL.
int sample_run(const char *engine_name, const HloModule *module, const char *const *arguments,
               const HloRunOptions *options);
// Prints the error and returns 1.
int sample_fail(const GError *error);
