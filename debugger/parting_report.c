// Where two runs part, in words.
#include "debugger/parting.h"

#include "debugger/source_stack.h"
#include "debugger/source_text.h"
#include "libgraph/text.h"

enum { MOST_ELEMENTS_SPELLED = 8, MOST_REWRITE_LINES = 40 };

static bool is_small(const HloLiteral *array) {
    return array->elements <= MOST_ELEMENTS_SPELLED;
}

// A small array whole, as NumPy writes it; of a large one, the element at `position`.
static void append_value(GString *out, const HloLiteral *array, int64_t position) {
    if (!is_small(array)) {
        hlo_print_element(out, array->type, array->data, position);
        return;
    }
    g_autofree char *text = hlo_literal_to_string(array, -1);
    g_strdelimit(g_strdelimit(text, "{", '['), "}", ']');
    g_autoptr(GString) tight = g_string_new(text);
    g_string_replace(tight, "[ ", "[", 0);
    g_string_replace(tight, " ]", "]", 0);
    g_string_append(out, tight->str);
}

char *hlo_describe_departure(const HloMismatch *mismatch, int array_count, const char *link) {
    const HloLiteral *got = mismatch->got, *want = mismatch->want;
    if (!got)
        return g_strdup_printf("%d results %s another number of them", array_count, link);
    GString *out = g_string_new(NULL);
    if (mismatch->position < 0) {
        g_autofree char *old = hlo_literal_shape_to_string(want),
                        *new = hlo_literal_shape_to_string(got);
        g_string_printf(out, "%s %s %s", old, link, new);
    } else {
        append_value(out, want, mismatch->position);
        append_value(g_string_append(g_string_append(g_string_append_c(out, ' '), link), " "), got,
                     mismatch->position);
    }
    if (mismatch->position >= 0 && !is_small(want))
        hlo_print_index(g_string_append(out, " at "), hlo_literal_dims(want), mismatch->position);
    if (array_count > 1)
        g_string_append_printf(out, " in result %d", mismatch->array);
    if (mismatch->position >= 0 && !is_small(want))
        g_string_append_printf(out, " (%" PRId64 " of %" PRId64 " elements differ)",
                               mismatch->count, want->elements);
    return g_string_free(out, false);
}

static void add_source(HloReport *report, const HloParting *parting) {
    HloSourcePosition source;
    if (!hlo_instruction_source(parting->instructions[HLO_BEFORE], &source) &&
        !hlo_instruction_nearest_source(parting->instructions[HLO_AFTER], &source))
        return;
    // A dump's folder often lies beside the program that made it.
    const char *origin = parting->diff->modules[HLO_BEFORE]->origin;
    g_autofree char *folder = origin ? g_path_get_dirname(origin) : NULL;
    g_autofree char *path = hlo_source_find(source.file, (const char *[]){origin, folder}, 2);
    g_auto(GStrv) lines = hlo_source_read_lines(path);
    bool at_hand = lines && source.line >= 1 && source.line <= (int)g_strv_length(lines);
    hlo_report_add(report, HLO_LINE_PLAIN, "  source  %s:%d%s%s", source.file, source.line,
                   at_hand ? ": " : "", at_hand ? g_strstrip(lines[source.line - 1]) : "");
}

static void add_instruction(HloReport *report, const HloParting *parting) {
    const HloInstruction *before = parting->instructions[HLO_BEFORE],
                         *after = parting->instructions[HLO_AFTER];
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *shape = hlo_shape_to_string(after->shape);
    g_string_printf(text, "First to differ: %%%s = %s %s", after->name, shape,
                    hlo_instruction_opcode_name(after));
    if (!g_str_equal(before->name, after->name))
        g_string_append_printf(text, ", which was %%%s", before->name);
    for (unsigned i = 0; i < parting->iterations->len; i++)
        g_string_append_printf(text, "%s%" PRId64, i == 0 ? ", in loop iteration " : ", ",
                               g_array_index(parting->iterations, int64_t, i));
    HloReportLine *line = hlo_report_add(report, HLO_LINE_HEADING, "%s", text->str);
    line->instruction = after;
    line->side = HLO_AFTER;
}

static void add_values(HloReport *report, const HloParting *parting) {
    const HloMismatch *mismatch = &parting->mismatch;
    HLO_EACH_SIDE (side) {
        const HloLiteral *value = parting->values[side];
        g_autoptr(GString) text = g_string_new(side == HLO_BEFORE ? "  before  " : "  after   ");
        append_value(text, value, mismatch->position);
        if (!is_small(value))
            hlo_print_index(g_string_append(text, " at "), hlo_literal_dims(value),
                            mismatch->position);
        if (!is_small(value) && side == HLO_AFTER)
            g_string_append_printf(text,
                                   "; %" PRId64 " of %" PRId64 " elements differ, by up to %.3g",
                                   mismatch->count, value->elements, mismatch->largest_error);
        hlo_report_add(report, HLO_LINE_PLAIN, "%s", text->str);
    }
}

void hlo_report_add_parting(HloReport *report, const HloParting *parting) {
    if (parting->instructions[HLO_AFTER]) {
        hlo_report_add_gap(report);
        add_instruction(report, parting);
        add_source(report, parting);
        add_values(report, parting);
    }
    if (parting->rewrite < 0)
        return;
    int count = parting->diff->rewrites.count;
    hlo_report_add_gap(report);
    if (count == 1)
        hlo_report_add(report, HLO_LINE_HEADING, "The rewrite");
    else
        hlo_report_add(report, HLO_LINE_HEADING, "The rewrite behind it, one of %d", count);
    hlo_report_add_rewrite(report, parting->diff, parting->rewrite, MOST_REWRITE_LINES);
}
