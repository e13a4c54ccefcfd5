// What every engine checks before it runs anything.
#pragma once

#include "executor/runtime.h"

// Refuses a module that does not verify, that is split over devices, or whose values would not fit
// in the memory allowed.
bool hlo_admit(const HloModule *module, const HloRunOptions *options, GError **error);
