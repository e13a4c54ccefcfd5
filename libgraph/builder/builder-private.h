#pragma once

#include "libgraph/builder.h"

struct HloBuilder {
    HloModule *module;
    GError *error;
    GPtrArray *open;      // the computations begun and not ended, innermost last
    GHashTable *reducers; // by opcode and type
    char *next_name;
    const HloMetadata *metadata; // in the module's arena, or NULL
    HloInstruction *stand_in;    // the root of a computation that the finished module drops
};

#pragma GCC visibility push(hidden)

// Records the error unless there is one already. Returns the stand-in.
HloInstruction *builder_fail(HloBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
// `instruction`, or after an error the stand-in. It is an error if it cannot be an operand here.
HloInstruction *builder_operand(HloBuilder *builder, HloInstruction *instruction);
// A checked copy of `shape` in which every array has a layout.
const HloShape *builder_own_shape(HloBuilder *builder, const HloShape *shape);

#pragma GCC visibility pop
