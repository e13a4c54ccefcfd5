#include "debugger/step/describe.h"

#include "debugger/devices/whole.h"
#include "debugger/step/subscript.h"
#include "libgraph/base/printable.h"
#include "libgraph/npy.h"
#include "libgraph/text.h"

static HloInts as_ints(const GArray *numbers) {
    return (HloInts){(const int64_t *)numbers->data, (int)numbers->len};
}

static void set_if_finite(HloFact *record, const char *key, double value) {
    if (isfinite(value))
        hlo_fact_real(record, key, value);
    else
        hlo_fact_null(record, key);
}

static void set_statistics(HloFact *record, HloStatistics statistics) {
    hlo_fact_integer(record, "elements", statistics.elements);
    hlo_fact_integer(record, "nans", statistics.nans);
    hlo_fact_integer(record, "infinities", statistics.infinities);
    hlo_fact_integer(record, "zeros", statistics.zeros);
    set_if_finite(record, "min", statistics.min);
    set_if_finite(record, "max", statistics.max);
    set_if_finite(record, "mean", statistics.mean);
}

bool hlo_fact_set_step(HloFact *record, HloTrace *trace, const HloTraceStep *step, GError **error) {
    g_autoptr(GArray) iterations = hlo_trace_iterations(trace, step, error);
    HloSourcePosition source;
    if (!iterations || !hlo_step_source(trace, step, &source, error))
        return false;
    hlo_fact_integer(record, "step", step->number);
    if (hlo_trace_info(trace)->device_count > 1)
        hlo_fact_integer(record, "device", step->device);
    hlo_fact_set_instruction(record, step->instruction);
    hlo_fact_set_source(record, source);
    hlo_fact_ints(record, "iteration", as_ints(iterations));
    hlo_fact_integer(record, "depth", step->depth);
    hlo_fact_real(record, "seconds", (double)step->nanoseconds * 1e-9);
    hlo_fact_take_text(record, "hash", g_strdup_printf("%016" PRIx64, step->hash));
    set_statistics(record, step->statistics);
    record->link = (HloLink){step->instruction, HLO_LINK_RECORDED_STEP, step->number};
    return true;
}

static const char *engine_name(const HloTraceInfo *info) {
    return info->compiled ? "jit" : "interp";
}

void hlo_fact_set_trace(HloFact *record, const HloTrace *trace) {
    const HloTraceInfo *info = hlo_trace_info(trace);
    hlo_fact_text(record, "module", info->module->name);
    hlo_fact_integer(record, "step_count", info->step_count);
    hlo_fact_integer(record, "device_count", info->device_count);
    hlo_fact_text(record, "state", hlo_trace_state_name(info->state));
    hlo_fact_text(record, "failure", info->failure);
    hlo_fact_text(record, "engine", engine_name(info));
    hlo_fact_integer(record, "threads", info->threads);
    hlo_fact_text(record, "cpu", info->cpu);
    hlo_fact_text(record, "writer", info->writer);
    hlo_fact_integer(record, "budget", info->budget);
}

void hlo_print_trace_info(GString *out, const HloTrace *trace) {
    const HloTraceInfo *info = hlo_trace_info(trace);
    g_string_append_printf(out, "%s: %" PRId64 " steps", info->module->name, info->step_count);
    if (info->device_count > 1)
        g_string_append_printf(out, " on %d devices", info->device_count);
    g_string_append_printf(out, ", %s\n", hlo_trace_state_name(info->state));
    g_autofree char *writer = hlo_printable(info->writer), *cpu = hlo_printable(info->cpu);
    g_string_append_printf(out, "recorded by %s, engine %s, %d thread%s of %s\n", writer,
                           engine_name(info), info->threads, info->threads == 1 ? "" : "s", cpu);
}

bool hlo_print_step_time(GString *out, HloTrace *trace, const HloTraceStep *step, GError **error) {
    g_autoptr(GArray) iterations = hlo_trace_iterations(trace, step, error);
    g_string_append_printf(out, "step %" PRId64, step->number);
    if (hlo_trace_info(trace)->device_count > 1)
        g_string_append_printf(out, ", device %d", step->device);
    if (iterations && iterations->len > 0)
        hlo_print_iterations(g_string_append(out, ", "), as_ints(iterations));
    return iterations != NULL;
}

bool hlo_print_step_value(GString *out, HloTrace *trace, const HloTraceStep *step, HloStyle style,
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

void hlo_print_instruction_line(GString *out, const HloInstruction *instruction) {
    enum { LONGEST_LINE = 200 };
    g_autoptr(GString) line = g_string_new(NULL);
    hlo_print_instruction(line, instruction, HLO_PRINT_BRIEF);
    hlo_print_text(out, line->str, (gssize)MIN(line->len, LONGEST_LINE));
    if (line->len > LONGEST_LINE)
        g_string_append(out, " ...");
}

void hlo_print_short_shape(GString *out, const HloShape *shape) {
    enum { LONGEST_TUPLE = 24 };
    g_autofree char *text =
        shape->members.count < LONGEST_TUPLE ? hlo_shape_to_string(shape) : NULL;
    if (text && (shape->type != HLO_TUPLE || strlen(text) <= LONGEST_TUPLE))
        g_string_append(out, text);
    else
        g_string_append_printf(out, "tuple of %d", shape->members.count);
}

void hlo_print_labelled_value(GString *out, const char *label, const HloLiteral *value,
                              HloStyle style) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    g_string_append_printf(out, "%s%s%s = ", style.bold, label, style.plain);
    hlo_print_short_shape(out, hlo_literal_shape(arena, value));
    bool is_scalar = hlo_type_is_array(value->type) && value->rank == 0;
    if (!is_scalar && hlo_type_is_array(value->type))
        hlo_print_statistics(g_string_append(out, "    "), hlo_statistics_of(value), style);
    hlo_print_value(g_string_append_c(out, is_scalar ? ' ' : '\n'), value);
}

bool hlo_reference_parse(HloReference *reference, const char *text, GError **error) {
    size_t name_length = strcspn(text, "@[");
    *reference = (HloReference){g_strstrip(g_strndup(text, name_length)), HLO_NO_STEP,
                                text + strcspn(text, "[")};
    if (text[name_length] != '@')
        return true;
    const char *digits = text + name_length + 1;
    g_autofree char *step = g_strstrip(g_strndup(digits, reference->subscripts - digits));
    return g_ascii_string_to_signed(step, 10, 0, INT64_MAX, &reference->step, NULL) ||
           hlo_fail(error, HLO_ERROR_INVALID, "'@' takes the number of a step, not '%s'", step);
}

void hlo_reference_clear(HloReference *reference) {
    g_free(reference->name);
}

HloLiteral *hlo_step_value(HloExperiment *experiment, HloTrace *trace, int64_t step,
                           const char *subscripts, GError **error) {
    bool differs;
    g_autoptr(HloLiteral) value =
        hlo_trace_value(trace, step, &differs, &experiment->progress, error);
    if (value && differs)
        hlo_experiment_note(
            experiment,
            "this value was recomputed, and differs from the one that was recorded on %s",
            hlo_trace_info(trace)->cpu);
    return value ? hlo_literal_subscript(value, subscripts, error) : NULL;
}

HloLiteral *hlo_step_whole_value(HloExperiment *experiment, HloTrace *trace,
                                 const HloTraceStep *step, const char *subscripts, GError **error) {
    if (hlo_trace_info(trace)->device_count == 1)
        return hlo_step_value(experiment, trace, step->number, subscripts, error);
    bool is_stacked;
    g_autoptr(HloLiteral) value =
        hlo_trace_whole_value(trace, step, &is_stacked, &experiment->progress, error);
    if (value && is_stacked)
        hlo_experiment_note(experiment,
                            "the devices' values of %s are not known to be parts of one array, so "
                            "they are stacked along a leading axis",
                            step->instruction->name);
    return value ? hlo_literal_subscript(value, subscripts, error) : NULL;
}

bool hlo_value_save(HloLiteral *value, const char *path, GError **error) {
    if (g_str_has_suffix(path, ".npz")) {
        g_autoptr(GPtrArray) arrays = hlo_literal_arrays(value);
        return hlo_npz_write(path, arrays, error);
    }
    if (!hlo_type_is_array(value->type))
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "%s: an .npy holds one array; pick one, as in x[0], or write an .npz",
                        path);
    return hlo_npy_write(path, value, error);
}
