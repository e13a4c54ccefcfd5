// Gather and scatter. Both pair windows of an operand, placed by indices, with the windows of a
// packed array: gather's result or scatter's updates.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/lanes-private.h"
#include "libgraph/indexing.h"

typedef struct {
    int64_t indices, packed, operand;
} Offsets;

// All offsets and strides are in elements.
typedef struct {
    const HloLiteral *indices;
    int64_t count; // of windows

    int batch_rank;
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

static void measure_windows(Windows *windows, const HloInstruction *instruction,
                            const HloIndexingKeys *keys, const HloLiteral *operand,
                            const HloLiteral *indices, const HloLiteral *packed) {
    HloInts window_dims = hlo_attr_ints(instruction, keys->window_dims);
    HloInts dropped = hlo_attr_ints(instruction, keys->collapsed_dims);
    HloInts index_map = hlo_attr_ints(instruction, keys->index_map);
    HloInts operand_batching = hlo_attr_ints(instruction, keys->operand_batching_dims);
    HloInts indices_batching = hlo_attr_ints(instruction, keys->indices_batching_dims);
    int64_t vector_dim = hlo_attr_int(instruction, HLO_ATTR_INDEX_VECTOR_DIM);
    int64_t operand_strides[HLO_MAX_RANK], indices_strides[HLO_MAX_RANK];
    int64_t packed_strides[HLO_MAX_RANK];
    hlo_row_major_strides(hlo_literal_dims(operand), operand_strides);
    hlo_row_major_strides(hlo_literal_dims(indices), indices_strides);
    hlo_row_major_strides(hlo_literal_dims(packed), packed_strides);

    windows->indices = indices;
    windows->start_count = index_map.count;
    windows->vector_stride = vector_dim < indices->rank ? indices_strides[vector_dim] : 0;
    windows->window = (HloInts){windows->window_dims, window_dims.count};
    windows->count = windows->window_elements = 1;
    for (int d = 0, w = 0; d < operand->rank; d++) {
        int64_t size = 1;
        if (hlo_ints_find(dropped, d) < 0 && hlo_ints_find(operand_batching, d) < 0) {
            size = windows->window_dims[w] = packed->dims[window_dims.at[w]];
            windows->operand_strides[w] = operand_strides[d];
            windows->packed_strides[w] = packed_strides[window_dims.at[w]];
            windows->window_elements *= size;
            w++;
        }
        int start = hlo_ints_find(index_map, d);
        if (start >= 0) {
            windows->starts[start].highest = operand->dims[d] - size;
            windows->starts[start].stride = operand_strides[d];
        }
    }

    windows->batch_rank = 0;
    for (int d = 0; d < packed->rank; d++) {
        if (hlo_ints_find(window_dims, d) >= 0)
            continue;
        int b = windows->batch_rank++, indices_dim = b + (b >= vector_dim);
        int pair = hlo_ints_find(indices_batching, indices_dim);
        windows->count *= windows->batch_dims[b] = packed->dims[d];
        windows->batch_strides[b] =
            (Offsets){indices_strides[indices_dim], packed_strides[d],
                      pair >= 0 ? operand_strides[operand_batching.at[pair]] : 0};
    }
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

static void walk_on(Walk *walk, const Windows *windows) {
    int d = windows->batch_rank - 1;
    for (; d >= 0 && walk->index[d] + 1 == windows->batch_dims[d]; d--)
        walk_by(walk, windows, d, -walk->index[d]);
    if (d >= 0)
        walk_by(walk, windows, d, 1);
}

// The window's offset in the operand, once moved to lie inside it. False where it had to move.
static bool locate(const Windows *windows, const Walk *walk, int64_t *offset) {
    bool inside = true;
    *offset = walk->at.operand;
    for (int i = 0; i < windows->start_count; i++) {
        int64_t start =
            hlo_read_index(windows->indices, walk->at.indices + i * windows->vector_stride);
        int64_t clamped = CLAMP(start, 0, windows->starts[i].highest);
        inside &= clamped == start;
        *offset += clamped * windows->starts[i].stride;
    }
    return inside;
}

// ---- gather

typedef struct {
    Windows windows;
    HloCopy copy;
    const HloLiteral *operand, *result;
} Gather;

static void gather_range(void *data, int64_t begin, int64_t end, int worker) {
    const Gather *job = data;
    Walk walk;
    walk_start(&walk, &job->windows, begin);
    for (int64_t i = begin, offset; i < end; i++, walk_on(&walk, &job->windows)) {
        locate(&job->windows, &walk, &offset);
        hlo_copy_run(NULL, &job->copy, hlo_element_address(job->result, walk.at.packed),
                     hlo_element_address(job->operand, offset));
    }
}

static bool gather(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                   HloLiteral *result, GError **error) {
    if (operands[0]->elements == 0 || result->elements == 0) {
        memset(result->data, 0, hlo_literal_bytes(result));
        return true;
    }
    Gather job;
    job.operand = operands[0];
    job.result = result;
    Windows *windows = &job.windows;
    measure_windows(windows, kernel->instruction, &hlo_gather_keys, operands[0], operands[1],
                    result);
    hlo_copy_plan(&job.copy, windows->packed_strides, windows->operand_strides, windows->window,
                  hlo_type_bytes(result->type));
    hlo_split_work(runtime, windows->count, hlo_grain_for_cost(16 + windows->window_elements),
                   gather_range, &job);
    return true;
}

bool hlo_select_gather(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    kernel->fill = gather;
    return true;
}

// ---- scatter

typedef struct {
    int count;       // of operands that are updated
    HloLanes *lanes; // NULL where an update simply replaces
    void **windows;  // the combiner's arguments: the old windows, then those of the updates
} Scatter;

static void replace_windows(const Windows *windows, HloLiteral *result, const HloLiteral *updates) {
    HloCopy copy;
    hlo_copy_plan(&copy, windows->operand_strides, windows->packed_strides, windows->window,
                  hlo_type_bytes(result->type));
    Walk walk;
    walk_start(&walk, windows, 0);
    for (int64_t i = 0, offset; i < windows->count; i++, walk_on(&walk, windows))
        if (locate(windows, &walk, &offset))
            hlo_copy_run(NULL, &copy, hlo_element_address(result, offset),
                         hlo_element_address(updates, walk.at.packed));
}

static bool is_contiguous(const Windows *windows) {
    int64_t stride = 1;
    for (int d = windows->window.count - 1; d >= 0; stride *= windows->window_dims[d--])
        if (windows->window_dims[d] > 1 &&
            (windows->operand_strides[d] != stride || windows->packed_strides[d] != stride))
            return false;
    return true;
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
    measure_windows(&windows, kernel->instruction, &hlo_scatter_keys, operands[0],
                    operands[scatter->count], updates[0]);
    if (!scatter->lanes) {
        replace_windows(&windows, hlo_result_array(result, 0), updates[0]);
        return true;
    }
    __auto_type combine = is_contiguous(&windows) ? combine_in_place : combine_copies;
    Walk walk;
    walk_start(&walk, &windows, 0);
    for (int64_t i = 0, offset; i < windows.count; i++, walk_on(&walk, &windows))
        if (locate(&windows, &walk, &offset) &&
            !combine(scatter, runtime, &windows, result, offset, updates, walk.at.packed, error))
            return false;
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
    scatter->count = kernel->instruction->operands.count / 2;
    if (combiner->root != combiner->parameters.at[1] || combiner->instructions.count > 2) {
        scatter->lanes = hlo_lanes_new(combiner);
        scatter->windows = g_new(void *, 2 * scatter->count);
    }
    return true;
}
