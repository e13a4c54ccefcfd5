// Contractions of tiny matrices, in any number.
#include "executor/kernels/contraction/methods-private.h"
#include "executor/threads.h"

#include <complex.h>

enum { MOST_PRODUCTS = 256, MOST_BESIDE_TILES = 64, ITEMS_AT_ONCE = 64 };

// Offsets in elements, by side.
typedef struct {
    const HloContraction *contraction;
    int64_t rows[HLO_SIDES][MOST_PRODUCTS], columns[HLO_SIDES][MOST_PRODUCTS];
    int64_t depth[HLO_OUT][MOST_PRODUCTS];
} Job;

typedef void MultiplyFunc(const Job *job, const int64_t item[HLO_SIDES]);

#define DEFINE_MULTIPLY(name, T)                                                                   \
    static void name(const Job *job, const int64_t item[HLO_SIDES]) {                              \
        const HloContraction *c = job->contraction;                                                \
        for (int64_t i = 0; i < c->rows.size; i++) {                                               \
            const T *lhs = (const T *)c->data[HLO_LHS] + item[HLO_LHS] + job->rows[HLO_LHS][i];    \
            T *out = (T *)c->data[HLO_OUT] + item[HLO_OUT] + job->rows[HLO_OUT][i];                \
            for (int64_t j = 0; j < c->columns.size; j++) {                                        \
                const T *rhs =                                                                     \
                    (const T *)c->data[HLO_RHS] + item[HLO_RHS] + job->columns[HLO_RHS][j];        \
                T sum = 0;                                                                         \
                for (int64_t k = 0; k < c->depth.size; k++)                                        \
                    sum += lhs[job->depth[HLO_LHS][k]] * rhs[job->depth[HLO_RHS][k]];              \
                out[job->columns[HLO_OUT][j]] = sum;                                               \
            }                                                                                      \
        }                                                                                          \
    }
DEFINE_MULTIPLY(multiply_u32, uint32_t)
DEFINE_MULTIPLY(multiply_u64, uint64_t)
DEFINE_MULTIPLY(multiply_f32, float)
DEFINE_MULTIPLY(multiply_f64, double)
DEFINE_MULTIPLY(multiply_c64, float complex)
DEFINE_MULTIPLY(multiply_c128, double complex)

static MultiplyFunc *const multipliers[HLO_TYPE_COUNT] = {
    [HLO_U32] = multiply_u32, [HLO_U64] = multiply_u64, [HLO_F32] = multiply_f32,
    [HLO_F64] = multiply_f64, [HLO_C64] = multiply_c64, [HLO_C128] = multiply_c128,
};

static int64_t products_in_item(const HloContraction *contraction) {
    return hlo_size_multiply(contraction->rows.size * contraction->columns.size,
                             contraction->depth.size);
}

bool hlo_suits_loops(const HloContraction *contraction) {
    return contraction->types[HLO_OUT] == contraction->sum_type &&
           products_in_item(contraction) <=
               (hlo_suits_tiles(contraction) ? MOST_BESIDE_TILES : MOST_PRODUCTS);
}

static void multiply_items(void *data, int64_t begin, int64_t end, int worker) {
    const Job *job = data;
    for (; begin < end; begin += ITEMS_AT_ONCE) {
        int64_t count = MIN(ITEMS_AT_ONCE, end - begin), items[HLO_SIDES][ITEMS_AT_ONCE];
        for (HloSide side = 0; side < HLO_SIDES; side++)
            hlo_axes_offsets(&job->contraction->batch, side, 1, begin, count, items[side]);
        for (int64_t i = 0; i < count; i++)
            multipliers[job->contraction->sum_type](
                job, (const int64_t[]){items[HLO_LHS][i], items[HLO_RHS][i], items[HLO_OUT][i]});
    }
}

static void list_offsets(const HloAxes *axes, HloSide side, int64_t offsets[][MOST_PRODUCTS]) {
    hlo_axes_offsets(axes, side, 1, 0, axes->size, offsets[side]);
}

bool hlo_contract_in_loops(HloContraction *contraction, HloScratch *scratch, GError **error) {
    if (!hlo_convert_operand(contraction, HLO_LHS, contraction->sum_type, scratch, error) ||
        !hlo_convert_operand(contraction, HLO_RHS, contraction->sum_type, scratch, error))
        return false;
    Job job;
    job.contraction = contraction;
    list_offsets(&contraction->rows, HLO_LHS, job.rows);
    list_offsets(&contraction->rows, HLO_OUT, job.rows);
    list_offsets(&contraction->columns, HLO_RHS, job.columns);
    list_offsets(&contraction->columns, HLO_OUT, job.columns);
    list_offsets(&contraction->depth, HLO_LHS, job.depth);
    list_offsets(&contraction->depth, HLO_RHS, job.depth);
    hlo_parallel_for(scratch->runtime, contraction->batch.size,
                     hlo_grain_for_cost(4 * products_in_item(contraction)), multiply_items, &job);
    return true;
}
