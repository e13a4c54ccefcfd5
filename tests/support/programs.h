// Random well-typed programs whose results are defined to the last bit: they hold no transcendental
// function, sum only small whole numbers, and never look at the bits of a NaN.
#pragma once

#include "libgraph/ir.h"

// A verified module that depends only on `seed`.
HloModule *test_random_program(uint32_t seed);
// Arguments for it, rich in zeros, extremes, infinities and NaNs.
GPtrArray *test_random_arguments(const HloModule *module, uint32_t seed);
