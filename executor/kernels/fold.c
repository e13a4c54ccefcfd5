#include "executor/kernels/fold-private.h"

#include "executor/kernels/elementwise/float-private.h"

#include <math.h>

enum { WAYS = 32 }; // independent sums in a row, enough to fill the vector units

static inline double sum_in_ways(const float *row, int64_t rounds) {
    double ways[WAYS];
    for (int w = 0; w < WAYS; w++)
        ways[w] = row[w];
    for (int64_t i = 1; i < rounds; i++)
#pragma GCC unroll 4
        for (int w = 0; w < WAYS; w++)
            ways[w] += row[i * WAYS + w];
    for (int w = 0; w < WAYS / 4; w++)
        ways[w] = (ways[w] + ways[w + 8]) + (ways[w + 16] + ways[w + 24]);
    return ((ways[0] + ways[1]) + (ways[2] + ways[3])) +
           ((ways[4] + ways[5]) + (ways[6] + ways[7]));
}

HLO_VECTORIZED static void sum_rows(double *totals, const float *rows, int64_t row_count,
                                    int64_t length) {
    for (int64_t r = 0; r < row_count; r++, rows += length) {
        double total = length >= WAYS ? sum_in_ways(rows, length / WAYS) : -0.0;
        for (int64_t i = length / WAYS * WAYS; i < length; i++)
            total += rows[i];
        totals[r] = total;
    }
}

// Ranks vectorize where floats would not. A NaN of either sign is at one end of them.
HLO_VECTORIZED static void find_extremes(float *least, float *most, const float *row,
                                         int64_t length) {
    int32_t lowest = INT32_MAX, highest = INT32_MIN;
    for (int64_t i = 0; i < length; i++) {
        int32_t rank = hlo_f32_rank((int32_t)hlo_f32_bits(row[i]));
        lowest = MIN(lowest, rank);
        highest = MAX(highest, rank);
    }
    *least = hlo_f32_from_bits(hlo_f32_rank(lowest));
    *most = hlo_f32_from_bits(hlo_f32_rank(highest));
    if (isnan(*least) || isnan(*most))
        *least = *most = NAN;
}

static void maximum_of_rows(double *totals, const float *rows, int64_t row_count, int64_t length) {
    for (int64_t r = 0; r < row_count; r++) {
        float least, most;
        find_extremes(&least, &most, rows + r * length, length);
        totals[r] = most;
    }
}

static void minimum_of_rows(double *totals, const float *rows, int64_t row_count, int64_t length) {
    for (int64_t r = 0; r < row_count; r++) {
        float least, most;
        find_extremes(&least, &most, rows + r * length, length);
        totals[r] = least;
    }
}

bool hlo_folds_in_any_order(HloOpcode opcode, HloType type) {
    if (opcode == HLO_OP_MULTIPLY)
        return !hlo_type_is_float(type) && !hlo_type_is_complex(type);
    return hlo_opcodes[opcode].commutes && opcode != HLO_OP_MULHI;
}

bool hlo_fold_init(HloFold *fold, HloOpcode opcode, HloType type) {
    if (!hlo_folds_in_any_order(opcode, type))
        return false;
    *fold = (HloFold){type, type == HLO_PRED ? type : hlo_working_type(type)};
    if (type == HLO_C64)
        fold->accumulator = HLO_C128;
    if (fold->accumulator == HLO_F32) {
        switch (opcode) {
        case HLO_OP_ADD: fold->fold_rows = sum_rows; break;
        case HLO_OP_MAXIMUM: fold->fold_rows = maximum_of_rows; break;
        case HLO_OP_MINIMUM: fold->fold_rows = minimum_of_rows; break;
        default: break;
        }
        fold->accumulator = opcode == HLO_OP_ADD ? HLO_F64 : HLO_F32;
    }
    return hlo_elementwise_init_binary(&fold->combine, opcode, fold->accumulator);
}

typedef struct {
    const HloFold *fold;
    char *to;
    const char *from;
    _Alignas(HLO_MAX_ELEMENT_BYTES) char initial[HLO_MAX_ELEMENT_BYTES]; // as an accumulator
    int64_t length, inner;
    int64_t strip, strips; // a task is one strip of the columns, at one outer position
} StripFold;

static void combine(const HloFold *fold, void *totals, const void *more, int64_t count) {
    hlo_elementwise_run(&fold->combine, totals, (const void *[]){totals, more}, count);
}

static void accumulate(const HloFold *fold, void *totals, const void *elements, int64_t count) {
    HloBlock converted;
    if (fold->type != fold->accumulator) {
        hlo_convert(NULL, fold->accumulator, converted.bytes, fold->type, elements, count);
        elements = converted.bytes;
    }
    combine(fold, totals, elements, count);
}

static void store(const StripFold *folding, int64_t position, const void *totals, int64_t count) {
    const HloFold *fold = folding->fold;
    HloBlock results;
    hlo_copy_repeated(NULL, results.bytes, folding->initial, count,
                      hlo_type_bytes(fold->accumulator));
    combine(fold, results.bytes, totals, count);
    hlo_convert(NULL, fold->type, folding->to + position * hlo_type_bytes(fold->type),
                fold->accumulator, results.bytes, count);
}

// Narrow rows are taken several at a time, side by side, and then folded in halves.
static void fold_strips(void *data, int64_t begin, int64_t end, int worker) {
    const StripFold *folding = data;
    const HloFold *fold = folding->fold;
    int64_t row_bytes = folding->inner * hlo_type_bytes(fold->type);
    for (int64_t task = begin; task < end; task++) {
        int64_t outer = task / folding->strips, first = task % folding->strips * folding->strip;
        int64_t width = MIN(folding->strip, folding->inner - first);
        int64_t abreast = folding->strips == 1 ? MIN(HLO_BLOCK / width, folding->length) : 1;
        const char *rows = folding->from + outer * folding->length * row_bytes +
                           first * hlo_type_bytes(fold->type);
        HloBlock totals;
        hlo_convert(NULL, fold->accumulator, totals.bytes, fold->type, rows, abreast * width);
        for (int64_t row = abreast; row < folding->length; row += abreast)
            accumulate(fold, totals.bytes, rows + row * row_bytes,
                       MIN(abreast, folding->length - row) * width);
        for (; abreast > 1; abreast -= abreast / 2)
            combine(fold, totals.bytes,
                    totals.bytes + (abreast + 1) / 2 * width * hlo_type_bytes(fold->accumulator),
                    abreast / 2 * width);
        store(folding, outer * folding->inner + first, totals.bytes, width);
    }
}

static void fold_rows(void *data, int64_t begin, int64_t end, int worker) {
    const StripFold *folding = data;
    const HloFold *fold = folding->fold;
    int64_t most =
        fold->type == HLO_F32 ? HLO_BLOCK : MIN(HLO_BLOCK, 4 * HLO_BLOCK / folding->length);
    for (int64_t row = begin; row < end; row += most) {
        int64_t count = MIN(most, end - row);
        const void *rows = folding->from + row * folding->length * hlo_type_bytes(fold->type);
        HloBlock widened, accumulators;
        double totals[HLO_BLOCK];
        if (fold->type != HLO_F32) {
            hlo_convert(NULL, HLO_F32, widened.bytes, fold->type, rows, count * folding->length);
            rows = widened.bytes;
        }
        fold->fold_rows(totals, rows, count, folding->length);
        hlo_convert(NULL, fold->accumulator, accumulators.bytes, HLO_F64, totals, count);
        store(folding, row, accumulators.bytes, count);
    }
}

void hlo_fold_run(HloRuntime *runtime, const HloFold *fold, void *to, const void *from,
                  const void *initial, int64_t outer, int64_t length, int64_t inner) {
    StripFold folding = {fold, to, from, .length = length, .inner = inner};
    hlo_convert(NULL, fold->accumulator, folding.initial, fold->type, initial, 1);
    bool row_fits = fold->type == HLO_F32 || length * sizeof(float) <= sizeof(HloBlock);
    if (inner == 1 && fold->fold_rows && row_fits) {
        hlo_split_work(runtime, outer, 1 + HLO_GRAIN / length, fold_rows, &folding);
        return;
    }
    folding.strip = MIN(inner, HLO_BLOCK);
    folding.strips = hlo_divide_up(inner, folding.strip);
    hlo_split_work(runtime, outer * folding.strips, 1 + HLO_GRAIN / (length * folding.strip),
                   fold_strips, &folding);
}
