// Whether instructions and computations do the same, for computing and compiling them once.
#include "executor/passes/passes-private.h"

#include "libgraph/base/hash.h"

// Comparing callees that call in turn could take exponential time, so those must be one and the
// same.
static bool calls_nothing(const HloComputation *computation) {
    HLO_EACH (instruction, computation->instructions)
        if (instruction->called.count > 0)
            return false;
    return true;
}

bool operations_equivalent(const HloInstruction *a, const HloInstruction *b) {
    if (a->opcode != b->opcode || a->operands.count != b->operands.count ||
        a->called.count != b->called.count || a->parameter_number != b->parameter_number ||
        !hlo_shape_equal(a->shape, b->shape) || !hlo_attrs_equal(a, b))
        return false;
    if (a->opcode == HLO_OP_BITCAST) // its meaning lies in layouts
        return a == b;
    if (a->opcode == HLO_OP_CONSTANT)
        return a == b ||
               (a->literal && b->literal && hlo_literal_identical(a->literal, b->literal));
    for (int i = 0; i < a->called.count; i++) {
        const HloComputation *x = a->called.at[i], *y = b->called.at[i];
        if (x != y && !(calls_nothing(x) && computations_equivalent(x, y)))
            return false;
    }
    return true;
}

bool computations_equivalent(const HloComputation *a, const HloComputation *b) {
    if (a->instructions.count != b->instructions.count || a->root->index != b->root->index)
        return false;
    for (int i = 0; i < a->instructions.count; i++) {
        const HloInstruction *x = a->instructions.at[i], *y = b->instructions.at[i];
        if (!operations_equivalent(x, y))
            return false;
        for (int place = 0; place < x->operands.count; place++)
            if (hlo_operand(x, place)->index != hlo_operand(y, place)->index)
                return false;
    }
    return true;
}

uint64_t computation_hash(const HloComputation *computation) {
    uint64_t hash = 0;
    HLO_EACH (instruction, computation->instructions) {
        hash = hlo_hash_mix(hash, hlo_operation_hash(instruction));
        HLO_EACH (operand, instruction->operands)
            hash = hlo_hash_mix(hash, operand->index);
    }
    return hash;
}
