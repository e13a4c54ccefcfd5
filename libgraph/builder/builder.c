// The builder's state, and the two steps that every operation goes through.
#include "libgraph/builder/builder-private.h"

#include "libgraph/infer.h"
#include "libgraph/text.h"
#include "libgraph/verify.h"

static HloComputation *current(const HloBuilder *builder) {
    return builder->open->pdata[builder->open->len - 1];
}

static char *spellable(const char *name) {
    char *text = g_strconcat(g_ascii_isalpha(*name) || *name == '_' ? "" : "_", name, NULL);
    return g_strcanon(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-", '_');
}

static const char *unique_name(HloBuilder *builder, const char *name) {
    g_autofree char *base = spellable(name);
    return hlo_module_unique_name(builder->module, base);
}

HloBuilder *hlo_builder_new(const char *name) {
    g_autofree char *module_name = spellable(name);
    HloBuilder *builder = g_new0(HloBuilder, 1);
    builder->module = hlo_module_new(module_name);
    builder->open = g_ptr_array_new();
    builder->reducers = g_hash_table_new(NULL, NULL);

    HloComputation *nowhere = hlo_module_add_computation(builder->module, "");
    builder->stand_in = nowhere->root = hlo_computation_add_parameter(
        nowhere, hlo_shape_scalar(builder->module->arena, HLO_F32), "");
    hlo_computation_remove(nowhere);

    hlo_builder_begin(builder, name);
    builder->module->entry = current(builder);
    return builder;
}

void hlo_builder_free(HloBuilder *builder) {
    if (!builder)
        return;
    hlo_module_free(builder->module);
    g_clear_error(&builder->error);
    g_ptr_array_unref(builder->open);
    g_hash_table_unref(builder->reducers);
    g_free(builder->next_name);
    g_free(builder);
}

HloInstruction *builder_fail(HloBuilder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!builder->error)
        hlo_fail(&builder->error, HLO_ERROR_INVALID, "%s: in %s: %s", builder->module->name,
                 current(builder)->name, what);
    return builder->stand_in;
}

const GError *hlo_builder_error(const HloBuilder *builder) {
    return builder->error;
}

HloInstruction *builder_operand(HloBuilder *builder, HloInstruction *instruction) {
    if (builder->error)
        return builder->stand_in;
    if (!instruction)
        return builder_fail(builder, "expected an instruction, found NULL");
    if (instruction->parent != current(builder))
        return builder_fail(builder, "%s belongs to %s; pass it in as a parameter",
                            instruction->name, instruction->parent->name);
    if (!instruction->shape)
        return builder_fail(builder, "%s was started but not completed", instruction->name);
    return instruction;
}

HloModule *hlo_builder_finish(HloBuilder *builder, HloInstruction *root, GError **error) {
    if (builder->open->len > 1)
        builder_fail(builder, "the computation was begun but not ended");
    builder->module->entry->root = builder_operand(builder, root);
    if (builder->error) {
        g_propagate_error(error, g_error_copy(builder->error));
        return NULL;
    }
    return hlo_module_tidy(builder->module, error) && hlo_module_verify(builder->module, error)
               ? g_steal_pointer(&builder->module)
               : NULL;
}

// ---- Computations

void hlo_builder_begin(HloBuilder *builder, const char *name) {
    g_ptr_array_add(builder->open,
                    hlo_module_add_computation(builder->module, unique_name(builder, name)));
}

HloComputation *hlo_builder_end(HloBuilder *builder, HloInstruction *root) {
    if (builder->open->len == 1)
        return builder_fail(builder, "no computation was begun that could be ended")->parent;
    current(builder)->root = builder_operand(builder, root);
    return g_ptr_array_steal_index(builder->open, builder->open->len - 1);
}

HloComputation *hlo_builder_reducer(HloBuilder *builder, HloOpcode opcode, HloType type) {
    void *key = GUINT_TO_POINTER(opcode * HLO_TYPE_COUNT + type);
    HloComputation *reducer = g_hash_table_lookup(builder->reducers, key);
    if (reducer)
        return reducer;
    // These are meant for the instruction that will call it.
    char *next_name = g_steal_pointer(&builder->next_name);
    const HloMetadata *metadata = g_steal_pointer(&builder->metadata);

    g_autofree char *name = g_strdup_printf("%s_%s", hlo_opcode_name(opcode), hlo_type_name(type));
    const HloShape *scalar = hlo_builder_array_shape(builder, type, HLO_NO_INTS);
    hlo_builder_begin(builder, name);
    HloInstruction *lhs = hlo_build_parameter(builder, scalar, "lhs");
    HloInstruction *rhs = hlo_build_parameter(builder, scalar, "rhs");
    hlo_builder_name_next(builder, "combined");
    reducer = hlo_builder_end(builder, hlo_build_binary(builder, opcode, lhs, rhs));
    g_hash_table_insert(builder->reducers, key, reducer);

    builder->next_name = next_name;
    builder->metadata = metadata;
    return reducer;
}

// ---- Names, metadata and shapes

void hlo_builder_name_next(HloBuilder *builder, const char *name) {
    g_free(builder->next_name);
    builder->next_name = g_strdup(name);
}

void hlo_builder_set_metadata(HloBuilder *builder, const HloMetadata *metadata) {
    if (metadata)
        hlo_instruction_set_metadata(builder->stand_in, metadata);
    builder->metadata = metadata ? builder->stand_in->metadata : NULL;
}

static const HloShape *failed_shape(HloBuilder *builder, const GError *cause) {
    bool is_first = !builder->error;
    builder_fail(builder, "%s", cause->message);
    if (is_first)
        builder->error->code = cause->code;
    return builder->stand_in->shape;
}

const HloShape *builder_own_shape(HloBuilder *builder, const HloShape *shape) {
    g_autoptr(GError) cause = NULL;
    if (!shape)
        return builder_fail(builder, "expected a shape, found NULL")->shape;
    if (!hlo_shape_check(shape, &cause))
        return failed_shape(builder, cause);
    HloShape draft = *shape;
    int64_t layout[HLO_MAX_RANK];
    for (int position = 0; position < shape->rank; position++)
        layout[position] = hlo_shape_minor_dim(shape, position);
    draft.minor_to_major = shape->rank > 0 ? layout : NULL;
    g_autofree const HloShape **members = g_new(const HloShape *, shape->members.count);
    for (int i = 0; i < shape->members.count; i++)
        members[i] = builder_own_shape(builder, shape->members.at[i]);
    draft.members.at = members;
    return hlo_shape_new(builder->module->arena, &draft);
}

const HloShape *hlo_builder_shape(HloBuilder *builder, const char *text) {
    g_autoptr(GError) cause = NULL;
    const HloShape *shape = hlo_shape_parse(builder->module->arena, text, &cause);
    return shape ? builder_own_shape(builder, shape) : failed_shape(builder, cause);
}

const HloShape *hlo_builder_array_shape(HloBuilder *builder, HloType type, HloInts dims) {
    return builder_own_shape(builder, hlo_shape_array(builder->module->arena, type, dims));
}

const HloShape *hlo_builder_tuple_shape(HloBuilder *builder, const HloShape *const *members,
                                        int count) {
    return builder_own_shape(builder, hlo_shape_tuple(builder->module->arena, members, count));
}

// ---- Instructions

HloInstruction *hlo_build_start(HloBuilder *builder, HloOpcode opcode, const HloShape *shape,
                                HloInstruction *const *operands, int count) {
    g_autofree char *name = g_steal_pointer(&builder->next_name);
    for (int i = 0; i < count; i++)
        builder_operand(builder, operands[i]);
    if (shape)
        shape = builder_own_shape(builder, shape);
    if (builder->error)
        return builder->stand_in;
    const char *unique = unique_name(builder, name ? name : hlo_opcode_name(opcode));
    HloInstruction *instruction =
        opcode == HLO_OP_PARAMETER && count == 0
            ? hlo_computation_add_parameter(current(builder), shape, unique)
            : hlo_computation_add(current(builder), opcode, shape, unique, operands, count);
    if (builder->metadata)
        instruction->metadata = builder->metadata;
    return instruction;
}

HloInstruction *hlo_build_complete(HloBuilder *builder, HloInstruction *started) {
    HLO_EACH (callee, started->called)
        if (!callee || callee->module != builder->module || !callee->root)
            builder_fail(builder, "%s calls what is not an ended computation of this builder",
                         started->name);
    const HloShape *shape = builder->error ? NULL : hlo_infer_shape(started, &builder->error);
    if (!shape)
        return builder->stand_in;
    // Tuples are made of shapes that have their layouts already, and may be wide.
    bool lacks_layout = shape->rank > 0 && !shape->minor_to_major;
    bool is_new_tuple =
        shape->type == HLO_TUPLE && hlo_opcode_class(started->opcode) != HLO_CLASS_PLUMBING;
    started->shape = lacks_layout || is_new_tuple ? builder_own_shape(builder, shape) : shape;
    return started;
}
