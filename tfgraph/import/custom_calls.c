#include "tfgraph/import/importer-private.h"

static const HloShape *result_shape(Node *node, Tf__DataType tf_type,
                                    const Tf__TensorShapeProto *shape) {
    HloType type = HLO_F32;
    Ints dims = {0};
    if (!type_from_tf(tf_type, &type) || !dims_from_tf(node, shape, &dims))
        node_unsupported(node, "a result of %s%s is not supported", tf_type_name(tf_type),
                         tf_shape_text(node, shape));
    return hlo_builder_array_shape(node->b, type, view(dims));
}

static HloInstruction *build_call(Node *node, const char *target_attr, HloCustomCallSpec spec) {
    const Tf__AttrValue *config = node_attr(node, "backend_config", TF__ATTR_VALUE__VALUE_S);
    if (config && config->s.len > 0) {
        spec.backend_config = (const char *)config->s.data;
        spec.backend_config_length = config->s.len;
    }
    required_attr(node, target_attr, TF__ATTR_VALUE__VALUE_S);
    spec.target = attr_string(node, target_attr, "");
    return hlo_build_custom_call(node->b, &spec, node->inputs.at, node->inputs.count);
}

HloInstruction *convert_custom_call(Node *node) {
    const Tf__AttrValue *type = required_attr(node, "dtype", TF__ATTR_VALUE__VALUE_TYPE);
    const Tf__AttrValue *shape = required_attr(node, "shape", TF__ATTR_VALUE__VALUE_SHAPE);
    if (failed(node))
        return NULL;
    return build_call(node, "target_name",
                      (HloCustomCallSpec){.shape = result_shape(node, type->type, shape->shape)});
}

// Its operands are row-major, and one result is not in a tuple.
HloInstruction *convert_custom_call_v2(Node *node) {
    const Tf__AttrValue *types = required_attr(node, "result_dtypes", TF__ATTR_VALUE__VALUE_LIST);
    const Tf__AttrValue *shapes = required_attr(node, "result_shapes", TF__ATTR_VALUE__VALUE_LIST);
    if (failed(node) || types->list->n_type != shapes->list->n_shape)
        return node_fail(node, "expected as many result_shapes as result_dtypes");
    int count = (int)types->list->n_type;
    const HloShape **results = HLO_NEW(node->importer->arena, const HloShape *, count);
    for (int i = 0; i < count; i++)
        results[i] = result_shape(node, types->list->type[i], shapes->list->shape[i]);
    const HloShape **layouts = HLO_NEW(node->importer->arena, const HloShape *, node->inputs.count);
    for (int i = 0; i < node->inputs.count; i++)
        layouts[i] =
            hlo_builder_array_shape(node->b, type_of(input(node, i)), dims_of(input(node, i)));

    HloCustomCallSpec spec = {
        .shape = count == 1 ? results[0] : hlo_builder_tuple_shape(node->b, results, count),
        .has_side_effect = attr_bool(node, "has_side_effect", false),
        .operand_layouts = layouts,
        .api_version = HLO_API_STATUS_RETURNING_UNIFIED,
    };
    HloInstruction *call = build_call(node, "call_target_name", spec);
    for (int i = 0; i < count; i++)
        add_output(node, count == 1 ? call : hlo_build_get_tuple_element(node->b, call, i));
    return NULL;
}
