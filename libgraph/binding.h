// Dynamic parameter binding: a scalar among the entry's parameters holds the real size of a
// dimension of another parameter, whose elements past that size are padding.
//
// In text a binding is TARGET:DIMENSION=SIZE, where each parameter is its number and then any
// tuple index, joined by dots. "1:0=0" says that dimension 0 of parameter 1 has its size in
// parameter 0, and "0.1:0=0.0" says the same of two elements of one tuple.
#pragma once

#include "libgraph/ir.h"

// A parameter, or with `index` a member of one that is a tuple.
typedef struct {
    int64_t number;
    HloInts index;
} HloParameterPart;

typedef struct {
    HloParameterPart size, target;
    int64_t dimension; // of the target
} HloBinding;

// A list for HLO_EACH, in the order of binding.
typedef struct {
    HloBinding *at;
    int count, capacity;

    HloArena *arena;    // private
    GHashTable *places; // private: by the text of a target and its dimension
} HloBindings;

HloBindings *hlo_bindings_new(void);
void hlo_bindings_free(HloBindings *bindings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloBindings, hlo_bindings_free)

// Copies `binding`. Binding one dimension twice is an error.
bool hlo_bindings_add(HloBindings *bindings, const HloBinding *binding, GError **error);
// Adds the bindings that `text` spells, with commas between them.
bool hlo_bindings_add_text(HloBindings *bindings, const char *text, GError **error);
// What holds the dimension's size, or NULL where it is not bound.
const HloParameterPart *hlo_bindings_find(const HloBindings *bindings, HloParameterPart target,
                                          int64_t dimension);
// Whether the entry has each target and dimension, and each size is an integer or float scalar.
bool hlo_bindings_verify(const HloBindings *bindings, const HloModule *module, GError **error);
// The caller frees it.
char *hlo_bindings_to_string(const HloBindings *bindings);

// A binary DynamicParameterBindingProto.
GBytes *hlo_bindings_to_proto(const HloBindings *bindings);
HloBindings *hlo_bindings_from_proto(GBytes *proto, GError **error);

// A module keeps its bindings in its header, as `dynamic_parameter_binding={1:0=0}`, so they are
// cloned, printed and saved with it. This returns a copy, which the caller frees.
HloBindings *hlo_module_get_bindings(const HloModule *module, GError **error);
void hlo_module_set_bindings(HloModule *module, const HloBindings *bindings);
bool hlo_module_has_bindings(const HloModule *module);

// Verifies the module, then turns its bindings into set-dimension-size instructions, and makes
// dynamic every dimension that follows from them. Arguments keep their padded shapes, and results
// get their real sizes. The engines refuse a module with bindings that have not been applied.
// Without bindings, it makes dynamic what follows from a dynamic value but is written as static.
// After a failure the module can only be freed.
bool hlo_module_apply_bindings(HloModule *module, GError **error);
// The same, with the bindings that `texts` spell besides. The list ends with NULL, and may be NULL.
bool hlo_module_bind(HloModule *module, char *const *texts, GError **error);
