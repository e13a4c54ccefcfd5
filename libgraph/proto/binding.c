#include "libgraph/proto/binding-private.h"

#include "libgraph/proto/message.h"

Xla__BindingList *bindings_to_message(HloArena *arena, const HloBindings *bindings) {
    Xla__BindingList *list = hlo_message_new(arena, &xla__binding_list__descriptor);
    HLO_EACH (binding, *bindings) {
        Xla__Binding *entry = hlo_message_new(arena, &xla__binding__descriptor);
        entry->dynamic_param_num = binding.size.number;
        HLO_EACH (index, binding.size.index)
            HLO_MESSAGE_ADD(arena, entry, dynamic_param_index) = index;
        entry->target_param_num = binding.target.number;
        HLO_EACH (index, binding.target.index)
            HLO_MESSAGE_ADD(arena, entry, target_param_index) = index;
        entry->target_param_dim_num = binding.dimension;
        HLO_MESSAGE_ADD(arena, list, entries) = entry;
    }
    return list;
}

HloBindings *bindings_from_message(const Xla__BindingList *message, GError **error) {
    g_autoptr(HloBindings) bindings = hlo_bindings_new();
    for (size_t i = 0; i < message->n_entries; i++) {
        const Xla__Binding *entry = message->entries[i];
        HloBinding binding = {
            .size = {entry->dynamic_param_num,
                     {entry->dynamic_param_index, (int)entry->n_dynamic_param_index}},
            .target = {entry->target_param_num,
                       {entry->target_param_index, (int)entry->n_target_param_index}},
            .dimension = entry->target_param_dim_num,
        };
        if (!hlo_bindings_add(bindings, &binding, error))
            return NULL;
    }
    return g_steal_pointer(&bindings);
}

GBytes *hlo_bindings_to_proto(const HloBindings *bindings) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    GString *packed = g_string_new(NULL);
    hlo_message_pack(packed, &bindings_to_message(arena, bindings)->base);
    return g_string_free_to_bytes(packed);
}

HloBindings *hlo_bindings_from_proto(GBytes *proto, GError **error) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    const Xla__BindingList *message =
        hlo_message_unpack(arena, &xla__binding_list__descriptor, g_bytes_get_data(proto, NULL),
                           g_bytes_get_size(proto), "DynamicParameterBindingProto", error);
    return message ? bindings_from_message(message, error) : NULL;
}
