// A module's generated fusions as kernels of the interpreter. This is how a compiled program is
// traced, stepped and compared: the same code runs on the same values, but each is an array of its
// own.
#pragma once

#include "executor/kernels/kernel.h"

typedef struct CompiledFusions CompiledFusions;

#pragma GCC visibility push(hidden)

CompiledFusions *compiled_fusions_new(const HloModule *module, HloRuntime *runtime, GError **error);
void compiled_fusions_free(CompiledFusions *fusions);
// False where the instruction is not one of them. The kernel must not outlive `fusions`.
bool compiled_fusions_select(const CompiledFusions *fusions, const HloInstruction *instruction,
                             HloKernel *kernel);

#pragma GCC visibility pop
