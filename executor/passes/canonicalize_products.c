// Folds transposes into the dimension numbers of dots and convolutions, whose kernels read and
// write any order of dimensions without a copy. Only a batch of matrices that are interleaved in
// memory is better taken apart first.
#include "executor/passes/passes-private.h"

#include "libgraph/semantics/dot.h"

enum { SMALLEST_MATRIX_TO_GATHER = 64 };

static HloInts permutation_of(const HloInstruction *transpose) {
    return hlo_attr_ints(transpose, HLO_ATTR_DIMENSIONS);
}

static bool is_plain_transpose(const HloInstruction *instruction) {
    return instruction->opcode == HLO_OP_TRANSPOSE && has_static_shapes(instruction) &&
           instruction->shape->type == hlo_operand(instruction, 0)->shape->type;
}

static HloInstruction *copy_product(const HloInstruction *product, const HloShape *shape,
                                    HloInstruction *lhs, HloInstruction *rhs) {
    HloInstruction *copy = hlo_add_beside(product, product->opcode, shape, HLO_OPERANDS(lhs, rhs));
    HLO_EACH (attribute, product->attributes)
        hlo_attr_set(copy, &attribute);
    return copy;
}

static HloInstruction *copy_without_transpose(const HloInstruction *product, int side) {
    HloInstruction *operands[] = {hlo_operand(product, 0), hlo_operand(product, 1)};
    operands[side] = hlo_operand(operands[side], 0);
    return copy_product(product, product->shape, operands[0], operands[1]);
}

static int count_free_dims(const HloInstruction *dot, int side) {
    return hlo_operand(dot, side)->shape->rank - hlo_attr_ints(dot, hlo_dot_batch_key(side)).count -
           hlo_attr_ints(dot, hlo_dot_contracting_key(side)).count;
}

// The free dimensions of an operand give the result's in order, so they must keep their order.
static bool keeps_free_dims(const HloInstruction *dot, int side, HloInts permutation) {
    int64_t last = -1;
    for (int d = 0; d < permutation.count; d++) {
        if (hlo_ints_find(hlo_attr_ints(dot, hlo_dot_batch_key(side)), d) >= 0 ||
            hlo_ints_find(hlo_attr_ints(dot, hlo_dot_contracting_key(side)), d) >= 0)
            continue;
        if (permutation.at[d] < last)
            return false;
        last = permutation.at[d];
    }
    return true;
}

static void permute_attribute(HloInstruction *dot, HloAttrKey key, HloInts permutation) {
    HloInts dims = hlo_attr_ints(dot, key);
    int64_t permuted[HLO_MAX_RANK];
    for (int i = 0; i < dims.count; i++)
        permuted[i] = permutation.at[dims.at[i]];
    if (dims.count > 0)
        hlo_attr_set_ints(dot, key, (HloInts){permuted, dims.count});
}

// Whether it would read matrices an element at a time, if that dimension of the operand were last.
static bool interleaves_matrices(const HloInstruction *dot, int side, int last) {
    const HloShape *shape = hlo_operand(dot, side)->shape;
    HloInts batch = hlo_attr_ints(dot, hlo_dot_batch_key(side));
    if (hlo_ints_find(batch, last) < 0 || shape->dims[last] <= 1 || !has_static_shapes(dot))
        return false;
    int64_t count = 1;
    HLO_EACH (d, batch)
        count *= shape->dims[d];
    return count > 0 && shape->elements / count >= SMALLEST_MATRIX_TO_GATHER &&
           count_free_dims(dot, side) > 0 &&
           hlo_attr_ints(dot, hlo_dot_contracting_key(side)).count > 0;
}

static HloInstruction *move_batch_to_front(HloInstruction *dot, int side) {
    HloInstruction *operands[] = {hlo_operand(dot, 0), hlo_operand(dot, 1)};
    HloInts batch = hlo_attr_ints(dot, hlo_dot_batch_key(side));
    int rank = operands[side]->shape->rank, next = batch.count;
    int64_t order[HLO_MAX_RANK], places[HLO_MAX_RANK];
    for (int d = 0; d < rank; d++) {
        int in_batch = hlo_ints_find(batch, d);
        places[d] = in_batch >= 0 ? in_batch : next++;
        order[places[d]] = d;
    }
    operands[side] = add_transpose(dot, operands[side], (HloInts){order, rank});
    HloInstruction *moved = copy_product(dot, dot->shape, operands[0], operands[1]);
    permute_attribute(moved, hlo_dot_batch_key(side), (HloInts){places, rank});
    permute_attribute(moved, hlo_dot_contracting_key(side), (HloInts){places, rank});
    return moved;
}

static HloInstruction *fold_into_dot(HloInstruction *dot, int side) {
    HloInts permutation = permutation_of(hlo_operand(dot, side));
    if (!keeps_free_dims(dot, side, permutation) ||
        interleaves_matrices(dot, side, hlo_ints_find(permutation, permutation.count - 1)))
        return NULL;
    HloInstruction *folded = copy_without_transpose(dot, side);
    permute_attribute(folded, hlo_dot_batch_key(side), permutation);
    permute_attribute(folded, hlo_dot_contracting_key(side), permutation);
    return folded;
}

// transpose(a . b) is b . a, where the transpose only swaps the two operands' free dimensions.
static HloInstruction *swap_dot(HloInstruction *transpose, HloInstruction *dot) {
    int batch = hlo_attr_ints(dot, HLO_ATTR_LHS_BATCH_DIMS).count;
    int left = count_free_dims(dot, 0), right = count_free_dims(dot, 1);
    HloInts permutation = permutation_of(transpose);
    for (int d = 0; d < permutation.count; d++) {
        int swapped_dim = d < batch + right ? d + left : d - right;
        if (permutation.at[d] != (d < batch ? d : swapped_dim))
            return NULL;
    }
    HloInstruction *swapped =
        copy_product(dot, transpose->shape, hlo_operand(dot, 1), hlo_operand(dot, 0));
    for (int side = 0; side < 2; side++) {
        if (batch > 0)
            hlo_attr_set_ints(swapped, hlo_dot_batch_key(side),
                              hlo_attr_ints(dot, hlo_dot_batch_key(1 - side)));
        hlo_attr_set_ints(swapped, hlo_dot_contracting_key(side),
                          hlo_attr_ints(dot, hlo_dot_contracting_key(1 - side)));
    }
    return swapped;
}

// Renumbers the dimensions of the input (0), the kernel (1) or the result (2).
static HloInstruction *relabel(HloInstruction *convolution, int part, const int64_t *numbers) {
    HloDimLabels labels = *hlo_attr_dim_labels(convolution);
    int64_t *firsts[] = {&labels.input_batch, &labels.kernel_input_feature, &labels.output_batch};
    int64_t *seconds[] = {&labels.input_feature, &labels.kernel_output_feature,
                          &labels.output_feature};
    int64_t *spatials[] = {labels.input_spatial, labels.kernel_spatial, labels.output_spatial};
    *firsts[part] = numbers[*firsts[part]];
    *seconds[part] = numbers[*seconds[part]];
    for (int d = 0; d < labels.spatial_count; d++)
        spatials[part][d] = numbers[spatials[part][d]];
    hlo_attr_set_dim_labels(convolution, &labels);
    return convolution;
}

static HloInstruction *fold_result_transpose(HloInstruction *transpose) {
    HloInstruction *product = hlo_operand(transpose, 0);
    if (product->users.count > 1 || hlo_instruction_is_root(product) || !has_static_shapes(product))
        return NULL;
    if (product->opcode == HLO_OP_DOT)
        return swap_dot(transpose, product);
    if (product->opcode != HLO_OP_CONVOLUTION)
        return NULL;
    int64_t inverse[HLO_MAX_RANK];
    for (int d = 0; d < transpose->shape->rank; d++)
        inverse[permutation_of(transpose).at[d]] = d;
    return relabel(
        copy_product(product, transpose->shape, hlo_operand(product, 0), hlo_operand(product, 1)),
        2, inverse);
}

static HloInstruction *canonicalize_product(HloInstruction *instruction, void *data) {
    if (is_plain_transpose(instruction))
        return fold_result_transpose(instruction);
    HloInstruction *folded = NULL;
    bool is_dot = instruction->opcode == HLO_OP_DOT;
    for (int side = 0; !folded && side < 2 && (is_dot || instruction->opcode == HLO_OP_CONVOLUTION);
         side++) {
        const HloInstruction *operand = hlo_operand(instruction, side);
        if (is_plain_transpose(operand))
            folded = is_dot ? fold_into_dot(instruction, side)
                            : relabel(copy_without_transpose(instruction, side), side,
                                      permutation_of(operand).at);
        if (!folded && is_dot && interleaves_matrices(instruction, side, operand->shape->rank - 1))
            folded = move_batch_to_front(instruction, side);
    }
    return folded;
}

bool pass_canonicalize_products(HloModule *module, GError **error) {
    rewrite_module(module, canonicalize_product, NULL);
    return true;
}
