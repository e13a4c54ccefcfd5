// A bitonic sorting network on AVX-512, in the form where every comparison puts the lesser entry
// first: to merge two sorted halves, compare each entry with its mirror image, then with its
// partners at half the distance again and again. Entries past the end count as greatest, so the
// comparisons with them are left out.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/cpu-private.h"
#include "executor/kernels/sort/sort-private.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { VECTOR_BYTES = 64, WORDS = 16 };

// Throughout, `words` is the size of an entry in 32-bit words, and is a constant once inlined.

HLO_AVX512 HLO_SPECIALIZED __m512i lesser(int words, __m512i a, __m512i b) {
    return words == 1 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b);
}

HLO_AVX512 HLO_SPECIALIZED __m512i greater(int words, __m512i a, __m512i b) {
    return words == 1 ? _mm512_max_epu32(a, b) : _mm512_max_epu64(a, b);
}

// Each word changes places with the one whose number differs from its own in the bits of `flips`.
HLO_AVX512 HLO_SPECIALIZED __m512i swap_words(__m512i vector, int flips) {
    const __m512i numbers = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return _mm512_permutexvar_epi32(numbers ^ _mm512_set1_epi32(flips), vector);
}

HLO_AVX512 HLO_SPECIALIZED __m512i compare_within(int words, __m512i vector, int flips) {
    __m512i partners = swap_words(vector, flips), least = lesser(words, vector, partners);
    int distance = flips / words; // in entries; its top bit tells the later of two partners
    __mmask16 later = distance >= 8   ? 0xff00
                      : distance >= 4 ? 0xf0f0
                      : distance >= 2 ? 0xcccc
                                      : 0xaaaa;
    return words == 1 ? _mm512_mask_max_epu32(least, later, vector, partners)
                      : _mm512_mask_max_epu64(least, (__mmask8)later, vector, partners);
}

// The steps at `distance` words and below.
HLO_AVX512 HLO_SPECIALIZED __m512i finish_within(int words, __m512i vector, int distance) {
#pragma GCC unroll 4
    for (int step = WORDS / 2; step >= words; step /= 2)
        if (step <= distance)
            vector = compare_within(words, vector, step);
    return vector;
}

HLO_AVX512 HLO_SPECIALIZED __m512i sort_within(int words, __m512i vector) {
#pragma GCC unroll 4
    for (int size = 2 * words; size <= WORDS; size *= 2)
        vector = finish_within(words, compare_within(words, vector, size - words), size / 4);
    return vector;
}

HLO_AVX512 HLO_SPECIALIZED void compare_mirrored(int words, __m512i *vectors, int64_t count,
                                                 int64_t size) {
    for (int64_t start = 0; start < count; start += size)
        for (int64_t i = start + size / 2; i < MIN(start + size, count); i++) {
            __m512i *early = &vectors[i ^ (size - 1)];
            __m512i a = *early, b = swap_words(vectors[i], WORDS - words);
            *early = lesser(words, a, b);
            vectors[i] = swap_words(greater(words, a, b), WORDS - words);
        }
}

HLO_AVX512 HLO_SPECIALIZED void compare_apart(int words, __m512i *vectors, int64_t count,
                                              int64_t distance) {
    for (int64_t i = distance; i < count; i = (i + 1) | distance) {
        __m512i a = vectors[i - distance], b = vectors[i];
        vectors[i - distance] = lesser(words, a, b);
        vectors[i] = greater(words, a, b);
    }
}

HLO_AVX512 HLO_SPECIALIZED void sort_vectors(int words, __m512i *vectors, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        vectors[i] = sort_within(words, vectors[i]);
    for (int64_t size = 2; size < 2 * count; size *= 2) {
        compare_mirrored(words, vectors, count, size);
        for (int64_t distance = size / 4; distance > 0; distance /= 2)
            compare_apart(words, vectors, count, distance);
        for (int64_t i = 0; i < count; i++)
            vectors[i] = finish_within(words, vectors[i], WORDS / 2);
    }
}

HLO_AVX512 void hlo_sort_in_network(void *entries, int64_t count, int bytes) {
    int64_t vectors = hlo_divide_up(count * bytes, VECTOR_BYTES);
    memset((char *)entries + count * bytes, UINT8_MAX, vectors * VECTOR_BYTES - count * bytes);
    if (bytes == sizeof(uint32_t))
        sort_vectors(1, entries, vectors);
    else
        sort_vectors(2, entries, vectors);
}
#else
void hlo_sort_in_network(void *entries, int64_t count, int bytes) {
    g_assert_not_reached();
}
#endif
