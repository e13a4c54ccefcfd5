#include "debugger/bisect.h"
#include "cli/comparing.h"
#include "cli/inputs.h"
#include "libgraph/arguments.h"

typedef struct {
    Inputs inputs;
    char *module, *snapshot_path, *expect_path;
} Request;

static void request_clear(Request *request) {
    inputs_clear(&request->inputs);
    g_free(request->module);
    g_free(request->snapshot_path);
    g_free(request->expect_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool load_snapshot(const Request *request, const HloDumpModule *dump, HloSnapshot *snapshot,
                          GError **error) {
    const char *named = request->snapshot_path, *taken = NULL;
    if (inputs_given(&request->inputs))
        return !named || hlo_fail(error, HLO_ERROR_INVALID, "--snapshot brings its own arguments");
    HloDumpModule choice = {.snapshots = named ? (HloStringList){&named, 1} : dump->snapshots};
    if (!hlo_dump_module_load_snapshot(&choice, snapshot, &taken, error))
        return false;
    if (choice.snapshots.count > 1)
        command_note("of %d snapshots, using %s; --snapshot picks another", choice.snapshots.count,
                     hlo_dump_file_name(taken));
    return true;
}

static GPtrArray *load_expected(const char *path, const HloModule *module, GError **error) {
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    hlo_shape_flatten(module->entry->root->shape, shapes);
    for (unsigned i = shapes->len; i-- > 0;)
        if (!hlo_shape_is_array(shapes->pdata[i]))
            g_ptr_array_remove_index(shapes, i);
    return hlo_arrays_load(path, shapes, NULL, error);
}

static HloBisection *search(Request *request, const HloDumpModule *dump, HloTolerance tolerance,
                            GError **error) {
    HloBisectOptions options = {.tolerance = tolerance, .progress = comparing_progress()};
    g_auto(HloSnapshot) snapshot = {0};
    if (!inputs_run_options(&request->inputs, &options.run, error) ||
        !load_snapshot(request, dump, &snapshot, error))
        return NULL;
    g_autoptr(HloModule) first = hlo_dump_module_load_first(dump, error);
    g_autoptr(GPtrArray) arguments =
        first ? inputs_arguments(&request->inputs, first, &snapshot, error) : NULL;
    g_autoptr(GPtrArray) expected = NULL;
    if (!arguments ||
        (request->expect_path && !(expected = load_expected(request->expect_path, first, error))))
        return NULL;
    options.expected = expected ? expected : snapshot.results;
    HloBisection *found = hlo_bisect(dump, arguments, &options, error);
    comparing_end_progress();
    return found;
}

static json_t *json_stages(const HloBisection *found) {
    json_t *stages = json_array();
    for (int place = 0; place < found->dump->stages.count; place++) {
        const HloStageCheck *check = &found->stages[place];
        json_array_append_new(stages, json_pack("{s:o, s:s, s:o}", "file", json_text(check->file),
                                                "outcome", hlo_stage_outcome_name(check->outcome),
                                                "problem", json_text(check->problem)));
    }
    return stages;
}

static json_t *json_bisection(const HloBisection *found) {
    const HloDumpStage *stage = found->guilty >= 0 ? &found->dump->stages.at[found->guilty] : NULL;
    json_t *object = json_pack(
        "{s:o, s:s, s:o, s:o, s:o, s:o, s:b, s:o}", "module", json_text(found->dump->prefix),
        "verdict", hlo_bisect_verdict_name(found->verdict), "file",
        json_text(stage ? found->stages[found->guilty].file : NULL), "pass",
        json_text(stage ? stage->pass : NULL), "pipeline",
        json_text(stage ? stage->pipeline : NULL), "last_sound_file",
        json_text(found->stages[found->last_sound].file), "checked_xla", found->checked_xla,
        "result", found->results[HLO_AFTER] ? json_mismatch(&found->mismatch) : json_null());
    json_set_parting(object, found->parting);
    json_object_set_new(object, "stages", json_stages(found));
    return object;
}

static Status run(Invocation *call, GError **error) {
    g_auto(Request) request = {0};
    HloTolerance tolerance;
    const GOptionEntry entries[] = {
        {"module", 'm', 0, G_OPTION_ARG_STRING, &request.module,
         "The module's name, number or prefix", "NAME"},
        {"snapshot", 0, 0, G_OPTION_ARG_FILENAME, &request.snapshot_path,
         "Take the arguments and XLA's result from this snapshot", "FILE"},
        {"expect", 0, 0, G_OPTION_ARG_FILENAME, &request.expect_path,
         "The results that XLA gave for these arguments", "FILE.npz"},
        {NULL},
    };
    inputs_add_options(&request.inputs, call);
    comparing_add_tolerance(call, &tolerance);
    if (!command_parse(call, entries, error) || !comparing_check_tolerance(tolerance, error))
        return STATUS_ERROR;
    g_autoptr(HloDumpFolder) folder = hlo_dump_folder_open(call->operands[0], error);
    const HloDumpModule *dump =
        folder ? hlo_dump_folder_choose(folder, request.module, error) : NULL;
    g_autoptr(HloBisection) found = dump ? search(&request, dump, tolerance, error) : NULL;
    if (!found)
        return STATUS_ERROR;
    if (call->json) {
        json_print(json_bisection(found));
    } else {
        g_autoptr(HloReport) report = hlo_report_new();
        hlo_report_add_bisection(report, found);
        comparing_print(report);
    }
    return found->results[HLO_AFTER] ? STATUS_FINDING : STATUS_OK;
}

const Command command_bisect = {
    .name = "bisect",
    .operands = "DIR",
    .summary = "Name the first pass of a dump that changes the result",
    .details =
        "Runs each stage on the given arguments, or on those of the folder's snapshot, and "
        "compares\n"
        "it with the module before optimization. It shows the first instruction that differs and\n"
        "the rewrite behind it, and a run in f64 tells rounding from a miscompile. Where the "
        "stages\n"
        "agree and XLA's own result does not, the cause lies below HLO.",
    .example = "hloscope bisect dump\n"
               "hloscope bisect dump --module jit_step --args args.npz --rtol 1e-3",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
