#include "cli/comparing.h"

#include "libgraph/text.h"

#include <unistd.h>

enum { MOST_ELEMENTS_IN_JSON = 16 };

void comparing_add_tolerance(Invocation *call, HloTolerance *tolerance) {
    *tolerance = HLO_TOLERANCE_BY_TYPE;
    const GOptionEntry entries[] = {
        {"rtol", 0, 0, G_OPTION_ARG_DOUBLE, &tolerance->rtol,
         "The relative tolerance (default: by element type)", "X"},
        {"atol", 0, 0, G_OPTION_ARG_DOUBLE, &tolerance->atol,
         "The absolute tolerance (default: by element type)", "X"},
        {NULL},
    };
    command_add_options(call, entries);
}

bool comparing_check_tolerance(HloTolerance tolerance, GError **error) {
    HloTolerance unset = HLO_TOLERANCE_BY_TYPE;
    return ((tolerance.rtol >= 0 || tolerance.rtol == unset.rtol) &&
            (tolerance.atol >= 0 || tolerance.atol == unset.atol)) ||
           hlo_fail(error, HLO_ERROR_INVALID,
                    "--rtol and --atol take numbers that are not negative");
}

static void show_progress(void *data, int done, int total, const HloDumpStage *next) {
    fprintf(stderr, "\r\033[K%d/%d %.60s", done + 1, total, next->pass);
}

HloDumpProgress comparing_progress(void) {
    return (HloDumpProgress){isatty(STDERR_FILENO) ? show_progress : NULL};
}

void comparing_end_progress(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

void comparing_print(const HloReport *report) {
    g_autoptr(GString) text = g_string_new(NULL);
    hlo_print_report(text, report, command_wants_colour());
    fputs(text->str, stdout);
}

json_t *json_dump_modules(const HloDumpFolder *folder) {
    json_t *list = json_array();
    HLO_EACH (module, folder->modules)
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:i, s:i}", "module", json_text(module->prefix), "name",
                            json_text(module->name), "stages", module->stages.count, "snapshots",
                            module->snapshots.count));
    return list;
}

void json_set_diff_counts(json_t *object, const HloDiffCounts *counts) {
    json_object_update_new(
        object, json_pack("{s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i}", "added", counts->added,
                          "removed", counts->removed, "changed", counts->changed, "moved",
                          counts->moved, "duplicated", counts->duplicated, "merged", counts->merged,
                          "dead_added", counts->dead_added, "dead_removed", counts->dead_removed));
}

static json_t *json_line(const HloInstruction *instruction) {
    if (!instruction)
        return json_null();
    json_t *object = json_instruction(instruction);
    json_object_set_new(object, "text",
                        json_take_text(hlo_instruction_to_string(instruction, HLO_PRINT_BRIEF)));
    return object;
}

json_t *json_rewrite(const HloDiff *diff, int rewrite) {
    json_t *edits = json_array();
    HLO_EACH (fate, diff->rewrites.at[rewrite]) {
        json_t *aspects = json_array();
        for (unsigned aspect = 1; aspect <= HLO_ASPECT_LAST; aspect <<= 1)
            if (fate->aspects & aspect)
                json_array_append_new(aspects, json_string(hlo_aspect_name(aspect)));
        bool before = fate->side == HLO_BEFORE;
        json_array_append_new(
            edits,
            json_pack("{s:s, s:o, s:o, s:o}", "change", hlo_change_name(fate->change), "aspects",
                      aspects, "before", json_line(before ? fate->instruction : fate->counterpart),
                      "after", json_line(before ? fate->counterpart : fate->instruction)));
    }
    return edits;
}

json_t *json_mismatch(const HloMismatch *mismatch) {
    if (!mismatch->got)
        return json_null();
    json_t *object = json_pack(
        "{s:i, s:o, s:o}", "array", mismatch->array, "before",
        json_take_text(hlo_literal_to_string(mismatch->want, MOST_ELEMENTS_IN_JSON)), "after",
        json_take_text(hlo_literal_to_string(mismatch->got, MOST_ELEMENTS_IN_JSON)));
    if (mismatch->position < 0)
        return object;
    int64_t index[HLO_MAX_RANK];
    hlo_position_to_index(hlo_literal_dims(mismatch->want), mismatch->position, index);
    json_object_update_new(
        object, json_pack("{s:o, s:o, s:o, s:I, s:o}", "index",
                          json_ints((HloInts){index, mismatch->want->rank}), "element_before",
                          json_double(hlo_literal_get_double(mismatch->want, mismatch->position)),
                          "element_after",
                          json_double(hlo_literal_get_double(mismatch->got, mismatch->position)),
                          "elements_differing", (json_int_t)mismatch->count, "largest_error",
                          json_double(mismatch->largest_error)));
    return object;
}

static json_t *json_first_difference(const HloParting *parting) {
    json_t *object = json_instruction(parting->instructions[HLO_AFTER]);
    HloInts iterations = {(const int64_t *)parting->iterations->data,
                          (int)parting->iterations->len};
    json_object_update_new(object, json_pack("{s:o, s:o, s:o}", "was",
                                             json_instruction(parting->instructions[HLO_BEFORE]),
                                             "iteration", json_ints(iterations), "values",
                                             json_mismatch(&parting->mismatch)));
    return object;
}

void json_set_parting(json_t *object, const HloParting *parting) {
    json_object_set_new(object, "first_difference",
                        parting && parting->instructions[HLO_AFTER] ? json_first_difference(parting)
                                                                    : json_null());
    json_object_set_new(object, "rewrite",
                        parting && parting->rewrite >= 0
                            ? json_rewrite(parting->diff, parting->rewrite)
                            : json_null());
}
