// The maximum and minimum of HLO: a NaN wins, and -0 is below 0. They have no branches.
#pragma once

#include "executor/kernels/elementwise/loops-private.h"

#define HLO_DEFINE_EXTREME(name, Type, type, beats, merged_with)                                   \
    static inline Type name(Type a, Type b) {                                                      \
        Type tied = hlo_##type##_from_bits(hlo_##type##_bits(a) merged_with hlo_##type##_bits(b)); \
        Type best = a beats b ? a : b;                                                             \
        best = a == b ? tied : best;                                                               \
        return a != a ? a : best;                                                                  \
    }

HLO_DEFINE_EXTREME(hlo_float_maximum, float, f32, >, &)
HLO_DEFINE_EXTREME(hlo_float_minimum, float, f32, <, |)
HLO_DEFINE_EXTREME(hlo_double_maximum, double, f64, >, &)
HLO_DEFINE_EXTREME(hlo_double_minimum, double, f64, <, |)
