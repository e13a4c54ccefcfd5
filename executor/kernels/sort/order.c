// Orders a row by a key. Each digit is joined to its position in one integer, an *entry*. Entries
// are distinct, so however they are sorted the order is stable.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/cpu-private.h"
#include "executor/kernels/sort/sort-private.h"

enum { DIGIT_BITS = 32, RADIX_BITS = 8, RADIX = 1 << RADIX_BITS, LONGEST_INSERTION = 32 };
enum { FEW_WANTED = 16, DIGITS_AT_ONCE = 32 };

static int64_t positions_bytes(int64_t length) {
    return hlo_scratch_align(length * (int64_t)sizeof(uint32_t));
}

int64_t hlo_row_order_bytes(int64_t length) {
    return 7 * positions_bytes(length) + HLO_LITERAL_ALIGNMENT;
}

HloRowOrder hlo_row_order_start(void *memory, int64_t length) {
    uint32_t *lists = memory;
    int64_t room = positions_bytes(length) / (int64_t)sizeof *lists;
    return (HloRowOrder){
        length, false, lists, lists + room, lists + 2 * room, (uint64_t *)(lists + 3 * room)};
}

#define DEFINE_PERMUTE(T)                                                                          \
    static void permute_##T(T *to, const T *from, const uint32_t *order, int64_t count) {          \
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) to[i] = from[order[i]];        \
    }
DEFINE_PERMUTE(uint8_t)
DEFINE_PERMUTE(uint16_t)
DEFINE_PERMUTE(uint32_t)

void hlo_permute(void *to, const void *from, const uint32_t *order, int64_t count, int bytes) {
    switch (bytes) {
    case 1: permute_uint8_t(to, from, order, count); break;
    case 2: permute_uint16_t(to, from, order, count); break;
    case 4: permute_uint32_t(to, from, order, count); break;
    default:
        for (int64_t i = 0; i < count; i++)
            hlo_copy_element((char *)to + i * bytes, (const char *)from + (int64_t)order[i] * bytes,
                             bytes);
    }
}

// ---- Digits

static uint64_t infinity_bits(HloType type) {
    int mantissa_bits = hlo_types[type].mantissa_bits;
    return UINT64_MAX >> (65 - hlo_types[type].bits) >> mantissa_bits << mantissa_bits;
}

// Maps values to unsigned integers of their width that are in the wanted order, and keeps the
// digit at `shift`. A negative float has all its bits flipped, and any other just its sign.
#define DEFINE_MAKE_DIGITS(name, T)                                                                \
    HLO_VECTORIZED static void name(uint32_t *digits, const T *values, int64_t count,              \
                                    const HloSortKey *key, int shift) {                            \
        const T ones = (T) ~(T)0, sign = ones ^ (ones >> 1);                                       \
        bool is_float = hlo_type_is_float(key->type);                                              \
        T flips =                                                                                  \
            (is_float || hlo_type_is_signed(key->type) ? sign : 0) ^ (key->descending ? ones : 0); \
        T negative_flips = is_float ? ones >> 1 : 0;                                               \
        T counts_as_zero = is_float && !key->zeros_differ ? sign : 0;                              \
        T most_magnitude = key->nans_are_greatest ? (T)infinity_bits(key->type) : ones;            \
        HLO_SIMD                                                                                   \
        for (int64_t i = 0; i < count; i++) {                                                      \
            T value = values[i] == counts_as_zero ? 0 : values[i];                                 \
            value = (value & (ones >> 1)) > most_magnitude ? ones >> 1 : value;                    \
            digits[i] =                                                                            \
                (uint32_t)((T)(value ^ flips ^ (value & sign ? negative_flips : 0)) >> shift);     \
        }                                                                                          \
    }
DEFINE_MAKE_DIGITS(make_digits_8, uint8_t)
DEFINE_MAKE_DIGITS(make_digits_16, uint16_t)
DEFINE_MAKE_DIGITS(make_digits_32, uint32_t)
DEFINE_MAKE_DIGITS(make_digits_64, uint64_t)

static void make_digits(HloRowOrder *row, const HloSortKey *key, const void *values, int shift) {
    switch (hlo_type_bytes(key->type)) {
    case 1: make_digits_8(row->digits, values, row->length, key, 0); break;
    case 2: make_digits_16(row->digits, values, row->length, key, 0); break;
    case 4: make_digits_32(row->digits, values, row->length, key, 0); break;
    default: make_digits_64(row->digits, values, row->length, key, shift);
    }
}

// ---- Entries

// Puts `entry` among the `count` sorted ones.
static inline void insert(uint64_t *entries, int64_t count, uint64_t entry) {
    for (; count > 0 && entries[count - 1] > entry; count--)
        entries[count] = entries[count - 1];
    entries[count] = entry;
}

static void sort_by_insertion(uint64_t *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        insert(entries, i, entries[i]);
}

// Stable, and by the digits alone. It uses as much room again after the entries.
static void sort_by_radix(uint64_t *entries, int64_t count) {
    uint32_t starts[DIGIT_BITS / RADIX_BITS][RADIX] = {0};
    for (int64_t i = 0; i < count; i++)
#pragma GCC unroll 4
        for (int pass = 0; pass < DIGIT_BITS / RADIX_BITS; pass++)
            starts[pass][entries[i] >> (DIGIT_BITS + pass * RADIX_BITS) & (RADIX - 1)]++;
    uint64_t *from = entries, *to = entries + count;
    for (int pass = 0; pass < DIGIT_BITS / RADIX_BITS; pass++) {
        int shift = DIGIT_BITS + pass * RADIX_BITS;
        if (starts[pass][from[0] >> shift & (RADIX - 1)] == count)
            continue;
        for (uint32_t bucket = 0, total = 0; bucket < RADIX; bucket++) {
            total += starts[pass][bucket];
            starts[pass][bucket] = total - starts[pass][bucket];
        }
        for (int64_t i = 0; i < count; i++)
            to[starts[pass][from[i] >> shift & (RADIX - 1)]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

static bool suits_network(int64_t count) {
    return count <= HLO_LONGEST_NETWORK && hlo_cpu_has_avx512();
}

// Entries with equal digits must be in order already.
static void sort_entries(uint64_t *entries, int64_t count) {
    if (suits_network(count))
        hlo_sort_in_network(entries, count, sizeof *entries);
    else if (count <= LONGEST_INSERTION)
        sort_by_insertion(entries, count);
    else
        sort_by_radix(entries, count);
}

// The entries that may yet be among the `wanted` least.
typedef struct {
    uint64_t *entries;
    int64_t count, wanted;
    uint64_t bar; // no digit from this up can be
} Candidates;

// A few are kept in order. Of more, the best raise the bar whenever enough have gathered.
static inline void add_candidate(Candidates *c, uint64_t entry) {
    if (c->wanted <= FEW_WANTED) {
        insert(c->entries, c->count, entry);
        c->count += c->count < c->wanted;
    } else {
        c->entries[c->count++] = entry;
        if (c->count < 2 * c->wanted + LONGEST_INSERTION)
            return;
        sort_entries(c->entries, c->count);
        c->count = c->wanted;
    }
    if (c->count == c->wanted)
        c->bar = c->entries[c->wanted - 1] >> DIGIT_BITS;
}

HLO_VECTORIZED static void sort_least_entries(uint64_t *entries, const uint32_t *digits,
                                              int64_t count, int64_t wanted) {
    Candidates candidates = {entries, 0, wanted, UINT64_MAX};
    for (int64_t first = 0; first < count; first += DIGITS_AT_ONCE) {
        int64_t length = MIN(DIGITS_AT_ONCE, count - first);
        uint32_t passed = UINT32_MAX >> (DIGITS_AT_ONCE - length), bar = (uint32_t)candidates.bar;
        if (length == DIGITS_AT_ONCE && bar == candidates.bar) {
            passed = 0;
            for (uint32_t i = 0; i < DIGITS_AT_ONCE; i++)
                passed |= (uint32_t)(digits[first + i] < bar) << i;
        }
        for (; passed; passed &= passed - 1) {
            int64_t i = first + __builtin_ctz(passed);
            if (digits[i] < candidates.bar)
                add_candidate(&candidates, (uint64_t)digits[i] << DIGIT_BITS | (uint64_t)i);
        }
    }
    sort_entries(entries, candidates.count);
}

// Leaves in `digits` the positions of the `wanted` least of them, in order.
HLO_VECTORIZED static void rank_digits(uint32_t *digits, int64_t count, int bits, int64_t wanted,
                                       uint64_t *entries) {
    if (wanted * 16 < count || (wanted < count && wanted <= FEW_WANTED && !suits_network(count))) {
        sort_least_entries(entries, digits, count, wanted);
    } else if (bits <= 16 && suits_network(count)) { // entries of half the size sort twice as fast
        HLO_SIMD
        for (uint32_t i = 0; i < (uint32_t)count; i++)
            digits[i] = digits[i] << 16 | i;
        hlo_sort_in_network(digits, count, sizeof *digits);
        HLO_SIMD
        for (int64_t i = 0; i < wanted; i++)
            digits[i] &= UINT16_MAX;
        return;
    } else {
        HLO_SIMD
        for (int64_t i = 0; i < count; i++)
            entries[i] = (uint64_t)digits[i] << DIGIT_BITS | (uint64_t)i;
        sort_entries(entries, count);
    }
    HLO_SIMD
    for (int64_t i = 0; i < wanted; i++)
        digits[i] = (uint32_t)entries[i];
}

static void order_by_digits(HloRowOrder *row, int bits, int64_t wanted) {
    if (row->is_ordered) {
        permute_uint32_t(row->ranks, row->digits, row->order, row->length);
        rank_digits(row->ranks, row->length, bits, wanted, row->entries);
        permute_uint32_t(row->digits, row->order, row->ranks, wanted);
    } else {
        rank_digits(row->digits, row->length, bits, wanted, row->entries);
    }
    uint32_t *order = row->digits;
    row->digits = row->order;
    row->order = order;
    row->is_ordered = true;
}

void hlo_row_order_by(HloRowOrder *row, const HloSortKey *key, const void *values, int64_t wanted) {
    int bits = 8 * hlo_type_bytes(key->type);
    if (bits == 8 && hlo_type_is_float(key->type)) { // these lay out their codes in many ways
        HloSortKey widened = *key;
        widened.type = HLO_F32;
        hlo_convert(NULL, HLO_F32, row->entries, key->type, values, row->length);
        hlo_row_order_by(row, &widened, row->entries, wanted);
        return;
    }
    for (int shift = 0; shift < bits; shift += DIGIT_BITS) {
        make_digits(row, key, values, shift);
        order_by_digits(row, bits, shift + DIGIT_BITS < bits ? row->length : wanted);
    }
}
