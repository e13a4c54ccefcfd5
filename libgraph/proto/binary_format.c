// Protobuf's binary format. A message is a run of fields, each a varint `number << 3 | wire type`
// and then a varint, 8 bytes, a varint length with that many bytes, or 4 bytes.
//
// protobuf-c recurses and allocates without limit, so it sees only what has been looked over here.
#include "libgraph/proto/field-private.h"

enum {
    LEADING_BYTES = 1024, // no name is so long that a tag does not follow within these
    SPARE_BYTES = 16 << 20,
    MOST_GROWTH = 100, // real modules grow 10 to 30 times as they are unpacked
};

bool hlo_message_looks_binary(const char *data, size_t length) {
    for (size_t i = 0; i < MIN(length, LEADING_BYTES); i++)
        if (g_ascii_iscntrl(data[i]) && !g_ascii_isspace(data[i]))
            return true;
    return false;
}

typedef struct {
    const uint8_t *start;
    const char *origin;
    GError **error;
} Survey;

bool wire_read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && *at < end; shift += 7) {
        *value |= (uint64_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80)
            return true;
    }
    return false;
}

// Reads up to a field's payload, whose length is 0 for a varint.
static bool read_field_head(const uint8_t **at, const uint8_t *end, uint64_t *tag,
                            uint64_t *length) {
    if (!wire_read_varint(at, end, tag) || *tag < 8 || *tag > UINT32_MAX)
        return false;
    *length = 0;
    switch (*tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT: return wire_read_varint(at, end, &(uint64_t){0});
    case PROTOBUF_C_WIRE_TYPE_64BIT: *length = 8; return true;
    case PROTOBUF_C_WIRE_TYPE_32BIT: *length = 4; return true;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED: return wire_read_varint(at, end, length);
    default: return false;
    }
}

static bool survey(const Survey *s, const ProtobufCMessageDescriptor *type, const uint8_t *at,
                   const uint8_t *end, int depth) {
    if (depth > HLO_MAX_MESSAGE_DEPTH)
        return hlo_fail(s->error, HLO_ERROR_LIMIT, "%s: messages nest deeper than the limit of %d",
                        s->origin, HLO_MAX_MESSAGE_DEPTH);
    while (at < end) {
        ptrdiff_t offset = at - s->start;
        uint64_t tag, length;
        if (!read_field_head(&at, end, &tag, &length) || length > (uint64_t)(end - at))
            return hlo_fail(s->error, HLO_ERROR_INVALID,
                            "%s: the proto is cut short or damaged, in the field at byte %td",
                            s->origin, offset);
        Field *field = protobuf_c_message_descriptor_get_field(type, (unsigned)(tag >> 3));
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE &&
            !survey(s, field->descriptor, at, at + length, depth + 1))
            return false;
        at += length;
    }
    return true;
}

typedef struct {
    HloArena *arena;
    size_t bytes_left;
    bool spent;
} Budget;

static void *allocate(void *data, size_t bytes) {
    Budget *budget = data;
    budget->spent |= bytes > budget->bytes_left;
    if (budget->spent)
        return NULL;
    budget->bytes_left -= bytes;
    return hlo_arena_alloc(budget->arena, bytes);
}

static void leave_to_arena(void *data, void *pointer) {
}

void *hlo_message_unpack(HloArena *arena, const ProtobufCMessageDescriptor *type, const void *data,
                         size_t length, const char *origin, GError **error) {
    const uint8_t *bytes = data;
    if (!survey(&(Survey){bytes, origin, error}, type, bytes, bytes + length, 0))
        return NULL;
    Budget budget = {arena, SPARE_BYTES + MOST_GROWTH * length};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
    void *message = protobuf_c_message_unpack(type, &allocator, length, bytes);
    if (budget.spent)
        hlo_fail(error, HLO_ERROR_LIMIT,
                 "%s: the proto needs more memory than the limit of %d times its size", origin,
                 MOST_GROWTH);
    else if (!message)
        hlo_fail(error, HLO_ERROR_INVALID, "%s: the proto's fields are not those of a %s", origin,
                 type->short_name);
    return budget.spent ? NULL : message;
}

void hlo_message_pack(GString *out, const ProtobufCMessage *message) {
    size_t start = out->len;
    g_string_set_size(out, start + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, (uint8_t *)out->str + start);
}
