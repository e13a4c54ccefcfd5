// Bluestein's transform, for lengths with a large prime factor, on which FFTW uses no vectors.
//
// Since 2jk = j² + k² - (k - j)², a transform multiplies the line by the *chirp* exp(∓πi j²/n),
// convolves that with the chirp's conjugate, and multiplies by the chirp again. The convolution may
// be padded to any length, so it is done by two transforms of a length that suits FFTW. A real
// transform has only half a spectrum, and so needs less padding.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/fourier/lines-private.h"

#include <math.h>

enum { SHORT_LINE = 2048, LONGEST_LINE = 1 << 20, LEAST_PADDED = 64 };

struct HloChirp {
    HloLineTransform transform;
    int in_count, out_count;
    HloLiteral *chirp;
    HloLiteral *filter; // the spectrum of the conjugate, over the padded length
    HloFftwPlan *forward, *backward;
};

typedef void Multiply(void *out, const void *line, const void *factors, int64_t count);

// Products with complex factors: of complex numbers, of real ones, and as twice the real part.
typedef struct {
    Multiply *complex_numbers, *from_reals, *to_reals;
} Products;

#define DEFINE_PRODUCT(name, Real, statements)                                                     \
    HLO_VECTORIZED static void name(void *out, const void *line, const void *factors,              \
                                    int64_t count) {                                               \
        const Real *a = line, *b = factors;                                                        \
        typeof(Real) *c = out;                                                                     \
        HLO_SIMD                                                                                   \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const int64_t re = 2 * i;                                                              \
            const int64_t im = re + 1;                                                             \
            statements;                                                                            \
        }                                                                                          \
    }

#define DEFINE_PRODUCTS(Real)                                                                      \
    DEFINE_PRODUCT(complex_##Real, Real, c[re] = a[re] * b[re] - a[im] * b[im];                    \
                   c[im] = a[re] * b[im] + a[im] * b[re])                                          \
    DEFINE_PRODUCT(from_##Real, Real, c[re] = a[i] * b[re]; c[im] = a[i] * b[im])                  \
    DEFINE_PRODUCT(to_##Real, Real, c[i] = 2 * (a[re] * b[re] - a[im] * b[im]))                    \
    static const Products Real##_products = {complex_##Real, from_##Real, to_##Real};

DEFINE_PRODUCTS(float)
DEFINE_PRODUCTS(double)

static bool has_prime_factor_above(int number, int bound) {
    for (int factor = 2; factor <= bound; factor++)
        while (number % factor == 0)
            number /= factor;
    return number > 1;
}

// FFTW has vector code for factors up to 13, and tolerable loops up to 31. Those win where it can
// halve a real line, and where the padded line would outgrow the cache.
static bool is_worthwhile(HloLineTransform transform) {
    bool is_real = transform.kind == HLO_RFFT || transform.kind == HLO_IRFFT;
    bool loops_win = (is_real && transform.length % 2 == 0) || transform.length > SHORT_LINE;
    return transform.length <= LONGEST_LINE &&
           has_prime_factor_above(transform.length, loops_win ? 31 : 13);
}

// A power of two, or five times one.
static int padded_length(int least) {
    int power = LEAST_PADDED;
    while (power < least)
        power *= 2;
    return power / 8 * 5 >= least && power > LEAST_PADDED ? power / 8 * 5 : power;
}

static void set_complex(HloLiteral *array, int64_t index, double real, double imaginary) {
    HloType part = hlo_type_real_part(array->type);
    hlo_element_set_double(part, array->data, 2 * index, real);
    hlo_element_set_double(part, array->data, 2 * index + 1, imaginary);
}

// The conjugate is laid around a circle, from 1 - in_count to out_count - 1. It is divided by the
// padded length, which the way back multiplies by.
static void fill_tables(HloChirp *chirp, HloLiteral *conjugate) {
    HloFftType kind = chirp->transform.kind;
    int64_t length = chirp->transform.length, padded = conjugate->elements;
    double step = (kind == HLO_FFT || kind == HLO_RFFT ? -M_PI : M_PI) / (double)length;
    memset(conjugate->data, 0, hlo_literal_bytes(conjugate));
    for (int64_t j = 0; j < length; j++) {
        double angle = step * (double)(j * j % (2 * length));
        double cosine = cos(angle), sine = sin(angle), scale = 1 / (double)padded;
        set_complex(chirp->chirp, j, cosine, sine);
        if (j < chirp->out_count)
            set_complex(conjugate, j, cosine * scale, -sine * scale);
        if (j > 0 && j < chirp->in_count)
            set_complex(conjugate, padded - j, cosine * scale, -sine * scale);
    }
    hlo_fftw_plan_run(chirp->forward, conjugate->data, chirp->filter->data);
}

HloChirp *hlo_chirp_new(HloLineTransform transform) {
    if (!is_worthwhile(transform))
        return NULL;
    HloChirp *chirp = g_new(HloChirp, 1);
    chirp->transform = transform;
    chirp->in_count = transform.kind == HLO_IRFFT ? transform.length / 2 + 1 : transform.length;
    chirp->out_count = transform.kind == HLO_RFFT ? transform.length / 2 + 1 : transform.length;
    int padded = padded_length(chirp->in_count + chirp->out_count - 1);
    HloType type = transform.is_double ? HLO_C128 : HLO_C64;
    chirp->chirp = hlo_literal_new(type, HLO_INTS(transform.length));
    chirp->filter = hlo_literal_new(type, HLO_INTS(padded));
    g_autoptr(HloLiteral) conjugate = hlo_literal_new(type, HLO_INTS(padded));
    HloLines line = {1, conjugate->data, chirp->filter->data, {0, 1}, {0, 1}};
    chirp->forward =
        hlo_fftw_plan_new((HloLineTransform){HLO_FFT, transform.is_double, padded}, line);
    chirp->backward =
        hlo_fftw_plan_new((HloLineTransform){HLO_IFFT, transform.is_double, padded}, line);
    fill_tables(chirp, conjugate);
    return chirp;
}

int64_t hlo_chirp_room_bytes(const HloChirp *chirp) {
    return 2 * hlo_literal_bytes(chirp->filter);
}

// Half a spectrum stands for its mirror image too, but for the ends that are their own. Those
// count half, and only by their real parts.
static void weigh_end(const HloChirp *chirp, const void *in, char *line, int64_t index) {
    HloType type = chirp->chirp->type, part = hlo_type_real_part(type);
    double half = hlo_element_get_double(type, in, index) / 2;
    for (int64_t i = 2 * index; i < 2 * index + 2; i++)
        hlo_element_set_double(part, line, i,
                               half * hlo_element_get_double(part, chirp->chirp->data, i));
}

bool hlo_chirp_run(const HloChirp *chirp, const void *in, void *out, char *room) {
    const Products *multiply = chirp->transform.is_double ? &double_products : &float_products;
    HloFftType kind = chirp->transform.kind;
    HloType type = chirp->chirp->type, part = hlo_type_real_part(type);
    int64_t bytes = hlo_literal_bytes(chirp->filter);
    int64_t used = (int64_t)chirp->in_count * hlo_type_bytes(type);
    bool is_even = chirp->transform.length % 2 == 0;
    char *line = room, *spectrum = room + bytes;

    Multiply *load = kind == HLO_RFFT ? multiply->from_reals : multiply->complex_numbers;
    load(line, in, chirp->chirp->data, chirp->in_count);
    memset(line + used, 0, bytes - used);
    if (kind == HLO_IRFFT)
        weigh_end(chirp, in, line, 0);
    if (kind == HLO_IRFFT && is_even)
        weigh_end(chirp, in, line, chirp->in_count - 1);

    hlo_fftw_plan_run(chirp->forward, line, spectrum);
    multiply->complex_numbers(line, spectrum, chirp->filter->data, chirp->filter->elements);
    hlo_fftw_plan_run(chirp->backward, line, spectrum);
    // Every input reaches both parts of every element.
    if (!isfinite(hlo_element_get_double(type, spectrum, 0)))
        return false;

    Multiply *store = kind == HLO_IRFFT ? multiply->to_reals : multiply->complex_numbers;
    store(out, spectrum, chirp->chirp->data, chirp->out_count);
    if (kind == HLO_RFFT)
        hlo_element_set_double(part, out, 1, 0);
    if (kind == HLO_RFFT && is_even)
        hlo_element_set_double(part, out, 2 * chirp->out_count - 1, 0);
    return true;
}

void hlo_chirp_free(HloChirp *chirp) {
    if (!chirp)
        return;
    hlo_literal_unref(chirp->chirp);
    hlo_literal_unref(chirp->filter);
    hlo_fftw_plan_free(chirp->forward);
    hlo_fftw_plan_free(chirp->backward);
    g_free(chirp);
}
