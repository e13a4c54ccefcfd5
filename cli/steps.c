#include "cli/steps.h"

#include "cli/command.h"
#include "debugger/slice.h"
#include "libgraph/npy.h"
#include "libgraph/text.h"

static json_t *json_finite(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_statistics(HloStatistics statistics) {
    return json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "elements",
                     (json_int_t)statistics.elements, "nans", (json_int_t)statistics.nans,
                     "infinities", (json_int_t)statistics.infinities, "zeros",
                     (json_int_t)statistics.zeros, "min", json_finite(statistics.min), "max",
                     json_finite(statistics.max), "mean", json_finite(statistics.mean));
}

static HloInts as_ints(const GArray *numbers) {
    return (HloInts){(const int64_t *)numbers->data, (int)numbers->len};
}

json_t *json_step(HloTrace *trace, const HloTraceStep *step, GError **error) {
    g_autoptr(GArray) iterations = hlo_trace_iterations(trace, step, error);
    HloSourcePosition source;
    if (!iterations || !hlo_step_source(trace, step, &source, error))
        return NULL;
    json_t *object = json_pack("{s:I}", "step", (json_int_t)step->number);
    json_object_update_new(object, json_instruction(step->instruction));
    json_set_source(object, source);
    json_object_update_new(object, json_pack("{s:o, s:i, s:f, s:o}", "iteration",
                                             json_ints(as_ints(iterations)), "depth", step->depth,
                                             "seconds", (double)step->nanoseconds * 1e-9, "hash",
                                             json_sprintf("%016" PRIx64, step->hash)));
    json_object_update_new(object, json_statistics(step->statistics));
    return object;
}

static const char *engine_name(const HloTraceInfo *info) {
    return info->compiled ? "jit" : "interp";
}

json_t *json_trace_info(const HloTrace *trace) {
    const HloTraceInfo *info = hlo_trace_info(trace);
    return json_pack("{s:o, s:I, s:s, s:o, s:s, s:i, s:o, s:o, s:I}", "module",
                     json_text(info->module->name), "step_count", (json_int_t)info->step_count,
                     "state", hlo_trace_state_name(info->state), "failure",
                     json_text(info->failure), "engine", engine_name(info), "threads",
                     info->threads, "cpu", json_text(info->cpu), "writer", json_text(info->writer),
                     "budget", (json_int_t)info->budget);
}

void print_trace_info(GString *out, const HloTrace *trace) {
    const HloTraceInfo *info = hlo_trace_info(trace);
    g_string_append_printf(out, "%s: %" PRId64 " steps, %s\n", info->module->name, info->step_count,
                           hlo_trace_state_name(info->state));
    g_string_append_printf(out, "recorded by %s, engine %s, %d thread%s of %s\n", info->writer,
                           engine_name(info), info->threads, info->threads == 1 ? "" : "s",
                           info->cpu);
}

bool print_step_time(GString *out, HloTrace *trace, const HloTraceStep *step, GError **error) {
    g_autoptr(GArray) iterations = hlo_trace_iterations(trace, step, error);
    g_string_append_printf(out, "step %" PRId64, step->number);
    if (iterations && iterations->len > 0)
        hlo_print_iterations(g_string_append(out, ", "), as_ints(iterations));
    return iterations != NULL;
}

bool print_step_value(GString *out, HloTrace *trace, const HloTraceStep *step, HloStyle style,
                      GError **error) {
    const HloShape *shape = step->instruction->shape;
    if (!hlo_shape_is_array(shape) || shape->rank > 0) {
        hlo_print_statistics(out, step->statistics, style);
        return true;
    }
    g_autoptr(HloLiteral) value = hlo_trace_value(trace, step->number, NULL, NULL, error); // stored
    if (!value)
        return false;
    g_string_append(out, isnan(step->statistics.min) ? style.alarm : "");
    hlo_print_element(out, value->type, value->data, 0);
    g_string_append(out, style.plain);
    return true;
}

void print_instruction_line(GString *out, const HloInstruction *instruction) {
    enum { LONGEST_LINE = 200 };
    size_t start = out->len;
    hlo_print_instruction(out, instruction, HLO_PRINT_BRIEF);
    if (out->len - start > LONGEST_LINE)
        g_string_append(g_string_truncate(out, start + LONGEST_LINE), " ...");
}

void print_short_shape(GString *out, const HloShape *shape) {
    enum { LONGEST_TUPLE = 24 };
    g_autofree char *text =
        shape->members.count < LONGEST_TUPLE ? hlo_shape_to_string(shape) : NULL;
    if (text && (shape->type != HLO_TUPLE || strlen(text) <= LONGEST_TUPLE))
        g_string_append(out, text);
    else
        g_string_append_printf(out, "tuple of %d", shape->members.count);
}

void print_labelled_value(GString *out, const char *label, const HloLiteral *value,
                          HloStyle style) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    g_string_append_printf(out, "%s%s%s = ", style.bold, label, style.plain);
    print_short_shape(out, hlo_literal_shape(arena, value));
    bool is_scalar = hlo_type_is_array(value->type) && value->rank == 0;
    if (!is_scalar && hlo_type_is_array(value->type))
        hlo_print_statistics(g_string_append(out, "    "), hlo_statistics_of(value), style);
    hlo_print_value(g_string_append_c(out, is_scalar ? ' ' : '\n'), value);
}

bool reference_parse(Reference *reference, const char *text, GError **error) {
    size_t name_length = strcspn(text, "@[");
    *reference = (Reference){g_strstrip(g_strndup(text, name_length)), HLO_NO_STEP,
                             text + strcspn(text, "[")};
    if (text[name_length] != '@')
        return true;
    const char *digits = text + name_length + 1;
    g_autofree char *step = g_strstrip(g_strndup(digits, reference->subscripts - digits));
    return g_ascii_string_to_signed(step, 10, 0, INT64_MAX, &reference->step, NULL) ||
           hlo_fail(error, HLO_ERROR_INVALID, "'@' takes the number of a step, not '%s'", step);
}

void reference_clear(Reference *reference) {
    g_free(reference->name);
}

HloLiteral *fetch_value(HloTrace *trace, int64_t step, const char *subscripts,
                        const HloProgress *progress, GError **error) {
    bool differs;
    g_autoptr(HloLiteral) value = hlo_trace_value(trace, step, &differs, progress, error);
    if (value && differs)
        command_note("this value was recomputed, and differs from the one that was recorded on %s",
                     hlo_trace_info(trace)->cpu);
    return value ? hlo_literal_subscript(value, subscripts, error) : NULL;
}

bool save_value(HloLiteral *value, const char *path, GError **error) {
    if (g_str_has_suffix(path, ".npz")) {
        g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
        hlo_literal_flatten(value, arrays);
        return hlo_npz_write(path, arrays, error);
    }
    if (!hlo_type_is_array(value->type))
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "%s: an .npy holds one array; pick one, as in x[0], or write an .npz",
                        path);
    return hlo_npy_write(path, value, error);
}
