// Protobuf messages of any type, on top of protobuf-c: safe reading, the text format, and building.
// It is for hloscope's own libraries. Messages live in an arena, and are never freed one by one.
#pragma once

#include "libgraph/arena.h"
#include "libgraph/bounds.h"
#include "libgraph/error.h"

#include <protobuf-c/protobuf-c.h>

// Of messages in messages. There is room for the deepest tuple inside a snapshot.
enum { HLO_MAX_MESSAGE_DEPTH = HLO_MAX_NESTING + 20 };

// ---- Reading. `origin` names the input in errors.

// Whether the bytes start as a binary message does, and as no text does.
bool hlo_message_looks_binary(const char *data, size_t length);

// Refuses a message that nests too deeply, or that would take far more memory than its size.
void *hlo_message_unpack(HloArena *arena, const ProtobufCMessageDescriptor *type, const void *data,
                         size_t length, const char *origin, GError **error);

// The text format. `text` has a NUL after its `length` bytes. A field or enum value that `type`
// lacks is skipped; unless it is empty, it is listed in `unknown_fields` with tag 0 and its name as
// data.
void *hlo_message_parse(HloArena *arena, const ProtobufCMessageDescriptor *type, const char *text,
                        size_t length, const char *origin, GError **error);

// ---- Writing

void hlo_message_pack(GString *out, const ProtobufCMessage *message);
void hlo_message_print(GString *out, const ProtobufCMessage *message);

// ---- Building

void *hlo_message_new(HloArena *arena, const ProtobufCMessageDescriptor *type);

// Appends a zeroed item to a repeated field and returns its place. The field must have been grown
// by this alone, since its room is implied by its count.
void *hlo_message_grow(HloArena *arena, size_t *count, void *items_address, size_t item_bytes);

// The new last item of a repeated field, to assign to.
#define HLO_MESSAGE_ADD(arena, message, field)                                                     \
    (*(__typeof__((message)->field))hlo_message_grow(arena, &(message)->n_##field,                 \
                                                     &(message)->field, sizeof *(message)->field))
