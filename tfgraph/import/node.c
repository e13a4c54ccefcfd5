// Runs the converters over a plan, and gives them their node's attributes and errors.
#include "tfgraph/import/importer-private.h"

#include "libgraph/text.h"

static HloInstruction *G_GNUC_PRINTF(3, 0)
    report(Node *node, HloErrorCode code, const char *format, va_list arguments) {
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    // What follows a failure in the builder is only its consequence.
    const GError *cause = hlo_builder_error(node->b);
    importer_fail(node->importer, cause ? (HloErrorCode)cause->code : code, "node %s (%s): %s",
                  node->path, node->def->op, cause ? cause->message : what);
    return hlo_build_scalar(node->b, HLO_F32, 0);
}

HloInstruction *node_fail(Node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    HloInstruction *stand_in = report(node, HLO_ERROR_INVALID, format, arguments);
    va_end(arguments);
    return stand_in;
}

HloInstruction *node_unsupported(Node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    HloInstruction *stand_in = report(node, HLO_ERROR_UNSUPPORTED, format, arguments);
    va_end(arguments);
    return stand_in;
}

const char *shape_text(Node *node, const HloInstruction *x) {
    g_autofree char *text = hlo_shape_to_string(x->shape);
    return hlo_arena_strdup(node->importer->arena, text);
}

void add_value(Node *node, Values *values, HloInstruction *value) {
    HLO_APPEND(node->importer->arena, *values, value);
}

void add_output(Node *node, HloInstruction *value) {
    add_value(node, &node->outputs, value);
}

bool expect_least_inputs(Node *node, int count) {
    if (node->inputs.count < count)
        node_fail(node, "expected at least %d inputs, found %d", count, node->inputs.count);
    return !failed(node);
}

bool expect_rank(Node *node, const HloInstruction *x, int least, int most) {
    if (rank_of(x) < least || rank_of(x) > most)
        node_fail(node, "expected an input of rank %d, found %s", rank_of(x) < least ? least : most,
                  shape_text(node, x));
    return !failed(node);
}

// ---- Attributes

const Tf__AttrValue *find_attr(Tf__AttrEntry *const *entries, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(entries[i]->key, name))
            return entries[i]->value;
    return NULL;
}

// In a function, a placeholder stands for an attribute that the call gives.
const Tf__AttrValue *node_attr(const Node *node, const char *name, Tf__AttrValue__ValueCase kind) {
    const Tf__AttrValue *value = find_attr(node->def->attr, node->def->n_attr, name);
    for (const Frame *frame = node->frame;
         frame->call && value && value->value_case == TF__ATTR_VALUE__VALUE_PLACEHOLDER;
         frame = frame->caller)
        value = find_attr(frame->call->attr, frame->call->n_attr, value->placeholder);
    return value && value->value_case == kind ? value : NULL;
}

const Tf__AttrValue *required_attr(Node *node, const char *name, Tf__AttrValue__ValueCase kind) {
    const Tf__AttrValue *value = node_attr(node, name, kind);
    if (!value)
        node_fail(node, "expected the attribute %s", name);
    return value;
}

int64_t attr_int(const Node *node, const char *name, int64_t absent) {
    const Tf__AttrValue *value = node_attr(node, name, TF__ATTR_VALUE__VALUE_I);
    return value ? value->i : absent;
}

double attr_float(const Node *node, const char *name, double absent) {
    const Tf__AttrValue *value = node_attr(node, name, TF__ATTR_VALUE__VALUE_F);
    return value ? value->f : absent;
}

bool attr_bool(const Node *node, const char *name, bool absent) {
    const Tf__AttrValue *value = node_attr(node, name, TF__ATTR_VALUE__VALUE_B);
    return value ? value->b : absent;
}

const char *attr_string(const Node *node, const char *name, const char *absent) {
    const Tf__AttrValue *value = node_attr(node, name, TF__ATTR_VALUE__VALUE_S);
    if (!value)
        return absent;
    return value->s.len
               ? hlo_arena_strndup(node->importer->arena, (char *)value->s.data, value->s.len)
               : "";
}

HloType attr_type(Node *node, const char *name, HloType absent) {
    const Tf__AttrValue *value = node_attr(node, name, TF__ATTR_VALUE__VALUE_TYPE);
    HloType type = absent;
    if (value && !type_from_tf(value->type, &type))
        node_unsupported(node, "the type %s is not supported", tf_type_name(value->type));
    return type;
}

HloInts attr_ints(const Node *node, const char *name) {
    const Tf__AttrValue *value = node_attr(node, name, TF__ATTR_VALUE__VALUE_LIST);
    return value ? (HloInts){value->list->i, (int)value->list->n_i} : HLO_NO_INTS;
}

// ---- Converting

void node_resume(Node *node) {
    hlo_builder_set_metadata(node->b,
                             &(HloMetadata){.op_type = node->def->op, .op_name = node->path});
}

static void convert(Node *node) {
    const Op *op = node->op;
    if (op->input_count != ANY_INPUTS && node->inputs.count != op->input_count)
        node_fail(node, "expected %d inputs, found %d", op->input_count, node->inputs.count);
    HLO_EACH (value, node->inputs)
        if (container_of(node, value) && !(op->flags & OP_HANDLES))
            node_fail(node, "expected a tensor, found a stack or a list");
    if (failed(node))
        return;
    node_resume(node);
    HloInstruction *output = op->convert(node);
    if (output)
        add_output(node, output);
    if (failed(node))
        node_fail(node, "it cannot be converted");
}

// `outputs` holds those of the steps so far.
static Values look_up(Importer *importer, const Plan *plan, Sources sources, Values arguments,
                      const Values *outputs) {
    Values values = {0};
    HLO_EACH (source, sources) {
        Values from = source.step == ARGUMENT ? arguments : outputs[source.step];
        if (source.output >= from.count) {
            importer_fail(importer, HLO_ERROR_INVALID, "node %s has no output %d",
                          plan->steps.at[source.step].def->name, source.output);
            break;
        }
        HLO_APPEND(importer->arena, values, from.at[source.output]);
    }
    return values;
}

Values convert_plan(Importer *importer, const Plan *plan, const Frame *frame, Values arguments) {
    g_autofree Values *outputs = g_new0(Values, plan->steps.count);
    for (int i = 0; i < plan->steps.count && !importer->error; i++) {
        const Step *step = &plan->steps.at[i];
        g_autofree char *path = frame->path ? g_strconcat(frame->path, "/", step->def->name, NULL)
                                            : g_strdup(step->def->name);
        Node node = {importer, importer->builder, frame, step->def, step->op, path};
        node.inputs = look_up(importer, plan, step->inputs, arguments, outputs);
        convert(&node);
        outputs[i] = node.outputs;
    }
    return look_up(importer, plan, plan->results, arguments, outputs);
}
