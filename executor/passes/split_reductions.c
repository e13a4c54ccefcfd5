// Makes a reduction into one that keeps a piece of a reduced dimension, and a short one over the
// pieces. Where a long reduction has few results, threads can then share it, and a sum drifts less.
// Where it runs down the columns of a large array, it then reads memory nearly in order.
#include "executor/passes/passes-private.h"

#include "executor/passes/fusible-private.h"

enum {
    LONG_REDUCTION = 1 << 13,
    MANY_RESULTS = 512,
    MOST_PIECES = 64,
    FEWEST_PIECES = 4,
    LARGE_INPUT = 1 << 18,
    ROWS_IN_A_PIECE = 32, // about as many streams as a processor prefetches
};

static int64_t count_pieces(int64_t size, int64_t most) {
    for (int64_t pieces = MIN(size, most); pieces >= MAX(FEWEST_PIECES, most / MOST_PIECES);
         pieces--)
        if (size % pieces == 0)
            return pieces;
    return 0;
}

// Dimension `dim` becomes [pieces, rest].
static HloInstruction *split_at(HloInstruction *reduce, int dim, int64_t pieces) {
    HloInstruction *operand = hlo_operand(reduce, 0);
    HloInts reduced = hlo_attr_ints(reduce, HLO_ATTR_DIMENSIONS);
    int64_t dims[HLO_MAX_RANK], shifted[HLO_MAX_RANK], place_of_pieces = dim;
    for (int d = 0; d < operand->shape->rank; d++)
        dims[d + (d > dim)] = operand->shape->dims[d];
    dims[dim + 1] = dims[dim] / pieces;
    dims[dim] = pieces;
    for (int i = 0; i < reduced.count; i++) {
        shifted[i] = reduced.at[i] + (reduced.at[i] >= dim);
        place_of_pieces -= reduced.at[i] < dim;
    }
    HloInstruction *identity =
        add_constant(reduce, reducer_identity(reorderable_operation(reduce), reduce->shape->type));
    HloInstruction *cut = add_reshape(reduce, operand, (HloInts){dims, operand->shape->rank + 1});
    HloInstruction *partial =
        add_reduce(reduce, cut, identity, reduce->called.at[0], (HloInts){shifted, reduced.count});
    return add_reduce(reduce, partial, hlo_operand(reduce, 1), reduce->called.at[0],
                      HLO_INTS(place_of_pieces));
}

// The outermost dimension of any length, if it is a reduced one; or -1.
static int first_reduced_dim(const HloInstruction *reduce) {
    const HloShape *input = hlo_operand(reduce, 0)->shape;
    for (int d = 0; d < input->rank; d++)
        if (input->dims[d] >= FEWEST_PIECES)
            return hlo_ints_find(hlo_attr_ints(reduce, HLO_ATTR_DIMENSIONS), d) >= 0 ? d : -1;
    return -1;
}

static HloInstruction *split(HloInstruction *reduce, void *data) {
    if (reduce->opcode != HLO_OP_REDUCE || fusion_role(reduce) != ROLE_ROOT ||
        reorderable_operation(reduce) == HLO_OP_UNKNOWN)
        return NULL;
    const HloShape *input = hlo_operand(reduce, 0)->shape, *result = reduce->shape;
    bool rounds_pieces = hlo_type_is_float(result->type) && hlo_type_bytes(result->type) < 4;
    if (rounds_pieces || input->rank == HLO_MAX_RANK)
        return NULL;
    int dim = first_reduced_dim(reduce);
    if (dim < 0)
        return NULL;
    int64_t length = input->elements / result->elements, pieces = 0;
    bool has_rows_to_share =
        result->rank > 0 && result->elements / result->dims[result->rank - 1] >= FEWEST_PIECES;
    if (length >= LONG_REDUCTION && !has_rows_to_share && result->elements < MANY_RESULTS)
        pieces = count_pieces(input->dims[dim], MOST_PIECES);
    else if (input->elements >= LARGE_INPUT && result->elements >= MANY_RESULTS &&
             input->dims[dim] > MOST_PIECES * 2)
        pieces = count_pieces(input->dims[dim], input->dims[dim] / ROWS_IN_A_PIECE);
    return pieces ? split_at(reduce, dim, pieces) : NULL;
}

bool pass_split_reductions(HloModule *module, GError **error) {
    g_auto(Roles) roles = roles_find(module);
    HLO_EACH (computation, module->computations)
        if (roles.is_stepped[computation->id])
            rewrite_computation(computation, &roles, split, NULL);
    return true;
}
