#include "libgraph/proto/field-private.h"

void *hlo_message_new(HloArena *arena, const ProtobufCMessageDescriptor *type) {
    void *message = hlo_arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void *hlo_message_grow(HloArena *arena, size_t *count, void *items_address, size_t item_bytes) {
    char *items;
    memcpy(&items, items_address, sizeof items);
    if ((*count & (*count - 1)) == 0) { // room comes in powers of two
        char *grown = hlo_arena_alloc(arena, MAX(2 * *count, 1) * item_bytes);
        items = *count ? memcpy(grown, items, *count * item_bytes) : grown;
        memcpy(items_address, &items, sizeof items);
    }
    return items + (*count)++ * item_bytes;
}

size_t field_item_bytes(Field *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE: return sizeof(int64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE: return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
    default: return sizeof(int32_t);
    }
}

static bool is_default(Field *field, const void *item) {
    if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_BYTES)
        return field_get_bytes(field, item).len == 0;
    return memcmp(item, &(int64_t){0}, field_item_bytes(field)) == 0;
}

size_t field_count(const ProtobufCMessage *message, Field *field) {
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) == field->id;
    return !is_default(field, field_item(message, field, 0));
}

const void *field_item(const ProtobufCMessage *message, Field *field, size_t index) {
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER_P(message, field->offset);
    return G_STRUCT_MEMBER(char *, message, field->offset) + index * field_item_bytes(field);
}

void *field_add(HloArena *arena, ProtobufCMessage *message, Field *field) {
    void *member = G_STRUCT_MEMBER_P(message, field->offset);
    void *quantifier = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return hlo_message_grow(arena, quantifier, member, field_item_bytes(field));
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        *(uint32_t *)quantifier = field->id;
    return member;
}

void field_set_all(ProtobufCMessage *message, Field *field, const void *items, size_t bytes) {
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        G_STRUCT_MEMBER(ProtobufCBinaryData, message, field->offset) =
            (ProtobufCBinaryData){bytes, (uint8_t *)items};
        return;
    }
    G_STRUCT_MEMBER(const void *, message, field->offset) = items;
    G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) = bytes / field_item_bytes(field);
}

int64_t field_get_integer(Field *field, const void *item) {
    if (field->type == PROTOBUF_C_TYPE_UINT32)
        return *(const uint32_t *)item;
    return field_item_bytes(field) == sizeof(int64_t) ? *(const int64_t *)item
                                                      : *(const int32_t *)item;
}

void field_set_integer(Field *field, void *item, int64_t value) {
    if (field_item_bytes(field) == sizeof(int64_t))
        *(int64_t *)item = value;
    else
        *(int32_t *)item = (int32_t)value;
}

ProtobufCBinaryData field_get_bytes(Field *field, const void *item) {
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return *(const ProtobufCBinaryData *)item;
    char *string = *(char *const *)item;
    return (ProtobufCBinaryData){string ? strlen(string) : 0, (uint8_t *)string};
}

void field_set_bytes(HloArena *arena, Field *field, void *item, const char *bytes, size_t length) {
    char *copy = hlo_arena_strndup(arena, bytes, length);
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(ProtobufCBinaryData *)item = (ProtobufCBinaryData){length, (uint8_t *)copy};
    else
        *(char **)item = copy;
}
