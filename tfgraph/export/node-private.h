// What a node says of its instruction, apart from its place in the graph.
#pragma once

#include "libgraph/ir.h"
#include "tfgraph/graph.pb-c.h"

#pragma GCC visibility push(hidden)

// A node with its op and attributes. It lives in `arena`, and borrows from the module.
Tf__NodeDef *node_describe(HloArena *arena, const HloInstruction *instruction);
// `key` and `value` are borrowed.
void node_set_string(HloArena *arena, Tf__NodeDef *node, const char *key, const char *value);

#pragma GCC visibility pop
