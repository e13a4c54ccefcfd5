// What every engine checks before it runs anything.
#pragma once

#include "executor/runtime.h"

// Refuses a module that does not verify, or whose values would not fit in the memory allowed.
// Instructions that cannot run are refused as their kernels are selected.
bool hlo_admit(const HloModule *module, const HloRunOptions *options, GError **error);
