// Shape inference: what an instruction's operands, attributes and callees say of its result.
#pragma once

#include "libgraph/ir.h"

// Checks the instruction and returns the shape that it must have, in its module's arena. Dynamic
// dimensions carry over from the operands; layouts are not inferred.
//
// What nothing else decides, such as the type of a convert or the dimensions of a reshape, is taken
// from the instruction's own shape. For other opcodes that shape may be NULL.
const HloShape *hlo_infer_shape(const HloInstruction *instruction, GError **error);
