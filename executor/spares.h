// Large arrays that a run has finished with, kept for its next results. The system's allocator
// would give their pages back, and faulting pages in takes longer than most kernels do. For the
// run's own thread.
#pragma once

#include "executor/runtime.h"

enum { HLO_SMALLEST_SPARE = 16 * 1024 }; // in elements

// As hlo_literal_try_new.
HloLiteral *hlo_spares_take(HloRuntime *runtime, HloType type, HloInts dims, GError **error);

// Drops a reference to `value`, and keeps the large arrays that nothing else then holds.
void hlo_spares_give(HloRuntime *runtime, HloLiteral *value);
