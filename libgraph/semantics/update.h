// Which elements an update writes. A loop that fills a large array a row at a time does so in
// place, and whoever watches it must not read the whole array again on each turn.
#pragma once

#include "libgraph/ir.h"

// Neighbouring elements, by row-major position.
typedef struct {
    int64_t start, count;
} HloStretch;

// Whether an instruction of a verified module gives its first operand, a large array, with a small
// part replaced. It is then a dynamic-update-slice or a scatter, or a fusion that ends in one and
// does not compute where that writes.
bool hlo_is_partial_update(const HloInstruction *instruction);
// Whether that operand of a dynamic-update-slice or a scatter says where it writes.
static inline bool hlo_update_is_index(const HloInstruction *update, int place) {
    return update->opcode == HLO_OP_SCATTER ? place == 1 : place >= 2;
}
// Sets `stretches`, an array of HloStretch, to what such an update writes for these operands. They
// are in order, and none overlaps another.
void hlo_update_list_stretches(const HloInstruction *instruction, HloLiteral *const *operands,
                               GArray *stretches);
// By id: whether the value may hold an array that is updated so. To keep a reference to it makes
// the next update copy it. The caller frees the array.
bool *hlo_module_find_updated(const HloModule *module);

// A start index that the program computed, moved to where a slice of `size` fits in `extent`.
static inline int64_t hlo_clamped_start(const HloLiteral *starts, int64_t position, int64_t size,
                                        int64_t extent) {
    double start = hlo_literal_get_double(starts, position);
    return (int64_t)CLAMP(start, 0, (double)MAX(extent - size, 0));
}
