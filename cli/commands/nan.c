#include "cli/json.h"
#include "cli/meter.h"
#include "cli/recording.h"
#include "debugger/describe.h"
#include "debugger/origin.h"

static json_t *json_element(const HloElement *element, HloTrace *trace) {
    json_t *object = json_instruction(element->instruction);
    json_object_update_new(object,
                           json_pack("{s:I, s:i, s:o, s:o}", "step",
                                     (json_int_t)hlo_origin_step_in(trace, element->step), "array",
                                     element->array, "element", json_ints(element->index), "value",
                                     json_text(element->text)));
    return object;
}

static json_t *json_birth(const HloBirth *birth, HloTrace *trace) {
    static const char *const kinds[] = {"nan", "inf", "zero", "value"};
    json_t *object = json_element(&birth->element, trace), *operands = json_array();
    for (int i = 0; i < birth->operands.count; i++)
        json_array_append_new(operands, json_element(&birth->operands.at[i], trace));
    HloSourcePosition source;
    if (!hlo_instruction_source(birth->element.instruction, &source) && birth->sources.count > 0)
        source = birth->sources.at[0];
    json_set_source(object, source);
    json_object_update_new(
        object,
        json_pack("{s:s, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "kind", kinds[birth->seek],
                  "iteration", json_ints(birth->iterations), "argument", birth->is_argument,
                  "expression", json_text(birth->expression), "reason", json_text(birth->reason),
                  "operands", operands, "source_text",
                  json_take_text(source.file ? hlo_source_line(trace, source) : NULL), "chosen_by",
                  birth->chosen_by ? json_instruction(birth->chosen_by) : json_null()));
    return object;
}

static json_t *json_makers(HloMakerList makers, HloTrace *trace) {
    json_t *array = json_array();
    HLO_EACH (maker, makers) {
        json_t *object = json_instruction(maker.instruction);
        json_set_source(object, maker.source);
        json_object_set_new(object, "step",
                            json_integer(hlo_origin_step_in(trace, maker.first_step)));
        json_object_set_new(object, "steps", json_integer(maker.steps));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_origin(const HloOrigin *origin, HloTrace *trace) {
    json_t *object = origin->birth ? json_birth(origin->birth, trace)
                                   : json_pack("{s:n, s:n, s:n, s:n}", "instruction", "opcode",
                                               "source_line", "iteration");
    json_t *causes = json_array(), *path = json_array();
    HLO_EACH (cause, origin->causes)
        json_array_append_new(causes, json_birth(cause, trace));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); // a loop passes each many times
    HLO_EACH (waypoint, origin->path)
        if (g_hash_table_add(seen, (void *)waypoint.instruction))
            json_array_append_new(path,
                                  json_pack("{s:I, s:o}", "step",
                                            (json_int_t)hlo_origin_step_in(trace, waypoint.step),
                                            "instruction", json_text(waypoint.instruction->name)));
    json_object_update_new(
        object,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:s}", "result",
                  origin->birth && origin->from_result ? json_integer(origin->array) : json_null(),
                  "causes", causes, "others", json_makers(origin->others, trace), "harmless",
                  json_makers(origin->harmless, trace), "path", path, "inexact", origin->inexact,
                  "state", hlo_trace_state_name(hlo_trace_info(trace)->state)));
    return object;
}

static Status run(Invocation *call, GError **error) {
    g_auto(Inputs) inputs = {0};
    gboolean infinities = false;
    const GOptionEntry entries[] = {
        {"inf", 0, 0, G_OPTION_ARG_NONE, &infinities, "Follow infinities instead"},
        {NULL},
    };
    inputs_add_options(&inputs, call);
    g_auto(Subject) subject = {0};
    if (!command_parse(call, entries, error) ||
        !subject_open(&subject, call->operands[0], &inputs, error))
        return STATUS_ERROR;

    Meter meter;
    g_autoptr(HloOrigin) origin =
        hlo_origin_of_result(subject.trace, infinities ? HLO_SEEK_INFINITY : HLO_SEEK_NAN,
                             meter_start(&meter, "walking back"), error);
    meter_stop(&meter);
    if (!origin)
        return STATUS_ERROR;
    if (!origin->birth && !origin->from_result) {
        hlo_fail(error, HLO_ERROR_INVALID, "the run has no result, and none of its steps holds %s",
                 infinities ? "an infinity" : "a NaN");
        return STATUS_ERROR;
    }
    if (call->json) {
        json_print(json_origin(origin, subject.trace));
    } else {
        g_autoptr(GString) text = g_string_new(NULL);
        hlo_print_origin(text, origin, subject.trace, command_wants_colour());
        fputs(text->str, stdout);
    }
    return origin->birth ? STATUS_FINDING : STATUS_OK;
}

const Command command_nan = {
    .name = "nan",
    .operands = "MODULE|TRACE",
    .summary = "Find where the result's NaN was born",
    .details =
        "Follows each NaN of the result backwards, element by element, to the instruction that\n"
        "made it from operands that were not NaN, and reports the earliest, with the causes "
        "behind\n"
        "it. NaNs that reach no result are listed apart. Exits with 1 where the result holds one.",
    .example = "hloscope nan model.hlo --args args.npz\nhloscope nan trace.db --inf",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
