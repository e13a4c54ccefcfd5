// Metadata and stack frames. In text a field of OpMetadata goes by its name in the message.
#include "libgraph/proto/convert-private.h"

static void spell_fields(GString *out, const Xla__OpMetadata *proto) {
    size_t start = out->len;
    for (unsigned f = 0; f < proto->base.descriptor->n_fields; f++) {
        Field *field = &proto->base.descriptor->fields[f];
        if (field_count(&proto->base, field) == 0)
            continue;
        g_string_append(spell_joint(out, out->len - start, "", " "), field->name);
        spell_field(g_string_append_c(out, '='), &proto->base, field, NULL);
    }
}

// Reads fields up to `closer`.
static bool encode_fields(Encoder *e, Xla__OpMetadata *proto, char closer) {
    Scanner *s = &e->parser.scan;
    while (scan_peek(s) != closer) {
        Span word = scan_word(s);
        g_autofree char *name = g_strndup(word.at, word.length);
        Field *field =
            protobuf_c_message_descriptor_get_field_by_name(proto->base.descriptor, name);
        if (!scan_accept(s, '=') ||
            !(field ? encode_field(e, &proto->base, field, NULL) : scan_raw_value(s, &word)))
            return false;
        if (!field)
            encoder_omit(e, name);
        scan_accept(s, ',');
    }
    return true;
}

void spell_metadata(GString *out, const Xla__OpMetadata *proto) {
    spell_fields(g_string_append_c(out, '{'), proto);
    g_string_append_c(out, '}');
}

bool encode_metadata(Encoder *e, Xla__OpMetadata *proto) {
    Scanner *s = &e->parser.scan;
    return scan_accept(s, '{') && encode_fields(e, proto, '}') && scan_accept(s, '}');
}

static const char *unless_empty(const char *string) {
    return *string ? string : NULL;
}

HloMetadata metadata_from_proto(const Xla__OpMetadata *proto, GString *other) {
    Xla__OpMetadata rest = *proto;
    rest.op_type = rest.op_name = rest.source_file = NULL;
    rest.source_line = rest.stack_frame_id = 0;
    spell_fields(g_string_truncate(other, 0), &rest);
    return (HloMetadata){
        .op_type = unless_empty(proto->op_type),
        .op_name = unless_empty(proto->op_name),
        .source_file = unless_empty(proto->source_file),
        .other = unless_empty(other->str),
        .source_line = proto->source_line,
        .stack_frame_id = proto->stack_frame_id,
    };
}

Xla__OpMetadata *metadata_to_proto(Encoder *e, const HloMetadata *metadata) {
    if (memcmp(metadata, &(HloMetadata){NULL}, sizeof *metadata) == 0)
        return NULL;
    Xla__OpMetadata *proto = NEW_MESSAGE(e, op_metadata);
    proto->op_type = (char *)metadata->op_type;
    proto->op_name = (char *)metadata->op_name;
    proto->source_file = (char *)metadata->source_file;
    proto->source_line = metadata->source_line;
    proto->stack_frame_id = metadata->stack_frame_id;
    if (metadata->other) {
        encoder_start(e, metadata->other);
        if (!encode_fields(e, proto, '\0'))
            encoder_omit(e, "a part of metadata");
    }
    return proto;
}

void frames_from_proto(HloModule *module, const Xla__StackFrameIndex *proto) {
    HloArena *arena = module->arena;
    HloStackFrames *tables = &module->frames;
    for (size_t i = 0; i < proto->n_file_names; i++)
        HLO_APPEND(arena, tables->file_names, hlo_arena_strdup(arena, proto->file_names[i]));
    for (size_t i = 0; i < proto->n_function_names; i++)
        HLO_APPEND(arena, tables->function_names,
                   hlo_arena_strdup(arena, proto->function_names[i]));
    for (size_t i = 0; i < proto->n_file_locations; i++) {
        const Xla__FileLocation *from = proto->file_locations[i];
        HloFileLocation row = {from->file_name_id, from->function_name_id, from->line,
                               from->end_line,     from->column,           from->end_column};
        HLO_APPEND(arena, tables->locations, row);
    }
    for (size_t i = 0; i < proto->n_stack_frames; i++) {
        const Xla__StackFrame *from = proto->stack_frames[i];
        HloStackFrame row = {from->file_location_id, CLAMP(from->parent_frame_id, 0, INT_MAX - 1)};
        HLO_APPEND(arena, tables->frames, row);
    }
}

Xla__StackFrameIndex *frames_to_proto(Encoder *e, const HloStackFrames *tables) {
    if (tables->file_names.count == 0 && tables->frames.count == 0)
        return NULL;
    Xla__StackFrameIndex *proto = NEW_MESSAGE(e, stack_frame_index);
    proto->n_file_names = tables->file_names.count;
    proto->file_names = (char **)tables->file_names.at;
    proto->n_function_names = tables->function_names.count;
    proto->function_names = (char **)tables->function_names.at;
    HLO_EACH (row, tables->locations) {
        Xla__FileLocation *to = ADD_MESSAGE(e, proto, file_locations, file_location);
        to->file_name_id = row.file_name_id;
        to->function_name_id = row.function_name_id;
        to->line = row.line;
        to->end_line = row.end_line;
        to->column = row.column;
        to->end_column = row.end_column;
    }
    HLO_EACH (row, tables->frames) {
        Xla__StackFrame *to = ADD_MESSAGE(e, proto, stack_frames, stack_frame);
        to->file_location_id = row.file_location_id;
        to->parent_frame_id = row.parent_frame_id;
    }
    return proto;
}
