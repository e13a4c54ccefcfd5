// The kernels of a compiled program, for `run --explain` and `run --profile`.
#pragma once

#include "cli/json.h"
#include "executor/jit/jit.h"

void work_print_plan(const HloExecutable *executable);
// Time by kernel and by source line, for one of `runs` profiled runs.
void work_print_profile(const HloExecutable *executable, int runs);
// Adds `kernels` and `memory`, and with `runs` above 0 the times and `source_lines`.
void work_add_json(json_t *object, const HloExecutable *executable, int runs);
