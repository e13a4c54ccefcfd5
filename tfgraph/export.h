// HLO as a GraphDef, for TensorBoard. docs/tensorboard.md describes the nodes.
#pragma once

#include "libgraph/scope.h"

typedef struct HloGraphDefBuilder HloGraphDefBuilder;

// With HLO_SCOPES_FLAT every instruction is kept. Otherwise a reducer of one operation becomes an
// attribute of its caller.
HloGraphDefBuilder *hlo_graphdef_builder_new(HloScopeNesting nesting);
void hlo_graphdef_builder_free(HloGraphDefBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloGraphDefBuilder, hlo_graphdef_builder_free)

// These copy what they need. A top-level scope whose name an earlier call has used gets a number.
void hlo_graphdef_builder_add_module(HloGraphDefBuilder *builder, const HloModule *module);
// Adds one computation of a tidy module, with those that it calls.
void hlo_graphdef_builder_add_computation(HloGraphDefBuilder *builder,
                                          const HloComputation *computation);

int hlo_graphdef_builder_node_count(const HloGraphDefBuilder *builder);
// The binary GraphDef so far. It lasts until the builder changes.
const void *hlo_graphdef_builder_bytes(const HloGraphDefBuilder *builder, size_t *length);

// Writes protobuf's text format if the name ends in .pbtxt, and otherwise the binary one.
bool hlo_graphdef_builder_save(const HloGraphDefBuilder *builder, const char *path, GError **error);
// Makes `folder` a run that TensorBoard opens, replacing the graph that an earlier call left there.
bool hlo_graphdef_builder_save_run(const HloGraphDefBuilder *builder, const char *folder,
                                   GError **error);
