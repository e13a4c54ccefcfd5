// Gather and scatter both pair windows of an operand, placed by indices, with the windows of a
// packed array: gather's result or scatter's updates.
#pragma once

#include "executor/kernels/arrays-private.h"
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

// Goes through the windows in row-major order.
typedef struct {
    Offsets at; // `operand` is what the batching dimensions give
    int64_t index[HLO_MAX_RANK];
} Walk;

// Neighbours along the last batch dimension.
typedef struct {
    int64_t count;
    int64_t packed, packed_stride;
    int64_t operand[HLO_BLOCK]; // once moved to lie inside it
    uint8_t has_moved[HLO_BLOCK];
} Run;

// How to copy a window, from the operand or to it.
typedef struct {
    int64_t bytes; // 0 unless it is contiguous
    HloCopy strided;
} WindowCopy;

#pragma GCC visibility push(hidden)

void windows_measure(Windows *windows, const HloIndexing *indexing, const HloLiteral *operand,
                     const HloLiteral *indices, const HloLiteral *packed);
bool windows_are_contiguous(const Windows *windows);
void windows_plan_copy(WindowCopy *copy, const Windows *windows, const int64_t *to_strides,
                       const int64_t *from_strides, HloType type);
void windows_start_walk(Walk *walk, const Windows *windows, int64_t position);
// Locates the next windows, `most` of them at most, and walks past them.
void windows_take_run(Run *restrict run, Walk *walk, const Windows *windows, int64_t most);

#pragma GCC visibility pop

static inline void copy_window(const WindowCopy *copy, void *to, const void *from) {
    if (copy->bytes)
        hlo_copy_element(to, from, copy->bytes);
    else
        hlo_copy_run(NULL, &copy->strided, to, from);
}
