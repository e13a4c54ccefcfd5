// Carries attributes to and from the fields that fields.def gives them.
#include "libgraph/proto/convert-private.h"

enum { MOST_OPCODES = 5, MOST_STEPS = 3 };

typedef struct {
    const char *name, *path;
    bool is_required;
    const char *prefix;
    void (*spell)(GString *out, const InstructionProto *proto);
    bool (*encode)(Encoder *e, InstructionProto *proto);
    HloOpcode opcodes[MOST_OPCODES]; // 0 ends it; that is `parameter`, which no row lists
} Row;

static const Row rows[] = {
#define OP(id) HLO_OP_##id
#define BATCH_NORMS OP(BATCH_NORM_GRAD), OP(BATCH_NORM_INFERENCE), OP(BATCH_NORM_TRAINING)
#define REQUIRED(name, path, ...) {name, path, true, .opcodes = {__VA_ARGS__}},
#define OPTIONAL(name, path, ...) {name, path, false, .opcodes = {__VA_ARGS__}},
#define LOWERED(name, path, prefix) {name, path, false, prefix},
#define SYNTAX(name, path, syntax, ...)                                                            \
    {name, path, false, NULL, spell_##syntax, encode_##syntax, {__VA_ARGS__}},
#include "libgraph/proto/fields.def"
};

// A row with its names looked up.
typedef struct {
    const Row *row;
    HloAttrKey key;
    Field *holders[MOST_STEPS]; // the messages on the way to `field`, ending with NULL
    Field *field;
} Route;

typedef struct {
    Route *at;
    int count, capacity;
} RouteList;

struct Routes {
    HloArena *arena;
    GString *text;
    RouteList by_opcode[HLO_OPCODE_COUNT]; // each is filled when first needed
};

Routes *routes_new(void) {
    Routes *routes = g_new0(Routes, 1);
    routes->arena = hlo_arena_new();
    routes->text = g_string_new(NULL);
    return routes;
}

void routes_free(Routes *routes) {
    hlo_arena_free(routes->arena);
    g_string_free(routes->text, true);
    g_free(routes);
}

static bool row_applies(const Row *row, HloOpcode opcode, const RouteList *earlier) {
    bool listed = !row->opcodes[0];
    for (int i = 0; i < MOST_OPCODES && row->opcodes[i]; i++)
        listed |= row->opcodes[i] == opcode;
    for (int i = 0; listed && i < earlier->count; i++)
        listed = !g_str_equal(earlier->at[i].row->name, row->name) &&
                 !g_str_equal(earlier->at[i].row->path, row->path);
    return listed;
}

static Route look_up(const Row *row) {
    Route route = {row, hlo_attr_from_name(row->name, strlen(row->name))};
    if ((row->prefix || row->spell) && hlo_attrs[route.key].kind != HLO_VALUE_TEXT)
        route.key = HLO_ATTR_UNKNOWN; // it only shares its name with a typed one
    g_auto(GStrv) steps = g_strsplit(row->path, ".", MOST_STEPS);
    for (int i = 0; steps[i]; i++) {
        const ProtobufCMessageDescriptor *type = &xla__hlo_instruction_proto__descriptor;
        if (i > 0)
            type = (route.holders[i - 1] = route.field)->descriptor;
        route.field = protobuf_c_message_descriptor_get_field_by_name(type, steps[i]);
        g_assert(route.field);
    }
    return route;
}

static const RouteList *routes_for(Routes *routes, HloOpcode opcode) {
    RouteList *list = &routes->by_opcode[opcode];
    if (list->count == 0)
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            if (row_applies(&rows[i], opcode, list))
                HLO_APPEND(routes->arena, *list, look_up(&rows[i]));
    return list;
}

// ---- From fields

static void set_text(HloInstruction *instruction, HloAttrKey key, const char *name,
                     const char *text) {
    if (hlo_attrs[key].kind == HLO_VALUE_TEXT && key != HLO_ATTR_UNKNOWN)
        hlo_attr_set_text(instruction, key, text);
    else
        hlo_attr_set_unknown(instruction, name, text);
}

// Its place among the attribute's words, or -1.
static int64_t word_from_field(const Route *route, const void *item) {
    bool is_spelled = route->field->type == PROTOBUF_C_TYPE_STRING;
    const char *const *words = hlo_attrs[route->key].words;
    for (int i = 0; words[i]; i++)
        if (is_spelled ? g_str_equal(words[i], *(char *const *)item) : i == *(const int *)item)
            return i;
    return -1;
}

static void take_integer(HloInstruction *instruction, const Route *route, int64_t value) {
    if (route->row->is_required || value != hlo_attrs[route->key].absent ||
        route->field->type == PROTOBUF_C_TYPE_STRING)
        hlo_attr_set_int(instruction, route->key, value);
}

// False where the value has no type of ours, and so must be kept as text.
static bool take_typed(HloInstruction *instruction, const Route *route,
                       const ProtobufCMessage *message) {
    Field *field = route->field;
    int count = (int)field_count(message, field);
    if (count == 0 && field->label == PROTOBUF_C_LABEL_REPEATED) {
        if (route->row->is_required && hlo_attrs[route->key].kind == HLO_VALUE_INTS)
            hlo_attr_set_ints(instruction, route->key, HLO_NO_INTS);
        return true;
    }
    const void *item = field_item(message, field, 0);
    switch (hlo_attrs[route->key].kind) {
    case HLO_VALUE_INT:
    case HLO_VALUE_BOOL: take_integer(instruction, route, field_get_integer(field, item)); break;
    case HLO_VALUE_FLOAT: hlo_attr_set_float(instruction, route->key, *(const float *)item); break;
    case HLO_VALUE_INTS: hlo_attr_set_ints(instruction, route->key, (HloInts){item, count}); break;
    case HLO_VALUE_WORD:
        if (word_from_field(route, item) < 0)
            return false;
        take_integer(instruction, route, word_from_field(route, item));
        break;
    case HLO_VALUE_STRING: {
        ProtobufCBinaryData bytes = field_get_bytes(field, item);
        hlo_attr_set(instruction, &(HloAttribute){route->key, (int)bytes.len, .items = bytes.data});
        break;
    }
    default: return false;
    }
    return true;
}

static const ProtobufCMessage *find_holder(const Route *route, const InstructionProto *proto) {
    const ProtobufCMessage *message = &proto->base;
    for (Field *const *step = route->holders; *step && message; step++)
        message = *(void *const *)field_item(message, *step, 0);
    return message;
}

void attributes_from_proto(Routes *routes, HloInstruction *instruction,
                           const InstructionProto *proto) {
    const RouteList *list = routes_for(routes, instruction->opcode);
    for (const Route *route = list->at; route < list->at + list->count; route++) {
        const Row *row = route->row;
        const ProtobufCMessage *holder = find_holder(route, proto);
        if (row->spell)
            row->spell(routes->text, proto);
        else if (holder && (row->opcodes[0] || field_count(holder, route->field) > 0) &&
                 !take_typed(instruction, route, holder))
            spell_field(routes->text, holder, route->field, row->prefix);
        if (routes->text->len == 0)
            continue;
        set_text(instruction, route->key, row->name, routes->text->str);
        g_string_truncate(routes->text, 0);
    }
}

// ---- To fields

static ProtobufCMessage *make_holder(Encoder *e, const Route *route, InstructionProto *proto) {
    ProtobufCMessage *message = &proto->base;
    for (Field *const *step = route->holders; *step; step++) {
        void **inner = field_add(e->arena, message, *step);
        message = *inner ? *inner : (*inner = hlo_message_new(e->arena, (*step)->descriptor));
    }
    return message;
}

static void put_typed(Encoder *e, const HloAttribute *attribute, ProtobufCMessage *message,
                      Field *field) {
    const HloAttrInfo *info = &hlo_attrs[attribute->key];
    if (info->kind == HLO_VALUE_INTS) {
        field_set_all(message, field, attribute->items, attribute->count * sizeof(int64_t));
        return;
    }
    void *item = field_add(e->arena, message, field);
    if (info->kind == HLO_VALUE_FLOAT)
        *(float *)item = (float)attribute->real;
    else if (info->kind == HLO_VALUE_STRING)
        field_set_bytes(e->arena, field, item, attribute->items, attribute->count);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        *(const char **)item = info->words[attribute->integer];
    else
        field_set_integer(field, item, attribute->integer);
}

// Leaves `proto` as it was where the text is not understood.
static bool put_text(Encoder *e, const Route *route, const char *text, InstructionProto *proto) {
    InstructionProto before = *proto;
    Scanner *s = encoder_start(e, text);
    const Row *row = route->row;
    if ((row->encode ? row->encode(e, proto)
                     : encode_field(e, make_holder(e, route, proto), route->field, row->prefix)) &&
        scan_peek(s) == '\0')
        return true;
    *proto = before;
    return false;
}

static bool put(Encoder *e, const RouteList *list, const HloAttribute *attribute,
                InstructionProto *proto) {
    bool is_text = hlo_attrs[attribute->key].kind == HLO_VALUE_TEXT;
    for (const Route *route = list->at; route < list->at + list->count; route++) {
        if (is_text && g_str_equal(route->row->name, hlo_attr_name(attribute)))
            return put_text(e, route, attribute->items, proto);
        if (!is_text && route->key == attribute->key) {
            put_typed(e, attribute, make_holder(e, route, proto), route->field);
            return true;
        }
    }
    return false;
}

static bool travels_apart(const HloInstruction *instruction, const HloAttribute *attribute) {
    HloValueKind kind = hlo_attrs[attribute->key].kind;
    if (attribute->key == HLO_ATTR_UNKNOWN)
        return instruction->opcode == HLO_OP_UNKNOWN && parser_names_callees(attribute->name);
    return attribute->key == HLO_ATTR_OPCODE || kind == HLO_VALUE_SLICE ||
           kind == HLO_VALUE_PADDING || kind == HLO_VALUE_WINDOW || kind == HLO_VALUE_DIM_LABELS;
}

// XLA wants the messages of an opcode to be there, and takes a missing number for 0.
static void put_usual(Encoder *e, const Route *route, InstructionProto *proto) {
    ProtobufCMessage *holder = make_holder(e, route, proto);
    int64_t usual = hlo_attrs[route->key].absent;
    if (route->field->label != PROTOBUF_C_LABEL_REPEATED &&
        hlo_attrs[route->key].kind <= HLO_VALUE_WORD)
        put_typed(e, &(HloAttribute){route->key, .integer = usual}, holder, route->field);
}

void attributes_to_proto(Routes *routes, Encoder *e, const HloInstruction *instruction,
                         InstructionProto *proto) {
    const RouteList *list = routes_for(routes, instruction->opcode);
    for (const Route *route = list->at; route < list->at + list->count; route++)
        if (route->row->opcodes[0])
            put_usual(e, route, proto);
    HLO_EACH (attribute, instruction->attributes)
        if (!travels_apart(instruction, &attribute) && !put(e, list, &attribute, proto))
            encoder_omit(e, hlo_attr_name(&attribute));
}
