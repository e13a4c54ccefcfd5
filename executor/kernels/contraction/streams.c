// Contractions in f32 and bf16 that have a single row or column, or whose batch is contiguous:
// products with a vector, and depthwise convolutions. Packing would cost as much as they do.
//
// Vectors lie along the result's contiguous axis if each operand is contiguous or constant along
// it. Otherwise they lie along the depth, and their lanes are added at the end.
#include "executor/kernels/contraction/tiles-private.h"
#include "executor/threads.h"

#ifdef __x86_64__

enum { VECTORS = 4, CHUNK = VECTORS * HLO_LANES, MOST_SPAN = 2048, DEPTH_AT_ONCE = 16 };
enum { LINES_AT_ONCE = 64, LEAST_LANES = 8 };

typedef struct {
    const HloContraction *contraction;
    HloAxis along;       // of the result; of size 1 where vectors lie along the depth
    HloAxes lines;       // all the result's other axes
    int64_t span, spans; // a task is a span of some lines
    int64_t lines_in_task;
} Job;

// A chunk of elements as f32. Those of bf16 are quickest to widen where they lie, which leaves the
// even ones in one vector and the odd ones in the next.
HLO_AVX512_INLINE void load_chunk(bool is_bf16, __m512 chunk[VECTORS], uint64_t lanes,
                                  const char *from) {
    UNROLLED for (int j = 0; j < VECTORS; j++) {
        if (is_bf16) {
            __m512i pairs = _mm512_maskz_loadu_epi16((__mmask32)(lanes >> (j / 2 * 2 * HLO_LANES)),
                                                     from + j / 2 * HLO_VECTOR_BYTES);
            chunk[j] = (__m512)(j % 2 ? _mm512_and_si512(pairs, _mm512_set1_epi32(~UINT16_MAX))
                                      : _mm512_slli_epi32(pairs, 16));
        } else {
            chunk[j] = _mm512_maskz_loadu_ps((__mmask16)(lanes >> (j * HLO_LANES)),
                                             from + j * HLO_VECTOR_BYTES);
        }
    }
}

HLO_AVX512_INLINE __m512 load_repeated(bool is_bf16, const char *from) {
    return is_bf16 ? (__m512)_mm512_slli_epi32(_mm512_set1_epi16(*(const int16_t *)from), 16)
                   : _mm512_set1_ps(*(const float *)from);
}

HLO_AVX512_INLINE void store_chunk(bool is_bf16, const __m512 chunk[VECTORS], uint64_t lanes,
                                   HloType type, char *to) {
    UNROLLED for (int j = 0; j < VECTORS; j++) hlo_store_sums(
        type, to, j, (__mmask16)(lanes >> (j * HLO_LANES)),
        is_bf16 ? (__m512)hlo_interleave((__m512i)chunk[j & ~1], (__m512i)chunk[j | 1], j % 2)
                : chunk[j]);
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

// Some lines, and the stretch of them and of the depth that is being added up.
typedef struct {
    const Offsets *lines, *depth;
    int64_t first_line, end_line, start, length;
    __m512 *sums; // so far; only a single line is done in several parts of the depth
    bool is_first, is_last;
} Part;

HLO_AVX512_INLINE void add_part(bool is_bf16, bool lhs_repeats, const HloContraction *contraction,
                                Part part) {
    HloType out_type = contraction->out_type;
    for (int64_t done = 0; done < part.length; done += CHUNK, part.sums += VECTORS) {
        uint64_t lanes = UINT64_MAX >> MAX(CHUNK - (part.length - done), 0);
        int64_t skipped = (part.start + done) * hlo_side_bytes(contraction, HLO_RHS);
        const char *lhs = contraction->data[HLO_LHS] + (lhs_repeats ? 0 : skipped);
        const char *rhs = contraction->data[HLO_RHS] + skipped;
        char *out = contraction->data[HLO_OUT] + (part.start + done) * hlo_type_bytes(out_type);
        for (int64_t i = part.first_line; i < part.end_line; i++) {
            const char *lhs_line = lhs + part.lines->at[HLO_LHS][i];
            const char *rhs_line = rhs + part.lines->at[HLO_RHS][i];
            __m512 sums[VECTORS], a[VECTORS], b[VECTORS];
            UNROLLED for (int j = 0; j < VECTORS; j++) sums[j] =
                part.is_first ? _mm512_setzero_ps() : part.sums[j];
            for (int64_t k = 0; k < part.depth->count; k++) {
                if (lhs_repeats)
                    a[0] = load_repeated(is_bf16, lhs_line + part.depth->at[HLO_LHS][k]);
                else
                    load_chunk(is_bf16, a, lanes, lhs_line + part.depth->at[HLO_LHS][k]);
                load_chunk(is_bf16, b, lanes, rhs_line + part.depth->at[HLO_RHS][k]);
                UNROLLED for (int j = 0; j < VECTORS; j++) sums[j] =
                    _mm512_fmadd_ps(a[lhs_repeats ? 0 : j], b[j], sums[j]);
            }
            if (part.is_last)
                store_chunk(is_bf16, sums, lanes, out_type, out + part.lines->at[HLO_OUT][i]);
            else
                UNROLLED for (int j = 0; j < VECTORS; j++) part.sums[j] = sums[j];
        }
    }
}

// Takes a little depth at a time over the whole span, so that a matrix is read in long stretches.
HLO_AVX512_INLINE void sum_across(bool is_bf16, bool lhs_repeats, const Job *job,
                                  const Offsets *lines, int64_t start) {
    const HloContraction *contraction = job->contraction;
    int64_t total = contraction->depth.size;
    int64_t at_once =
        total > LINES_AT_ONCE && job->span > 2 * CHUNK ? DEPTH_AT_ONCE : LINES_AT_ONCE;
    __m512 sums[MOST_SPAN / HLO_LANES];
    Offsets depth;
    Part part = {lines, &depth, .start = start, .length = MIN(job->span, job->along.size - start),
                 .sums = sums};
    for (; part.first_line < lines->count; part.first_line = part.end_line) {
        part.end_line = total > at_once ? part.first_line + 1 : lines->count;
        for (int64_t first = 0; first < total; first += at_once) {
            locate(contraction, &contraction->depth, first, MIN(at_once, total - first), &depth);
            part.is_first = first == 0;
            part.is_last = first + at_once >= total;
            add_part(is_bf16, lhs_repeats, contraction, part);
        }
    }
}

// Reads a vector's worth of elements, or the `count` that are left.
HLO_AVX512_INLINE __m512 load_words(bool is_bf16, const char *from, int64_t count) {
    uint64_t lanes = (UINT64_C(1) << MIN(count, 2 * HLO_LANES)) - 1;
    return is_bf16 ? (__m512)_mm512_maskz_loadu_epi16((__mmask32)lanes, from)
                   : _mm512_maskz_loadu_ps((__mmask16)lanes, from);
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
            for (int64_t k = 0; k < length; k += HLO_LANES << is_bf16)
                UNROLLED for (int j = 0; j < VECTORS; j++) sums[j] = hlo_add_products(
                    is_bf16, sums[j], load_words(is_bf16, from[HLO_LHS][j] + k * bytes, length - k),
                    load_words(is_bf16, from[HLO_RHS][j] + k * bytes, length - k));
        }
        UNROLLED for (int j = 0; j < VECTORS; j++) if (i + j < lines->count) hlo_store_sums(
            contraction->out_type, contraction->data[HLO_OUT] + lines->at[HLO_OUT][i + j], 0, 1,
            _mm512_set1_ps(_mm512_reduce_add_ps(sums[j])));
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
