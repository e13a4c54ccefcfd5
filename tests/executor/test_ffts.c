// Random Fourier transforms against their definition, and their inverses against the signal.
#include "tests/executor/samples.h"
#include "tests/support/compare.h"

#include <complex.h>
#include <math.h>

enum { RANK = 3, MOST_ELEMENTS = 20000 };

static double complex element(const HloLiteral *array, int64_t position) {
    return CMPLX(hlo_literal_get_double(array, position),
                 hlo_element_get_imaginary(array->type, array->data, position));
}

// The dimensions before `first` are the batch.
static double complex coefficient(const HloLiteral *signal, int first, const int64_t *frequency) {
    int64_t index[RANK] = {0};
    memcpy(index, frequency, first * sizeof *index);
    double complex sum = 0;
    do {
        double turns = 0;
        for (int d = first; d < RANK; d++)
            turns += (double)(index[d] * frequency[d]) / (double)signal->dims[d];
        sum += element(signal, hlo_index_to_position(hlo_literal_dims(signal), index)) *
               cexp(CMPLX(0, -2 * M_PI * turns));
    } while (hlo_index_next((HloInts){signal->dims + first, RANK - first}, index + first));
    return sum;
}

static void check_transform(HloType type, const int64_t *sizes, int first) {
    HloInts dims = {sizes, RANK};
    const char *real = hlo_type_is_complex(type) ? "" : "R";
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    const char *lengths = sample_ints_text(texts, (HloInts){sizes + first, RANK - first});
    g_autofree char *text = g_strdup_printf(
        "main { x = %s parameter(0) spectrum = fft(x), fft_type=%sFFT, fft_length=%s\n"
        "  back = fft(spectrum), fft_type=I%sFFT, fft_length=%s ROOT r = tuple(spectrum, back) }",
        sample_shape_text(texts, type, dims), real, lengths, real, lengths);
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    HloLiteral *signal = sample_integers(type, dims, 3);
    g_ptr_array_add(arrays, signal);
    g_autoptr(HloLiteral) both = sample_run(text, arrays, 1);
    g_autoptr(HloLiteral) shared = sample_run(text, arrays, 3);
    sample_assert_equal(shared, both, text);

    const HloLiteral *spectrum = both->members.at[0];
    double tolerance = hlo_type_real_part(type) == HLO_F64 ? 1e-9 : 1e-3;
    for (int i = 0; i < 4; i++) {
        int64_t position = g_random_int_range(0, (int)spectrum->elements), frequency[RANK];
        hlo_position_to_index(hlo_literal_dims(spectrum), position, frequency);
        g_assert_cmpfloat(cabs(element(spectrum, position) - coefficient(signal, first, frequency)),
                          <, tolerance);
    }
    g_assert_true(test_literals_agree(both->members.at[1], signal,
                                      &(TestTolerance){.atol = tolerance}, &(TestMismatch){0}));
}

static void test_transforms(void) {
    for (int i = sample_start(60); i > 0; i--) {
        int64_t sizes[RANK];
        do
            for (int d = 0; d < RANK; d++)
                sizes[d] = PICK(1, 2, 5, 16, 37, 64, 74, 128);
        while (hlo_size_product((HloInts){sizes, RANK}) > MOST_ELEMENTS);
        check_transform((HloType)PICK(HLO_F32, HLO_F64, HLO_C64, HLO_C128), sizes,
                        (int)PICK(0, 1, 2));
    }
}

// Among them are those whose convolution just fills its padding: 43 and 107 when real.
static void test_every_short_length(void) {
    sample_start(1);
    for (int64_t length = 1; length <= 260; length++) {
        check_transform(HLO_F64, (int64_t[]){1, 5, length}, 2);
        check_transform(HLO_C128, (int64_t[]){1, 5, length}, 2);
    }
}

static void test_real_ends_of_a_spectrum(void) {
    sample_start(1);
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    g_ptr_array_add(arrays, sample_integers(HLO_F32, HLO_INTS(74), 3));
    g_autoptr(HloLiteral) half = sample_run(
        "main { x = f32[74] parameter(0) ROOT r = fft(x), fft_type=RFFT, fft_length={74} }", arrays,
        1);
    g_assert_cmpfloat(cimag(element(half, 0)), ==, 0);
    g_assert_cmpfloat(cimag(element(half, 37)), ==, 0);

    ((float complex *)half->data)[0] += CMPLXF(0, 1e30F);
    ((float complex *)half->data)[37] += CMPLXF(0, 1e30F);
    g_autoptr(GPtrArray) halves = hlo_literal_list_new();
    g_ptr_array_add(halves, hlo_literal_ref(half));
    g_autoptr(HloLiteral) back = sample_run(
        "main { x = c64[38] parameter(0) ROOT r = fft(x), fft_type=IRFFT, fft_length={74} }",
        halves, 1);
    g_assert_true(test_literals_agree(back, arrays->pdata[0], &(TestTolerance){.atol = 1e-5},
                                      &(TestMismatch){0}));
}

static void test_infinity_in_one_line(const void *data) {
    int length = GPOINTER_TO_INT(data);
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    HloLiteral *signal = hlo_literal_new(HLO_F32, HLO_INTS(5, length));
    g_ptr_array_add(arrays, signal);
    for (int i = 0; i < signal->elements; i++)
        ((float *)signal->data)[i] = i == 3 ? INFINITY : 1;
    g_autofree char *text = g_strdup_printf(
        "main { x = f32[5,%d] parameter(0) ROOT r = fft(x), fft_type=RFFT, fft_length={%d} }",
        length, length);
    g_autoptr(HloLiteral) spectra = sample_run(text, arrays, 1);
    g_assert_cmpfloat(creal(element(spectra, 0)), ==, INFINITY);
    for (int64_t line = 1; line < 5; line++)
        g_assert_cmpfloat_with_epsilon(creal(element(spectra, line * spectra->dims[1])), length,
                                       1e-4);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/ffts/transforms", test_transforms);
    g_test_add_func("/ffts/every-short-length", test_every_short_length);
    g_test_add_func("/ffts/real-ends-of-a-spectrum", test_real_ends_of_a_spectrum);
    g_test_add_data_func("/ffts/infinity/in-a-lane", GINT_TO_POINTER(16),
                         test_infinity_in_one_line);
    g_test_add_data_func("/ffts/infinity/at-prime-length", GINT_TO_POINTER(37),
                         test_infinity_in_one_line);
    return g_test_run();
}
