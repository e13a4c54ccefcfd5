// The float types narrower than f32, from their rows in type.def. A code is a sign bit over a
// magnitude, and magnitudes count upwards through the values. f8e8m0fnu alone has no sign, no
// mantissa and no zero.
#include "libgraph/type.h"

#include <math.h>

static uint32_t sign_bit(const HloTypeInfo *format) {
    return 1U << (format->exponent_bits + format->mantissa_bits);
}

static uint32_t largest_finite(const HloTypeInfo *format) {
    switch (format->nans) {
    case HLO_NANS_IEEE: return sign_bit(format) - (1U << format->mantissa_bits) - 1;
    case HLO_NANS_ALL_ONES: return sign_bit(format) - 2;
    default: return sign_bit(format) - 1;
    }
}

double hlo_minifloat_decode(HloType type, uint32_t code) {
    const HloTypeInfo *format = &hlo_types[type];
    uint32_t magnitude = code & (sign_bit(format) - 1);
    double sign = code & sign_bit(format) ? -1 : 1;
    if (format->nans == HLO_NANS_MINUS_ZERO && code == sign_bit(format))
        return NAN;
    if (magnitude > largest_finite(format)) {
        bool infinite = format->nans == HLO_NANS_IEEE && magnitude == largest_finite(format) + 1;
        return copysign(infinite ? INFINITY : NAN, sign);
    }
    if (type == HLO_F8E8M0FNU)
        return ldexp(1, (int)magnitude - format->bias);
    int exponent = (int)(magnitude >> format->mantissa_bits);
    uint32_t one = 1U << format->mantissa_bits;
    uint32_t significand = (magnitude & (one - 1)) + (exponent ? one : 0);
    return sign * ldexp(significand, MAX(exponent, 1) - format->bias - format->mantissa_bits);
}

static uint32_t encode_power_of_two(const HloTypeInfo *format, double value) {
    uint32_t nan = largest_finite(format) + 1;
    if (!isfinite(value) || value <= 0)
        return nan;
    int exponent = ilogb(value);
    int code = exponent + format->bias + (ldexp(value, -exponent) >= 1.5);
    return CLAMP(code, 0, (int)nan);
}

static uint32_t encode_nan(const HloTypeInfo *format, uint32_t sign) {
    switch (format->nans) {
    case HLO_NANS_IEEE:
        return sign | (largest_finite(format) + 1) | 1U << (format->mantissa_bits - 1);
    case HLO_NANS_ALL_ONES: return sign | (sign_bit(format) - 1);
    case HLO_NANS_MINUS_ZERO: return sign_bit(format);
    default: return sign ^ sign_bit(format); // a zero of the other sign, as in XLA
    }
}

// The nearest magnitude, as if the exponent had no upper bound.
static double round_magnitude(const HloTypeInfo *format, double size) {
    if (size == 0 || isinf(size))
        return size;
    int lowest = 1 - format->bias, exponent = MAX(ilogb(size), lowest);
    return nearbyint(ldexp(size, format->mantissa_bits - exponent)) +
           ldexp(exponent - lowest, format->mantissa_bits);
}

uint32_t hlo_minifloat_encode(HloType type, double value) {
    const HloTypeInfo *format = &hlo_types[type];
    if (type == HLO_F8E8M0FNU)
        return encode_power_of_two(format, value);
    uint32_t sign = signbit(value) ? sign_bit(format) : 0;
    if (isnan(value))
        return encode_nan(format, sign);
    double magnitude = round_magnitude(format, fabs(value));
    if (magnitude == 0 && format->nans == HLO_NANS_MINUS_ZERO)
        return 0;
    if (magnitude <= largest_finite(format))
        return sign | (uint32_t)magnitude;
    switch (format->nans) {
    case HLO_NANS_IEEE: return sign | (largest_finite(format) + 1);
    case HLO_NANS_NONE: return sign | largest_finite(format);
    default: return encode_nan(format, sign);
    }
}
