#pragma once

#include "libgraph/binding.h"

#pragma GCC visibility push(hidden)

// Makes dynamic whatever is computed from dynamic dimensions of the instructions in `sources`.
// `bounds` lists the sizes of those dimensions. The module is tidy before and after.
bool spread_dynamic_dims(HloModule *module, const GPtrArray *sources, HloInts bounds,
                         GError **error);

// The dimensions of a reshape's result that must be dynamic, given those of its operand.
bool reshape_find_dynamic_dims(const HloInstruction *reshape, HloInts bounds, uint64_t *dynamic,
                               GError **error);
// Turns the reshape into a dynamic-reshape that computes those sizes.
void reshape_compute_sizes(HloInstruction *reshape, HloInts bounds);

// Adds an instruction with an inferred shape, for operands that are known to suit it.
HloInstruction *add_inferred(HloOpcode opcode, HloInstruction *const *operands, int count,
                             const HloAttribute *attribute);

#pragma GCC visibility pop
