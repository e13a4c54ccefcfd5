// Seeded inputs for the tests that compare one way of computing with another.
#pragma once

#include "executor/interpreter/machine.h"
#include "tests/support/support.h"

#define PICK(...)                                                                                  \
    ((const int64_t[]){__VA_ARGS__})[g_random_int_range(                                           \
        0, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))]

// Seeds GLib's generator and gives the number of rounds to run. `-m thorough` takes a fresh seed,
// and far more rounds.
int sample_start(int usual_rounds);

// Puts the numbers below `count` in a random order, or half the time in their own.
void sample_order(int64_t *order, int count);
// Whole numbers from -limit to limit, in both parts of a complex one. Their sums are exact.
HloLiteral *sample_integers(HloType type, HloInts dims, int limit);

// "{1,0}" and "f32[2,3]", until `texts` is freed.
const char *sample_ints_text(GStringChunk *texts, HloInts ints);
const char *sample_shape_text(GStringChunk *texts, HloType type, HloInts dims);

// Interprets `text`, which must succeed.
HloLiteral *sample_run(const char *text, const GPtrArray *arguments, int threads);
// Fails the test, and shows `text`, unless the two are equal as numbers.
void sample_assert_equal(const HloLiteral *got, const HloLiteral *want, const char *text);
