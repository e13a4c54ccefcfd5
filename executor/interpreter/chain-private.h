// While nobody watches, element-wise steps on large arrays are put off, and then run together, a
// block at a time. What nothing else holds by then stays in the cache, and never becomes an array.
// The loops are those of single steps, so the values are too.
//
// A step that is put off gives a promise: an array whose `data` is NULL until the chain has run.
// Tuples, calls and loops pass promises on like any value.
#pragma once

#include "executor/kernels/kernel-private.h"

typedef struct Chain Chain;

#pragma GCC visibility push(hidden)

Chain *chain_new(HloRuntime *runtime);
void chain_free(Chain *chain);

// Whether the instruction, of static shapes, is of a kind and a size to be put off.
bool chain_takes(const HloInstruction *instruction);
// As hlo_kernel_execute, for such an instruction.
HloLiteral *chain_add(Chain *chain, HloKernel *kernel, HloLiteral *const *operands, GError **error);
// Call it before any other kernel. It runs the chain, unless that can wait.
bool chain_make_way(Chain *chain, const HloInstruction *instruction, HloLiteral *const *operands,
                    GError **error);
// Keeps every promise that is still held.
bool chain_run(Chain *chain, GError **error);
// Breaks them, after a failure.
void chain_clear(Chain *chain);

#pragma GCC visibility pop
