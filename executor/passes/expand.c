// Rewrites instructions that only a library kernel could run as ones that fuse.
#include "executor/passes/passes-private.h"

#include "libgraph/calls/targets.h"
#include "libgraph/semantics/indexing.h"
#include "libgraph/semantics/manual.h"

enum { SHORTEST_LONG_WINDOW = 16 };

// A bitcast reads its operand in the order of its layout, and fills its result in the order of its
// own.
static HloInstruction *expand_bitcast(HloInstruction *bitcast) {
    HloInstruction *operand = hlo_operand(bitcast, 0);
    const HloShape *from = operand->shape, *to = bitcast->shape;
    if (!hlo_shape_is_array(to) || from->type != to->type || from->elements != to->elements)
        return NULL;
    int64_t to_memory[HLO_MAX_RANK], from_memory[HLO_MAX_RANK], dims_in_memory[HLO_MAX_RANK];
    for (int d = 0; d < from->rank; d++)
        to_memory[d] = hlo_shape_minor_dim(from, from->rank - 1 - d);
    for (int d = 0; d < to->rank; d++) {
        int64_t dim = hlo_shape_minor_dim(to, to->rank - 1 - d);
        dims_in_memory[d] = to->dims[dim];
        from_memory[dim] = d;
    }
    HloInstruction *stored = add_transpose(bitcast, operand, (HloInts){to_memory, from->rank});
    stored = add_reshape(bitcast, stored, (HloInts){dims_in_memory, to->rank});
    return add_transpose(bitcast, stored, (HloInts){from_memory, to->rank});
}

static HloInstruction *add_index(const HloInstruction *origin, int64_t value) {
    return add_constant(origin, hlo_literal_new_integer(HLO_S64, value));
}

// Element `place` of the scatter's one index vector, as an s64.
static HloInstruction *add_start(const HloInstruction *scatter, int place) {
    HloInstruction *indices = hlo_operand(scatter, 1);
    HloInstruction *vector = add_reshape(scatter, indices, HLO_INTS(indices->shape->elements));
    HloInstruction *slice = hlo_add_beside(scatter, HLO_OP_SLICE,
                                           array_beside(scatter, indices->shape->type, HLO_INTS(1)),
                                           HLO_OPERANDS(vector));
    hlo_attr_set_slice(slice, (HloSlice){&(HloSliceDim){place, place + 1, 1}, 1});
    return hlo_add_beside(scatter, HLO_OP_CONVERT, array_beside(scatter, HLO_S64, HLO_NO_INTS),
                          HLO_OPERANDS(add_reshape(scatter, slice, HLO_NO_INTS)));
}

// `so_far`, and 0 <= start <= last.
static HloInstruction *add_bounds_check(const HloInstruction *origin, HloInstruction *so_far,
                                        HloInstruction *start, int64_t last) {
    HloInstruction *clamped =
        hlo_add_beside(origin, HLO_OP_CLAMP, start->shape,
                       HLO_OPERANDS(add_index(origin, 0), start, add_index(origin, last)));
    HloInstruction *inside =
        hlo_add_beside(origin, HLO_OP_COMPARE, so_far->shape, HLO_OPERANDS(clamped, start));
    hlo_attr_set_int(inside, HLO_ATTR_DIRECTION, HLO_EQ);
    return hlo_add_beside(origin, HLO_OP_AND, so_far->shape, HLO_OPERANDS(so_far, inside));
}

static bool overwrites(const HloComputation *combiner) {
    return combiner->instructions.count == 2 && combiner->root == combiner->parameters.at[1];
}

static bool has_one_window(const HloInstruction *scatter) {
    if (scatter->operands.count != 3 || !hlo_shape_is_array(scatter->shape))
        return false;
    const HloComputation *combiner = scatter->called.at[0];
    int64_t index_count = hlo_operand(scatter, 1)->shape->elements;
    return index_count > 0 &&
           index_count == hlo_attr_ints(scatter, HLO_ATTR_SCATTER_DIMS_TO_OPERAND_DIMS).count &&
           hlo_attr_ints(scatter, HLO_ATTR_INPUT_BATCHING_DIMS).count == 0 &&
           scatter->shape->elements > 0 &&
           hlo_operand(scatter, 0)->shape->type == scatter->shape->type &&
           hlo_operand(scatter, 2)->shape->type == scatter->shape->type &&
           combiner->root->shape->type == scatter->shape->type &&
           (overwrites(combiner) || (hlo_computation_sole_operation(combiner) != HLO_OP_UNKNOWN &&
                                     combiner->root->attributes.count == 0));
}

// JAX's `x.at[i].set(y)`. A window that is out of bounds writes back what was there.
static HloInstruction *expand_scatter(HloInstruction *scatter) {
    HloInstruction *operand = hlo_operand(scatter, 0), *update = hlo_operand(scatter, 2);
    HloIndexing indexing;
    hlo_indexing_decode(&indexing, scatter);
    int rank = operand->shape->rank;
    int64_t sizes[HLO_MAX_RANK];
    HloInstruction *operands[2 + HLO_MAX_RANK], **starts = operands + 2;
    HloInstruction *inside = add_constant(scatter, hlo_literal_new_integer(HLO_PRED, true));
    for (int d = 0; d < rank; d++) {
        int place = indexing.operand[d].start;
        sizes[d] = hlo_indexing_window_size(&indexing, d, update->shape->dims);
        starts[d] = place >= 0 ? add_start(scatter, place) : add_index(scatter, 0);
        if (place >= 0)
            inside =
                add_bounds_check(scatter, inside, starts[d], operand->shape->dims[d] - sizes[d]);
    }
    HloInts window = {sizes, rank};
    HloInstruction *fresh = add_reshape(scatter, update, window);
    operands[1] = operand;
    HloInstruction *old =
        hlo_add_beside(scatter, HLO_OP_DYNAMIC_SLICE, fresh->shape, operands + 1, 1 + rank);
    hlo_attr_set_ints(old, HLO_ATTR_DYNAMIC_SLICE_SIZES, window);
    if (!overwrites(scatter->called.at[0]))
        fresh = hlo_add_beside(scatter, scatter->called.at[0]->root->opcode, old->shape,
                               HLO_OPERANDS(old, fresh));
    operands[0] = operand;
    operands[1] = hlo_add_beside(
        scatter, HLO_OP_SELECT, old->shape,
        HLO_OPERANDS(add_broadcast(scatter, inside, window, HLO_NO_INTS), fresh, old));
    return hlo_add_beside(scatter, HLO_OP_DYNAMIC_UPDATE_SLICE, scatter->shape, operands, 2 + rank);
}

static bool tiles_its_dimension(HloWindowDim dim, int64_t size) {
    return !dim.pad_low && !dim.pad_high && dim.base_dilation == 1 && dim.window_dilation == 1 &&
           !dim.reversed && (dim.size == size || (dim.size == dim.stride && size % dim.size == 0));
}

// Windows that tile their input are dimensions of it. That is the better form for global pooling,
// and where a window is too long to be written out and lies along memory.
static HloInstruction *expand_tiling_window(HloInstruction *pool) {
    HloInstruction *input = hlo_operand(pool, 0);
    int rank = input->shape->rank;
    if (pool->operands.count != 2 || !hlo_shape_is_array(pool->shape) || 2 * rank > HLO_MAX_RANK)
        return NULL;
    int64_t dims[HLO_MAX_RANK], reduced[HLO_MAX_RANK];
    int dim_count = 0, reduced_count = 0;
    bool is_global = true, lies_along_memory = false;
    for (int d = 0; d < rank; d++) {
        HloWindowDim dim = hlo_attr_window(pool).at[d];
        int64_t places = pool->shape->dims[d];
        if (!tiles_its_dimension(dim, input->shape->dims[d]))
            return NULL;
        is_global &= places == 1 || dim.size == 1;
        if (input->shape->dims[d] > 1)
            lies_along_memory = dim.size >= SHORTEST_LONG_WINDOW;
        if (places != 1)
            dims[dim_count++] = places;
        if (places == 1 || dim.size > 1) {
            reduced[reduced_count++] = dim_count;
            dims[dim_count++] = dim.size;
        }
    }
    if (!is_global && !lies_along_memory)
        return NULL;
    HloInstruction *reduce =
        add_reduce(pool, add_reshape(pool, input, (HloInts){dims, dim_count}), hlo_operand(pool, 1),
                   pool->called.at[0], (HloInts){reduced, reduced_count});
    return add_reshape(pool, reduce, hlo_shape_dims(pool->shape));
}

// The edge of a manual region cuts or joins an array, even where its shape stays the same.
static bool passes_operand_on(const HloInstruction *call) {
    return hlo_instruction_is_annotation(call) && hlo_manual_edge(call) == HLO_NO_EDGE &&
           call->operands.count == 1 && !hlo_instruction_has_side_effect(call) &&
           hlo_shape_equal(call->shape, hlo_operand(call, 0)->shape);
}

static HloInstruction *expand(HloInstruction *instruction, void *data) {
    switch (instruction->opcode) {
    case HLO_OP_BITCAST: return expand_bitcast(instruction);
    case HLO_OP_REDUCE_WINDOW: return expand_tiling_window(instruction);
    case HLO_OP_SCATTER: return has_one_window(instruction) ? expand_scatter(instruction) : NULL;
    case HLO_OP_CUSTOM_CALL:
        return passes_operand_on(instruction) ? hlo_operand(instruction, 0) : NULL;
    default: return NULL;
    }
}

bool pass_expand(HloModule *module, GError **error) {
    rewrite_module(module, expand, NULL);
    return true;
}
