// Random numbers. `rng-bit-generator` gives XLA's very bits. `rng` draws from Philox, keyed by the
// run's seed and counted by its state, so a run that is resumed from a checkpoint repeats itself.
//
// Both generators are from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"

#include <math.h>

typedef unsigned __int128 Wide;

static Wide join(uint64_t low, uint64_t high) {
    return (Wide)high << 64 | low;
}

// Threefry-2x32, with 20 rounds.
static uint64_t threefry(uint64_t key, uint64_t counter) {
    static const int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
    uint32_t keys[3] = {(uint32_t)key, (uint32_t)(key >> 32)};
    keys[2] = keys[0] ^ keys[1] ^ 0x1bd11bda;
    uint32_t low = (uint32_t)counter + keys[0], high = (uint32_t)(counter >> 32) + keys[1];
#pragma GCC unroll 20
    for (uint32_t round = 1; round <= 20; round++) {
        int rotation = rotations[(round - 1) % 8];
        low += high;
        high = (high << rotation | high >> (32 - rotation)) ^ low;
        if (round % 4 == 0) {
            low += keys[round / 4 % 3];
            high += keys[(round / 4 + 1) % 3] + round / 4;
        }
    }
    return (uint64_t)high << 32 | low;
}

// Philox-4x32, with 10 rounds.
static Wide philox(uint64_t key, Wide counter) {
    uint32_t low_key = (uint32_t)key, high_key = (uint32_t)(key >> 32), words[4];
    for (int i = 0; i < 4; i++)
        words[i] = (uint32_t)(counter >> 32 * i);
    for (int round = 0; round < 10; round++, low_key += 0x9e3779b9, high_key += 0xbb67ae85) {
        uint64_t first = words[0] * UINT64_C(0xd2511f53), second = words[2] * UINT64_C(0xcd9e8d57);
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ low_key;
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ high_key;
        words[3] = (uint32_t)first;
    }
    return join((uint64_t)words[1] << 32 | words[0], (uint64_t)words[3] << 32 | words[2]);
}

// ---- rng-bit-generator. An element narrower than 32 bits takes the low bits of a word.

static void put_bits(HloLiteral *array, int64_t position, uint64_t bits) {
    if (hlo_type_is_integer(array->type))
        hlo_element_set_integer(array->type, array->data, position, (int64_t)bits);
    else
        hlo_element_set_bits(array->type, array->data, position,
                             bits & UINT64_MAX >> (64 - hlo_types[array->type].bits));
}

// The first even dimension, or else the first of the largest.
static int paired_dim(const HloLiteral *array) {
    int largest = 0;
    for (int d = 0; d < array->rank; d++) {
        if (array->dims[d] % 2 == 0)
            return d;
        largest = array->dims[d] > array->dims[largest] ? d : largest;
    }
    return largest;
}

// These two return the next counter. Here a block's two words go to neighbours along one dimension.
static uint64_t fill_by_threefry(HloLiteral *array, uint64_t key, uint64_t counter) {
    if (hlo_type_bytes(array->type) == 8) {
        for (int64_t i = 0; i < array->elements; i++)
            put_bits(array, i, threefry(key, counter++));
        return counter;
    }
    int paired = paired_dim(array);
    int64_t size = array->rank ? array->dims[paired] : 1, inner = 1;
    for (int d = paired + 1; d < array->rank; d++)
        inner *= array->dims[d];
    for (int64_t start = 0; start < array->elements; start += size * inner)
        for (int64_t row = 0; row < size; row += 2)
            for (int64_t i = start + row * inner, end = i + inner; i < end; i++) {
                uint64_t block = threefry(key, counter++);
                put_bits(array, i, block);
                if (row + 1 < size)
                    put_bits(array, i + inner, block >> 32);
            }
    return counter;
}

static Wide fill_by_philox(HloLiteral *array, uint64_t key, Wide counter) {
    int word_bits = hlo_type_bytes(array->type) == 8 ? 64 : 32;
    for (int64_t i = 0; i < array->elements;) {
        Wide block = philox(key, counter++);
        for (int bit = 0; bit < 128 && i < array->elements; bit += word_bits)
            put_bits(array, i++, (uint64_t)(block >> bit));
    }
    return counter;
}

// The state is a key and a counter. Where Philox's lacks a high half, the key stands in for that.
static bool generate_bits(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                          HloLiteral *result, GError **error) {
    hlo_copy_unless_same(NULL, result->members.at[0], operands[0]);
    uint64_t *state = result->members.at[0]->data;
    HloLiteral *bits = result->members.at[1];
    if (hlo_attr_int(kernel->instruction, HLO_ATTR_RNG_ALGORITHM) == HLO_RNG_THREE_FRY) {
        state[1] = fill_by_threefry(bits, state[0], state[1]);
        return true;
    }
    bool has_high = operands[0]->elements > 2;
    Wide next = fill_by_philox(bits, state[0], join(state[1], state[has_high ? 2 : 0]));
    state[1] = (uint64_t)next;
    if (has_high)
        state[2] = (uint64_t)(next >> 64);
    return true;
}

// ---- rng

// In [0, 1).
static double to_fraction(uint64_t bits) {
    return (double)(bits >> 11) * 0x1p-53;
}

static void put_uniform(HloLiteral *array, int64_t position, HloLiteral *const *bounds,
                        uint64_t bits) {
    if (!hlo_type_is_float(array->type)) {
        uint64_t low = hlo_literal_get_integer(bounds[0], 0);
        // pred has no value past true, so its range includes the upper bound.
        uint64_t range = hlo_literal_get_integer(bounds[1], 0) - low + (array->type == HLO_PRED);
        put_bits(array, position, low + (uint64_t)((Wide)bits * range >> 64));
        return;
    }
    double low = hlo_literal_get_double(bounds[0], 0), high = hlo_literal_get_double(bounds[1], 0);
    double fraction = to_fraction(bits);
    hlo_element_set_double(array->type, array->data, position,
                           low * (1 - fraction) + high * fraction);
    // What rounds to the upper bound goes to the lower one, whose share rounding has halved.
    if (hlo_literal_get_double(array, position) >= high)
        hlo_element_set_double(array->type, array->data, position, low);
}

// By the Box-Muller transform.
static void put_normal(HloLiteral *array, int64_t position, HloLiteral *const *moments, Wide bits) {
    double radius = sqrt(-2 * log(1 - to_fraction((uint64_t)bits)));
    double normal = radius * cos(2 * M_PI * to_fraction((uint64_t)(bits >> 64)));
    hlo_element_set_double(array->type, array->data, position,
                           hlo_literal_get_double(moments[0], 0) +
                               hlo_literal_get_double(moments[1], 0) * normal);
}

static bool draw(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                 HloLiteral *result, GError **error) {
    bool normal = hlo_attr_int(kernel->instruction, HLO_ATTR_DISTRIBUTION) == HLO_RNG_NORMAL;
    uint64_t number = runtime->state.rng_draws;
    runtime->state.rng_draws = (int64_t)(number + 1);
    for (int64_t i = 0; i < result->elements; i++) {
        Wide bits = philox(runtime->options.seed, join(i, number));
        if (normal)
            put_normal(result, i, operands, bits);
        else
            put_uniform(result, i, operands, (uint64_t)bits);
    }
    return true;
}

// A 128-bit counter that starts where XLA's does on a CPU, with the seed as its high half.
static bool advance_state(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                          HloLiteral *result, GError **error) {
    int64_t *words = runtime->state.rng_state;
    Wide advanced = join(words[0], words[1]);
    Wide old = join(0x7012395, runtime->options.seed) + advanced;
    memcpy(result->data, (uint64_t[]){(uint64_t)old, (uint64_t)(old >> 64)}, 2 * sizeof *words);
    advanced += (uint64_t)hlo_attr_int(kernel->instruction, HLO_ATTR_DELTA);
    words[0] = (int64_t)advanced;
    words[1] = (int64_t)(advanced >> 64);
    return true;
}

bool hlo_select_random(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    switch (kernel->instruction->opcode) {
    case HLO_OP_RNG: kernel->fill = draw; break;
    case HLO_OP_RNG_BIT_GENERATOR: kernel->fill = generate_bits; break;
    default: kernel->fill = advance_state;
    }
    return true;
}
