// How far a value lies from a more exact one.
#pragma once

#include "libgraph/literal.h"

// Sums over the floats that are finite in both. All zero is none.
typedef struct {
    long double squared_error, squared_size; // which the squares of doubles cannot overflow
    double ulps, max_ulps;
    int64_t count, overflows, underflows;
    int64_t unmeasured; // not finite in the exact value
} Deviation;

#pragma GCC visibility push(hidden)

// The two have the same tuples and dimensions. Units of the last place are those of `got`.
Deviation deviation_of(const HloLiteral *got, const HloLiteral *want);
double deviation_relative(Deviation deviation);
// A new reference to `value` with the types of `like`, which are no narrower.
HloLiteral *widen_like(HloLiteral *value, const HloLiteral *like, GError **error);

#pragma GCC visibility pop

static inline bool type_rounds(HloType type) {
    return hlo_type_is_float(type) || hlo_type_is_complex(type);
}
