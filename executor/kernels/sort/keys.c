// Reads a comparator as a comparison of keys. JAX writes one key as `f(a) < f(b)`, where f makes
// NaNs and zeros canonical, and several as `f(a) < f(b) or (f(a) == f(b) and ...)`.
#include "executor/kernels/sort/sort-private.h"

#include <math.h>

enum { MOST_VISITS = 1024 };

// Whether `left` is a function of even parameters, and `right` is the same of their odd partners.
static bool mirrors(const HloInstruction *left, const HloInstruction *right, int *visits) {
    if (++*visits > MOST_VISITS || left->opcode != right->opcode ||
        !hlo_shape_equal(left->shape, right->shape))
        return false;
    if (left->opcode == HLO_OP_PARAMETER)
        return left->parameter_number % 2 == 0 &&
               right->parameter_number == left->parameter_number + 1;
    if (left->opcode == HLO_OP_CONSTANT)
        return left->literal && right->literal &&
               hlo_literal_identical(left->literal, right->literal);
    if (left->operands.count != right->operands.count || !hlo_attrs_equal(left, right) ||
        left->called.count != right->called.count ||
        (left->called.count && left->called.at[0] != right->called.at[0]))
        return false;
    for (int i = 0; i < left->operands.count; i++)
        if (!mirrors(hlo_operand(left, i), hlo_operand(right, i), visits))
            return false;
    return true;
}

static bool compares(const HloInstruction *instruction, HloDirection direction) {
    return instruction->opcode == HLO_OP_COMPARE &&
           hlo_attr_int(instruction, HLO_ATTR_DIRECTION) == direction;
}

static bool is_total(const HloInstruction *compare) {
    return hlo_attr_int(compare, HLO_ATTR_COMPARISON_TYPE) == HLO_COMPARE_TOTAL_ORDER;
}

static bool is_constant(const HloInstruction *instruction, double *value) {
    if (instruction->opcode != HLO_OP_CONSTANT || !instruction->literal)
        return false;
    *value = hlo_literal_get_double(instruction->literal, 0);
    return true;
}

// Takes the selects that make the NaNs and zeros of a parameter canonical, and sets the key to
// order the parameter itself that way. Anything else is left to be computed.
static void absorb_selects(HloSortKey *key) {
    HloSortKey plain = *key;
    const HloInstruction *tested = NULL;
    for (; plain.value->opcode == HLO_OP_SELECT; plain.value = hlo_operand(plain.value, 2)) {
        const HloInstruction *test = hlo_operand(plain.value, 0);
        double replacement, other;
        if (test->opcode != HLO_OP_COMPARE || is_total(test) ||
            (tested && tested != hlo_operand(test, 0)) ||
            !is_constant(hlo_operand(plain.value, 1), &replacement))
            return;
        tested = hlo_operand(test, 0);
        if (compares(test, HLO_NE) && hlo_operand(test, 1) == tested && isnan(replacement) &&
            !signbit(replacement))
            plain.nans_are_greatest = true;
        else if (compares(test, HLO_EQ) && is_constant(hlo_operand(test, 1), &other) &&
                 other == 0 && replacement == 0)
            plain.zeros_differ = false;
        else
            return;
    }
    if (plain.value == tested)
        *key = plain;
}

static bool read_key(const HloInstruction *compare, HloSortKey *key) {
    if (!compares(compare, HLO_LT) && !compares(compare, HLO_GT))
        return false;
    for (int first = 0; first < 2; first++) {
        const HloInstruction *value = hlo_operand(compare, first);
        if (mirrors(value, hlo_operand(compare, !first), &(int){0})) {
            *key = (HloSortKey){value, value->shape->type, compares(compare, HLO_GT) != first,
                                is_total(compare)};
            if (hlo_type_is_float(key->type) && hlo_type_bytes(key->type) > 1)
                absorb_selects(key);
            return !hlo_type_is_complex(key->type);
        }
    }
    return false;
}

// In `compare or (tie and rest)`, the rest; NULL if `clause` is no such second half.
static const HloInstruction *tie_breaker(const HloInstruction *compare,
                                         const HloInstruction *clause) {
    for (int i = 0; clause->opcode == HLO_OP_AND && i < 2; i++) {
        const HloInstruction *tie = hlo_operand(clause, i);
        if (compares(tie, HLO_EQ) && is_total(tie) == is_total(compare) &&
            hlo_operand(tie, 0) == hlo_operand(compare, 0) &&
            hlo_operand(tie, 1) == hlo_operand(compare, 1))
            return hlo_operand(clause, !i);
    }
    return NULL;
}

int hlo_find_sort_keys(const HloComputation *comparator, HloSortKey keys[HLO_MAX_SORT_KEYS]) {
    const HloInstruction *rest = comparator->root;
    for (int count = 0; rest && count < HLO_MAX_SORT_KEYS; count++) {
        if (rest->opcode != HLO_OP_OR)
            return read_key(rest, &keys[count]) ? count + 1 : 0;
        int first = hlo_operand(rest, 0)->opcode != HLO_OP_COMPARE;
        if (!read_key(hlo_operand(rest, first), &keys[count]))
            return 0;
        rest = tie_breaker(hlo_operand(rest, first), hlo_operand(rest, !first));
    }
    return 0;
}
