// The referee between two results: the same program, computed in f64.
#pragma once

#include "debugger/parting.h"

#pragma GCC visibility push(hidden)

// The flattened results of a run.
GPtrArray *run_to_arrays(const HloModule *module, const GPtrArray *arguments,
                         const HloRunOptions *options, GError **error);
// The same from the referee. They have the types that the module's own would.
GPtrArray *referee_run(const HloModule *module, const GPtrArray *arguments,
                       const HloRunOptions *options, GError **error);

// Whether two of its results agree. Constants that a pass folded stay rounded, so it asks no more
// of them than their types, or f32, can give.
bool referee_agrees(const GPtrArray *a, const GPtrArray *b, HloTolerance tolerance);

// The largest distance of `array` from the referee's.
double referee_error(const HloLiteral *array, const HloLiteral *exact);

#pragma GCC visibility pop
