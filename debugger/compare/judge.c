// Each test is the same: an array may lie some multiple of its noise from its yardstick, both in
// norm and in every element, and never has to come closer than a floor that its type sets. One
// sample of noise can be small by luck, so the multiples are generous; but an error that leaves no
// digit right is never put down to noise that leaves some.
#include "debugger/compare/judge.h"

#include "debugger/compare/distance-private.h"
#include "debugger/compare/referee-private.h"
#include "debugger/experiment/store-private.h"
#include "libgraph/text.h"

#include <math.h>

static const double SAME_ROUNDING = 4;   // times the noise, between runs that should round alike
static const double OTHER_ROUNDING = 32; // and where the sums may go in any order
static const double GROSS = 0.25;        // an error that only noise near its size accounts for
static const double PURE_NOISE = 100;    // the noise of a result that is really 0
static const double SHRINKAGE = 1e-3;    // of a difference in f64, where it is only rounding

typedef struct {
    bool has_run;
    GPtrArray *results; // NULL where it failed
} Referee;

struct HloJudge {
    HloExperiment *experiment;
    const HloModule *module;
    GPtrArray *results;
    GArray *disagreements; // may be NULL
    Referee exact, nudged;
    char *problem;
};

HloJudge *hlo_judge_new(HloExperiment *experiment, const HloModule *module, GPtrArray *results) {
    HloJudge *judge = g_new(HloJudge, 1);
    *judge = (HloJudge){experiment, module, g_ptr_array_ref(results)};
    return judge;
}

HloJudge *hlo_judge_new_from_run(HloExperiment *experiment, const HloModule *module,
                                 GError **error) {
    if (!hlo_experiment_prepare(experiment, error))
        return NULL;
    GArray *disagreements = NULL;
    g_autoptr(GPtrArray) results = experiment_run_noting(
        experiment, module, experiment->run.arithmetic, &disagreements, error);
    HloJudge *judge = results ? hlo_judge_new(experiment, module, results) : NULL;
    if (judge)
        judge->disagreements = disagreements;
    return judge;
}

HloJudge *hlo_judge_new_from_trace(HloExperiment *experiment, GError **error) {
    const HloTraceInfo *info = hlo_trace_info(experiment->trace);
    if (info->state != HLO_TRACE_FINISHED) {
        hlo_fail(error, HLO_ERROR_INVALID, "the recorded run has no result to compare");
        return NULL;
    }
    if (!hlo_experiment_prepare(experiment, error))
        return NULL;
    g_autoptr(HloLiteral) result =
        hlo_trace_result(experiment->trace, &experiment->progress, error);
    if (!result)
        return NULL;
    g_autoptr(GPtrArray) results = hlo_literal_arrays(result);
    return hlo_judge_new(experiment, experiment->module, results);
}

void hlo_judge_free(HloJudge *judge) {
    if (!judge)
        return;
    g_ptr_array_unref(judge->results);
    g_clear_pointer(&judge->exact.results, g_ptr_array_unref);
    g_clear_pointer(&judge->nudged.results, g_ptr_array_unref);
    g_clear_pointer(&judge->disagreements, g_array_unref);
    g_free(judge->problem);
    g_free(judge);
}

const HloModule *hlo_judge_module(const HloJudge *judge) {
    return judge->module;
}

GPtrArray *hlo_judge_results(const HloJudge *judge) {
    return judge->results;
}

const GArray *hlo_judge_disagreements(const HloJudge *judge) {
    return judge->disagreements;
}

const char *hlo_judge_referee_problem(const HloJudge *judge) {
    return judge->problem;
}

static const GPtrArray *ask(HloJudge *judge, Referee *referee) {
    if (referee->has_run)
        return referee->results;
    g_autoptr(GError) cause = NULL;
    referee->has_run = true;
    referee->results =
        referee_run(judge->experiment, judge->module, referee == &judge->nudged, &cause);
    if (cause && referee == &judge->exact)
        judge->problem = g_strndup(cause->message, strcspn(cause->message, "\n"));
    return referee->results;
}

const GPtrArray *hlo_judge_referee(HloJudge *judge) {
    return ask(judge, &judge->exact);
}

static bool same_form(const HloLiteral *a, const HloLiteral *b) {
    return a->type == b->type && hlo_ints_equal(hlo_literal_dims(a), hlo_literal_dims(b));
}

// NULL where the referee failed, or a dynamic size came out otherwise for it.
static const HloLiteral *referee_array(HloJudge *judge, Referee *referee, int array) {
    const GPtrArray *results = ask(judge, referee);
    bool fits = results && same_form(results->pdata[array], judge->results->pdata[array]);
    return fits ? results->pdata[array] : NULL;
}

// ---- Limits

// The relative error that rounding may cause however small the measured noise is. Elementary
// functions and long sums differ by that much between honest implementations.
static double floor_of(HloType type, bool is_strict) {
    type = hlo_type_real_part(type);
    if (!hlo_type_is_float(type))
        return 0;
    if (type == HLO_F64)
        return is_strict ? 1e-10 : 1e-9;
    double ulp = ldexp(1, -hlo_types[type].mantissa_bits);
    if (type == HLO_F32)
        return (is_strict ? 128 : 1024) * ulp;
    return MIN((is_strict ? 2 : 4) * ulp, GROSS);
}

double hlo_judge_allowance(HloType type) {
    return floor_of(type, false);
}

static double limit_for(double noise, double factor, double floor) {
    double allowed = factor * noise;
    if (noise < 1)
        allowed = MIN(allowed, MAX(GROSS, factor / 4 * noise));
    return MAX(allowed, floor);
}

static Distance limits_for(Distance noise, double factor, double floor) {
    return (Distance){limit_for(noise.norm, factor, floor),
                      limit_for(noise.element, factor, floor)};
}

static Distance larger(Distance a, Distance b) {
    return (Distance){MAX(a.norm, b.norm), MAX(a.element, b.element)};
}

static Distance noise_of(HloJudge *judge, const HloLiteral *result, int array) {
    const HloLiteral *exact = referee_array(judge, &judge->exact, array);
    return exact ? distance_from(yardstick_new(exact, NULL), result) : (Distance){0};
}

// How far the referee moves when its arguments do by one unit in the last place.
static Distance conditioning_of(HloJudge *judge, int array) {
    const HloLiteral *nudged = referee_array(judge, &judge->nudged, array);
    return nudged ? noise_of(judge, nudged, array) : (Distance){0};
}

double hlo_judge_conditioning(HloJudge *judge, int array) {
    return conditioning_of(judge, array).norm;
}

// The conditioning as a second sample of the noise. Where the program as written is exact on a
// touchy argument, as a sine of 1e20 is, it excuses little. An f64 program has no other sample.
static Distance resampled(HloJudge *judge, Distance noise, int array) {
    HloType type = hlo_type_real_part(((const HloLiteral *)judge->results->pdata[array])->type);
    Distance conditioning = conditioning_of(judge, array);
    if (type == HLO_F64 || !hlo_type_is_float(type))
        return larger(noise, conditioning);
    double least = floor_of(type, true);
    conditioning.norm = MIN(conditioning.norm, MAX(least, 16 * noise.norm));
    conditioning.element = MIN(conditioning.element, MAX(least, 16 * noise.element));
    return larger(noise, conditioning);
}

// ---- One array

static bool is_measured(HloTolerance tolerance) {
    return isnan(tolerance.rtol) && isnan(tolerance.atol);
}

static HloDifference *describe(Outliers outliers, const HloLiteral *got, const HloLiteral *want) {
    if (outliers.count == 0)
        return NULL;
    return hlo_difference_new(got, want, outliers.first, outliers.count, outliers.largest_error);
}

// A bound that the user left out is the floor at the array's scale, and no looser than the other.
static Outliers beyond_tolerance(HloTolerance tolerance, const HloLiteral *got,
                                 const HloLiteral *want) {
    Yardstick yardstick = yardstick_new(want, NULL);
    double floor = floor_of(want->type, false);
    if (isnan(tolerance.atol))
        tolerance.atol = MIN(tolerance.rtol, floor) * yardstick.typical;
    if (isnan(tolerance.rtol))
        tolerance.rtol = tolerance.atol > 0 ? floor : 0;
    return outliers_from(yardstick, got, tolerance);
}

static Outliers beyond_element_limit(Yardstick yardstick, const HloLiteral *got, double limit) {
    return outliers_from(yardstick, got, (HloTolerance){limit, limit * yardstick.typical});
}

static Outliers beyond_limits(Yardstick yardstick, const HloLiteral *got, Distance limits) {
    Distance distance = distance_from(yardstick, got);
    if (distance.unlike > 0 || distance.element > limits.element)
        return beyond_element_limit(yardstick, got, MIN(limits.element, limits.norm));
    if (distance.norm > limits.norm) // each element is a little off: name those that are most so
        return beyond_element_limit(yardstick, got, MIN(limits.norm, distance.element / 2));
    return (Outliers){0};
}

// What needs no referee: the user's tolerance, or else the floor.
static Outliers beyond_floor(HloTolerance tolerance, bool is_strict, const HloLiteral *got,
                             const HloLiteral *want) {
    if (hlo_literal_identical(got, want))
        return (Outliers){0};
    if (!is_measured(tolerance))
        return beyond_tolerance(tolerance, got, want);
    double floor = floor_of(want->type, is_strict);
    return beyond_limits(yardstick_new(want, NULL), got, (Distance){floor, floor});
}

static HloDifference *difference_in_form(const GPtrArray *got, const GPtrArray *want) {
    if (got->len != want->len)
        return hlo_difference_of_form(g_strdup_printf("%u", got->len),
                                      g_strdup_printf("%u arrays", want->len));
    for (unsigned i = 0; i < want->len; i++) {
        if (same_form(got->pdata[i], want->pdata[i]))
            continue;
        HloDifference *difference =
            hlo_difference_of_form(hlo_literal_shape_to_string(got->pdata[i]),
                                   hlo_literal_shape_to_string(want->pdata[i]));
        difference->array = (int)i;
        return difference;
    }
    return NULL;
}

static HloDifference *placed(HloDifference *difference, int array) {
    if (difference)
        difference->array = array;
    return difference;
}

// ---- Results

// `result` is the run's own, or a replay's.
static Outliers beyond_noise(HloJudge *judge, int array, Yardstick yardstick,
                             const HloLiteral *result, const HloLiteral *got) {
    const HloLiteral *own = judge->results->pdata[array];
    double floor = floor_of(own->type, false);
    double factor = type_rounds(own->type) ? OTHER_ROUNDING : SAME_ROUNDING;
    // An arithmetic accounts only for errors of about the size that it makes itself.
    Distance of_replay = limits_for(noise_of(judge, result, array), SAME_ROUNDING, floor);
    Distance noise = noise_of(judge, own, array);
    Outliers outliers =
        beyond_limits(yardstick, got, larger(of_replay, limits_for(noise, factor, floor)));
    if (outliers.count == 0)
        return outliers;
    noise = resampled(judge, noise, array);
    return beyond_limits(yardstick, got, larger(of_replay, limits_for(noise, factor, floor)));
}

// Takes over both, either of which may be NULL, and frees the other.
static HloDifference *graver(HloDifference *a, HloDifference *b) {
    if (!a || !b)
        return a ?: b;
    int finiteness = hlo_difference_is_of_finiteness(b) - hlo_difference_is_of_finiteness(a);
    bool second = finiteness != 0 ? finiteness > 0 : b->relative_error > 2 * a->relative_error;
    hlo_difference_free(second ? a : b);
    return second ? b : a;
}

static HloDifference *judge_results(HloJudge *judge, const GPtrArray *wanted,
                                    const GPtrArray *results, bool referee_counts) {
    HloTolerance tolerance = judge->experiment->settings->tolerance;
    HloDifference *difference = difference_in_form(results, wanted);
    if (difference)
        return difference;
    for (int array = 0; array < (int)wanted->len; array++) {
        const HloLiteral *got = results->pdata[array], *want = wanted->pdata[array];
        Outliers outliers = beyond_floor(tolerance, false, got, want);
        if (outliers.count > 0 && is_measured(tolerance) &&
            same_form(want, judge->results->pdata[array])) {
            const HloLiteral *exact = referee_array(judge, &judge->exact, array);
            Yardstick yardstick =
                exact && referee_counts ? yardstick_new(exact, want) : yardstick_new(want, NULL);
            outliers = beyond_noise(judge, array, yardstick, want, got);
        }
        difference = graver(difference, placed(describe(outliers, got, want), array));
    }
    return difference;
}

HloDifference *hlo_judge_accuracy(HloJudge *judge, const GPtrArray *results) {
    return judge_results(judge, judge->results, results, true);
}

HloDifference *hlo_judge_reproduction(HloJudge *judge, const GPtrArray *replay,
                                      const GPtrArray *results) {
    return difference_in_form(replay, judge->results)
               ?: judge_results(judge, replay, results, false);
}

double hlo_judge_error(HloJudge *judge, const GPtrArray *results, int array) {
    if (results->len != judge->results->len || array >= (int)results->len)
        return NAN;
    const HloLiteral *exact = referee_array(judge, &judge->exact, array);
    if (!exact || !type_rounds(exact->type) || !same_form(exact, results->pdata[array]))
        return NAN;
    Distance distance = distance_from(yardstick_new(exact, NULL), results->pdata[array]);
    return distance.unlike > 0 ? INFINITY : distance.norm;
}

// ---- Values on the way

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

HloStandard hlo_judge_standard(HloJudge *judge) {
    HloStandard standard = {judge->experiment->settings->tolerance};
    g_autoptr(GArray) noises = g_array_new(false, false, sizeof(double));
    for (int array = 0; is_measured(standard.tolerance) && array < (int)judge->results->len;
         array++) {
        double noise = hlo_judge_error(judge, judge->results, array);
        if (noise > 0 && noise < GROSS)
            g_array_append_val(noises, noise);
    }
    g_array_sort(noises, ascending);
    standard.noise = noises->len > 0 ? g_array_index(noises, double, noises->len / 2) : 0;
    return standard;
}

HloStandard hlo_standard_of_trace(HloExperiment *experiment) {
    g_autoptr(HloJudge) judge = hlo_judge_new_from_trace(experiment, NULL);
    return judge ? hlo_judge_standard(judge) : (HloStandard){experiment->settings->tolerance};
}

HloDifference *hlo_judge_values(HloStandard standard, HloLiteral *got_value,
                                HloLiteral *want_value) {
    g_autoptr(GPtrArray) gots = hlo_literal_arrays(got_value);
    g_autoptr(GPtrArray) wants = hlo_literal_arrays(want_value);
    HloDifference *difference = difference_in_form(gots, wants);
    for (int array = 0; !difference && array < (int)wants->len; array++) {
        const HloLiteral *got = gots->pdata[array], *want = wants->pdata[array];
        Outliers outliers = beyond_floor(standard.tolerance, standard.is_strict, got, want);
        if (outliers.count > 0 && standard.noise > 0 && type_rounds(want->type)) {
            double limit =
                limit_for(standard.noise, OTHER_ROUNDING, floor_of(want->type, standard.is_strict));
            outliers = beyond_limits(yardstick_new(want, NULL), got, (Distance){limit, limit});
        }
        difference = placed(describe(outliers, got, want), array);
    }
    return difference;
}

// ---- Rewrites

// A pass may bake a rounding into a constant, which moves the referee by as much as the noise.
static double limit_between_referees(double noise, double floor) {
    double allowed = SAME_ROUNDING * noise;
    return MAX(noise < PURE_NOISE ? MIN(allowed, GROSS) : allowed, floor);
}

static bool within(Distance distance, Distance noise, double floor) {
    return distance.norm <= limit_between_referees(noise.norm, floor) &&
           distance.element <= MAX(SAME_ROUNDING * noise.element, floor);
}

// The largest difference between two arrays' elements.
static double gap_between(const HloLiteral *a, const HloLiteral *b) {
    return outliers_from(yardstick_new(a, NULL), b, (HloTolerance){0}).largest_error;
}

// For an array in which the two runs differ.
static HloRewriteRuling rule_on(HloJudge *before, HloJudge *after, int array) {
    const HloLiteral *old = before->results->pdata[array], *new = after->results->pdata[array];
    const HloLiteral *old_exact = referee_array(before, &before->exact, array);
    const HloLiteral *new_exact = referee_array(after, &after->exact, array);
    if (!old_exact || !new_exact)
        return HLO_REWRITE_UNREFEREED;
    HloTolerance tolerance = before->experiment->settings->tolerance;
    if (beyond_floor(tolerance, true, new_exact, old_exact).count == 0)
        return HLO_REWRITE_SOUND;
    double gap = gap_between(old, new);
    if (type_rounds(old->type) && isfinite(gap) &&
        gap_between(old_exact, new_exact) <= SHRINKAGE * gap)
        return HLO_REWRITE_SOUND;

    Distance distance = distance_from(yardstick_new(old_exact, NULL), new_exact);
    // A program in f64 overflows for the referee too, which then proves nothing.
    if (distance.unlike > 0 && hlo_type_real_part(old->type) != HLO_F64)
        return HLO_REWRITE_WRONG;
    double floor = floor_of(old->type, true);
    Distance noise = noise_of(before, old, array);
    if (within(distance, noise, floor) || within(distance, resampled(before, noise, array), floor))
        return HLO_REWRITE_SOUND;
    bool is_chaotic =
        noise.norm > GROSS / SAME_ROUNDING || hlo_type_real_part(old->type) == HLO_F64;
    is_chaotic &= distance.norm <= SAME_ROUNDING * conditioning_of(before, array).norm &&
                  distance.norm > GROSS;
    return is_chaotic ? HLO_REWRITE_CHAOTIC : HLO_REWRITE_WRONG;
}

HloRewriteRuling hlo_judge_rewrite(HloJudge *before, HloJudge *after, HloDifference **difference) {
    *difference = difference_in_form(after->results, before->results);
    if (*difference)
        return HLO_REWRITE_WRONG;
    HloTolerance tolerance = before->experiment->settings->tolerance;
    HloRewriteRuling worst = HLO_REWRITE_SOUND;
    for (int array = 0; worst != HLO_REWRITE_WRONG && array < (int)before->results->len; array++) {
        const HloLiteral *got = after->results->pdata[array], *want = before->results->pdata[array];
        Outliers outliers = beyond_floor(tolerance, true, got, want);
        HloRewriteRuling ruling =
            outliers.count > 0 ? rule_on(before, after, array) : HLO_REWRITE_SOUND;
        if (ruling != HLO_REWRITE_WRONG && (ruling == HLO_REWRITE_SOUND || *difference))
            continue;
        hlo_difference_free(*difference);
        *difference = placed(describe(outliers, got, want), array);
        worst = ruling;
    }
    return worst;
}
