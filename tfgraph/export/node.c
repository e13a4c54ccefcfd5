#include "tfgraph/export/node-private.h"

#include "libgraph/proto/message.h"
#include "libgraph/text.h"

// A node being written, and room for the text of its next value.
typedef struct {
    HloArena *arena;
    Tf__NodeDef *node;
    GString *text;
} Draft;

static Tf__AttrValue *add_attribute(HloArena *arena, Tf__NodeDef *node, const char *key,
                                    Tf__AttrValue__ValueCase kind) {
    Tf__AttrEntry *entry = hlo_message_new(arena, &tf__attr_entry__descriptor);
    entry->key = (char *)key;
    entry->value = hlo_message_new(arena, &tf__attr_value__descriptor);
    entry->value->value_case = kind;
    HLO_MESSAGE_ADD(arena, node, attr) = entry;
    return entry->value;
}

void node_set_string(HloArena *arena, Tf__NodeDef *node, const char *key, const char *value) {
    value = value ? value : "";
    add_attribute(arena, node, key, TF__ATTR_VALUE__VALUE_S)->s =
        (ProtobufCBinaryData){strlen(value), (uint8_t *)value};
}

static char *take_text(Draft *d) {
    char *text = hlo_arena_strdup(d->arena, d->text->str);
    g_string_truncate(d->text, 0);
    return text;
}

static void set_from_text(Draft *d, const char *key) {
    node_set_string(d->arena, d->node, key, take_text(d));
}

static void set_in_capitals(Draft *d, const char *key, const char *value) {
    g_string_ascii_up(g_string_append(d->text, value));
    set_from_text(d, key);
}

static void set_integer(Draft *d, const char *key, int64_t value) {
    add_attribute(d->arena, d->node, key, TF__ATTR_VALUE__VALUE_I)->i = value;
}

static Tf__ListValue *set_list(Draft *d, const char *key) {
    return add_attribute(d->arena, d->node, key, TF__ATTR_VALUE__VALUE_LIST)->list =
               hlo_message_new(d->arena, &tf__list_value__descriptor);
}

static const char *word_of(const HloInstruction *instruction, HloAttrKey key) {
    return hlo_attrs[key].words[hlo_attr_int(instruction, key)];
}

static void set_op(Draft *d, const HloInstruction *instruction) {
    const char *name = instruction->opcode == HLO_OP_COMPARE
                           ? hlo_comparison_name(hlo_attr_int(instruction, HLO_ATTR_DIRECTION))
                           : hlo_instruction_opcode_name(instruction);
    g_string_append(d->text, "Hlo");
    for (const char *c = name; *c; c++)
        if (g_ascii_isalnum(*c))
            g_string_append_c(d->text,
                              c > name && g_ascii_isalnum(c[-1]) ? *c : g_ascii_toupper(*c));
    if (instruction->opcode == HLO_OP_FUSION)
        g_string_append(d->text, word_of(instruction, HLO_ATTR_FUSION_KIND) + strlen("k"));
    d->node->op = take_text(d);
}

// TensorBoard labels edges from this. A tuple is one output, of no rank.
static void set_output_shape(Draft *d, const HloShape *shape) {
    Tf__TensorShapeProto *proto = hlo_message_new(d->arena, &tf__tensor_shape_proto__descriptor);
    proto->unknown_rank = !hlo_shape_is_array(shape);
    for (int i = 0; i < shape->rank; i++) {
        Tf__Dim *dim = hlo_message_new(d->arena, &tf__dim__descriptor);
        dim->size = hlo_shape_is_dynamic_dim(shape, i) ? -1 : shape->dims[i];
        HLO_MESSAGE_ADD(d->arena, proto, dim) = dim;
    }
    Tf__ListValue *list = set_list(d, "_output_shapes");
    HLO_MESSAGE_ADD(d->arena, list, shape) = proto;
}

static void describe_shape(Draft *d, const HloShape *shape) {
    set_in_capitals(d, "type", hlo_type_name(shape->type));
    set_output_shape(d, shape);
    int64_t order[HLO_MAX_RANK];
    for (int i = 0; i < shape->rank; i++)
        order[i] = hlo_shape_minor_dim(shape, i);
    if (shape->type == HLO_TUPLE || shape->layout_details || shape->dynamic)
        hlo_print_shape(d->text, shape, HLO_PRINT_DEFAULT); // the order alone would say too little
    else
        hlo_print_ints(d->text, (HloInts){order, shape->rank});
    set_from_text(d, "layout");
}

static void describe_source(Draft *d, const HloInstruction *instruction) {
    node_set_string(d->arena, d->node, "tf_op_name", instruction->metadata->op_name);
    node_set_string(d->arena, d->node, "tf_op_type", instruction->metadata->op_type);
    HloSourcePosition position;
    if (!hlo_instruction_source(instruction, &position))
        return;
    node_set_string(d->arena, d->node, "source_file", position.file);
    set_integer(d, "source_line", position.line);
}

static void describe_attribute(Draft *d, const HloAttribute *attribute) {
    const HloAttrInfo *info = &hlo_attrs[attribute->key];
    switch (attribute->key) {
    case HLO_ATTR_DIRECTION:
    case HLO_ATTR_FUSION_KIND: break; // these are in the op
    case HLO_ATTR_DIMENSIONS: {
        Tf__ListValue *list = set_list(d, "dims");
        list->n_i = attribute->count;
        list->i = (int64_t *)attribute->items;
        break;
    }
    case HLO_ATTR_DISTRIBUTION: set_in_capitals(d, "dist", info->words[attribute->integer]); break;
    case HLO_ATTR_CUSTOM_CALL_TARGET:
        node_set_string(d->arena, d->node, info->name, attribute->items);
        break;
    default:
        if (info->kind == HLO_VALUE_INT) {
            set_integer(d, info->name, attribute->integer);
        } else if (info->kind != HLO_VALUE_STRING && info->kind != HLO_VALUE_TEXT) {
            hlo_print_attribute_value(d->text, attribute);
            set_from_text(d, attribute->key == HLO_ATTR_COMPARISON_TYPE ? "order" : info->name);
        }
    }
}

Tf__NodeDef *node_describe(HloArena *arena, const HloInstruction *instruction) {
    g_autoptr(GString) text = g_string_new(NULL);
    Draft d = {arena, hlo_message_new(arena, &tf__node_def__descriptor), text};
    set_op(&d, instruction);
    describe_shape(&d, instruction->shape);
    describe_source(&d, instruction);
    HLO_EACH (attribute, instruction->attributes)
        describe_attribute(&d, &attribute);
    if (hlo_opcodes[instruction->opcode].operand_count == HLO_ANY_OPERAND_COUNT)
        set_integer(&d, "arg_num", instruction->operands.count);
    if (instruction->literal && hlo_shape_is_scalar(instruction->shape)) {
        hlo_print_literal(text, instruction->literal, -1);
        set_from_text(&d, "value");
    }
    return d.node;
}
