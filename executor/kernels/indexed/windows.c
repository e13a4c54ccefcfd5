#include "executor/kernels/indexed/windows-private.h"

static void add_batch_dim(Windows *windows, int64_t size, Offsets strides) {
    windows->count *= size;
    windows->batch_dims[windows->batch_rank] = size;
    windows->batch_strides[windows->batch_rank++] = strides;
}

void windows_measure(Windows *windows, const HloIndexing *indexing, const HloLiteral *operand,
                     const HloLiteral *indices, const HloLiteral *packed) {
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

static void walk_by(Walk *walk, const Windows *windows, int dim, int64_t steps) {
    walk->index[dim] += steps;
    walk->at.indices += steps * windows->batch_strides[dim].indices;
    walk->at.packed += steps * windows->batch_strides[dim].packed;
    walk->at.operand += steps * windows->batch_strides[dim].operand;
}

void windows_start_walk(Walk *walk, const Windows *windows, int64_t position) {
    walk->at = (Offsets){0};
    for (int d = windows->batch_rank - 1; d >= 0; position /= windows->batch_dims[d--]) {
        walk->index[d] = 0;
        walk_by(walk, windows, d, position % windows->batch_dims[d]);
    }
}

HLO_VECTORIZED static void begin_run(Run *run, int64_t first, int64_t stride) {
    int64_t count = run->count;
    memset(run->has_moved, false, count);
    HLO_SIMD
    for (int64_t i = 0; i < count; i++)
        run->operand[i] = first + i * stride;
}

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

void windows_take_run(Run *restrict run, Walk *walk, const Windows *windows, int64_t most) {
    int d = windows->batch_rank - 1;
    Offsets strides = windows->batch_strides[d];
    run->count = MIN(MIN(most, HLO_BLOCK), windows->batch_dims[d] - walk->index[d]);
    run->packed = walk->at.packed;
    run->packed_stride = strides.packed;
    begin_run(run, walk->at.operand, strides.operand);
    for (int i = 0; i < windows->start_count; i++)
        add_starts(run, windows, i, walk->at.indices + i * windows->vector_stride, strides.indices);
    walk_by(walk, windows, d, run->count);
    for (; d > 0 && walk->index[d] == windows->batch_dims[d]; d--) {
        walk_by(walk, windows, d, -walk->index[d]);
        walk_by(walk, windows, d - 1, 1);
    }
}

bool windows_are_contiguous(const Windows *windows) {
    int64_t stride = 1;
    for (int d = windows->window.count - 1; d >= 0; stride *= windows->window_dims[d--])
        if (windows->window_dims[d] > 1 &&
            (windows->operand_strides[d] != stride || windows->packed_strides[d] != stride))
            return false;
    return true;
}

void windows_plan_copy(WindowCopy *copy, const Windows *windows, const int64_t *to_strides,
                       const int64_t *from_strides, HloType type) {
    copy->bytes =
        windows_are_contiguous(windows) ? windows->window_elements * hlo_type_bytes(type) : 0;
    hlo_copy_plan(&copy->strided, to_strides, from_strides, windows->window, hlo_type_bytes(type));
}
