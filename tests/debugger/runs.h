// Recorded runs for the debugger's tests.
#pragma once

#include "executor/trace/recorder.h"
#include "executor/trace/trace.h"
#include "tests/support/support.h"

// A loop that takes 1 from each element of an f32[6], `turns` times, and sums their logarithms in
// a call. Its instructions have scopes under `tank`, and lines of `tank.py`.
HloModule *draining_loop(int turns);
// Its argument, whose element 2 falls below 0 in iteration 3.
GPtrArray *draining_arguments(void);

// A run of `module` in a temporary trace.
HloTrace *test_trace(const HloModule *module, const GPtrArray *arguments);
// Records the draining loop in a scratch file, and returns its path.
const char *record_draining(const char *name, int turns, int64_t budget);
HloTrace *test_open_trace(const char *path);

// A new reference to the value of a step, which must have its recorded hash.
HloLiteral *exact_value(HloTrace *trace, int64_t step);
// The last step of the named instruction.
int64_t last_step_of(HloTrace *trace, const char *name);
