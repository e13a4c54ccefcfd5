// Brings a contraction to its simplest form and chooses the method for it.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/contraction/methods-private.h"

#include <stdlib.h>

// Integers wrap, so sums of the result's width are enough, and their sign does not matter.
static HloType sum_type_of(const HloType types[HLO_SIDES]) {
    bool any_float = false, any_complex = false, any_double = false;
    for (HloSide side = 0; side < HLO_SIDES; side++) {
        any_float |= hlo_type_is_float(types[side]);
        any_complex |= hlo_type_is_complex(types[side]);
        any_double |= hlo_type_real_part(types[side]) == HLO_F64;
    }
    if (any_complex)
        return any_double ? HLO_C128 : HLO_C64;
    if (any_float)
        return any_double ? HLO_F64 : HLO_F32;
    return hlo_type_bytes(types[HLO_OUT]) == 8 ? HLO_U64 : HLO_U32;
}

void hlo_contraction_init(HloContraction *contraction, HloType lhs, HloType rhs, HloType out) {
    HloType sum = sum_type_of((const HloType[]){lhs, rhs, out});
    bool stays_bf16 =
        lhs == HLO_BF16 && rhs == HLO_BF16 && sum == HLO_F32 && hlo_cpu_has_avx512_bf16();
    contraction->input_type = stays_bf16 ? HLO_BF16 : sum;
    contraction->sum_type = sum;
    bool has_same_bits = hlo_type_is_integer(out) && hlo_type_is_integer(sum) &&
                         hlo_type_bytes(out) == hlo_type_bytes(sum);
    contraction->out_type = has_same_bits ? sum : out;
    hlo_contraction_reset_axes(contraction);
}

const char *hlo_contraction_library(const HloInstruction *instruction) {
    HloType sum = sum_type_of((const HloType[]){hlo_operand(instruction, 0)->shape->type,
                                                hlo_operand(instruction, 1)->shape->type,
                                                instruction->shape->type});
    return hlo_type_is_integer(sum) || (sum == HLO_F32 && hlo_cpu_has_avx512()) ? NULL : "OpenBLAS";
}

static void reset(HloAxes *axes) {
    axes->size = 1;
    axes->count = 0;
}

void hlo_contraction_reset_axes(HloContraction *contraction) {
    reset(&contraction->batch);
    reset(&contraction->rows);
    reset(&contraction->columns);
    reset(&contraction->depth);
}

// Orders the axes as they lie on one side, and joins neighbours that are one axis on every side.
static void simplify(HloAxes *axes, HloSide leading) {
    for (int i = 1; i < axes->count; i++) {
        HloAxis axis = axes->at[i];
        int place = i;
        for (; place && llabs(axes->at[place - 1].strides[leading]) < llabs(axis.strides[leading]);
             place--)
            axes->at[place] = axes->at[place - 1];
        axes->at[place] = axis;
    }
    int kept = 0;
    for (int i = 0; i < axes->count; i++) {
        HloAxis axis = axes->at[i];
        bool joins = kept > 0;
        for (HloSide side = 0; joins && side < HLO_SIDES; side++)
            joins = axes->at[kept - 1].strides[side] == axis.strides[side] * axis.size;
        if (joins)
            axis.size *= axes->at[--kept].size;
        axes->at[kept++] = axis;
    }
    axes->count = kept;
}

static void swap_strides(HloAxes *axes) {
    for (int i = 0; i < axes->count; i++) {
        int64_t *strides = axes->at[i].strides, lhs = strides[HLO_LHS];
        strides[HLO_LHS] = strides[HLO_RHS];
        strides[HLO_RHS] = lhs;
    }
}

static void copy_axes(HloAxes *to, const HloAxes *from) {
    memcpy(to, from, offsetof(HloAxes, at) + from->count * sizeof(HloAxis));
}

static void swap_operands(HloContraction *contraction) {
    char *lhs = contraction->data[HLO_LHS];
    contraction->data[HLO_LHS] = contraction->data[HLO_RHS];
    contraction->data[HLO_RHS] = lhs;
    HloAxes rows;
    copy_axes(&rows, &contraction->rows);
    copy_axes(&contraction->rows, &contraction->columns);
    copy_axes(&contraction->columns, &rows);
    swap_strides(&contraction->batch);
    swap_strides(&contraction->rows);
    swap_strides(&contraction->columns);
    swap_strides(&contraction->depth);
}

static void normalize(HloContraction *contraction) {
    simplify(&contraction->batch, HLO_OUT);
    simplify(&contraction->rows, HLO_OUT);
    simplify(&contraction->columns, HLO_OUT);
    HloAxis row = hlo_axes_innermost(&contraction->rows),
            column = hlo_axes_innermost(&contraction->columns);
    if (row.size > 1 && (column.size == 1 || row.strides[HLO_OUT] < column.strides[HLO_OUT]))
        swap_operands(contraction);
    // Where rhs is read along its columns, the order of the depth matters only to lhs.
    bool along_columns = hlo_axes_innermost(&contraction->columns).strides[HLO_RHS] == 1;
    simplify(&contraction->depth, along_columns ? HLO_LHS : HLO_RHS);
}

bool hlo_contract(HloRuntime *runtime, HloContraction *contraction, GError **error) {
    if (!contraction->batch.size || !contraction->rows.size || !contraction->columns.size ||
        !contraction->depth.size)
        return true;
    normalize(contraction);
#ifdef __x86_64__
    if (hlo_suits_streams(contraction))
        return hlo_contract_in_streams(runtime, contraction, error);
    if (hlo_suits_tiles(contraction) && !hlo_suits_loops(contraction))
        return hlo_contract_in_tiles(runtime, contraction, error);
#endif
    return hlo_suits_loops(contraction) ? hlo_contract_in_loops(runtime, contraction, error)
                                        : hlo_contract_in_blocks(runtime, contraction, error);
}
