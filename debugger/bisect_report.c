// A bisection in words.
#include "debugger/bisect.h"

#include <math.h>

enum { MOST_UNCHECKED_LISTED = 5 };

static int count_stages(const HloBisection *found, HloStageOutcome outcome) {
    int count = 0;
    for (int place = 0; place < found->dump->stages.count; place++)
        count += found->stages[place].outcome == outcome;
    return count;
}

static char *describe(const HloBisection *found, const char *link) {
    return hlo_describe_departure(&found->mismatch, (int)found->results[HLO_BEFORE]->len, link);
}

static void add_fact(HloReport *report, const char *label, const char *text) {
    hlo_report_add(report, HLO_LINE_PLAIN, "  %-8s  %s", label, text);
}

static void add_referee(HloReport *report, const HloBisection *found, const char *before,
                        const char *after) {
    g_autofree char *text = NULL;
    if (found->referee_problem)
        text = g_strdup_printf("cannot run in f64: %.*s",
                               (int)strcspn(found->referee_problem, "\n"), found->referee_problem);
    else if (!isnan(found->errors[HLO_BEFORE]))
        text = g_strdup_printf("against f64, the result is off by up to %.3g %s and %.3g %s",
                               found->errors[HLO_BEFORE], before, found->errors[HLO_AFTER], after);
    if (text)
        add_fact(report, "referee", text);
}

static const char *explain(HloBisectVerdict verdict) {
    switch (verdict) {
    case HLO_BISECT_ROUNDING: return "rounding: the two stages agree when they are run in f64";
    case HLO_BISECT_FINITENESS:
        return "a change in finiteness: only one of the two stages gives an infinity or a NaN";
    case HLO_BISECT_MISCOMPILE:
        return "a miscompile: more precision does not bring the stages together";
    default: return "a difference of unknown kind";
    }
}

static void add_guilt(HloReport *report, const HloBisection *found) {
    const HloDumpStage *stage = &found->dump->stages.at[found->guilty];
    int unchecked = found->guilty - found->last_sound - 1;
    bool named = hlo_dump_stage_follows_pass(stage);
    g_autofree char *departure = describe(found, "into");
    g_autofree char *culprit =
        named ? g_strdup(stage->pass)
              : g_strdup_printf("A pass just before %s",
                                stage->pipeline ? stage->pipeline : stage->pass);
    if (unchecked > 0)
        hlo_report_add(report, HLO_LINE_HEADING,
                       "%s, or one of the %d unchecked stages before it, turned %s.", culprit,
                       unchecked, departure);
    else
        hlo_report_add(report, HLO_LINE_HEADING, "%s turned %s.", culprit, departure);
    hlo_report_add_gap(report);
    add_fact(report, "verdict", explain(found->verdict));
    add_referee(report, found, "before", "after");
    add_fact(report, "sound", found->stages[found->last_sound].file);
    add_fact(report, "guilty", found->stages[found->guilty].file);
    hlo_report_add_parting(report, found->parting);
}

static void add_xla_departure(HloReport *report, const HloBisection *found) {
    g_autofree char *departure = describe(found, "into");
    if (found->verdict == HLO_BISECT_BELOW_HLO)
        hlo_report_add(report, HLO_LINE_HEADING,
                       "The cause lies below HLO: the last stage agrees with the first, and XLA's "
                       "own run\nturned %s.",
                       departure);
    else
        hlo_report_add(
            report, HLO_LINE_HEADING,
            "XLA's own run turned %s.\nThe cause is in an unchecked stage, or below HLO.",
            departure);
    hlo_report_add_gap(report);
    add_referee(report, found, "in HLO", "in XLA's run");
    add_fact(report, "suspects",
             "code generation, a library's kernel, fused multiply-add, fast math");
}

static void add_innocence(HloReport *report, const HloBisection *found) {
    bool whole = found->verdict == HLO_BISECT_SOUND;
    if (found->dump->stages.count == 1)
        hlo_report_add(report, HLO_LINE_HEADING,
                       "The dump has one stage of %s, and no passes to check.", found->dump->name);
    else
        hlo_report_add(report, HLO_LINE_HEADING, "No pass %schanges the result of %s%s.",
                       whole ? "" : "that could be checked ", found->dump->name,
                       whole ? "" : ", but some stages are unchecked");
    hlo_report_add(report, HLO_LINE_PLAIN,
                   found->checked_xla
                       ? "XLA's own result agrees."
                       : "XLA's own result was not at hand, so what lies below HLO is "
                         "not checked.");
}

// Stages that repeat an unchecked one share its problem, and are only counted.
static void add_unchecked(HloReport *report, const HloBisection *found) {
    int count = count_stages(found, HLO_STAGE_UNCHECKED), listed = 0;
    if (count == 0)
        return;
    hlo_report_add_gap(report);
    hlo_report_add(report, HLO_LINE_HEADING, "Unchecked");
    for (int place = 0; place < found->dump->stages.count && listed < MOST_UNCHECKED_LISTED;
         place++) {
        const HloStageCheck *check = &found->stages[place];
        if (!check->problem || (place > 0 && check->problem == check[-1].problem))
            continue;
        const char *past_file = strstr(check->problem, check->file);
        const char *why = past_file ? past_file + strlen(check->file) : check->problem;
        hlo_report_add(report, HLO_LINE_PLAIN, "  %s%s%.*s", check->file, past_file ? "" : ": ",
                       (int)strcspn(why, "\n"), why);
        listed++;
    }
    if (count > listed)
        hlo_report_add(report, HLO_LINE_NOTE, "  ... and %d more", count - listed);
}

static void add_tally(HloReport *report, const HloBisection *found) {
    static const char *const words[] = {
        [HLO_STAGE_REPEATS] = "skipped as repeats",
        [HLO_STAGE_UNCHECKED] = "unchecked",
        [HLO_STAGE_NOT_REACHED] = "not reached",
    };
    static const HloStageOutcome order[] = {HLO_STAGE_REPEATS, HLO_STAGE_UNCHECKED,
                                            HLO_STAGE_NOT_REACHED};
    g_autoptr(GString) rest = g_string_new(NULL);
    int total = found->dump->stages.count, run = total;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        int count = count_stages(found, order[i]);
        if (count > 0)
            g_string_append_printf(rest, ", %d %s", count, words[order[i]]);
        run -= count;
    }
    hlo_report_add_gap(report);
    hlo_report_add(report, HLO_LINE_NOTE, "Stages: %d run%s.", run, rest->str);
}

void hlo_report_add_bisection(HloReport *report, const HloBisection *bisection) {
    if (bisection->guilty >= 0)
        add_guilt(report, bisection);
    else if (bisection->results[HLO_AFTER])
        add_xla_departure(report, bisection);
    else
        add_innocence(report, bisection);
    add_unchecked(report, bisection);
    add_tally(report, bisection);
    if (bisection->guilty >= 0 &&
        hlo_dump_stage_follows_pass(&bisection->dump->stages.at[bisection->guilty]))
        hlo_report_add(report, HLO_LINE_NOTE,
                       "To try without the pass: XLA_FLAGS=--xla_disable_hlo_passes=%s",
                       bisection->dump->stages.at[bisection->guilty].pass);
}
