#include "cli/comparing.h"
#include "cli/inputs.h"
#include "dumper/overlay.h"
#include "dumper/page.h"

enum { MOST_LINES_ON_SCREEN = 200 };

static void add_values(HloReport *report, const HloParting *parting) {
    hlo_report_add_gap(report);
    if (parting->results_agree) {
        hlo_report_add(report, HLO_LINE_HEADING, "The results agree%s.",
                       parting->instructions[HLO_AFTER] ? ", though values part on the way" : "");
    } else {
        g_autofree char *departure = hlo_describe_departure(
            &parting->result_mismatch, (int)parting->results[HLO_BEFORE]->len, "became");
        hlo_report_add(report, HLO_LINE_HEADING, "The results differ: %s.", departure);
    }
    HloParting shown = *parting;
    if (parting->diff->rewrites.count == 1) // it stands just above
        shown.rewrite = -1;
    hlo_report_add_parting(report, &shown);
}

static HloReport *make_report(const HloDiff *diff, const HloParting *parting, int most_lines) {
    HloReport *report = hlo_report_new();
    if (diff)
        hlo_report_add_diff(report, diff, most_lines);
    if (parting)
        add_values(report, parting);
    return report;
}

static bool save(const HloDiff *diff, const HloParting *parting, char *const *names,
                 const char *path, GError **error) {
    g_autofree char *title = g_strdup_printf("%s → %s", hlo_dump_file_name(names[HLO_BEFORE]),
                                             hlo_dump_file_name(names[HLO_AFTER]));
    if (g_str_has_suffix(path, ".html")) {
        g_autoptr(HloPage) page = hlo_page_new(diff->modules[HLO_AFTER]->name);
        g_autoptr(HloReport) values = make_report(NULL, parting, 0);
        hlo_page_set_lead(page, values);
        return hlo_page_add_diff(page, "What changed", title, diff, error) &&
               hlo_page_save(page, path, error);
    }
    if (!g_str_has_suffix(path, ".txt") && !g_str_has_suffix(path, ".diff"))
        return hlo_diff_save_picture(diff, title, path, error);
    g_autoptr(HloReport) report = make_report(diff, parting, 0);
    return hlo_report_save(report, path, error);
}

static json_t *json_diff(const HloDiff *diff, const HloParting *parting) {
    json_t *object = json_object(), *rewrites = json_array();
    json_set_diff_counts(object, &diff->counts);
    for (int i = 0; i < diff->rewrites.count; i++)
        json_array_append_new(rewrites, json_rewrite(diff, i));
    json_object_set_new(object, "rewrites", rewrites);
    if (!parting)
        return object;
    json_object_set_new(object, "results_agree", json_boolean(parting->results_agree));
    json_object_set_new(object, "result",
                        parting->results_agree ? json_null()
                                               : json_mismatch(&parting->result_mismatch));
    json_set_parting(object, parting);
    return object;
}

static HloParting *compare_values(const HloDiff *diff, Inputs *inputs, const HloSnapshot *snapshot,
                                  HloTolerance tolerance, GError **error) {
    HloRunOptions options;
    g_autoptr(GPtrArray) arguments =
        inputs_run_options(inputs, &options, error)
            ? inputs_arguments(inputs, diff->modules[HLO_BEFORE], snapshot, error)
            : NULL;
    return arguments ? hlo_parting_find(diff, arguments, &options, tolerance, error) : NULL;
}

// Keeps the first snapshot that it meets.
static HloModule *load(Inputs *inputs, const char *path, HloSnapshot *snapshot, GError **error) {
    return inputs_given(inputs)
               ? inputs_load_module(inputs, path, NULL, error)
               : hlo_module_load(path, snapshot->arguments ? NULL : snapshot, error);
}

// Where a file was written, its first line is enough.
static void print_diff(const HloDiff *diff, const HloParting *parting, bool written, bool all) {
    g_autoptr(HloReport) report = make_report(diff, parting, all ? 0 : MOST_LINES_ON_SCREEN);
    if (written)
        report->lines.count = 1;
    comparing_print(report);
}

static Status run(Invocation *call, GError **error) {
    g_auto(Inputs) inputs = {0};
    g_autofree char *output = NULL;
    gboolean all = false;
    HloTolerance tolerance;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write .txt, .html, .svg, .png, .pdf or .dot", "OUT"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Print every edit, however many there are"},
        {NULL},
    };
    inputs_add_options(&inputs, call);
    comparing_add_tolerance(call, &tolerance);
    if (!command_parse(call, entries, error) || !comparing_check_tolerance(tolerance, error))
        return STATUS_ERROR;
    g_auto(HloSnapshot) snapshot = {0};
    g_autoptr(HloModule) before = load(&inputs, call->operands[0], &snapshot, error);
    g_autoptr(HloModule) after = before ? load(&inputs, call->operands[1], &snapshot, error) : NULL;
    if (!after)
        return STATUS_ERROR;
    g_autoptr(HloDiff) diff = hlo_diff_new(before, after);
    g_autoptr(HloParting) parting = NULL;
    g_autoptr(GError) cause =
        NULL; // a snapshot's arguments were not asked for, so it is only a note
    if (inputs_given(&inputs) || snapshot.arguments)
        parting = compare_values(diff, &inputs, &snapshot, tolerance,
                                 snapshot.arguments ? &cause : error);
    if (cause)
        command_note("values are not compared: %s", cause->message);
    if ((inputs_given(&inputs) && !parting) ||
        (output && !save(diff, parting, call->operands, output, error)))
        return STATUS_ERROR;
    if (call->json)
        json_print(json_diff(diff, parting));
    else if (g_strcmp0(output, "-") != 0)
        print_diff(diff, parting, output != NULL, all);
    return hlo_diff_has_edits(diff) || (parting && !parting->results_agree) ? STATUS_FINDING
                                                                            : STATUS_OK;
}

const Command command_diff = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "Compare two modules by structure, and by value if given arguments",
    .details =
        "Names, order and metadata make no difference. Moves into fusions, inlined calls,\n"
        "duplicates and dead code are listed apart from the edits. Given arguments, it runs\n"
        "both modules and names the first paired instruction whose values part.\n\n"
        "The exit status is 1 where anything was added, removed or changed, or the results differ.",
    .example = "hloscope diff before.hlo after.hlo\n"
               "hloscope diff before.hlo after.hlo --args args.npz -o diff.html",
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
