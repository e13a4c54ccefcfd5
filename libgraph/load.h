// Modules from files and to files, in any of their forms.
#pragma once

#include "libgraph/text.h"

// What a snapshot holds beside its module. Both lists are of HloLiteral, with tuples flattened.
typedef struct {
    GPtrArray *arguments; // NULL unless the file was a snapshot
    GPtrArray *results;   // what XLA computed, or NULL
} HloSnapshot;

void hlo_snapshot_clear(HloSnapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HloSnapshot, hlo_snapshot_clear)

// Reads a module, telling its form by its content. "-" is standard input. `snapshot` may be NULL.
HloModule *hlo_module_load(const char *path, HloSnapshot *snapshot, GError **error);
// The same from memory, taking over `data`, which has a NUL after its `length` bytes.
HloModule *hlo_module_load_take(char *data, size_t length, const char *origin,
                                HloSnapshot *snapshot, GError **error);

// Writes the form that the name's ending asks for, and otherwise text.
bool hlo_module_save(const HloModule *module, const char *path, HloPrintFlags flags,
                     GError **error);
