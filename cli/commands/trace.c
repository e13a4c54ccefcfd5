#include "cli/meter.h"
#include "cli/recording.h"
#include "cli/steps.h"
#include "debugger/filter.h"
#include "debugger/trace_diff.h"
#include "libgraph/text.h"

enum { DEFAULT_LIMIT = 200, MOST_FOLLOWED_ELEMENTS = 6 };

typedef struct {
    char *where, *follow, *value, *output;
    gint64 from, to, limit;
    int slowest;
    HloTolerance tolerance;
} Options;

static void options_clear(Options *options) {
    g_free(options->where);
    g_free(options->follow);
    g_free(options->value);
    g_free(options->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

// What a question is asked of, and where its answer goes: to `json` if that is set, else to `text`.
typedef struct {
    HloTrace *trace;
    const Options *options;
    const HloProgress *progress;
    json_t *json;
    GString *text;
    HloStyle style;
} Query;

static const HloInstruction *find_instruction(HloTrace *trace, const char *name, GError **error) {
    const HloInstruction *found = hlo_module_find_instruction(hlo_trace_info(trace)->module, name);
    if (!found)
        hlo_fail(error, HLO_ERROR_INVALID, "there is no instruction '%s'", name);
    return found;
}

// Pads what was appended since `start` to a column, and leaves a gap.
static size_t end_column(GString *out, size_t start, int width) {
    g_string_append_printf(out, "%*s", MAX(width - (int)(out->len - start), 0) + 2, "");
    return out->len;
}

// ---- Listing

typedef struct {
    Query *query;
    const HloStepFilter *filter;
    json_t *steps;
    int64_t count, cut_at;
} Listing;

static bool print_row(Query *query, const HloTraceStep *step, GError **error) {
    g_autoptr(GArray) iterations = hlo_trace_iterations(query->trace, step, error);
    if (!iterations)
        return false;
    GString *out = query->text;
    g_string_append_printf(out, "%7" PRId64 "  ", step->number);
    size_t at = out->len;
    for (unsigned i = 0; i < iterations->len; i++)
        g_string_append_printf(out, "%s%" PRId64, i ? "," : "",
                               g_array_index(iterations, int64_t, i));
    at = end_column(out, at, 9);
    g_string_append_printf(out, "%*s%s", query->options->follow ? 0 : step->depth, "",
                           step->instruction->name);
    at = end_column(out, at, 26);
    at = end_column(g_string_append(out, hlo_instruction_opcode_name(step->instruction)), at, 17);
    print_short_shape(out, step->instruction->shape);
    at = end_column(out, at, 16);
    hlo_print_duration(out, step->nanoseconds);
    end_column(out, at, 7);
    if (query->options->follow && step->statistics.elements <= MOST_FOLLOWED_ELEMENTS) {
        g_autoptr(HloLiteral) value =
            fetch_value(query->trace, step->number, "", query->progress, error);
        if (!value)
            return false;
        hlo_print_literal(out, value, -1);
    } else if (!print_step_value(out, query->trace, step, query->style, error)) {
        return false;
    }
    // A listing can be as long as the run, so it is not kept.
    puts(out->str);
    g_string_truncate(out, 0);
    return true;
}

static HloVerdict list_step(void *data, const HloTraceStep *step, GError **error) {
    Listing *listing = data;
    Query *query = listing->query;
    bool passes;
    if (!hlo_step_filter_test(listing->filter, query->trace, step, &passes, error))
        return HLO_ABORT;
    if (!passes)
        return HLO_GO_ON;
    if (listing->count++ == query->options->limit && query->options->limit > 0) {
        listing->cut_at = step->number;
        return HLO_PAUSE;
    }
    bool shown = listing->steps ? json_array_append_new(listing->steps,
                                                        json_step(query->trace, step, error)) == 0
                                : print_row(query, step, error);
    return shown ? HLO_GO_ON : HLO_ABORT;
}

static bool list_steps(Query *query, GError **error) {
    const Options *options = query->options;
    HloTraceScan scan = {.first = options->from, .last = options->to};
    if (options->follow &&
        !(scan.instruction = find_instruction(query->trace, options->follow, error)))
        return false;
    g_autoptr(HloStepFilter) filter =
        hlo_step_filter_parse(hlo_trace_info(query->trace)->module, options->where ?: "", error);
    if (!filter)
        return false;
    json_auto_t *steps = query->json ? json_array() : NULL;
    Listing listing = {query, filter, steps, .cut_at = HLO_NO_STEP};
    if (!query->json) {
        print_trace_info(query->text, query->trace);
        g_string_append_printf(query->text, "\n%s%7s  %-9s  %-26s  %-17s  %-16s  %-7s  %s%s\n",
                               query->style.bold, "step", "iteration", "instruction", "opcode",
                               "shape", "time", "value", query->style.plain);
    }
    HloProgress quiet = {query->progress->cancelled}; // since the rows show the progress
    if (!hlo_trace_scan(query->trace, scan, list_step, &listing, &quiet, error))
        return false;
    if (query->json)
        json_object_update_new(query->json, json_pack("{s:O, s:b}", "steps", steps, "truncated",
                                                      listing.cut_at != HLO_NO_STEP));
    else if (listing.cut_at != HLO_NO_STEP)
        g_string_append_printf(
            query->text, "There are more: go on with --from %" PRId64 ", or give --limit 0.\n",
            listing.cut_at);
    else if (listing.count == 0)
        g_string_append(query->text, "No step matches.\n");
    return true;
}

// ---- The slowest instructions

static int slowest_first(const void *left, const void *right, void *data) {
    const HloInstructionSummary *summaries = data;
    int64_t a = summaries[(*(HloInstruction *const *)left)->id].nanoseconds;
    int64_t b = summaries[(*(HloInstruction *const *)right)->id].nanoseconds;
    return (a < b) - (a > b);
}

static void print_cost(GString *out, const HloInstruction *instruction,
                       HloInstructionSummary summary, double total) {
    size_t at = out->len;
    hlo_print_duration(out, summary.nanoseconds);
    end_column(out, at, 7);
    g_string_append_printf(out, "%5.1f%%  %8" PRId64 "  %-26s  %-17s  ",
                           100 * (double)summary.nanoseconds / total, summary.steps,
                           instruction->name, hlo_instruction_opcode_name(instruction));
    at = out->len;
    print_short_shape(out, instruction->shape);
    HloSourcePosition source;
    if (hlo_instruction_nearest_source(instruction, &source)) {
        end_column(out, at, 20);
        hlo_print_source_position(out, source);
    }
    g_string_append_c(out, '\n');
}

static bool list_slowest(Query *query, GError **error) {
    const HloModule *module = hlo_trace_info(query->trace)->module;
    g_autofree HloInstructionSummary *summaries =
        hlo_trace_summarize(query->trace, query->progress, error);
    g_autoptr(HloStepFilter) filter =
        summaries ? hlo_step_filter_parse(module, query->options->where ?: "", error) : NULL;
    if (!filter)
        return false;
    g_autofree HloInstruction **instructions = hlo_module_list_instructions(module);
    g_qsort_with_data(instructions, module->instruction_count, sizeof *instructions, slowest_first,
                      summaries);
    double total = 1;
    for (int id = 0; id < module->instruction_count; id++)
        total += (double)summaries[id].nanoseconds;

    json_auto_t *rows = json_array();
    g_string_append_printf(query->text, "%s%-7s  %6s  %8s  %-26s  %-17s  %-20s  %s%s\n",
                           query->style.bold, "time", "share", "steps", "instruction", "opcode",
                           "shape", "source", query->style.plain);
    for (int i = 0, shown = 0; i < module->instruction_count && shown < query->options->slowest;
         i++) {
        HloInstructionSummary summary = summaries[instructions[i]->id];
        if (summary.steps == 0 || !hlo_step_filter_covers(filter, instructions[i]))
            continue;
        shown++;
        print_cost(query->text, instructions[i], summary, total);
        json_t *row = json_instruction(instructions[i]);
        json_object_set_new(row, "steps", json_integer(summary.steps));
        json_object_set_new(row, "seconds", json_real((double)summary.nanoseconds * 1e-9));
        json_array_append_new(rows, row);
    }
    json_object_set(query->json, "slowest", rows);
    return true;
}

// ---- One value

static bool find_referenced(HloTrace *trace, const Reference *reference, HloTraceStep *step,
                            GError **error) {
    int64_t number =
        reference->step == HLO_NO_STEP ? hlo_trace_info(trace)->step_count - 1 : reference->step;
    if (*reference->name) {
        const HloInstruction *instruction = find_instruction(trace, reference->name, error);
        if (!instruction || !hlo_trace_latest_step(trace, instruction, number, &number, error))
            return false;
        if (number == HLO_NO_STEP)
            return hlo_fail(error, HLO_ERROR_INVALID, "%s has no step %s", instruction->name,
                            reference->step == HLO_NO_STEP ? "in this trace" : "by then");
    }
    return hlo_trace_step(trace, number, step, error);
}

static bool show_value(Query *query, GError **error) {
    g_auto(Reference) reference = {0};
    HloTraceStep step = {0};
    if (!reference_parse(&reference, query->options->value, error) ||
        !find_referenced(query->trace, &reference, &step, error))
        return false;
    g_autoptr(HloLiteral) value =
        fetch_value(query->trace, step.number, reference.subscripts, query->progress, error);
    const char *output = query->options->output;
    if (!value || (output && !save_value(value, output, error)))
        return false;
    if (query->json) {
        if (!output)
            json_object_set_new(query->json, "value",
                                json_take_text(hlo_literal_to_string(value, -1)));
        return json_object_update_new(query->json, json_step(query->trace, &step, error)) == 0;
    }
    g_autofree char *label = g_strdup_printf("%s@%" PRId64 "%s", step.instruction->name,
                                             step.number, reference.subscripts);
    if (!output)
        print_labelled_value(query->text, label, value, query->style);
    return true;
}

// ---- Two traces

// The first element that differs, or NULL where only bits do, as between two NaNs.
static bool describe_mismatch(Query *query, HloTrace *other, const HloTraceDifference *difference,
                              char **text, GError **error) {
    g_autoptr(HloLiteral) left =
        fetch_value(query->trace, difference->left.number, "", query->progress, error);
    g_autoptr(HloLiteral) right =
        left ? fetch_value(other, difference->right.number, "", query->progress, error) : NULL;
    HloMismatch mismatch;
    if (right && !hlo_literals_agree(right, left, &query->options->tolerance, &mismatch))
        *text = hlo_mismatch_to_string(&mismatch);
    return right != NULL;
}

static bool print_side(Query *query, HloTrace *trace, const HloTraceStep *step, GError **error) {
    g_string_append_printf(query->text, "  %s: ", hlo_trace_info(trace)->path);
    if (step->number == HLO_NO_STEP) {
        g_string_append(query->text, "it runs fewer times\n");
        return true;
    }
    if (!print_step_time(query->text, trace, step, error))
        return false;
    hlo_print_statistics(g_string_append(query->text, ": "), step->statistics, query->style);
    g_string_append_c(query->text, '\n');
    return true;
}

static bool report_difference(Query *query, HloTrace *other, const HloTraceDifference *difference,
                              GError **error) {
    bool has_right = difference->right.number != HLO_NO_STEP;
    g_autofree char *mismatch = NULL;
    if (has_right && !describe_mismatch(query, other, difference, &mismatch, error))
        return false;
    if (query->json) {
        json_object_set_new(query->json, "mismatch", json_text(mismatch));
        return json_object_update_new(query->json,
                                      json_step(query->trace, &difference->left, error)) == 0 &&
               json_object_set_new(query->json, "other",
                                   has_right ? json_step(other, &difference->right, error)
                                             : json_null()) == 0;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    print_instruction_line(line, difference->left.instruction);
    g_string_append_printf(query->text,
                           "After %" PRId64 " steps that agree, this differs:\n\n  %s%s%s\n",
                           difference->compared, query->style.bold, line->str, query->style.plain);
    if (!print_side(query, query->trace, &difference->left, error) ||
        !print_side(query, other, &difference->right, error))
        return false;
    if (has_right)
        g_string_append_printf(query->text, "  %s\n",
                               mismatch ?: "the numbers are equal, but their bits are not");
    HloSourcePosition source;
    if (!hlo_step_source(query->trace, &difference->left, &source, error))
        return false;
    if (source.file) {
        hlo_print_source_position(g_string_append(query->text, "\n  "), source);
        hlo_print_source_excerpt(g_string_append_c(query->text, '\n'), query->trace, source, 0,
                                 query->style);
    }
    return true;
}

static Status compare(Query *query, const char *path, GError **error) {
    g_autoptr(HloTrace) other = hlo_trace_open(path, error);
    if (!other)
        return STATUS_ERROR;
    note_if_unfinished(other);
    const HloTolerance *tolerance = &query->options->tolerance;
    HloTraceDifference difference;
    if (!hlo_traces_compare(query->trace, other,
                            tolerance->rtol > 0 || tolerance->atol > 0 ? tolerance : NULL,
                            &difference, query->progress, error))
        return STATUS_ERROR;
    json_object_update_new(query->json, json_pack("{s:b, s:I}", "differs", difference.differs,
                                                  "compared", (json_int_t)difference.compared));
    if (difference.differs)
        return report_difference(query, other, &difference, error) ? STATUS_FINDING : STATUS_ERROR;
    g_string_append_printf(query->text,
                           "The traces agree in all %" PRId64 " steps that they share.\n",
                           difference.compared);
    return STATUS_OK;
}

static bool check_options(const Options *options, bool compares, GError **error) {
    bool lists = options->follow || (options->where && !options->slowest);
    if (compares + lists + (options->value != NULL) + (options->slowest != 0) > 1)
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "ask one thing at a time: a list, --slowest, --value or a second trace");
    if (options->output && !options->value)
        return hlo_fail(error, HLO_ERROR_INVALID, "-o needs --value to say which value to write");
    return (options->slowest >= 0 && options->limit >= 0 && options->tolerance.rtol >= 0 &&
            options->tolerance.atol >= 0) ||
           hlo_fail(error, HLO_ERROR_INVALID, "counts and tolerances cannot be negative");
}

static Status answer(Query *query, const char *other, GError **error) {
    if (other)
        return compare(query, other, error);
    bool answered = query->options->value     ? show_value(query, error)
                    : query->options->slowest ? list_slowest(query, error)
                                              : list_steps(query, error);
    return answered ? STATUS_OK : STATUS_ERROR;
}

static Status run(Invocation *call, GError **error) {
    g_auto(Options) options = {.to = INT64_MAX, .limit = DEFAULT_LIMIT};
    const GOptionEntry entries[] = {
        {"where", 0, 0, G_OPTION_ARG_STRING, &options.where,
         "List only these steps, such as 'dot if nan'", "FILTER"},
        {"follow", 0, 0, G_OPTION_ARG_STRING, &options.follow,
         "List one instruction over its iterations", "NAME"},
        {"from", 0, 0, G_OPTION_ARG_INT64, &options.from, "List from this step", "STEP"},
        {"to", 0, 0, G_OPTION_ARG_INT64, &options.to, "List up to this step", "STEP"},
        {"limit", 0, 0, G_OPTION_ARG_INT64, &options.limit,
         "List this many at most; 0 is all (default: 200)", "N"},
        {"slowest", 0, 0, G_OPTION_ARG_INT, &options.slowest,
         "Show the N instructions that took longest", "N"},
        {"value", 0, 0, G_OPTION_ARG_STRING, &options.value,
         "Show a value, as of a step or at the end", "NAME[@STEP][SLICE]"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output, "Write that value here",
         "OUT.npy"},
        {"rtol", 0, 0, G_OPTION_ARG_DOUBLE, &options.tolerance.rtol,
         "Relative difference to allow between two traces", "X"},
        {"atol", 0, 0, G_OPTION_ARG_DOUBLE, &options.tolerance.atol, "Absolute difference to allow",
         "X"},
        {NULL},
    };
    if (!command_parse(call, entries, error) ||
        !check_options(&options, call->operand_count > 1, error))
        return STATUS_ERROR;
    g_autoptr(HloTrace) trace = hlo_trace_open(call->operands[0], error);
    if (!trace)
        return STATUS_ERROR;
    note_if_unfinished(trace);

    json_auto_t *json = call->json ? json_trace_info(trace) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    Meter meter;
    Query query = {trace, &options, meter_start(&meter, "reading"),
                   json,  text,     hlo_style(command_wants_colour())};
    Status status = answer(&query, call->operands[1], error);
    meter_stop(&meter);
    if (status != STATUS_ERROR && json)
        json_print(json_incref(json));
    else if (status != STATUS_ERROR)
        fputs(text->str, stdout);
    return status;
}

const Command command_trace = {
    .name = "trace",
    .operands = "TRACE [OTHER]",
    .summary = "List a trace's steps, export a value, or compare two traces",
    .details =
        "A FILTER is an instruction, opcode, scope path or FILE:LINE, a condition after `if`, or\n"
        "both. Conditions are nan, inf, and comparisons of iteration, abs, min, max, mean or "
        "step,\n"
        "joined by `and`. Given two traces, it names the first step that differs and exits with 1.",
    .example = "hloscope trace t.db --where 'attention if abs > 1e4'\n"
               "hloscope trace t.db --follow log.1\n"
               "hloscope trace t.db --value 'dot.5@120[0, :4]' -o dot.npy\n"
               "hloscope trace before.db after.db --rtol 1e-5",
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
