// Protobuf's text format:
//
//   message := { name [ ':' ] ( value | '[' [ value { ',' value } ] ']' ) [ ',' | ';' ] }
//   value := '{' message '}' | '<' message '>' | number | word | quoted { quoted }
#include "libgraph/proto/field-private.h"
#include "libgraph/text.h"

#include <errno.h>
#include <math.h>

typedef struct {
    Scanner scan;
    HloArena *arena;
    GString *piece, *string;
} Reader;

static const char *terminated(Reader *r, Span span) {
    return g_string_append_len(g_string_truncate(r->piece, 0), span.at, (gssize)span.length)->str;
}

static bool at_quote(Scanner *s) {
    return scan_peek(s) == '"' || *s->at == '\'';
}

static bool read_strings(Reader *r) {
    g_string_truncate(r->string, 0);
    do {
        if (!scan_string(&r->scan, r->piece))
            return false;
        g_string_append_len(r->string, r->piece->str, (gssize)r->piece->len);
    } while (at_quote(&r->scan));
    return true;
}

static bool read_float(Scanner *s, Field *field, void *item) {
    double value;
    if (!scan_double(s, &value))
        return false;
    s->at += *s->at == 'f' || *s->at == 'F';
    if (field->type == PROTOBUF_C_TYPE_FLOAT)
        *(float *)item = (float)value;
    else
        *(double *)item = value;
    return true;
}

static bool read_integer(Scanner *s, Field *field, void *item) {
    bool is_unsigned =
        field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_UINT64;
    bool negative = scan_peek(s) == '-' && !is_unsigned;
    const char *start = s->at;
    if (!g_ascii_isdigit(start[negative]))
        return scan_fail_expected(s, "an integer");
    errno = 0;
    int64_t value = is_unsigned ? (int64_t)g_ascii_strtoull(start, (char **)&s->at, 0)
                                : g_ascii_strtoll(start, (char **)&s->at, 0);
    field_set_integer(field, item, value);
    return (errno != ERANGE && field_get_integer(field, item) == value) ||
           scan_fail(s, start, HLO_ERROR_INVALID, "the number does not fit in %s", field->name);
}

static bool read_bool(Scanner *s, protobuf_c_boolean *value) {
    static const char *const words[] = {"false", "true", "False", "True", "f", "t", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (scan_accept_word(s, words[i])) {
            *value = i % 2;
            return true;
        }
    return scan_fail_expected(s, "true or false");
}

bool field_scan_number(Scanner *s, Field *field, void *item) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_DOUBLE: return read_float(s, field, item);
    case PROTOBUF_C_TYPE_BOOL: return read_bool(s, item);
    default: return read_integer(s, field, item);
    }
}

static void list_as_unknown(Reader *r, ProtobufCMessage *message, Span name) {
    size_t count = message->n_unknown_fields++;
    ProtobufCMessageUnknownField *added =
        hlo_message_grow(r->arena, &count, &message->unknown_fields, sizeof *added);
    added->len = name.length;
    added->data = (uint8_t *)hlo_arena_strndup(r->arena, name.at, name.length);
}

static bool read_enum(Reader *r, ProtobufCMessage *message, Field *field, int *item) {
    if (!g_ascii_isalpha(scan_peek(&r->scan)))
        return read_integer(&r->scan, field, item);
    Span word = scan_word(&r->scan);
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, terminated(r, word));
    *item = known ? known->value : 0;
    if (!known)
        list_as_unknown(r, message, word);
    return true;
}

static bool read_fields(Reader *r, ProtobufCMessage *message, char closer);

// With a NULL `message` this and the next functions skip what they read.
static bool read_braced(Reader *r, ProtobufCMessage *message) {
    Scanner *s = &r->scan;
    char closer = scan_accept(s, '<') ? '>' : '}';
    if (closer == '}' && !scan_expect(s, '{'))
        return false;
    if (++s->depth > HLO_MAX_MESSAGE_DEPTH)
        return scan_fail(s, s->at, HLO_ERROR_LIMIT, "messages nest deeper than the limit of %d",
                         HLO_MAX_MESSAGE_DEPTH);
    bool read = read_fields(r, message, closer) && scan_expect(s, closer);
    s->depth--;
    return read;
}

static bool skip_value(Reader *r) {
    Scanner *s = &r->scan;
    if (scan_peek(s) == '{' || *s->at == '<')
        return read_braced(r, NULL);
    if (at_quote(s))
        return read_strings(r);
    if (scan_word(s).length == 0)
        return scan_fail_expected(s, "a value");
    if (*s->at == '+') // in an exponent
        s->at += 1 + strspn(s->at + 1, "0123456789fF");
    return true;
}

static bool read_value(Reader *r, ProtobufCMessage *message, Field *field) {
    if (!field)
        return skip_value(r);
    void *item = field_add(r->arena, message, field);
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return read_braced(r, *(void **)item = hlo_message_new(r->arena, field->descriptor));
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
        if (!read_strings(r))
            return false;
        field_set_bytes(r->arena, field, item, r->string->str, r->string->len);
        return true;
    case PROTOBUF_C_TYPE_ENUM: return read_enum(r, message, field, item);
    default: return field_scan_number(&r->scan, field, item);
    }
}

static bool read_values(Reader *r, ProtobufCMessage *message, Field *field) {
    Scanner *s = &r->scan;
    if (!scan_accept(s, '['))
        return read_value(r, message, field);
    for (bool first = true; !scan_accept(s, ']'); first = false)
        if ((!first && !scan_expect(s, ',')) || !read_value(r, message, field))
            return false;
    return true;
}

static bool at_empty_message(Scanner ahead) {
    return scan_accept(&ahead, '{') && scan_peek(&ahead) == '}';
}

static bool read_fields(Reader *r, ProtobufCMessage *message, char closer) {
    Scanner *s = &r->scan;
    while (scan_peek(s) != closer) {
        Span name = scan_word(s);
        if (name.length == 0 && *s->at != '[')
            return scan_fail_expected(s, closer ? "a field or the message's end" : "a field");
        if (name.length == 0 && !scan_bracketed(s, &name)) // an extension, or the type of an Any
            return false;
        Field *field = message ? protobuf_c_message_descriptor_get_field_by_name(
                                     message->descriptor, terminated(r, name))
                               : NULL;
        scan_accept(s, ':');
        if (message && !field && !at_empty_message(*s))
            list_as_unknown(r, message, name);
        if (!read_values(r, message, field))
            return false;
        if (!scan_accept(s, ','))
            scan_accept(s, ';');
    }
    return true;
}

void *hlo_message_parse(HloArena *arena, const ProtobufCMessageDescriptor *type, const char *text,
                        size_t length, const char *origin, GError **error) {
    g_autoptr(GString) piece = g_string_new(NULL);
    g_autoptr(GString) string = g_string_new(NULL);
    Reader r = {scanner_new(text, length, origin, error), arena, piece, string};
    void *message = hlo_message_new(arena, type);
    return read_fields(&r, message, '\0') && scan_expect_end(&r.scan) ? message : NULL;
}

static void print_float(GString *out, HloType type, const void *item) {
    double value = hlo_element_get_double(type, item, 0);
    if (isnan(value)) // the format has no way to write a payload
        g_string_append(out, signbit(value) ? "-nan" : "nan");
    else
        hlo_print_element(out, type, item, 0);
}

void field_print_scalar(GString *out, Field *field, const void *item) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES: {
        ProtobufCBinaryData bytes = field_get_bytes(field, item);
        hlo_print_quoted(out, (const char *)bytes.data, bytes.len);
        break;
    }
    case PROTOBUF_C_TYPE_FLOAT: print_float(out, HLO_F32, item); break;
    case PROTOBUF_C_TYPE_DOUBLE: print_float(out, HLO_F64, item); break;
    case PROTOBUF_C_TYPE_UINT64: hlo_print_element(out, HLO_U64, item, 0); break;
    case PROTOBUF_C_TYPE_BOOL: g_string_append(out, *(const int *)item ? "true" : "false"); break;
    default: {
        int64_t value = field_get_integer(field, item);
        const ProtobufCEnumValue *named =
            field->type == PROTOBUF_C_TYPE_ENUM
                ? protobuf_c_enum_descriptor_get_value(field->descriptor, (int)value)
                : NULL;
        if (named)
            g_string_append(out, named->name);
        else
            hlo_print_element(out, HLO_S64, &value, 0);
    }
    }
}

static GString *indent(GString *out, int depth) {
    for (int i = 0; i < depth; i++)
        g_string_append_len(out, "  ", 2);
    return out;
}

static void print_fields(GString *out, const ProtobufCMessage *message, int depth) {
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        Field *field = &message->descriptor->fields[f];
        for (size_t i = 0, count = field_count(message, field); i < count; i++) {
            const void *item = field_item(message, field, i);
            g_string_append(indent(out, depth), field->name);
            if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
                print_fields(g_string_append(out, " {\n"), *(void *const *)item, depth + 1);
                g_string_append_c(indent(out, depth), '}');
            } else {
                field_print_scalar(g_string_append(out, ": "), field, item);
            }
            g_string_append_c(out, '\n');
        }
    }
}

void hlo_message_print(GString *out, const ProtobufCMessage *message) {
    print_fields(out, message, 0);
}
