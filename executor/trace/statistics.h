// What a value looks like at a glance. A complex number counts as its magnitude.
#pragma once

#include "libgraph/literal.h"

#include <float.h>
#include <math.h>

typedef struct {
    int64_t elements, nans, infinities, zeros;
    double min, max, mean; // of the finite elements; NaN where there are none
} HloStatistics;

// Those of no elements.
#define HLO_NO_STATISTICS ((HloStatistics){.min = NAN, .max = NAN, .mean = NAN})

// Through tuples.
HloStatistics hlo_statistics_of(const HloLiteral *value);
HloStatistics hlo_statistics_of_part(const HloLiteral *array, int64_t start, int64_t count);
// Only `elements`, `nans` and `infinities`, of a part of an array. This is several times quicker.
HloStatistics hlo_count_non_finite(const HloLiteral *array, int64_t start, int64_t count);
// A new pred array of rank 1, which is true at the positions of its NaNs.
HloLiteral *hlo_nan_mask(const HloLiteral *array);
// Those of two values together.
HloStatistics hlo_statistics_merge(HloStatistics a, HloStatistics b);

// An element as the statistics see it. A complex number is NaN where either part is.
double hlo_statistics_element(const HloLiteral *array, int64_t position);

// NaN agrees with NaN. It is infinite just where one that is not finite has come or gone.
static inline double hlo_error_between(double got, double want) {
    if (got == want || (isnan(got) && isnan(want)))
        return 0;
    return isfinite(got) && isfinite(want) ? MIN(fabs(got - want), DBL_MAX) : INFINITY;
}

// Counts the elements from `low` to `high`, both included, in `bin_count` equal bins.
void hlo_histogram(const HloLiteral *array, double low, double high, int64_t *bins, int bin_count);
