// An HloModuleProto as a module. Its parts refer to each other by id, or before 2018 by name. Only
// the low half of an instruction's id counts: newer XLA puts the computation's id in the high half.
#include "libgraph/ir/upgrade-private.h"
#include "libgraph/proto/convert-private.h"

// Finds what the proto refers to.
typedef struct {
    GHashTable *by_id, *by_name;
    GHashTable *words; // the names as we spell them
} Directory;

typedef struct {
    ModuleProto *proto;
    HloModule *module;
    Routes *routes;
    GPtrArray *sources;    // the ComputationProto of each computation, by id
    GHashTable *sequences; // the schedule, by the proto's ids
    Directory computations;
    HloArena *scratch;
    GString *text;
    GError **error;
} Importer;

static Directory directory_new(void) {
    return (Directory){g_hash_table_new(NULL, NULL), g_hash_table_new(g_str_hash, g_str_equal),
                       g_hash_table_new(g_str_hash, g_str_equal)};
}

static void directory_clear(Directory *directory) {
    g_hash_table_unref(directory->by_id);
    g_hash_table_unref(directory->by_name);
    g_hash_table_unref(directory->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Directory, directory_clear)

static void *id_key(int64_t id) {
    return GUINT_TO_POINTER((uint32_t)id);
}

static bool refers_by_name(const ModuleProto *proto) {
    return *proto->computations[0]->root_name != '\0';
}

// A name that prints as a word, and that nothing in the directory has.
static const char *claim_name(Importer *im, Directory *directory, const char *name) {
    const char *word = make_word(im->scratch, name + (*name == '%'));
    if (g_hash_table_contains(directory->words, word))
        word = hlo_module_unique_name(im->module, word);
    g_hash_table_add(directory->words, (char *)word);
    return word;
}

// False where the id is taken.
static bool enter(Importer *im, Directory *directory, int64_t id, const char *name, void *part) {
    if (refers_by_name(im->proto))
        return g_hash_table_insert(directory->by_name, (char *)name, part);
    return g_hash_table_insert(directory->by_id, id_key(id), part);
}

static void *find(Importer *im, const Directory *directory, int64_t id, const char *name) {
    return refers_by_name(im->proto) ? g_hash_table_lookup(directory->by_name, name)
                                     : g_hash_table_lookup(directory->by_id, id_key(id));
}

// A list of references, in whichever form the proto has.
typedef struct {
    const char *what;
    size_t id_count;
    const int64_t *ids;
    size_t name_count;
    char *const *names;
} References;

#define REFERENCES(proto, stem, what)                                                              \
    ((References){what, (proto)->n_##stem##_ids, (proto)->stem##_ids, (proto)->n_##stem##_names,   \
                  (proto)->stem##_names})

// Replaces the contents of `found`.
static bool resolve(Importer *im, const HloInstruction *instruction, const Directory *directory,
                    References list, GPtrArray *found) {
    bool by_name = refers_by_name(im->proto);
    g_ptr_array_set_size(found, 0);
    for (size_t i = 0; i < (by_name ? list.name_count : list.id_count); i++) {
        void *part = find(im, directory, by_name ? 0 : list.ids[i], by_name ? list.names[i] : NULL);
        if (!part)
            return hlo_instruction_fail(instruction, im->error, HLO_ERROR_INVALID,
                                        "the proto does not define its %s %zu", list.what, i);
        g_ptr_array_add(found, part);
    }
    return true;
}

// ---- Instructions

static bool is_usual_comparison(const HloInstruction *compare, const char *type) {
    if (compare->operands.count == 0)
        return false;
    HloTypeKind kind = hlo_types[hlo_operand(compare, 0)->shape->type].kind;
    if (kind == HLO_KIND_UNSIGNED || kind == HLO_KIND_PRED)
        return g_str_equal(type, "UNSIGNED");
    return g_str_equal(type, kind == HLO_KIND_SIGNED ? "SIGNED" : "FLOAT");
}

// Clears the fields that say only what goes without saying.
static void clear_usual_fields(const HloInstruction *instruction, InstructionProto *proto) {
    proto->feature_group_count = MAX(proto->feature_group_count, 1);
    proto->batch_group_count = MAX(proto->batch_group_count, 1);
    proto->channel_id = MAX(proto->channel_id, 0);
    if (g_str_equal(proto->async_execution_thread, "main"))
        proto->async_execution_thread = NULL;
    if (is_usual_comparison(instruction, proto->comparison_type))
        proto->comparison_type = NULL;
    Xla__PrecisionConfig *config = proto->precision_config;
    bool any_precision = false;
    for (size_t i = 0; config && i < config->n_operand_precision; i++)
        any_precision |= config->operand_precision[i] != 0;
    if (config && !any_precision)
        config->n_operand_precision = 0;
}

// Moves what other versions keep elsewhere to the fields that fields.def names.
static void gather_fields(const ModuleProto *module, InstructionProto *proto) {
    HloDirection direction;
    if (hlo_comparison_from_name(proto->opcode, strlen(proto->opcode), &direction))
        proto->comparison_direction = (char *)hlo_attrs[HLO_ATTR_DIRECTION].words[direction];
    if (proto->all_reduce_id > 0)
        proto->channel_id = proto->all_reduce_id;
    if (proto->custom_call_opaque.len > 0)
        proto->backend_config = proto->custom_call_opaque;
    if (proto->is_cross_program_prefetch)
        proto->prefetch_case = XLA__HLO_INSTRUCTION_PROTO__PREFETCH_CROSS_PROGRAM_PREFETCH_INDEX;
    const Xla__Payload *payload = proto->backend_config_payload;
    if (payload && payload->payload_case == XLA__PAYLOAD__PAYLOAD_VALUE)
        proto->backend_config = payload->value;
    else if (payload && payload->payload_case && (uint64_t)payload->id < module->n_payloads)
        proto->backend_config = module->payloads[payload->id];
}

// A newer XLA's fields cannot be understood, but the instruction shows that it had them.
static void list_unread_fields(Importer *im, HloInstruction *instruction,
                               const ProtobufCMessage *message) {
    GString *list = g_string_truncate(im->text, 0);
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        const ProtobufCMessageUnknownField *field = &message->unknown_fields[i];
        if (field->tag == 0)
            g_string_append(spell_joint(list, list->len, "{", ","),
                            make_word(im->scratch, (const char *)field->data));
        else if (field->len > 1 || field->data[0] != 0)
            g_string_append_printf(spell_joint(list, list->len, "{", ","), "%u", field->tag);
    }
    if (list->len > 0)
        hlo_attr_set_unknown(instruction, "unread_fields", g_string_append_c(list, '}')->str);
}

// An unknown opcode prints its callees from its attributes.
static void describe_unknown(Importer *im, HloInstruction *instruction, const char *opcode) {
    hlo_attr_set_text(instruction, HLO_ATTR_OPCODE, make_word(im->scratch, opcode));
    GString *list = g_string_truncate(im->text, 0);
    HLO_EACH (callee, instruction->called)
        g_string_append(spell_joint(list, list->len, "{%", ", %"), callee->name);
    if (list->len > 0)
        hlo_attr_set_unknown(instruction, "called_computations", g_string_append_c(list, '}')->str);
}

static bool fail_because(HloInstruction *instruction, const GError *cause, GError **error) {
    return hlo_instruction_fail(instruction, error, cause->code, "%s", cause->message);
}

static bool take_literal(HloInstruction *instruction, const InstructionProto *proto,
                         GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(HloLiteral) literal = NULL;
    if (!literal_from_proto(proto->literal, &literal, &cause))
        return fail_because(instruction, cause, error);
    if (!literal || instruction->opcode != HLO_OP_CONSTANT)
        return true;
    g_autoptr(HloArena) arena = hlo_arena_new();
    const HloShape *shape = hlo_literal_shape(arena, literal);
    g_autoptr(GPtrArray) arrays = hlo_literal_arrays(literal);
    if (!hlo_shape_compatible(shape, instruction->shape) || arrays->len != shape->leaves)
        return hlo_instruction_fail(instruction, error, HLO_ERROR_INVALID,
                                    "its value is not an array or arrays of its shape");
    hlo_instruction_set_literal(instruction, literal);
    return true;
}

static HloInstruction *add_instruction(Importer *im, HloComputation *computation,
                                       Directory *directory, const InstructionProto *proto) {
    size_t length = strlen(proto->opcode);
    HloOpcode opcode = hlo_comparison_from_name(proto->opcode, length, &(HloDirection){HLO_EQ})
                           ? HLO_OP_COMPARE
                           : hlo_opcode_from_name(proto->opcode, length);
    const char *name = claim_name(im, directory, *proto->name ? proto->name : proto->opcode);
    g_autoptr(GError) cause = NULL;
    const HloShape *shape = shape_from_proto(im->module->arena, proto->shape, &cause);
    HloInstruction *instruction = hlo_computation_add(computation, opcode, shape, name, NULL, 0);
    if (opcode == HLO_OP_PARAMETER)
        instruction->parameter_number = (int)CLAMP(proto->parameter_number, -1, INT_MAX);
    if (shape && !enter(im, directory, proto->id, proto->name, instruction))
        hlo_fail(&cause, HLO_ERROR_INVALID, "another instruction has its id");
    return !cause || fail_because(instruction, cause, im->error) ? instruction : NULL;
}

static bool link_instruction(Importer *im, HloInstruction *instruction, const Directory *directory,
                             const InstructionProto *proto, GPtrArray *found) {
    if (!resolve(im, instruction, directory, REFERENCES(proto, operand, "operand"), found))
        return false;
    if (found->len > 0 &&
        (instruction->opcode == HLO_OP_PARAMETER || instruction->opcode == HLO_OP_CONSTANT))
        return hlo_instruction_fail(instruction, im->error, HLO_ERROR_INVALID,
                                    "a %s has no operands", hlo_opcode_name(instruction->opcode));
    hlo_instruction_set_operands(instruction, (HloInstruction **)found->pdata, (int)found->len);

    if (!resolve(im, instruction, directory,
                 REFERENCES(proto, control_predecessor, "control predecessor"), found))
        return false;
    for (unsigned i = 0; i < found->len; i++)
        hlo_instruction_add_control_edge(instruction, found->pdata[i]);

    if (!resolve(im, instruction, &im->computations,
                 REFERENCES(proto, called_computation, "called computation"), found))
        return false;
    for (int i = 0; i < (int)found->len; i++)
        hlo_instruction_add_called(instruction,
                                   found->pdata[callee_place(instruction, i, (int)found->len)]);
    return true;
}

static HloComputation *add_computation(Importer *im, ComputationProto *proto) {
    HloComputation *computation =
        hlo_module_add_computation(im->module, claim_name(im, &im->computations, proto->name));
    if (*proto->execution_thread && !g_str_equal(proto->execution_thread, "main"))
        computation->execution_thread =
            hlo_arena_strdup(im->module->arena, proto->execution_thread);
    g_ptr_array_add(im->sources, proto);
    return computation;
}

static bool describe_instruction(Importer *im, HloInstruction *instruction,
                                 InstructionProto *proto) {
    if (proto->fused_instructions_computation)
        hlo_instruction_add_called(instruction,
                                   add_computation(im, proto->fused_instructions_computation));
    if (proto->metadata) {
        HloMetadata metadata = metadata_from_proto(proto->metadata, im->text);
        hlo_instruction_set_metadata(instruction, &metadata);
    }
    if (instruction->opcode == HLO_OP_UNKNOWN)
        describe_unknown(im, instruction, proto->opcode);
    if ((proto->literal && !take_literal(instruction, proto, im->error)) ||
        !geometry_from_proto(instruction, proto, im->error))
        return false;
    gather_fields(im->proto, proto);
    clear_usual_fields(instruction, proto);
    attributes_from_proto(im->routes, instruction, proto);
    list_unread_fields(im, instruction, &proto->base);
    return true;
}

// ---- Computations and modules

// Does nothing unless `sequence` lists each instruction once.
static void follow_schedule(HloComputation *computation, const Directory *directory,
                            const Xla__Sequence *sequence) {
    HloInstructionList *list = &computation->instructions;
    if (!sequence || sequence->n_instruction_ids != (size_t)list->count)
        return;
    HloInstruction **ordered = HLO_NEW(computation->module->arena, HloInstruction *, list->count);
    for (int i = 0; i < list->count; i++)
        if (!g_hash_table_steal_extended(directory->by_id, id_key(sequence->instruction_ids[i]),
                                         NULL, (void **)&ordered[i]))
            return;
    *list = (HloInstructionList){ordered, list->count, list->count};
}

static bool fill_computation(Importer *im, HloComputation *computation,
                             const ComputationProto *proto) {
    g_auto(Directory) directory = directory_new();
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (size_t i = 0; i < proto->n_instructions; i++)
        if (!add_instruction(im, computation, &directory, proto->instructions[i]))
            return false;
    HLO_EACH (instruction, computation->instructions) {
        InstructionProto *source = proto->instructions[instruction->index];
        if (!link_instruction(im, instruction, &directory, source, found) ||
            !describe_instruction(im, instruction, source))
            return false;
    }
    computation->root = find(im, &directory, proto->root_id, proto->root_name);
    follow_schedule(computation, &directory, g_hash_table_lookup(im->sequences, id_key(proto->id)));
    return computation->root ||
           hlo_fail(im->error, HLO_ERROR_INVALID, "%s: the proto does not define the root of %s",
                    im->module->origin, computation->name);
}

static bool fill_module(Importer *im) {
    const ModuleProto *proto = im->proto;
    HloModule *module = im->module;
    for (size_t i = 0; proto->schedule && i < proto->schedule->n_sequences; i++)
        g_hash_table_insert(im->sequences, id_key(proto->schedule->sequences[i]->key),
                            proto->schedule->sequences[i]->value);
    for (size_t i = 0; i < proto->n_computations; i++) {
        ComputationProto *source = proto->computations[i];
        if (!enter(im, &im->computations, source->id, source->name, add_computation(im, source)))
            return hlo_fail(im->error, HLO_ERROR_INVALID, "%s: two computations have the same id",
                            module->origin);
    }
    module->entry =
        find(im, &im->computations, proto->entry_computation_id, proto->entry_computation_name);
    if (!module->entry)
        return hlo_fail(im->error, HLO_ERROR_INVALID,
                        "%s: the proto does not define its entry computation", module->origin);
    HLO_EACH (computation, module->computations)
        if (!fill_computation(im, computation, im->sources->pdata[computation->id]))
            return false;
    if (proto->stack_frame_index)
        frames_from_proto(module, proto->stack_frame_index);
    upgrade_module(module, refers_by_name(proto));
    if (!header_from_proto(module, proto, im->error) || !hlo_module_tidy(module, im->error))
        return false;
    boundary_from_proto(module, proto);
    return true;
}

HloModule *module_from_proto(ModuleProto *proto, const char *origin, GError **error) {
    g_autoptr(HloArena) scratch = hlo_arena_new();
    g_autoptr(HloModule) module = hlo_module_new(make_word(scratch, proto->name));
    g_autoptr(Routes) routes = routes_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GHashTable) sequences = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(Directory) computations = directory_new();
    module->origin = hlo_arena_strdup(module->arena, origin);
    Importer im = {proto, module, routes, sources, sequences, computations, scratch, text, error};
    return fill_module(&im) ? g_steal_pointer(&module) : NULL;
}
