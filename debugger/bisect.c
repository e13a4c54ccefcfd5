// Every stage is run, in order: a later pass can undo an earlier one's harm, so halving could miss
// it.
#include "debugger/bisect.h"

#include "debugger/referee-private.h"
#include "libgraph/binding.h"

#include <math.h>

const char *hlo_bisect_verdict_name(HloBisectVerdict verdict) {
    static const char *const names[] = {"sound",    "incomplete", "below-hlo",  "hidden",
                                        "rounding", "finiteness", "miscompile", "unrefereed"};
    return names[verdict];
}

const char *hlo_stage_outcome_name(HloStageOutcome outcome) {
    static const char *const names[] = {"not-reached", "reference", "agrees",
                                        "repeats",     "unchecked", "departs"};
    return names[outcome];
}

typedef struct {
    HloBisection *found;
    const GPtrArray *arguments;
    const HloBisectOptions *options;
} Bisector;

// What these draw is the compiler's to choose, so expanding them rightly changes the result.
static bool draws_unseeded_numbers(const HloModule *module) {
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions)
            if (instruction->opcode == HLO_OP_RNG ||
                (instruction->opcode == HLO_OP_RNG_BIT_GENERATOR &&
                 hlo_attr_int(instruction, HLO_ATTR_RNG_ALGORITHM) == HLO_RNG_DEFAULT))
                return true;
    return false;
}

static HloStageOutcome judge_results(const Bisector *bisector, const HloModule *module,
                                     const GPtrArray *results, const char **problem) {
    HloBisection *found = bisector->found;
    if (found->last_sound < 0)
        return HLO_STAGE_REFERENCE;
    if (hlo_arrays_agree(results, found->results[HLO_BEFORE], bisector->options->tolerance,
                         &found->mismatch))
        return HLO_STAGE_AGREES;
    if (!draws_unseeded_numbers(found->modules[HLO_BEFORE]) || draws_unseeded_numbers(module))
        return HLO_STAGE_DEPARTS;
    *problem = "it chooses how random numbers are drawn; later stages are compared with it";
    return HLO_STAGE_UNCHECKED;
}

// Fails only where the search was cancelled.
static bool check_stage(const Bisector *bisector, int place, GError **error) {
    HloBisection *found = bisector->found;
    const HloDumpStage *stage = &found->dump->stages.at[place];
    HloStageCheck *check = &found->stages[place];
    g_autoptr(GError) cause = NULL;
    g_autoptr(HloModule) module = hlo_dump_stage_load(stage, &cause);
    g_autoptr(GPtrArray) results =
        module && hlo_module_apply_bindings(module, &cause)
            ? run_to_arrays(module, bisector->arguments, &bisector->options->run, &cause)
            : NULL;
    if (module && g_strcmp0(module->origin, stage->other_path) == 0)
        check->file = hlo_dump_file_name(stage->other_path);
    if (!results) {
        check->outcome = HLO_STAGE_UNCHECKED;
        check->problem = hlo_arena_strdup(found->arena, cause->message);
        return cause->code != HLO_ERROR_CANCELLED ||
               hlo_fail(error, HLO_ERROR_CANCELLED, "%s", cause->message);
    }
    check->outcome = judge_results(bisector, module, results, &check->problem);
    HloSide side = check->outcome == HLO_STAGE_DEPARTS ? HLO_AFTER : HLO_BEFORE;
    *(side == HLO_AFTER ? &found->guilty : &found->last_sound) = place;
    hlo_module_free(found->modules[side]);
    found->modules[side] = g_steal_pointer(&module);
    if (check->outcome != HLO_STAGE_AGREES) {
        g_clear_pointer(&found->results[side], g_ptr_array_unref);
        found->results[side] = g_steal_pointer(&results);
    }
    return true;
}

static void repeat_stage(HloBisection *found, int place) {
    bool sound = found->last_sound == place - 1;
    found->stages[place].outcome = sound ? HLO_STAGE_REPEATS : HLO_STAGE_UNCHECKED;
    found->stages[place].problem = sound ? NULL : found->stages[place - 1].problem;
    found->last_sound += sound;
}

static bool check_stages(const Bisector *bisector, GError **error) {
    HloBisection *found = bisector->found;
    const HloDumpStage *stages = found->dump->stages.at;
    const HloDumpProgress *progress = &bisector->options->progress;
    int count = found->dump->stages.count;
    for (int place = 0; place < count && found->guilty < 0; place++) {
        if (progress->report)
            progress->report(progress->data, place, count, &stages[place]);
        if (place > 0 && hlo_dump_stage_repeats(&stages[place], &stages[place - 1]))
            repeat_stage(found, place);
        else if (!check_stage(bisector, place, error))
            return false;
    }
    return found->last_sound >= 0 ||
           hlo_fail(error, HLO_ERROR_INVALID, "no stage of %s can run; of the first:\n%s",
                    found->dump->prefix, found->stages[0].problem);
}

// The referee's result for one side, or NULL with `referee_problem` set.
static GPtrArray *ask_referee(const Bisector *bisector, HloSide side) {
    HloBisection *found = bisector->found;
    g_autoptr(GError) cause = NULL;
    GPtrArray *results =
        referee_run(found->modules[side], bisector->arguments, &bisector->options->run, &cause);
    if (!results)
        found->referee_problem = hlo_arena_strdup(found->arena, cause->message);
    return results;
}

static void measure_errors(HloBisection *found, const GPtrArray *exact) {
    if (!exact || found->mismatch.position < 0 ||
        !hlo_type_is_float(hlo_type_real_part(found->mismatch.want->type)))
        return;
    HLO_EACH_SIDE (side)
        found->errors[side] = referee_error(found->results[side]->pdata[found->mismatch.array],
                                            exact->pdata[found->mismatch.array]);
}

static void give_verdict(const Bisector *bisector) {
    HloBisection *found = bisector->found;
    g_autoptr(GPtrArray) before = ask_referee(bisector, HLO_BEFORE);
    g_autoptr(GPtrArray) after = before ? ask_referee(bisector, HLO_AFTER) : NULL;
    measure_errors(found, before);
    bool finiteness = isinf(found->mismatch.largest_error);
    // A program in f64 overflows for the referee too, which then proves nothing.
    bool overflow_in_f64 = finiteness && found->mismatch.want->type == HLO_F64;
    if (after && !overflow_in_f64 && !referee_agrees(after, before, bisector->options->tolerance))
        found->verdict = HLO_BISECT_MISCOMPILE;
    else
        found->verdict = finiteness ? HLO_BISECT_FINITENESS
                         : after    ? HLO_BISECT_ROUNDING
                                    : HLO_BISECT_UNREFEREED;
}

static bool explain_guilt(const Bisector *bisector, GError **error) {
    HloBisection *found = bisector->found;
    const HloRunOptions *run = &bisector->options->run;
    found->diff = hlo_diff_new(found->modules[HLO_BEFORE], found->modules[HLO_AFTER]);
    found->parting = hlo_parting_find(found->diff, bisector->arguments, run,
                                      bisector->options->tolerance, error);
    if (found->parting && found->parting->results_agree) { // it was the last of many small steps
        hlo_parting_free(found->parting);
        found->parting =
            hlo_parting_find(found->diff, bisector->arguments, run, (HloTolerance){0}, error);
    }
    if (found->parting)
        give_verdict(bisector);
    return found->parting != NULL;
}

static void check_xla(const Bisector *bisector) {
    HloBisection *found = bisector->found;
    const GPtrArray *expected = bisector->options->expected;
    int count = found->dump->stages.count;
    for (int place = 0; place < count; place++)
        if (found->stages[place].outcome == HLO_STAGE_UNCHECKED)
            found->verdict = HLO_BISECT_INCOMPLETE;
    found->checked_xla = expected != NULL;
    if (!expected || hlo_arrays_agree(expected, found->results[HLO_BEFORE],
                                      bisector->options->tolerance, &found->mismatch))
        return;
    found->verdict = found->last_sound == count - 1 ? HLO_BISECT_BELOW_HLO : HLO_BISECT_HIDDEN;
    found->results[HLO_AFTER] = hlo_literal_list_new();
    for (unsigned i = 0; i < expected->len; i++)
        g_ptr_array_add(found->results[HLO_AFTER], hlo_literal_ref(expected->pdata[i]));
    g_autoptr(GPtrArray) exact = ask_referee(bisector, HLO_BEFORE);
    measure_errors(found, exact);
}

HloBisection *hlo_bisect(const HloDumpModule *dump, const GPtrArray *arguments,
                         const HloBisectOptions *options, GError **error) {
    HloArena *arena = hlo_arena_new();
    g_autoptr(HloBisection) found = HLO_NEW(arena, HloBisection, 1);
    *found = (HloBisection){dump,
                            .stages = HLO_NEW(arena, HloStageCheck, dump->stages.count),
                            .guilty = -1,
                            .last_sound = -1,
                            .errors = {NAN, NAN},
                            .arena = arena};
    for (int place = 0; place < dump->stages.count; place++)
        found->stages[place].file = hlo_dump_file_name(dump->stages.at[place].path);
    Bisector bisector = {found, arguments, options};
    if (!check_stages(&bisector, error) || (found->guilty >= 0 && !explain_guilt(&bisector, error)))
        return NULL;
    if (found->guilty < 0)
        check_xla(&bisector);
    if (options->run.cancelled && g_atomic_int_get(options->run.cancelled)) {
        hlo_fail(error, HLO_ERROR_CANCELLED, "the search was interrupted");
        return NULL;
    }
    return g_steal_pointer(&found);
}

void hlo_bisection_free(HloBisection *bisection) {
    if (!bisection)
        return;
    hlo_parting_free(bisection->parting);
    hlo_diff_free(bisection->diff);
    HLO_EACH_SIDE (side) {
        hlo_module_free(bisection->modules[side]);
        g_clear_pointer(&bisection->results[side], g_ptr_array_unref);
    }
    hlo_arena_free(bisection->arena);
}
