// The fields of a message, reached through their descriptors.
#pragma once

#include "libgraph/proto/message.h"
#include "libgraph/text/scanner-private.h"

typedef const ProtobufCFieldDescriptor Field;

#pragma GCC visibility push(hidden)

size_t field_item_bytes(Field *field);
// How many values the field has. A plain field that holds its default has none.
size_t field_count(const ProtobufCMessage *message, Field *field);
// Where value `index` is. A plain field has its value at 0, default or not.
const void *field_item(const ProtobufCMessage *message, Field *field, size_t index);
// Where to put the value of a plain field, or one more of a repeated field.
void *field_add(HloArena *arena, ProtobufCMessage *message, Field *field);
// Makes a repeated or bytes field borrow all its values, which take `bytes`.
void field_set_all(ProtobufCMessage *message, Field *field, const void *items, size_t bytes);

// The value of a number, bool or enum at `item`.
int64_t field_get_integer(Field *field, const void *item);
void field_set_integer(Field *field, void *item, int64_t value);
// The value of a string or bytes at `item`. Setting copies it.
ProtobufCBinaryData field_get_bytes(Field *field, const void *item);
void field_set_bytes(HloArena *arena, Field *field, void *item, const char *bytes, size_t length);

// Any value but a message, as the text format spells it.
void field_print_scalar(GString *out, Field *field, const void *item);
// Reads a number or a bool.
bool field_scan_number(Scanner *s, Field *field, void *item);

// Advances `*at`. False where no whole varint lies before `end`.
bool wire_read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value);

#pragma GCC visibility pop
