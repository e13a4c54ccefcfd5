// A module as an HloModuleProto. Ids are ours plus 1, which old and new XLA both take.
#include "libgraph/proto/convert-private.h"
#include "libgraph/proto/proto-private.h"

typedef struct {
    Encoder encoder;
    Routes *routes;
    HloModule *names; // holds only names: XLA wants each instruction's unique in the module
    bool with_metadata;
} Exporter;

static void add_ids(HloArena *arena, const HloInstructionList *list, size_t *count, int64_t **ids) {
    *count = list->count;
    *ids = list->count ? HLO_NEW(arena, int64_t, list->count) : NULL;
    for (int i = 0; i < list->count; i++)
        (*ids)[i] = list->at[i]->id + 1;
}

static InstructionProto *instruction_to_proto(Exporter *x, const HloInstruction *instruction) {
    Encoder *e = &x->encoder;
    InstructionProto *proto = NEW_MESSAGE(e, hlo_instruction_proto);
    proto->name = (char *)hlo_module_unique_name(x->names, instruction->name);
    proto->opcode = (char *)hlo_instruction_opcode_name(instruction);
    proto->shape = shape_to_proto(e, instruction->shape);
    proto->id = instruction->id + 1;
    proto->parameter_number = instruction->parameter_number;
    proto->metadata = x->with_metadata ? metadata_to_proto(e, instruction->metadata) : NULL;
    add_ids(e->arena, &instruction->operands, INTO(proto, operand_ids));
    add_ids(e->arena, &instruction->control->predecessors, INTO(proto, control_predecessor_ids));
    for (int i = 0; i < instruction->called.count; i++)
        HLO_MESSAGE_ADD(e->arena, proto, called_computation_ids) =
            instruction->called.at[callee_place(instruction, i, instruction->called.count)]->id + 1;
    if (instruction->literal)
        proto->literal = literal_to_proto(e, instruction->literal, instruction->shape);
    if (instruction->opcode == HLO_OP_OUTFEED && instruction->operands.count > 0)
        proto->outfeed_shape = shape_to_proto(e, hlo_operand(instruction, 0)->shape);
    geometry_to_proto(e, instruction, proto);
    attributes_to_proto(x->routes, e, instruction, proto);
    return proto;
}

static bool is_fused(const HloComputation *computation) {
    return computation->callers.count > 0 && computation->callers.at[0]->opcode == HLO_OP_FUSION;
}

static ComputationProto *computation_to_proto(Exporter *x, const HloComputation *computation) {
    Encoder *e = &x->encoder;
    ComputationProto *proto = NEW_MESSAGE(e, hlo_computation_proto);
    proto->name = (char *)computation->name;
    proto->id = computation->id + 1;
    proto->root_id = computation->root->id + 1;
    proto->is_fusion_computation = is_fused(computation);
    proto->execution_thread = (char *)computation->execution_thread;
    HLO_EACH (instruction, computation->instructions)
        HLO_MESSAGE_ADD(e->arena, proto, instructions) = instruction_to_proto(x, instruction);

    Xla__ProgramShapeProto *program = proto->program_shape = NEW_MESSAGE(e, program_shape_proto);
    HLO_EACH (parameter, computation->parameters) {
        const InstructionProto *written = proto->instructions[parameter->index];
        HLO_MESSAGE_ADD(e->arena, program, parameters) = written->shape;
        HLO_MESSAGE_ADD(e->arena, program, parameter_names) = written->name;
    }
    program->result = proto->instructions[computation->root->index]->shape;
    return proto;
}

// A scheduled module's order is that of its text.
static void fill_schedule(Encoder *e, const HloModule *module, Xla__Schedule *schedule) {
    HLO_EACH (computation, module->computations) {
        if (is_fused(computation))
            continue;
        Xla__ScheduleEntry *entry = ADD_MESSAGE(e, schedule, sequences, schedule_entry);
        entry->key = computation->id + 1;
        entry->value = NEW_MESSAGE(e, sequence);
        add_ids(e->arena, &computation->instructions, INTO(entry->value, instruction_ids));
    }
}

static ModuleProto *module_to_proto(Exporter *x, const HloModule *module) {
    Encoder *e = &x->encoder;
    ModuleProto *proto = NEW_MESSAGE(e, hlo_module_proto);
    proto->name = (char *)module->name;
    proto->entry_computation_name = (char *)module->entry->name;
    proto->entry_computation_id = module->entry->id + 1;
    proto->n_computations = module->computations.count;
    proto->computations = HLO_NEW(e->arena, ComputationProto *, proto->n_computations);
    // Callers first, so that where names clash the entry's parameters keep theirs.
    for (int id = module->computations.count - 1; id >= 0; id--)
        proto->computations[id] = computation_to_proto(x, module->computations.at[id]);
    proto->host_program_shape = proto->computations[module->entry->id]->program_shape;
    proto->stack_frame_index = x->with_metadata ? frames_to_proto(e, &module->frames) : NULL;
    header_to_proto(e, module, proto);
    if (proto->schedule)
        fill_schedule(e, module, proto->schedule);
    return proto;
}

char *proto_write(GString *out, const HloModule *module, HloForm form, bool with_metadata) {
    g_autoptr(HloModule) names = hlo_module_new("names");
    g_autoptr(Routes) routes = routes_new();
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) omitted = g_ptr_array_new_null_terminated(0, NULL, true);
    HloArena *arena = names->arena;
    Exporter x = {{arena, parser_new("", 0, NULL, arena, NULL), shapes, omitted},
                  routes,
                  names,
                  with_metadata};
    const ModuleProto *proto = module_to_proto(&x, module);
    parser_clear(&x.encoder.parser);
    (form == HLO_FORM_TEXT_PROTO ? hlo_message_print : hlo_message_pack)(out, &proto->base);
    return omitted->len ? g_strjoinv(", ", (char **)omitted->pdata) : NULL;
}
