// An origin as text.
#include "debugger/describe.h"
#include "debugger/origin.h"
#include "libgraph/text.h"

enum { MOST_MAKERS = 8, MOST_WAYPOINTS = 8, MOST_CALLERS = 4 };

typedef struct {
    GString *out;
    HloTrace *trace;
    HloStyle style;
} Report;

static const char *noun(HloSeek seek) {
    static const char *const nouns[] = {"NaN", "infinity", "zero", "value"};
    return nouns[seek];
}

// "dot.5[0, 3]", and for a tuple's array "sort.2{1}[3]".
static void print_element(GString *out, const HloElement *element) {
    g_string_append(out, element->instruction->name);
    if (element->instruction->shape->type == HLO_TUPLE)
        g_string_append_printf(out, "{%d}", element->array);
    if (element->index.count > 0)
        hlo_print_list(out, element->index);
}

static void print_when(Report *report, const HloBirth *birth) {
    GString *out = report->out;
    g_string_append_printf(out, "at step %" PRId64,
                           hlo_origin_step_in(report->trace, birth->element.step));
    if (birth->iterations.count > 0) {
        g_string_append(out, ", in ");
        hlo_print_iterations(out, birth->iterations);
    }
}

static void print_callers(Report *report, const HloBirth *birth) {
    for (int i = 1; i < MIN(birth->sources.count, MOST_CALLERS + 1); i++) {
        g_string_append_printf(report->out, "  %scalled from ", report->style.faint);
        hlo_print_source_position(report->out, birth->sources.at[i]);
        g_string_append_printf(report->out, "%s\n", report->style.plain);
    }
}

static void print_equation(Report *report, const HloBirth *birth) {
    GString *out = report->out;
    const HloInstruction *instruction = birth->element.instruction;
    g_string_append_printf(out, "  %s", report->style.bold);
    print_element(out, &birth->element);
    if (birth->expression)
        g_string_append_printf(out, instruction->opcode == HLO_OP_COMPARE ? " = (%s)" : " = %s",
                               birth->expression);
    g_string_append_printf(out, " = %s%s", birth->element.text, report->style.plain);
    if (birth->reason)
        g_string_append_printf(out, "    (%s)", birth->reason);
    if (birth->is_argument)
        g_string_append_printf(out, "    (parameter %d)", instruction->parameter_number);
    if (birth->chosen_by)
        g_string_append_printf(out, "    (%s by %s)",
                               birth->chosen_by->opcode == HLO_OP_SELECT ? "chosen" : "used",
                               birth->chosen_by->name);
    g_string_append_c(out, '\n');
    if (birth->operands.count == 0)
        return;
    g_autofree char *shape = hlo_shape_to_string(instruction->shape);
    g_string_append_printf(out, "  %s%s %s of ", report->style.faint, shape,
                           hlo_instruction_opcode_name(instruction));
    for (int i = 0; i < birth->operands.count; i++)
        print_element(g_string_append(out, i ? ", " : ""), &birth->operands.at[i]);
    g_string_append_printf(out, "%s%s\n",
                           birth->operand_count > birth->operands.count ? ", ..." : "",
                           report->style.plain);
}

static void print_birth(Report *report, const HloBirth *birth, const char *subject) {
    GString *out = report->out;
    g_string_append(out, subject);
    if (birth->is_argument) {
        g_string_append(out, " came in as an argument");
    } else if (birth->element.instruction->opcode == HLO_OP_CONSTANT) {
        g_string_append(out, " is a constant of the program");
    } else {
        g_string_append(out, birth->seek == HLO_SEEK_VALUE ? " was computed " : " was born ");
        print_when(report, birth);
    }
    g_string_append(out, ":\n\n");
    print_equation(report, birth);
    if (birth->sources.count == 0)
        return;
    HloSourcePosition source = birth->sources.at[0];
    hlo_print_source_position(g_string_append(out, "\n  "), source);
    hlo_print_source_excerpt(g_string_append_c(out, '\n'), report->trace, source, 0, report->style);
    if (!birth->effect)
        print_callers(report, birth);
}

static bool is_plumbing(const HloInstruction *instruction) {
    return instruction->opcode == HLO_OP_PARAMETER || instruction->opcode == HLO_OP_FUSION ||
           hlo_opcode_class(instruction->opcode) == HLO_CLASS_PLUMBING;
}

// Each instruction once, though a loop takes the path through it many times.
static void print_path(Report *report, const HloOrigin *origin) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    HLO_EACH (waypoint, origin->path)
        if ((names->len == 0 || !is_plumbing(waypoint.instruction)) &&
            g_hash_table_add(seen, (void *)waypoint.instruction))
            g_ptr_array_add(names, (void *)waypoint.instruction->name);
    if (names->len < 2)
        return;
    g_string_append(report->out, "\nIts path: ");
    for (unsigned i = 0; i < names->len; i++) {
        g_string_append(report->out, i ? " -> " : "");
        if (i == MOST_WAYPOINTS / 2 && names->len > MOST_WAYPOINTS + 1) {
            g_string_append_printf(report->out, "(%u more) -> ", names->len - MOST_WAYPOINTS);
            i = names->len - MOST_WAYPOINTS / 2;
        }
        g_string_append(report->out, names->pdata[i]);
    }
    g_string_append_c(report->out, '\n');
}

static void print_makers(Report *report, const char *title, HloMakerList makers) {
    GString *out = report->out;
    if (makers.count > 0)
        g_string_append_printf(out, "\n%s:\n", title);
    for (int i = 0; i < MIN(makers.count, MOST_MAKERS); i++) {
        HloMaker maker = makers.at[i];
        g_string_append_printf(out, "  %s (%s) at step %" PRId64, maker.instruction->name,
                               hlo_instruction_opcode_name(maker.instruction),
                               hlo_origin_step_in(report->trace, maker.first_step));
        if (maker.steps > 1)
            g_string_append_printf(out, " and %" PRId64 " more", maker.steps - 1);
        if (maker.source.file)
            hlo_print_source_position(g_string_append(out, ", "), maker.source);
        g_string_append_c(out, '\n');
    }
    if (makers.count > MOST_MAKERS)
        g_string_append_printf(out, "  and %d more\n", makers.count - MOST_MAKERS);
}

static void print_symptom(Report *report, const HloOrigin *origin) {
    int64_t count =
        origin->seek == HLO_SEEK_NAN ? origin->reached.nans : origin->reached.infinities;
    if (origin->from_result)
        g_string_append_printf(report->out, "Result %d", origin->array);
    else
        g_string_append_printf(report->out, "%s at step %" PRId64,
                               origin->path.at[origin->path.count - 1].instruction->name,
                               hlo_origin_step_in(report->trace, origin->step));
    g_string_append_printf(report->out, " is %s in %" PRId64 " of %" PRId64 " element%s.\n\n",
                           origin->seek == HLO_SEEK_NAN ? "NaN" : "infinite", count,
                           origin->reached.elements, origin->reached.elements == 1 ? "" : "s");
}

// The last line is the answer, in the form that editors can jump to.
static void print_verdict(Report *report, const HloOrigin *origin) {
    if (origin->birth->is_argument || origin->birth->sources.count == 0)
        return;
    HloSourcePosition source = origin->birth->sources.at[0];
    g_autofree char *line = hlo_source_line(report->trace, source);
    g_string_append_printf(report->out, "\n%s%s:%d: %s born here%s%s%s\n", report->style.alarm,
                           source.file, source.line, noun(origin->seek), line ? ": " : "",
                           report->style.plain, line ? g_strstrip(line) : "");
}

void hlo_print_origin(GString *out, const HloOrigin *origin, HloTrace *trace, bool colour) {
    Report report = {out, trace, hlo_style(colour)};
    bool is_fault = origin->seek != HLO_SEEK_VALUE;
    if (!origin->birth) {
        g_string_append_printf(out, "%s holds no %s.\n",
                               origin->from_result ? "The result" : "The run", noun(origin->seek));
    } else {
        if (is_fault)
            print_symptom(&report, origin);
        g_autofree char *subject = g_strconcat("The ", noun(origin->seek), NULL);
        print_birth(&report, origin->birth, subject);
        print_path(&report, origin);
    }
    HLO_EACH (cause, origin->causes) {
        const HloInstruction *chooser = cause->effect->chosen_by;
        g_autofree char *subject =
            g_strdup_printf("\nThe %s that %s read", chooser ? "condition" : noun(cause->seek),
                            (chooser ?: cause->effect->element.instruction)->name);
        print_birth(&report, cause, subject);
    }
    print_makers(&report, is_fault ? "Others that arrive there too" : "Equal values come from",
                 origin->others);
    print_makers(&report,
                 origin->from_result ? "Harmless, since they reach no result"
                                     : "Others, which do not arrive there",
                 origin->harmless);
    if (origin->inexact)
        g_string_append(out, "\nWarning: some values were recomputed, and differ from the recorded "
                             "ones. The machine or its libraries may differ.\n");
    if (origin->birth && is_fault)
        print_verdict(&report, origin);
}
