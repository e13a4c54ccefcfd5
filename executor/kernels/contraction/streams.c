// Contractions in f32 and bf16 that have a single row or column, or whose batch is contiguous:
// products with a vector, and depthwise convolutions. Packing would cost as much as they do.
//
// Vectors lie along the result's contiguous axis if each operand is contiguous or constant along
// it. Otherwise they lie along the depth, and their lanes are added at the end.
#include "executor/kernels/contraction/tiles-private.h"
#include "executor/threads.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { VECTORS = 4, CHUNK = VECTORS * HLO_LANES, MOST_SPAN = 2048, DEPTH_AT_ONCE = 16 };
enum { LINES_AT_ONCE = 64, LEAST_LANES = 8 };

#define UNROLLED _Pragma("GCC unroll 4")

typedef struct {
    const HloContraction *contraction;
    HloAxis along;       // of the result; of size 1 where vectors lie along the depth
    HloAxes lines;       // all the result's other axes
    int64_t span, spans; // a task is a span of some lines
    int64_t lines_in_task;
} Job;

HLO_AVX512_INLINE __m512 load(bool is_bf16, __mmask16 lanes, const char *from, int64_t index) {
    if (!is_bf16)
        return _mm512_maskz_loadu_ps(lanes, (const float *)from + index);
    __m256i halves = _mm256_maskz_loadu_epi16(lanes, (const uint16_t *)from + index);
    return (__m512)_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16);
}

HLO_AVX512_INLINE __m512 load_repeated(bool is_bf16, const char *from) {
    return is_bf16 ? (__m512)_mm512_slli_epi32(_mm512_set1_epi16(*(const int16_t *)from), 16)
                   : _mm512_set1_ps(*(const float *)from);
}

// The result is f32, or bf16 from operands of bf16.
HLO_AVX512_INLINE void store(HloType type, __mmask16 lanes, char *to, int64_t index, __m512 sums) {
    if (type == HLO_F32)
        _mm512_mask_storeu_ps((float *)to + index, lanes, sums);
    else
        _mm256_mask_storeu_epi16((uint16_t *)to + index, lanes, (__m256i)_mm512_cvtneps_pbh(sums));
}

// Where some lines, or some of the depth, lie on each side.
typedef struct {
    int64_t count;
    int64_t at[HLO_SIDES][LINES_AT_ONCE];
} Offsets;

static void locate(const HloContraction *contraction, const HloAxes *axes, int64_t first,
                   int64_t count, Offsets *offsets) {
    offsets->count = count;
    for (HloSide side = 0; side < HLO_SIDES; side++)
        hlo_axes_offsets(axes, side, hlo_side_bytes(contraction, side), first, count,
                         offsets->at[side]);
}

// Adds some of the depth to a stretch of one line. `sums` is NULL at the start of the depth.
HLO_AVX512_INLINE void add_across(bool is_bf16, bool lhs_repeats, const char *lhs, const char *rhs,
                                  const Offsets *depth, int64_t length, const float *sums,
                                  HloType to_type, char *to) {
    for (int64_t first = 0; first < length; first += CHUNK) {
        __m512 chunk[VECTORS];
        __mmask16 lanes[VECTORS];
        UNROLLED for (int j = 0; j < VECTORS; j++) {
            lanes[j] = hlo_first_lanes(length - first - j * HLO_LANES);
            chunk[j] = sums ? _mm512_maskz_loadu_ps(lanes[j], sums + first + j * HLO_LANES)
                            : _mm512_setzero_ps();
        }
        for (int64_t k = 0; k < depth->count; k++) {
            const char *a = lhs + depth->at[HLO_LHS][k], *b = rhs + depth->at[HLO_RHS][k];
            UNROLLED for (int j = 0; j < VECTORS; j++) {
                int64_t index = first + j * HLO_LANES;
                __m512 factor =
                    lhs_repeats ? load_repeated(is_bf16, a) : load(is_bf16, lanes[j], a, index);
                chunk[j] = _mm512_fmadd_ps(factor, load(is_bf16, lanes[j], b, index), chunk[j]);
            }
        }
        UNROLLED for (int j = 0; j < VECTORS; j++)
            store(to_type, lanes[j], to, first + j * HLO_LANES, chunk[j]);
    }
}

// Takes a little depth at a time over the whole span, so that a matrix is read in long stretches.
HLO_AVX512_INLINE void sum_across(bool is_bf16, bool lhs_repeats, const Job *job,
                                  const Offsets *lines, int64_t start) {
    const HloContraction *contraction = job->contraction;
    int64_t length = MIN(job->span, job->along.size - start), total = contraction->depth.size;
    int64_t at_once = job->span > 2 * CHUNK ? DEPTH_AT_ONCE : LINES_AT_ONCE;
    _Alignas(HLO_VECTOR_BYTES) float sums[MOST_SPAN];
    Offsets depth;
    for (int64_t i = 0; i < lines->count; i++) {
        char *line[HLO_SIDES];
        UNROLLED for (HloSide side = 0; side < HLO_SIDES; side++) line[side] =
            contraction->data[side] + lines->at[side][i] +
            start * job->along.strides[side] * hlo_side_bytes(contraction, side);
        for (int64_t first = 0; first < total; first += at_once) {
            if (i == 0 || total > at_once)
                locate(contraction, &contraction->depth, first, MIN(at_once, total - first),
                       &depth);
            bool is_last = first + at_once >= total;
            add_across(is_bf16, lhs_repeats, line[HLO_LHS], line[HLO_RHS], &depth, length,
                       first ? sums : NULL, is_last ? contraction->out_type : HLO_F32,
                       is_last ? line[HLO_OUT] : (char *)sums);
        }
    }
}

// Several lines at once, since the sum of one waits on itself.
HLO_AVX512_INLINE void sum_along_depth(bool is_bf16, const Job *job, const Offsets *lines) {
    const HloContraction *contraction = job->contraction;
    const HloAxes *depth = &contraction->depth;
    int64_t length = hlo_axes_innermost(depth).size, bytes = hlo_side_bytes(contraction, HLO_LHS);
    for (int64_t i = 0; i < lines->count; i += VECTORS) {
        __m512 sums[VECTORS] = {0};
        for (int64_t first = 0; first < depth->size; first += length) {
            const char *from[HLO_OUT][VECTORS];
            UNROLLED for (HloSide side = HLO_LHS; side <= HLO_RHS; side++) {
                int64_t offset = 0;
                if (first)
                    hlo_axes_offsets(depth, side, bytes, first, 1, &offset);
                UNROLLED for (int j = 0; j < VECTORS; j++) from[side][j] =
                    contraction->data[side] + lines->at[side][MIN(i + j, lines->count - 1)] +
                    offset;
            }
            for (int64_t k = 0; k < length; k += HLO_LANES) {
                __mmask16 lanes = hlo_first_lanes(length - k);
                UNROLLED for (int j = 0; j < VECTORS; j++) sums[j] =
                    _mm512_fmadd_ps(load(is_bf16, lanes, from[HLO_LHS][j], k),
                                    load(is_bf16, lanes, from[HLO_RHS][j], k), sums[j]);
            }
        }
        UNROLLED for (int j = 0; j < VECTORS; j++) if (i + j < lines->count)
            store(contraction->out_type, 1, contraction->data[HLO_OUT] + lines->at[HLO_OUT][i + j],
                  0, _mm512_set1_ps(_mm512_reduce_add_ps(sums[j])));
    }
}

HLO_AVX512_INLINE void sum_lines(bool is_bf16, const Job *job, const Offsets *lines,
                                 int64_t start) {
    if (job->along.size == 1)
        sum_along_depth(is_bf16, job, lines);
    else if (job->along.strides[HLO_LHS] == 0)
        sum_across(is_bf16, true, job, lines, start);
    else
        sum_across(is_bf16, false, job, lines, start);
}

HLO_AVX512 static void compute_tasks(void *data, int64_t begin, int64_t end, int worker) {
    const Job *job = data;
    for (int64_t task = begin; task < end; task++) {
        int64_t first = task / job->spans * job->lines_in_task;
        int64_t start = task % job->spans * job->span;
        Offsets lines;
        locate(job->contraction, &job->lines, first,
               MIN(job->lines_in_task, job->lines.size - first), &lines);
        if (job->contraction->input_type == HLO_BF16)
            sum_lines(true, job, &lines, start);
        else
            sum_lines(false, job, &lines, start);
    }
}

// The axes whose innermost one vectors can lie along, or NULL.
static const HloAxes *axes_across(const HloContraction *contraction) {
    const HloAxes *axes = contraction->rows.size == 1 &&
                                  hlo_axes_innermost(&contraction->columns).strides[HLO_OUT] == 1
                              ? &contraction->columns
                              : &contraction->batch;
    HloAxis axis = hlo_axes_innermost(axes);
    bool suits = axis.size >= LEAST_LANES && axis.strides[HLO_OUT] == 1 &&
                 axis.strides[HLO_RHS] == 1 && (uint64_t)axis.strides[HLO_LHS] <= 1;
    return suits ? axes : NULL;
}

bool hlo_suits_streams(const HloContraction *contraction) {
    if (!hlo_suits_tiles(contraction) ||
        (contraction->out_type != HLO_F32 && contraction->out_type != contraction->input_type))
        return false;
    HloAxis depth = hlo_axes_innermost(&contraction->depth);
    return axes_across(contraction) || (contraction->rows.size == 1 && depth.size >= LEAST_LANES &&
                                        depth.strides[HLO_LHS] == 1 && depth.strides[HLO_RHS] == 1);
}

bool hlo_contract_in_streams(HloRuntime *runtime, const HloContraction *contraction,
                             GError **error) {
    const HloAxes *across = axes_across(contraction);
    Job job;
    job.contraction = contraction;
    job.along = across ? hlo_axes_innermost(across) : (HloAxis){.size = 1};
    job.lines.size = 1;
    job.lines.count = 0;
    const HloAxes *groups[] = {&contraction->batch, &contraction->rows, &contraction->columns};
    for (size_t group = 0; group < G_N_ELEMENTS(groups); group++)
        for (int i = 0; i < groups[group]->count - (groups[group] == across); i++)
            hlo_axes_add(&job.lines, groups[group]->at[i]);

    int64_t share = hlo_divide_up(hlo_thread_count(runtime), job.lines.size);
    int64_t most_span = hlo_divide_up(job.along.size, share * CHUNK) * CHUNK;
    job.span = across ? hlo_even_part(job.along.size, MIN(most_span, MOST_SPAN), CHUNK) : 1;
    job.spans = hlo_divide_up(job.along.size, job.span);
    int64_t line_cost = hlo_size_multiply(job.span, contraction->depth.size) / 4 + HLO_LANES;
    job.lines_in_task = CLAMP(hlo_grain_for_cost(line_cost), across ? 1 : VECTORS, LINES_AT_ONCE);
    job.lines_in_task = MIN(job.lines_in_task, job.lines.size);
    hlo_parallel_for(runtime, hlo_divide_up(job.lines.size, job.lines_in_task) * job.spans,
                     hlo_grain_for_cost(hlo_size_multiply(line_cost, job.lines_in_task)),
                     compute_tasks, &job);
    return true;
}
#endif
