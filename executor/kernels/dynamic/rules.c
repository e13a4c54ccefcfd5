// The real sizes at which an instruction runs. Dimensions of its operands that must match are tied
// at the smallest, and shape inference then gives the result. Only what takes as much as there is,
// such as a slice, has a rule here for its result. An opcode with no rule runs at its bounds.
#include "executor/kernels/dynamic/dynamic-private.h"
#include "libgraph/calls/targets.h"

#include "libgraph/infer/resized.h"
#include "libgraph/semantics/dot.h"
#include "libgraph/semantics/indexing.h"
#include "libgraph/semantics/window.h"

static int64_t *size_of(const HloRealSizes *sizes, int place, int64_t dim) {
    return &sizes->operands[place].at[dim];
}

static int operand_count(const HloRealSizes *sizes) {
    return sizes->instruction->operands.count;
}

static HloInts dims_named(const HloRealSizes *sizes, HloAttrKey key) {
    return hlo_attr_ints(sizes->instruction, key);
}

static void limit(int64_t *size, int64_t most) {
    *size = MIN(*size, most);
}

static void tie(int64_t *a, int64_t *b) {
    limit(a, *b);
    *b = *a;
}

static void restore_bound(HloRealSizes *sizes, int place, int64_t dim) {
    *size_of(sizes, place, dim) = hlo_operand(sizes->instruction, place)->shape->dims[dim];
}

static void restore_bounds(HloRealSizes *sizes, int first_place) {
    for (int place = first_place; place < operand_count(sizes); place++)
        for (int d = 0; d < sizes->operands[place].rank; d++)
            restore_bound(sizes, place, d);
}

// Ties one dimension through a run of operands. Scalars among them are left out.
static int64_t tie_all(HloRealSizes *sizes, int first, int end, int64_t dim) {
    int64_t least = INT64_MAX;
    for (int place = first; place < end; place++)
        if (sizes->operands[place].rank > 0)
            limit(&least, *size_of(sizes, place, dim));
    for (int place = first; place < end; place++)
        if (sizes->operands[place].rank > 0)
            *size_of(sizes, place, dim) = least;
    return least;
}

// The first `count` dimensions of all the operands.
static void tie_leading(HloRealSizes *sizes, int count) {
    for (int d = 0; d < count; d++)
        tie_all(sizes, 0, operand_count(sizes), d);
}

// ---- Operands, for results that are inferred

// The first `count` dimensions are a batch, and the rest are at their bounds.
static void tie_batch(HloRealSizes *sizes, int count) {
    tie_leading(sizes, count);
    for (int place = 0; place < operand_count(sizes); place++)
        for (int d = count; d < sizes->operands[place].rank; d++)
            restore_bound(sizes, place, d);
}

static void tie_concatenate(HloRealSizes *sizes) {
    for (int d = 0; d < sizes->operands[0].rank; d++)
        if (d != dims_named(sizes, HLO_ATTR_DIMENSIONS).at[0])
            tie_all(sizes, 0, operand_count(sizes), d);
}

static void tie_update(HloRealSizes *sizes) {
    for (int d = 0; d < sizes->operands[0].rank; d++)
        limit(size_of(sizes, 1, d), *size_of(sizes, 0, d));
    restore_bounds(sizes, 2);
}

static void tie_select_and_scatter(HloRealSizes *sizes) {
    HloWindow window = hlo_attr_window(sizes->instruction);
    for (int d = 0; d < window.count; d++)
        *size_of(sizes, 1, d) = hlo_window_count_places(window.at[d], *size_of(sizes, 0, d));
}

// The array comes first, then vectors of features, and for a gradient another such array.
static void tie_batch_norm(HloRealSizes *sizes) {
    bool has_gradient = sizes->instruction->opcode == HLO_OP_BATCH_NORM_GRAD;
    int vectors_end = operand_count(sizes) - has_gradient;
    int64_t *features = size_of(sizes, 0, hlo_attr_int(sizes->instruction, HLO_ATTR_FEATURE_INDEX));
    limit(features, tie_all(sizes, 1, vectors_end, 0));
    for (int d = 0; has_gradient && d < sizes->operands[0].rank; d++)
        tie(size_of(sizes, 0, d), size_of(sizes, vectors_end, d));
    for (int place = 1; place < vectors_end; place++)
        *size_of(sizes, place, 0) = *features;
}

static void tie_scan(HloRealSizes *sizes) {
    int64_t along = dims_named(sizes, HLO_ATTR_DIMENSIONS).at[0];
    int inputs = operand_count(sizes) - (int)hlo_attr_int(sizes->instruction, HLO_ATTR_NUM_CARRIES);
    int64_t length = tie_all(sizes, 0, inputs, along);
    restore_bounds(sizes, 0);
    for (int place = 0; place < inputs; place++)
        *size_of(sizes, place, along) = length;
}

static void tie_dot(HloRealSizes *sizes) {
    HloDotGeometry geometry;
    hlo_dot_decode(&geometry, sizes->instruction);
    HloInts right_places = {geometry.places[1], sizes->operands[1].rank};
    for (int left = 0; left < sizes->operands[0].rank; left++) {
        int right = hlo_ints_find(right_places, geometry.places[0][left]);
        if (right >= 0)
            tie(size_of(sizes, 0, left), size_of(sizes, 1, right));
    }
}

// Dimensions that are divided into groups stay at their bounds, and so does the window.
static void tie_convolution(HloRealSizes *sizes) {
    const HloDimLabels *labels = hlo_attr_dim_labels(sizes->instruction);
    bool groups_batch = hlo_attr_int(sizes->instruction, HLO_ATTR_BATCH_GROUP_COUNT) > 1;
    if (groups_batch)
        restore_bound(sizes, 0, labels->input_batch);
    if (groups_batch || hlo_attr_int(sizes->instruction, HLO_ATTR_FEATURE_GROUP_COUNT) > 1) {
        restore_bound(sizes, 0, labels->input_feature);
        restore_bounds(sizes, 1);
        return;
    }
    tie(size_of(sizes, 0, labels->input_feature), size_of(sizes, 1, labels->kernel_input_feature));
    for (int i = 0; i < labels->spatial_count; i++)
        restore_bound(sizes, 1, labels->kernel_spatial[i]);
}

// The first operand is a batch of square matrices. The last has the shape of the result.
static void tie_solve(HloRealSizes *sizes) {
    int rank = sizes->operands[0].rank, last = operand_count(sizes) - 1;
    int shared = rank - 1 - (int)hlo_attr_int(sizes->instruction, HLO_ATTR_LEFT_SIDE);
    int64_t *rows = size_of(sizes, 0, rank - 2), *columns = size_of(sizes, 0, rank - 1);
    limit(columns, *rows);
    tie(columns, size_of(sizes, last, shared));
    *rows = *columns;
    tie_leading(sizes, rank - 2);
}

// False for an opcode whose result is not to be inferred.
static bool tie_operands(HloRealSizes *sizes) {
    HloOpcode opcode = sizes->instruction->opcode;
    int rank = operand_count(sizes) > 0 ? sizes->operands[0].rank : 0;
    if (hlo_opcode_is_elementwise(opcode)) {
        tie_leading(sizes, sizes->results[0].rank);
        return true;
    }
    switch (opcode) {
    case HLO_OP_MAP:
    case HLO_OP_REDUCE:
    case HLO_OP_REDUCE_WINDOW:
    case HLO_OP_REVERSE:
    case HLO_OP_SORT:
    case HLO_OP_TRANSPOSE: tie_leading(sizes, rank); return true;
    case HLO_OP_BITCAST_CONVERT: tie_batch(sizes, MIN(rank, sizes->results[0].rank)); return true;
    case HLO_OP_FFT:
        tie_batch(sizes, rank - dims_named(sizes, HLO_ATTR_FFT_LENGTH).count);
        return true;
    case HLO_OP_CONCATENATE: tie_concatenate(sizes); return true;
    case HLO_OP_DYNAMIC_UPDATE_SLICE: tie_update(sizes); return true;
    case HLO_OP_SELECT_AND_SCATTER: tie_select_and_scatter(sizes); return true;
    case HLO_OP_BATCH_NORM_GRAD:
    case HLO_OP_BATCH_NORM_INFERENCE:
    case HLO_OP_BATCH_NORM_TRAINING: tie_batch_norm(sizes); return true;
    case HLO_OP_SCAN: tie_scan(sizes); return true;
    case HLO_OP_DOT: tie_dot(sizes); return true;
    case HLO_OP_CONVOLUTION: tie_convolution(sizes); return true;
    case HLO_OP_CHOLESKY:
    case HLO_OP_TRIANGULAR_SOLVE: tie_solve(sizes); return true;
    default: return false;
    }
}

static bool infer_results(HloRealSizes *sizes, GError **error) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    HloInts *operand_dims = HLO_NEW(arena, HloInts, operand_count(sizes));
    for (int place = 0; place < operand_count(sizes); place++)
        operand_dims[place] = (HloInts){sizes->operands[place].at, sizes->operands[place].rank};
    const HloShape *shape = hlo_infer_resized(sizes->instruction, operand_dims, arena, error);
    if (!shape)
        return false;
    for (int i = 0; i < sizes->result_count; i++) {
        const HloShape *array = shape->type == HLO_TUPLE ? shape->members.at[i] : shape;
        for (int d = 0; d < array->rank; d++)
            sizes->results[i].at[d] = array->dims[d];
    }
    return true;
}

// ---- Results whose attributes hold for the bounds, and would not verify at smaller sizes

static void set_results(HloRealSizes *sizes, int64_t dim, int64_t size) {
    for (int i = 0; i < sizes->result_count; i++)
        sizes->results[i].at[dim] = size;
}

static void settle_dimension(HloRealSizes *sizes, int d) {
    const HloInstruction *instruction = sizes->instruction;
    int64_t size = *size_of(sizes, 0, d), *result = sizes->results[0].at;
    if (instruction->opcode == HLO_OP_BROADCAST) {
        result[dims_named(sizes, HLO_ATTR_DIMENSIONS).at[d]] = size;
    } else if (instruction->opcode == HLO_OP_SLICE) {
        HloSliceDim range = hlo_attr_slice(instruction).at[d];
        int64_t span = MAX(MIN(range.limit, size) - range.start, 0);
        result[d] = hlo_divide_up(span, range.stride);
    } else if (instruction->opcode == HLO_OP_PAD) {
        HloPaddingDim edge = hlo_attr_padding(instruction).at[d];
        result[d] = MAX(hlo_dilated_size(size, edge.interior + 1) + edge.low + edge.high, 0);
    } else { // dynamic-slice and top-k
        set_results(sizes, d, MIN(result[d], size));
    }
}

static void settle_each_dimension(HloRealSizes *sizes) {
    for (int d = 0; d < sizes->operands[0].rank; d++)
        settle_dimension(sizes, d);
    restore_bounds(sizes, 1);
}

// `packed` is gather's result or scatter's updates.
static void settle_windows(HloRealSizes *sizes, int indices, HloSizes packed) {
    HloIndexing indexing;
    hlo_indexing_decode(&indexing, sizes->instruction);
    if (indexing.vector_dim < sizes->operands[indices].rank)
        restore_bound(sizes, indices, indexing.vector_dim);
    for (int d = 0; d < indexing.operand_rank; d++) {
        HloIndexedDim dim = indexing.operand[d];
        if (dim.batching_dim != HLO_NO_DIM)
            limit(size_of(sizes, indices, dim.batching_dim), *size_of(sizes, 0, d));
        if (dim.window_dim != HLO_NO_DIM)
            limit(&packed.at[dim.window_dim], *size_of(sizes, 0, d));
    }
    for (int d = 0; d < packed.rank; d++)
        if (indexing.indices_dim[d] != HLO_NO_DIM)
            tie(&packed.at[d], size_of(sizes, indices, indexing.indices_dim[d]));
}

static void settle_scatter(HloRealSizes *sizes) {
    int count = operand_count(sizes) / 2, updates = count + 1;
    for (int d = 0; d < sizes->operands[0].rank; d++)
        set_results(sizes, d, tie_all(sizes, 0, count, d));
    for (int d = 0; d < sizes->operands[updates].rank; d++)
        tie_all(sizes, updates, updates + count, d);
    settle_windows(sizes, count, sizes->operands[updates]);
    for (int d = 0; d < sizes->operands[updates].rank; d++)
        tie_all(sizes, updates, updates + count, d);
}

bool hlo_settle_sizes(HloRealSizes *sizes, GError **error) {
    const HloInstruction *instruction = sizes->instruction;
    if (tie_operands(sizes))
        return infer_results(sizes, error);
    switch (hlo_is_call(instruction, HLO_CALL_TOP_K) ? HLO_OP_TOPK : instruction->opcode) {
    case HLO_OP_GET_DIMENSION_SIZE: break;
    case HLO_OP_BROADCAST:
    case HLO_OP_DYNAMIC_SLICE:
    case HLO_OP_PAD:
    case HLO_OP_SLICE:
    case HLO_OP_TOPK: settle_each_dimension(sizes); break;
    case HLO_OP_GATHER: settle_windows(sizes, 1, sizes->results[0]); break;
    case HLO_OP_SCATTER: settle_scatter(sizes); break;
    default: restore_bounds(sizes, 0);
    }
    return true;
}
