// Fusions that compute the same thing share one kernel, and so are compiled once.
#include "executor/jit/loops/loops-private.h"

#include "executor/passes/passes-private.h"

static unsigned hash_body(const void *computation) {
    return (unsigned)computation_hash(computation);
}

static int same_body(const void *a, const void *b) {
    return computations_equivalent(a, b);
}

GHashTable *kernel_table_new(void) {
    return g_hash_table_new(hash_body, same_body);
}

LoopKernel *kernel_table_get(GHashTable *table, HloArena *arena, const HloInstruction *fusion,
                             int lanes) {
    LoopKernel *kernel = g_hash_table_lookup(table, fusion->called.at[0]);
    if (!kernel) {
        kernel = lower_fusion(arena, fusion, lanes);
        g_hash_table_insert(table, fusion->called.at[0], kernel);
    }
    return kernel;
}
