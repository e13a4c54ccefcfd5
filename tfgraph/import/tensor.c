// TensorFlow's types, shapes and constants.
#include "tfgraph/import/importer-private.h"

// A larger constant that repeats one number becomes a broadcast.
enum { MOST_REPEATED_ELEMENTS = 16 };

static const struct {
    Tf__DataType tf_type;
    HloType type;
} types[] = {
    {TF__DATA_TYPE__DT_FLOAT, HLO_F32},          {TF__DATA_TYPE__DT_DOUBLE, HLO_F64},
    {TF__DATA_TYPE__DT_HALF, HLO_F16},           {TF__DATA_TYPE__DT_BFLOAT16, HLO_BF16},
    {TF__DATA_TYPE__DT_FLOAT8_E5M2, HLO_F8E5M2}, {TF__DATA_TYPE__DT_FLOAT8_E4M3FN, HLO_F8E4M3FN},
    {TF__DATA_TYPE__DT_COMPLEX64, HLO_C64},      {TF__DATA_TYPE__DT_COMPLEX128, HLO_C128},
    {TF__DATA_TYPE__DT_BOOL, HLO_PRED},          {TF__DATA_TYPE__DT_INT8, HLO_S8},
    {TF__DATA_TYPE__DT_INT16, HLO_S16},          {TF__DATA_TYPE__DT_INT32, HLO_S32},
    {TF__DATA_TYPE__DT_INT64, HLO_S64},          {TF__DATA_TYPE__DT_UINT8, HLO_U8},
    {TF__DATA_TYPE__DT_UINT16, HLO_U16},         {TF__DATA_TYPE__DT_UINT32, HLO_U32},
    {TF__DATA_TYPE__DT_UINT64, HLO_U64},
};

bool type_from_tf(Tf__DataType tf_type, HloType *type) {
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].tf_type == tf_type) {
            *type = types[i].type;
            return true;
        }
    return false;
}

const char *tf_type_name(Tf__DataType tf_type) {
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(&tf__data_type__descriptor, (int)tf_type);
    return value ? value->name : "DT_INVALID";
}

// ---- Shapes

bool tf_shape_allows(const Tf__TensorShapeProto *shape, HloInts dims) {
    if (shape->unknown_rank || shape->n_dim != (size_t)dims.count)
        return shape->unknown_rank;
    for (int d = 0; d < dims.count; d++)
        if (shape->dim[d]->size >= 0 && shape->dim[d]->size != dims.at[d])
            return false;
    return true;
}

const char *tf_shape_text(Node *node, const Tf__TensorShapeProto *shape) {
    if (!shape || shape->unknown_rank)
        return "[...]";
    g_autoptr(GString) text = g_string_new("[");
    for (size_t d = 0; d < shape->n_dim; d++) {
        g_string_append(text, d > 0 ? "," : "");
        if (shape->dim[d]->size < 0)
            g_string_append_c(text, '?');
        else
            g_string_append_printf(text, "%" PRId64, shape->dim[d]->size);
    }
    return hlo_arena_strdup(node->importer->arena, g_string_append_c(text, ']')->str);
}

bool dims_from_tf(Node *node, const Tf__TensorShapeProto *shape, Ints *dims) {
    bool is_known = !shape->unknown_rank;
    for (size_t d = 0; d < shape->n_dim; d++) {
        push(node, dims, shape->dim[d]->size);
        is_known &= shape->dim[d]->size >= 0;
    }
    return is_known;
}

// ---- Constants

// The items of a tensor's list for its type. On a little-endian machine, an element is the first
// bytes of its item.
typedef struct {
    const void *at;
    size_t count, item_bytes;
} Items;

#define ITEMS(tensor, field, parts)                                                                \
    ((Items){(tensor)->field, (tensor)->n_##field / (parts), (parts) * sizeof *(tensor)->field})

static Items items_of(const Tf__TensorProto *tensor, HloType type) {
    size_t bytes = hlo_type_bytes(type);
    if (tensor->tensor_content.len > 0)
        return (Items){tensor->tensor_content.data, tensor->tensor_content.len / bytes, bytes};
    switch (type) {
    case HLO_F32: return ITEMS(tensor, float_val, 1);
    case HLO_F64: return ITEMS(tensor, double_val, 1);
    case HLO_F16:
    case HLO_BF16: return ITEMS(tensor, half_val, 1);
    case HLO_F8E5M2:
    case HLO_F8E4M3FN: return (Items){tensor->float8_val.data, tensor->float8_val.len, 1};
    case HLO_C64: return ITEMS(tensor, scomplex_val, 2);
    case HLO_C128: return ITEMS(tensor, dcomplex_val, 2);
    case HLO_PRED: return ITEMS(tensor, bool_val, 1);
    case HLO_S64: return ITEMS(tensor, int64_val, 1);
    case HLO_U32: return ITEMS(tensor, uint32_val, 1);
    case HLO_U64: return ITEMS(tensor, uint64_val, 1);
    default: return ITEMS(tensor, int_val, 1);
    }
}

// A short list is filled out with its last item, and an empty one with zeros.
static HloInstruction *build_items(Node *node, HloType type, HloInts dims, Items items) {
    g_autoptr(HloLiteral) literal = hlo_literal_new(type, dims);
    size_t bytes = hlo_type_bytes(type);
    char *element = literal->data;
    for (size_t i = 0; i < (size_t)literal->elements; i++, element += bytes) {
        if (items.count == 0)
            memset(element, 0, bytes);
        else
            memcpy(element, (const char *)items.at + MIN(i, items.count - 1) * items.item_bytes,
                   bytes);
        if (type == HLO_PRED)
            *element = *element != 0;
    }
    return hlo_build_constant(node->b, literal);
}

HloInstruction *convert_const(Node *node) {
    const Tf__AttrValue *value = required_attr(node, "value", TF__ATTR_VALUE__VALUE_TENSOR);
    if (!value)
        return NULL;
    const Tf__TensorProto *tensor = value->tensor;
    HloType type;
    Ints dims = {0};
    if (!type_from_tf(tensor->dtype, &type))
        return node_unsupported(node, "the type %s is not supported", tf_type_name(tensor->dtype));
    if (tensor->tensor_shape && !dims_from_tf(node, tensor->tensor_shape, &dims))
        return node_fail(node, "its shape is not fully known");
    const HloShape *shape = hlo_builder_array_shape(node->b, type, view(dims));
    Items items = items_of(tensor, type);
    size_t raw_bytes = tensor->tensor_content.len;
    if (failed(node) || items.count > (size_t)shape->elements ||
        (raw_bytes > 0 && raw_bytes != (size_t)shape->bytes))
        return node_fail(node, "expected %" PRId64 " elements, found %zu", shape->elements,
                         items.count);
    if (items.count <= 1 && shape->elements > MOST_REPEATED_ELEMENTS)
        return broadcast_to(node, build_items(node, type, HLO_NO_INTS, items), view(dims));
    if (shape->bytes > HLO_MAX_FILE_BYTES)
        return node_unsupported(node, "the constant is larger than the limit of 2 GiB");
    return build_items(node, type, view(dims), items);
}
