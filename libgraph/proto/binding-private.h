// Dynamic parameter bindings as a message, which a module's proto also holds.
#pragma once

#include "libgraph/binding.h"
#include "libgraph/proto/xla.pb-c.h"

#pragma GCC visibility push(hidden)

Xla__BindingList *bindings_to_message(HloArena *arena, const HloBindings *bindings);
HloBindings *bindings_from_message(const Xla__BindingList *message, GError **error);

#pragma GCC visibility pop
