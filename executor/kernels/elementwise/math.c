// The common functions on f32, written without branches so that they vectorize. Each works in f64
// and rounds once, so it is within one ULP, and gives the same bits on every processor.
#include "executor/kernels/elementwise/loops-private.h"

#include <math.h>

// Adding this rounds a small number to an integer, and leaves that in the low bits.
static const double ROUNDER = 0x1.8p52;

#define POLYNOMIAL(x, ...)                                                                         \
    polynomial(x, (const double[]){__VA_ARGS__},                                                   \
               sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

// The coefficients start with the constant term. The even and odd terms make two short chains.
static inline double polynomial(double x, const double *coefficients, int count) {
    double square = x * x, last = coefficients[count - 1], other = coefficients[count - 2];
#pragma GCC unroll 16
    for (int i = count - 3; i >= 0; i -= 2) {
        last = last * square + coefficients[i];
        other = i > 0 ? other * square + coefficients[i - 1] : other;
    }
    return count % 2 ? other * x + last : last * x + other;
}

// e^x is scale * (1 + excess). Arguments far outside f32's range are brought nearer.
typedef struct {
    double scale, excess;
} Exponential;

static inline Exponential split_exponential(double x) {
    x = x < -200 ? -200 : x;
    x = x > 200 ? 200 : x;
    double shifted = x * M_LOG2E + ROUNDER, rest = x - (shifted - ROUNDER) * M_LN2;
    return (Exponential){
        hlo_f64_from_bits((hlo_f64_bits(shifted) + 1023) << 52),
        rest * POLYNOMIAL(rest, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                          1.0 / 40320),
    };
}

static inline double exponential(double x) {
    Exponential split = split_exponential(x);
    return split.scale * (1 + split.excess);
}

static inline double exponential_minus_one(double x) {
    Exponential split = split_exponential(x);
    return copysign(split.scale * split.excess + (split.scale - 1), x);
}

static inline double hyperbolic_tangent(double x) {
    double excess = exponential_minus_one(2 * fabs(x));
    return copysign(excess / (excess + 2), x);
}

// With x = 2^e * m and m near 1, this is e ln 2 + 2 atanh((m - 1) / (m + 1)).
static inline double logarithm(double x) {
    uint64_t biased = (hlo_f64_bits(x) - hlo_f64_bits(M_SQRT1_2) + hlo_f64_bits(1)) >> 52;
    double exponent = hlo_f64_from_bits(hlo_f64_bits(ROUNDER) + biased) - (ROUNDER + 1023);
    double mantissa = hlo_f64_from_bits(hlo_f64_bits(x) - ((biased - 1023) << 52));
    double ratio = (mantissa - 1) / (mantissa + 1);
    double result = exponent * M_LN2 + ratio * POLYNOMIAL(ratio * ratio, 2, 2.0 / 3, 2.0 / 5,
                                                          2.0 / 7, 2.0 / 9, 2.0 / 11);
    result = x < INFINITY ? result : x;
    result = x == 0 ? -INFINITY : result;
    return x < 0 ? NAN : result;
}

static inline double logarithm_of_one_plus(double x) {
    double result = logarithm(1 + x);
    return fabs(x) < 0x1p-26 ? x : result;
}

// A Chebyshev fit of erf(x) / x on [0, 4], to 1e-8. Beyond that, erf rounds to 1.
static inline double error_function(double x) {
    double fit =
        POLYNOMIAL(x * x * 0.125 - 1, 0.353530994558035, -0.176576190241202, 0.131675249234171,
                   -0.107712632358617, 0.090206525324162, -0.0746958065523728, 0.0599023560566962,
                   -0.045973236032277, 0.0330271068175258, -0.0217665509906712, 0.0143279985482282,
                   -0.0099456005618671, 0.00506558337395366, -0.00117292249136378,
                   0.000940173067101072, -0.0013466400307614, 0.000513590030740191);
    return fabs(x) >= 4 ? copysign(1, x) : x * fit;
}

// Up to here, a multiple of the leading part of pi is exact.
static const float LARGEST_NEAR_ANGLE = 0x1p20F;

// The sine of x + phase * pi, for a phase of 0 or 1/2.
static inline double near_sine(double x, double phase) {
    const double pi_leading = 0x1.921fb544p1, pi_trailing = 0x1.0b4611a626331p-33;
    double shifted = x * M_1_PI + phase + ROUNDER, turns = shifted - ROUNDER - phase;
    double rest = x - turns * pi_leading - turns * pi_trailing;
    double sine = rest * POLYNOMIAL(rest * rest, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880,
                                    -1.0 / 39916800, 1.0 / 6227020800);
    return hlo_f64_from_bits(hlo_f64_bits(sine) ^ hlo_f64_bits(shifted) << 63);
}

HLO_VECTORIZED static bool has_far_angle(const float *angles, int64_t count) {
    int far = 0;
    for (int64_t i = 0; i < count; i++)
        far |= fabsf(angles[i]) > LARGEST_NEAR_ANGLE;
    return far;
}

#define TRIGONOMETRIC_LOOP(name, near, far)                                                        \
    HLO_VECTOR_LOOP(name##_near, float, float, near)                                               \
    HLO_SCALAR_LOOP(name##_any, float, float, fabsf(a) > LARGEST_NEAR_ANGLE ? (far) : (near))      \
    static void name(void *out, const void *const *in, int64_t count, HloLoopFormat format) {      \
        (has_far_angle(in[0], count) ? name##_any : name##_near)(out, in, count, format);          \
    }

TRIGONOMETRIC_LOOP(sine_loop, near_sine(a, 0), sin((double)a))
TRIGONOMETRIC_LOOP(cosine_loop, near_sine(a, 0.5), cos((double)a))

HLO_VECTOR_LOOP(exponential_loop, float, float, exponential(a))
HLO_VECTOR_LOOP(exponential_minus_one_loop, float, float, exponential_minus_one(a))
HLO_VECTOR_LOOP(logistic_loop, float, float, 1 / (1 + exponential(-a)))
HLO_VECTOR_LOOP(tanh_loop, float, float, hyperbolic_tangent(a))
HLO_VECTOR_LOOP(log_loop, float, float, logarithm(a))
HLO_VECTOR_LOOP(log_plus_one_loop, float, float, logarithm_of_one_plus(a))
HLO_VECTOR_LOOP(erf_loop, float, float, error_function(a))
HLO_SCALAR_LOOP(power_loop, float, float, powf(a, b))

HloLoop *hlo_f32_math_loop(HloOpcode opcode) {
    switch (opcode) {
    case HLO_OP_COSINE: return cosine_loop;
    case HLO_OP_ERF: return erf_loop;
    case HLO_OP_EXPONENTIAL: return exponential_loop;
    case HLO_OP_EXPONENTIAL_MINUS_ONE: return exponential_minus_one_loop;
    case HLO_OP_LOG: return log_loop;
    case HLO_OP_LOG_PLUS_ONE: return log_plus_one_loop;
    case HLO_OP_LOGISTIC: return logistic_loop;
    case HLO_OP_POWER: return power_loop;
    case HLO_OP_SINE: return sine_loop;
    case HLO_OP_TANH: return tanh_loop;
    default: return NULL;
    }
}
