// Gather and scatter. Both pair windows of an operand, placed by indices, with the windows of a
// packed array: gather's result or scatter's updates.
#include "executor/kernels/elementwise/float-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/lanes-private.h"
#include "libgraph/semantics/indexing.h"

typedef struct {
    int64_t indices, packed, operand;
} Offsets;

// All offsets and strides are in elements.
typedef struct {
    const HloLiteral *indices;
    int64_t count; // of windows

    int batch_rank; // at least 1
    int64_t batch_dims[HLO_MAX_RANK];
    Offsets batch_strides[HLO_MAX_RANK];

    int start_count;
    int64_t vector_stride;
    struct {
        int64_t highest, stride;
    } starts[HLO_MAX_RANK];

    HloInts window;
    int64_t window_elements, window_dims[HLO_MAX_RANK];
    int64_t operand_strides[HLO_MAX_RANK], packed_strides[HLO_MAX_RANK];
} Windows;

static void add_batch_dim(Windows *windows, int64_t size, Offsets strides) {
    windows->count *= size;
    windows->batch_dims[windows->batch_rank] = size;
    windows->batch_strides[windows->batch_rank++] = strides;
}

static void measure_windows(Windows *windows, const HloIndexing *indexing,
                            const HloLiteral *operand, const HloLiteral *indices,
                            const HloLiteral *packed) {
    int64_t operand_strides[HLO_MAX_RANK], indices_strides[HLO_MAX_RANK];
    int64_t packed_strides[HLO_MAX_RANK];
    hlo_row_major_strides(hlo_literal_dims(operand), operand_strides);
    hlo_row_major_strides(hlo_literal_dims(indices), indices_strides);
    hlo_row_major_strides(hlo_literal_dims(packed), packed_strides);
    int64_t batching_strides[HLO_MAX_RANK]; // through the operand, along each of the indices
    memset(batching_strides, 0, indices->rank * sizeof *batching_strides);

    windows->indices = indices;
    windows->start_count = indexing->start_count;
    windows->vector_stride =
        indexing->vector_dim < indices->rank ? indices_strides[indexing->vector_dim] : 0;
    windows->window = (HloInts){windows->window_dims, 0};
    windows->count = windows->window_elements = 1;
    for (int d = 0; d < operand->rank; d++) {
        HloIndexedDim dim = indexing->operand[d];
        int64_t size = hlo_indexing_window_size(indexing, d, packed->dims);
        if (dim.window_dim != HLO_NO_DIM) {
            int w = windows->window.count++;
            windows->window_dims[w] = size;
            windows->operand_strides[w] = operand_strides[d];
            windows->packed_strides[w] = packed_strides[dim.window_dim];
            windows->window_elements *= size;
        }
        if (dim.batching_dim != HLO_NO_DIM)
            batching_strides[dim.batching_dim] = operand_strides[d];
        if (dim.start != HLO_NO_DIM) {
            windows->starts[dim.start].highest = operand->dims[d] - size;
            windows->starts[dim.start].stride = operand_strides[d];
        }
    }

    windows->batch_rank = 0;
    for (int d = 0; d < packed->rank; d++) {
        int along = indexing->indices_dim[d];
        if (along != HLO_NO_DIM && packed->dims[d] != 1)
            add_batch_dim(
                windows, packed->dims[d],
                (Offsets){indices_strides[along], packed_strides[d], batching_strides[along]});
    }
    if (windows->batch_rank == 0)
        add_batch_dim(windows, 1, (Offsets){0});
}

// Goes through the windows in row-major order.
typedef struct {
    Offsets at; // `operand` is what the batching dimensions give
    int64_t index[HLO_MAX_RANK];
} Walk;

static void walk_by(Walk *walk, const Windows *windows, int dim, int64_t steps) {
    walk->index[dim] += steps;
    walk->at.indices += steps * windows->batch_strides[dim].indices;
    walk->at.packed += steps * windows->batch_strides[dim].packed;
    walk->at.operand += steps * windows->batch_strides[dim].operand;
}

static void walk_start(Walk *walk, const Windows *windows, int64_t position) {
    walk->at = (Offsets){0};
    for (int d = windows->batch_rank - 1; d >= 0; position /= windows->batch_dims[d--]) {
        walk->index[d] = 0;
        walk_by(walk, windows, d, position % windows->batch_dims[d]);
    }
}

// Neighbours along the last batch dimension.
typedef struct {
    int64_t count;
    int64_t packed, packed_stride;
    int64_t operand[HLO_BLOCK]; // once moved to lie inside it
    uint8_t has_moved[HLO_BLOCK];
} Run;

static inline void add_start(Run *run, int64_t i, int64_t start, int64_t highest, int64_t stride) {
    int64_t inside = MAX(MIN(start, highest), 0);
    run->has_moved[i] |= inside != start;
    run->operand[i] += inside * stride;
}

// Adds element `place` of the index vectors, which lie `step` apart.
HLO_VECTORIZED static void add_starts(Run *run, const Windows *windows, int place, int64_t position,
                                      int64_t step) {
    int64_t highest = windows->starts[place].highest, stride = windows->starts[place].stride,
            count = run->count;
    const int32_t *starts = hlo_element_address(windows->indices, position);
    if (windows->indices->type == HLO_S32 && step == 1) {
        HLO_SIMD
        for (int64_t i = 0; i < count; i++)
            add_start(run, i, starts[i], highest, stride);
    } else if (windows->indices->type == HLO_S32) {
        HLO_SIMD
        for (int64_t i = 0; i < count; i++)
            add_start(run, i, starts[i * step], highest, stride);
    } else if (windows->indices->type == HLO_U32) {
        HLO_SIMD
        for (int64_t i = 0; i < count; i++)
            add_start(run, i, (uint32_t)starts[i * step], highest, stride);
    } else {
        for (int64_t i = 0; i < count; i++)
            add_start(run, i, hlo_read_index(windows->indices, position + i * step), highest,
                      stride);
    }
}

// Locates the next windows, `most` of them at most, and walks past them.
HLO_VECTORIZED static void take_run(Run *restrict run, Walk *walk, const Windows *windows,
                                    int64_t most) {
    int d = windows->batch_rank - 1;
    Offsets strides = windows->batch_strides[d];
    run->count = MIN(MIN(most, HLO_BLOCK), windows->batch_dims[d] - walk->index[d]);
    run->packed = walk->at.packed;
    run->packed_stride = strides.packed;
    memset(run->has_moved, false, run->count);
    int64_t count = run->count, first = walk->at.operand;
    HLO_SIMD
    for (int64_t i = 0; i < count; i++)
        run->operand[i] = first + i * strides.operand;
    for (int i = 0; i < windows->start_count; i++)
        add_starts(run, windows, i, walk->at.indices + i * windows->vector_stride, strides.indices);
    walk_by(walk, windows, d, run->count);
    for (; d > 0 && walk->index[d] == windows->batch_dims[d]; d--) {
        walk_by(walk, windows, d, -walk->index[d]);
        walk_by(walk, windows, d - 1, 1);
    }
}

static bool is_contiguous(const Windows *windows) {
    int64_t stride = 1;
    for (int d = windows->window.count - 1; d >= 0; stride *= windows->window_dims[d--])
        if (windows->window_dims[d] > 1 &&
            (windows->operand_strides[d] != stride || windows->packed_strides[d] != stride))
            return false;
    return true;
}

// How to copy a window, from the operand or to it.
typedef struct {
    int64_t bytes; // 0 unless it is contiguous
    HloCopy strided;
} WindowCopy;

static void plan_copy(WindowCopy *copy, const Windows *windows, const int64_t *to_strides,
                      const int64_t *from_strides, HloType type) {
    copy->bytes = is_contiguous(windows) ? windows->window_elements * hlo_type_bytes(type) : 0;
    hlo_copy_plan(&copy->strided, to_strides, from_strides, windows->window, hlo_type_bytes(type));
}

static inline void copy_window(const WindowCopy *copy, void *to, const void *from) {
    if (copy->bytes)
        hlo_copy_element(to, from, copy->bytes);
    else
        hlo_copy_run(NULL, &copy->strided, to, from);
}

// ---- gather

enum { SHORTEST_RUN = 8 };

typedef struct {
    Windows windows;
    WindowCopy copy;
    const HloLiteral *operand, *result;
} Gather;

// For windows of one element, and for those that interleave in the result, as in `x[:, indices]`.
static void gather_across_windows(const Gather *gathering, const Run *run) {
    const Windows *windows = &gathering->windows;
    int64_t index[HLO_MAX_RANK], count = run->count;
    int64_t width = hlo_type_bytes(gathering->result->type);
    memset(index, 0, windows->window.count * sizeof *index);
    do {
        char *to = hlo_element_address(gathering->result, run->packed);
        const char *from = gathering->operand->data;
        for (int d = 0; d < windows->window.count; d++) {
            to += index[d] * windows->packed_strides[d] * width;
            from += index[d] * windows->operand_strides[d] * width;
        }
        if (width == sizeof(uint32_t))
            for (int64_t i = 0; i < count; i++)
                ((uint32_t *)to)[i] = ((const uint32_t *)from)[run->operand[i]];
        else
            for (int64_t i = 0; i < count; i++)
                hlo_copy_element(to + i * width, from + run->operand[i] * width, width);
    } while (hlo_index_next(windows->window, index));
}

static void gather_range(void *data, int64_t begin, int64_t end, int worker) {
    const Gather *gathering = data;
    Walk walk;
    walk_start(&walk, &gathering->windows, begin);
    const HloLiteral operand = *gathering->operand, result = *gathering->result;
    for (Run run; begin < end; begin += run.count) {
        take_run(&run, &walk, &gathering->windows, end - begin);
        if (run.packed_stride == 1 && run.count >= SHORTEST_RUN) {
            gather_across_windows(gathering, &run);
            continue;
        }
        for (int64_t i = 0; i < run.count; i++)
            copy_window(&gathering->copy,
                        hlo_element_address(&result, run.packed + i * run.packed_stride),
                        hlo_element_address(&operand, run.operand[i]));
    }
}

static bool gather(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                   HloLiteral *result, GError **error) {
    if (operands[0]->elements == 0 || result->elements == 0) {
        memset(result->data, 0, hlo_literal_bytes(result));
        return true;
    }
    Gather gathering;
    gathering.operand = operands[0];
    gathering.result = result;
    Windows *windows = &gathering.windows;
    measure_windows(windows, kernel->state, operands[0], operands[1], result);
    plan_copy(&gathering.copy, windows, windows->packed_strides, windows->operand_strides,
              result->type);
    int64_t grain = hlo_grain_for_cost(16 + windows->window_elements);
    if (windows->batch_strides[windows->batch_rank - 1].packed == 1)
        grain = MAX(grain, HLO_BLOCK);
    hlo_split_work(runtime, windows->count, grain, gather_range, &gathering);
    return true;
}

bool hlo_select_gather(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    kernel->state = g_new(HloIndexing, 1);
    kernel->free_state = g_free;
    kernel->fill = gather;
    hlo_indexing_decode(kernel->state, kernel->instruction);
    return true;
}

// ---- scatter

// Combines contiguous windows of `length` elements, as the usual combiners do.
typedef void CombineFunc(void *result, const void *updates, const Run *run, int64_t length);

#define DEFINE_COMBINE(name, T, combine)                                                           \
    HLO_VECTORIZED static void name(void *result, const void *updates, const Run *run,             \
                                    int64_t length) {                                              \
        const T *update = (const T *)updates + run->packed;                                        \
        int64_t count = run->count, stride = run->packed_stride;                                   \
        for (int64_t i = 0; length == 1 && i < count; i++) {                                       \
            T *old = (T *)result + run->operand[i];                                                \
            if (!run->has_moved[i])                                                                \
                *old = combine(*old, update[i * stride]);                                          \
        }                                                                                          \
        for (int64_t i = 0; length > 1 && i < count; i++) {                                        \
            T *old = (T *)result + run->operand[i];                                                \
            if (run->has_moved[i])                                                                 \
                continue;                                                                          \
            HLO_SIMD                                                                               \
            for (int64_t j = 0; j < length; j++)                                                   \
                old[j] = combine(old[j], update[i * stride + j]);                                  \
        }                                                                                          \
    }

DEFINE_COMBINE(add_f32, float, HLO_SUM)
DEFINE_COMBINE(add_f64, double, HLO_SUM)
DEFINE_COMBINE(add_u32, uint32_t, HLO_SUM)
DEFINE_COMBINE(add_u64, uint64_t, HLO_SUM)
DEFINE_COMBINE(max_f32, float, hlo_float_maximum)
DEFINE_COMBINE(min_f32, float, hlo_float_minimum)
DEFINE_COMBINE(max_s32, int32_t, MAX)
DEFINE_COMBINE(min_s32, int32_t, MIN)

static CombineFunc *usual_combiner(const HloComputation *combiner) {
    static const struct {
        HloOpcode opcode;
        HloType type;
        CombineFunc *combine;
    } usual[] = {
        {HLO_OP_ADD, HLO_F32, add_f32},     {HLO_OP_ADD, HLO_F64, add_f64},
        {HLO_OP_ADD, HLO_S32, add_u32},     {HLO_OP_ADD, HLO_U32, add_u32},
        {HLO_OP_ADD, HLO_S64, add_u64},     {HLO_OP_ADD, HLO_U64, add_u64},
        {HLO_OP_MAXIMUM, HLO_F32, max_f32}, {HLO_OP_MAXIMUM, HLO_S32, max_s32},
        {HLO_OP_MINIMUM, HLO_F32, min_f32}, {HLO_OP_MINIMUM, HLO_S32, min_s32},
    };
    HloOpcode opcode = hlo_computation_sole_operation(combiner);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (usual[i].opcode == opcode && usual[i].type == combiner->root->shape->type)
            return usual[i].combine;
    return NULL;
}

typedef struct {
    HloIndexing indexing;
    int count;          // of operands that are updated
    HloLanes *lanes;    // NULL where an update simply replaces
    CombineFunc *usual; // may be NULL
    void **windows;     // the combiner's arguments: the old windows, then those of the updates
} Scatter;

static void replace_windows(const WindowCopy *copy, const Run *run, HloLiteral result,
                            HloLiteral updates) {
    for (int64_t i = 0; i < run->count; i++)
        if (!run->has_moved[i])
            copy_window(copy, hlo_element_address(&result, run->operand[i]),
                        hlo_element_address(&updates, run->packed + i * run->packed_stride));
}

// A scatter that cannot fail, as a job over stretches of the result.
typedef struct {
    const Windows *windows;
    const WindowCopy *copy;
    CombineFunc *combine; // NULL where an update replaces
    const HloLiteral *result, *updates;
} PlainScatter;

// Each thread goes through all the windows, and takes those that start in its stretch.
static void scatter_range(void *data, int64_t begin, int64_t end, int worker) {
    const PlainScatter *job = data;
    bool is_shared = end - begin < job->result->elements;
    Walk walk;
    walk_start(&walk, job->windows, 0);
    Run run;
    for (int64_t left = job->windows->count; left > 0; left -= run.count) {
        take_run(&run, &walk, job->windows, left);
        for (int64_t i = 0; is_shared && i < run.count; i++)
            run.has_moved[i] |= run.operand[i] < begin || run.operand[i] >= end;
        if (job->combine)
            job->combine(job->result->data, job->updates->data, &run,
                         job->windows->window_elements);
        else
            replace_windows(job->copy, &run, *job->result, *job->updates);
    }
}

// Windows must be long enough to repay the walk, and any two must coincide or be apart.
static bool suits_threads(const Windows *windows) {
    enum { SHORTEST_WINDOW = 16 };
    for (int i = 0; i < windows->start_count; i++)
        if (windows->starts[i].highest > 0 && windows->starts[i].stride < windows->window_elements)
            return false;
    return is_contiguous(windows) && windows->window_elements >= SHORTEST_WINDOW &&
           windows->count * windows->window_elements >= 2 * HLO_GRAIN;
}

static void scatter_plainly(HloRuntime *runtime, PlainScatter job) {
    int64_t elements = job.result->elements;
    int threads = suits_threads(job.windows) ? hlo_thread_count(runtime) : 1;
    hlo_split_work(runtime, elements, (elements + threads - 1) / threads, scatter_range, &job);
}

static bool combine_in_place(Scatter *scatter, HloRuntime *runtime, const Windows *windows,
                             HloLiteral *result, int64_t offset, HloLiteral *const *updates,
                             int64_t update_offset, GError **error) {
    for (int i = 0; i < scatter->count; i++) {
        scatter->windows[i] = hlo_element_address(hlo_result_array(result, i), offset);
        scatter->windows[scatter->count + i] = hlo_element_address(updates[i], update_offset);
    }
    return hlo_lanes_run(scatter->lanes, runtime, (const void **)scatter->windows, scatter->windows,
                         windows->window_elements, error);
}

static bool combine_copies(Scatter *scatter, HloRuntime *runtime, const Windows *windows,
                           HloLiteral *result, int64_t offset, HloLiteral *const *updates,
                           int64_t update_offset, GError **error) {
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    for (int i = 0; i < 2 * scatter->count; i++) {
        bool is_old = i < scatter->count;
        HloLiteral *array = is_old ? hlo_result_array(result, i) : updates[i - scatter->count];
        int width = hlo_type_bytes(array->type);
        scatter->windows[i] = hlo_scratch_take(&scratch, windows->window_elements * width, error);
        if (!scatter->windows[i])
            return false;
        hlo_copy_strided(runtime, scatter->windows[i], NULL,
                         hlo_element_address(array, is_old ? offset : update_offset),
                         is_old ? windows->operand_strides : windows->packed_strides,
                         windows->window, width);
    }
    if (!hlo_lanes_run(scatter->lanes, runtime, (const void **)scatter->windows, scatter->windows,
                       windows->window_elements, error))
        return false;
    for (int i = 0; i < scatter->count; i++) {
        HloLiteral *array = hlo_result_array(result, i);
        hlo_copy_strided(runtime, hlo_element_address(array, offset), windows->operand_strides,
                         scatter->windows[i], NULL, windows->window, hlo_type_bytes(array->type));
    }
    return true;
}

static bool fill_scatter(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                         HloLiteral *result, GError **error) {
    Scatter *scatter = kernel->state;
    HloLiteral *const *updates = operands + scatter->count + 1;
    for (int i = 0; i < scatter->count; i++)
        hlo_copy_unless_same(runtime, hlo_result_array(result, i), operands[i]);
    if (operands[0]->elements == 0 || updates[0]->elements == 0)
        return true;
    Windows windows;
    measure_windows(&windows, &scatter->indexing, operands[0], operands[scatter->count],
                    updates[0]);
    WindowCopy copy;
    plan_copy(&copy, &windows, windows.operand_strides, windows.packed_strides, updates[0]->type);
    if (!scatter->lanes || (scatter->usual && copy.bytes)) {
        scatter_plainly(runtime, (PlainScatter){&windows, &copy, scatter->usual,
                                                hlo_result_array(result, 0), updates[0]});
        return true;
    }
    __auto_type combine = copy.bytes ? combine_in_place : combine_copies;
    Walk walk;
    walk_start(&walk, &windows, 0);
    Run run;
    for (int64_t left = windows.count; left > 0; left -= run.count) {
        take_run(&run, &walk, &windows, left);
        for (int64_t i = 0; i < run.count; i++)
            if (!run.has_moved[i] && !combine(scatter, runtime, &windows, result, run.operand[i],
                                              updates, run.packed + i * run.packed_stride, error))
                return false;
    }
    return true;
}

static void free_scatter(void *state) {
    Scatter *scatter = state;
    hlo_lanes_free(scatter->lanes);
    g_free(scatter->windows);
    g_free(scatter);
}

bool hlo_select_scatter(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloComputation *combiner = kernel->instruction->called.at[0];
    Scatter *scatter = kernel->state = g_new0(Scatter, 1);
    kernel->free_state = free_scatter;
    kernel->fill = fill_scatter;
    kernel->overwrites = hlo_shape_is_array(kernel->instruction->shape);
    hlo_indexing_decode(&scatter->indexing, kernel->instruction);
    scatter->count = kernel->instruction->operands.count / 2;
    if (combiner->root != combiner->parameters.at[1] || combiner->instructions.count > 2) {
        scatter->lanes = hlo_lanes_new(combiner);
        scatter->usual = usual_combiner(combiner);
        scatter->windows = g_new(void *, 2 * scatter->count);
    }
    return true;
}
