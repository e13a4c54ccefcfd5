#include "libgraph/text/printer-private.h"

static void print_signature(GString *out, const HloComputation *computation) {
    g_string_append(out, " (");
    HLO_EACH (parameter, computation->parameters) {
        g_string_append(g_string_append(out, parameter->parameter_number > 0 ? ", " : ""),
                        parameter->name);
        hlo_print_shape(g_string_append(out, ": "), parameter->shape, HLO_PRINT_NO_LAYOUTS);
    }
    hlo_print_shape(g_string_append(out, ") -> "), computation->root->shape, HLO_PRINT_NO_LAYOUTS);
}

void hlo_print_computation(GString *out, const HloComputation *computation, HloPrintFlags flags) {
    g_string_append(out, computation == computation->module->entry ? "ENTRY %" : "%");
    print_signature(g_string_append(out, computation->name), computation);
    g_string_append(out, " {\n");
    HLO_EACH (instruction, computation->instructions) {
        hlo_print_instruction(g_string_append(out, "  "), instruction, flags);
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '}');
    const char *thread = computation->execution_thread;
    if (thread)
        hlo_print_quoted(g_string_append(out, ", execution_thread="), thread, strlen(thread));
    g_string_append_c(out, '\n');
}

static void print_names(GString *out, const char *title, const HloStringList *names) {
    g_string_append_printf(out, "\n%s\n", title);
    for (int i = 0; i < names->count; i++) {
        print_int(out, i + 1);
        hlo_print_quoted(g_string_append_c(out, ' '), names->at[i], strlen(names->at[i]));
        g_string_append_c(out, '\n');
    }
}

static void print_stack_frames(GString *out, const HloStackFrames *tables) {
    if (tables->file_names.count == 0 && tables->frames.count == 0)
        return;
    print_names(out, "FileNames", &tables->file_names);
    print_names(out, "FunctionNames", &tables->function_names);
    g_string_append(out, "\nFileLocations\n");
    for (int i = 0; i < tables->locations.count; i++) {
        HloFileLocation row = tables->locations.at[i];
        g_string_append_printf(out,
                               "%d {file_name_id=%d function_name_id=%d line=%d end_line=%d "
                               "column=%d end_column=%d}\n",
                               i + 1, row.file_name_id, row.function_name_id, row.line,
                               row.end_line, row.column, row.end_column);
    }
    g_string_append(out, "\nStackFrames\n");
    for (int i = 0; i < tables->frames.count; i++) {
        HloStackFrame row = tables->frames.at[i];
        g_string_append_printf(out, "%d {file_location_id=%d parent_frame_id=%" PRId64 "}\n", i + 1,
                               row.file_location_id, (int64_t)row.parent_frame_id + 1);
    }
}

void hlo_print_module(GString *out, const HloModule *module, HloPrintFlags flags) {
    g_string_append_printf(out, "HloModule %s", module->name);
    HLO_EACH (attribute, module->attributes)
        g_string_append_printf(out, ", %s=%s", attribute.name, attribute.value);
    g_string_append_c(out, '\n');
    if (!(flags & HLO_PRINT_NO_METADATA))
        print_stack_frames(out, &module->frames);
    HLO_EACH (computation, module->computations)
        hlo_print_computation(g_string_append_c(out, '\n'), computation, flags);
}

char *hlo_module_to_string(const HloModule *module, HloPrintFlags flags) {
    GString *out = g_string_new(NULL);
    hlo_print_module(out, module, flags);
    return g_string_free(out, false);
}
