// Applies a computation on scalars, such as a reducer or a comparator, to many elements at once.
//
// One made of element-wise operations runs as a short list of vector loops. Any other goes through
// `runtime->apply`, an element at a time.
#pragma once

#include "executor/runtime.h"

typedef struct HloLanes HloLanes;

#pragma GCC visibility push(hidden)

// The parameters are scalars, and the root is a scalar or a tuple of them.
HloLanes *hlo_lanes_new(const HloComputation *computation);
// Gives one scalar instruction of such a computation instead of its root. NULL where that would
// need `apply`, so running it needs no runtime and cannot fail.
HloLanes *hlo_lanes_new_part(const HloInstruction *value);
void hlo_lanes_free(HloLanes *lanes);

// There is an array of `count` elements for each parameter and for each result. A result may be
// in the very place of an argument of its width. One thread at a time may use `lanes`.
bool hlo_lanes_run(HloLanes *lanes, HloRuntime *runtime, const void *const *arguments,
                   void *const *results, int64_t count, GError **error);

#pragma GCC visibility pop
