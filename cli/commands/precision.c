#include "debugger/precision.h"
#include "cli/inputs.h"
#include "cli/meter.h"
#include "cli/steps.h"

enum { DEFAULT_TOP = 10, MOST_RESULTS = 8 };

// The names of what is wrong with it, beyond plain rounding.
static GPtrArray *list_faults(HloRounding rounding) {
    GPtrArray *faults = g_ptr_array_new();
    if (rounding.overflows > 0)
        g_ptr_array_add(faults, "overflow");
    if (rounding.underflows > 0)
        g_ptr_array_add(faults, "underflow");
    if (rounding.cancels)
        g_ptr_array_add(faults, "cancellation");
    if (rounding.accumulates)
        g_ptr_array_add(faults, "accumulation");
    return faults;
}

static json_t *json_rounding(HloRounding rounding) {
    g_autoptr(GPtrArray) faults = list_faults(rounding);
    json_t *object = json_instruction(rounding.instruction), *names = json_array();
    HloSourcePosition source;
    hlo_instruction_nearest_source(rounding.instruction, &source);
    json_set_source(object, source);
    for (unsigned i = 0; i < faults->len; i++)
        json_array_append_new(names, json_string(faults->pdata[i]));
    json_object_update_new(
        object,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:I, s:I, s:o}", "added",
                  json_double(rounding.added), "rounding", json_double(rounding.rounding),
                  "max_ulps", json_double(rounding.max_ulps), "mean_ulps",
                  json_double(rounding.mean_ulps), "inherited", json_double(rounding.inherited),
                  "total", json_double(rounding.total), "steps", (json_int_t)rounding.steps,
                  "overflows", (json_int_t)rounding.overflows, "underflows",
                  (json_int_t)rounding.underflows, "faults", names));
    return object;
}

static void print_json(const HloPrecision *precision, int top) {
    json_t *ranking = json_array(), *errors = json_array();
    for (int i = 0; i < top; i++)
        json_array_append_new(ranking, json_rounding(precision->ranking.at[i]));
    HLO_EACH (error, precision->result_errors)
        json_array_append_new(errors, json_double(error));
    json_print(json_pack("{s:b, s:I, s:o, s:o}", "results_agree", precision->results_agree,
                         "unmeasured", (json_int_t)precision->unmeasured, "result_errors", errors,
                         "ranking", ranking));
}

static void print_results(const HloPrecision *precision) {
    printf("Relative error against the f64 shadow:\n");
    int worst = 0;
    for (int i = 0; i < precision->result_errors.count; i++)
        if (precision->result_errors.at[i] > precision->result_errors.at[worst])
            worst = i;
    bool shows_all = precision->result_errors.count <= MOST_RESULTS;
    for (int i = 0; i < precision->result_errors.count; i++)
        if (shows_all || i == worst)
            printf("  result %d: %.2g%s\n", i, precision->result_errors.at[i],
                   shows_all ? "" : ", the largest");
    printf("That is %s rounding in their types usually accounts for.\n",
           precision->results_agree ? "within what" : "more than");
    if (precision->unmeasured > 0)
        printf("It leaves out %" PRId64
               " of their elements, infinite or NaN in the shadow too: see `hloscope nan`.\n",
               precision->unmeasured);
    putchar('\n');
}

static void print_row(HloRounding rounding, HloStyle style) {
    g_autoptr(GString) shape = g_string_new(NULL);
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GPtrArray) faults = list_faults(rounding);
    print_short_shape(shape, rounding.instruction->shape);
    for (unsigned i = 0; i < faults->len; i++)
        g_string_append_printf(notes, "%s%s%s  ", style.alarm, (char *)faults->pdata[i],
                               style.plain);
    HloSourcePosition source;
    if (hlo_instruction_nearest_source(rounding.instruction, &source))
        hlo_print_source_position(notes, source);
    g_autofree char *row = g_strdup_printf(
        "%8.1e  %8.3g  %8.3g  %9.1e  %-24s  %-12s  %-18s  %s", rounding.added, rounding.mean_ulps,
        rounding.max_ulps, rounding.inherited, rounding.instruction->name,
        hlo_instruction_opcode_name(rounding.instruction), shape->str, notes->str);
    puts(g_strchomp(row));
}

static void print_advice(HloRounding worst) {
    const char *name = worst.instruction->name;
    if (worst.overflows > 0)
        printf("\n%s overflows in %" PRId64
               " elements. Widen it, and what reads it, or scale down.\n",
               name, worst.overflows);
    else if (worst.cancels)
        printf("\n%s cancels, which magnifies its operands' error. Widen what computes them too.\n",
               name);
    else if (worst.accumulates)
        printf(
            "\n%s adds to its own error on each turn of a loop. Widen the value that it carries.\n",
            name);
    else
        printf("\nWiden %s first.\n", name);
}

static void print_text(const HloPrecision *precision, int top) {
    HloStyle style = hlo_style(command_wants_colour());
    print_results(precision);
    if (top == 0) {
        puts("No instruction adds any error.");
        return;
    }
    printf("%s%8s  %8s  %8s  %9s  %-24s  %-12s  %s%s\n", style.bold, "adds", "mean ULP", "max ULP",
           "inherits", "instruction", "opcode", "shape", style.plain);
    for (int i = 0; i < top; i++)
        print_row(precision->ranking.at[i], style);
    if (top < precision->ranking.count)
        printf("and %d more, which --top shows\n", precision->ranking.count - top);
    if (!precision->results_agree)
        print_advice(precision->ranking.at[0]);
}

static Status run(Invocation *call, GError **error) {
    g_auto(Inputs) inputs = {0};
    int top = DEFAULT_TOP;
    const GOptionEntry entries[] = {
        {"top", 0, 0, G_OPTION_ARG_INT, &top, "Show this many instructions; 0 is all (default: 10)",
         "N"},
        {NULL},
    };
    inputs_add_options(&inputs, call);
    HloRunOptions options;
    if (!command_parse(call, entries, error) || !inputs_run_options(&inputs, &options, error))
        return STATUS_ERROR;
    g_auto(HloSnapshot) snapshot = {0};
    g_autoptr(HloModule) module = inputs_load_module(&inputs, call->operands[0], &snapshot, error);
    g_autoptr(GPtrArray) arguments =
        module ? inputs_arguments(&inputs, module, &snapshot, error) : NULL;
    if (!arguments)
        return STATUS_ERROR;
    Meter meter;
    g_autoptr(HloPrecision) precision =
        hlo_precision_measure(module, arguments, &options, meter_start(&meter, "running"), error);
    meter_stop(&meter);
    if (!precision)
        return STATUS_ERROR;
    top = top > 0 ? MIN(top, precision->ranking.count) : precision->ranking.count;
    (call->json ? print_json : print_text)(precision, top);
    return precision->results_agree ? STATUS_OK : STATUS_FINDING;
}

const Command command_precision = {
    .name = "precision",
    .operands = "MODULE",
    .summary = "Find where rounding error is born",
    .details =
        "Runs the module beside an f64 shadow, and ranks instructions by the relative error that\n"
        "they add, apart from what they inherit. Exits with 1 where the results differ from the\n"
        "shadow's by more than rounding in their types usually accounts for.",
    .example = "hloscope precision model.hlo --args args.npz --top 5",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
