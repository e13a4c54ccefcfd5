// "What does it compute?"
#include "debugger/questions.h"

#include "debugger/compare/engines.h"
#include "debugger/compare/reproduce.h"
#include "debugger/devices/mismatch.h"
#include "debugger/run/kernels-private.h"
#include "executor/trace/recorder.h"
#include "libgraph/base/clock.h"
#include "libgraph/names.h"
#include "libgraph/npy.h"
#include "libgraph/semantics/topology.h"
#include "libgraph/text.h"
#include "libgraph/verify.h"

enum { MOST_ELEMENTS = 12, MOST_RESULTS = 40 };

typedef struct {
    HloExperiment *experiment;
    HloRunQuestion question;
    HloFinding *finding;
    HloProgram *program;
    GPtrArray *outfeed, *results;
    double compile_seconds, best_seconds;
} Run;

static void run_clear(Run *run) {
    hlo_finding_free(run->finding);
    hlo_program_free(run->program);
    g_clear_pointer(&run->outfeed, g_ptr_array_unref);
    g_clear_pointer(&run->results, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool choose_engine(Run *run, GError **error) {
    HloExperiment *experiment = run->experiment;
    bool needs_jit = run->question.explain || run->question.profile;
    if (needs_jit && hlo_module_device_count(experiment->module) > 1)
        return hlo_fail(error, HLO_ERROR_UNSUPPORTED,
                        "on several devices there is no one plan of kernels to list or profile; a "
                        "trace lists and times the steps") ||
               hlo_suggest(error, "trace", NULL);
    if (needs_jit && run->question.trace)
        return hlo_fail(
            error, HLO_ERROR_INVALID,
            "a recorded run has no kernels to list or profile; its trace lists and times "
            "its steps");
    if (hlo_settings_given(experiment->settings, HLO_OPTIONS_ENGINE))
        return experiment->engine == HLO_ENGINE_JIT || !needs_jit ||
               hlo_fail(error, HLO_ERROR_INVALID, "only the JIT has kernels to list or profile");
    if (needs_jit)
        experiment->engine = HLO_ENGINE_JIT;
    else if (run->question.trace) // it should show the program as it was written
        experiment->engine = HLO_ENGINE_INTERPRETER;
    else if (run->question.repeat > 1 && hlo_module_verify_runnable(experiment->module, NULL))
        experiment->engine = hlo_engine_choose(experiment->module, run->question.repeat);
    return true;
}

static bool compile(Run *run, GError **error) {
    HloExperiment *experiment = run->experiment;
    double start = hlo_clock_seconds();
    if (!hlo_engine_start(experiment->engine, error))
        return false;
    double started = hlo_clock_seconds();
    HloRunOptions options = experiment->run;
    options.outfeed = run->outfeed;
    run->program =
        run->question.trace
            ? hlo_program_new_stepping(experiment->module, experiment->engine, &options, error)
            : hlo_program_new(experiment->module, experiment->engine, &options, error);
    run->compile_seconds = hlo_clock_seconds() - started;
    HloFact *facts = run->finding->facts;
    hlo_fact_text(facts, "engine", hlo_engine_name(experiment->engine));
    hlo_fact_real(facts, "startup_s", started - start);
    hlo_fact_real(facts, "compile_s", run->compile_seconds);
    if (run->program && run->question.profile)
        hlo_executable_enable_profile(hlo_program_executable(run->program));
    return run->program != NULL;
}

static HloLiteral *record(Run *run, GError **error) {
    HloExperiment *experiment = run->experiment;
    HloMachine *machine = hlo_program_machine(run->program);
    HloRecordOptions options = {run->question.trace_budget, experiment->module->origin,
                                &experiment->progress};
    if (hlo_trace_record(run->question.trace, machine, experiment->arguments, &options, error))
        return hlo_literal_ref(hlo_machine_result(machine));
    if (error && g_error_matches(*error, HLO_ERROR, HLO_ERROR_CANCELLED))
        g_prefix_error(error, "%s keeps the steps so far: ", run->question.trace);
    return NULL;
}

static bool execute(Run *run, GError **error) {
    HloFact *times = hlo_fact_list(run->finding->facts, "run_s");
    g_autoptr(HloLiteral) result = NULL;
    for (int i = 0; i < run->question.repeat; i++) {
        g_clear_pointer(&result, hlo_literal_unref);
        if (run->outfeed)
            g_ptr_array_set_size(run->outfeed, 0);
        double start = hlo_clock_seconds();
        result = i == 0 && run->question.trace
                     ? record(run, error)
                     : hlo_program_run(run->program, run->experiment->arguments, error);
        double seconds = hlo_clock_seconds() - start;
        if (!result)
            return false;
        hlo_fact_real(times, NULL, seconds);
        run->best_seconds = i == 0 ? seconds : MIN(run->best_seconds, seconds);
    }
    run->results = hlo_literal_arrays(result);
    return true;
}

static void add_results(Run *run) {
    HloFinding *finding = run->finding;
    HloFact *shapes = hlo_fact_list(finding->facts, "results");
    hlo_fact_integer(finding->facts, "device_count",
                     hlo_module_device_count(run->experiment->module));
    g_autoptr(GPtrArray) names = hlo_result_names(run->experiment->module);
    hlo_finding_begin(finding);
    for (unsigned i = 0; i < run->results->len; i++) {
        const HloLiteral *array = run->results->pdata[i];
        const char *shape =
            hlo_fact_take_text(shapes, NULL, hlo_literal_shape_to_string(array))->text;
        if (run->question.output || i >= MOST_RESULTS)
            continue;
        g_autofree char *value = hlo_literal_to_string(array, MOST_ELEMENTS);
        const char *name = i < names->len ? names->pdata[i] : NULL;
        hlo_finding_add(finding, HLO_BLOCK_TEXT, "arr_%u%s%s%s = %s %s", i, name ? " (" : "",
                        name ?: "", name ? ")" : "", shape, value);
    }
    if (!run->question.output && run->results->len > MOST_RESULTS) {
        hlo_finding_add(finding, HLO_BLOCK_TEXT, "and %u more", run->results->len - MOST_RESULTS);
        hlo_finding_suggest(finding, "output", NULL);
    }
    if (run->question.repeat > 1)
        hlo_finding_add(finding, HLO_BLOCK_TEXT,
                        "%s: %.3f ms to compile, and %.3f ms for the best of %d runs",
                        hlo_engine_name(run->experiment->engine), 1e3 * run->compile_seconds,
                        1e3 * run->best_seconds, run->question.repeat);
}

// The results stay those of the arithmetic that was asked for.
static bool compare_with_xla(Run *run, GError **error) {
    HloExperiment *experiment = run->experiment;
    HloFinding *finding = run->finding;
    g_autoptr(HloJudge) judge = hlo_judge_new(experiment, experiment->module, run->results);
    g_auto(HloReproduction) xla = {0};
    if (!hlo_reproduce(experiment, judge, &xla, error))
        return false;
    g_autofree char *change = NULL, *arithmetic = hlo_describe_arithmetic(xla.arithmetic);
    if (xla.difference)
        change = hlo_difference_to_string(xla.difference, "here, and XLA gave", experiment->module);
    bool agrees = hlo_reproduction_is_ordinary(&xla, xla.difference, experiment);
    HloFact *record = hlo_fact_record(finding->facts, "snapshot");
    hlo_fact_bool(record, "agrees", agrees);
    hlo_fact_text(record, "difference", change);
    hlo_fact_bool(finding->facts, "reproduces_xla", xla.is_reproduced);
    hlo_fact_arithmetic(finding->facts, "arithmetic", xla.arithmetic);

    hlo_finding_begin(finding);
    if (!agrees)
        hlo_finding_conclude(finding, HLO_OUTCOME_FOUND, "The result differs from XLA's: it is %s.",
                             change);
    if (!change)
        hlo_finding_add(finding, HLO_BLOCK_TEXT, "The result agrees with XLA's.");
    else if (xla.is_reproduced)
        hlo_finding_add(finding, HLO_BLOCK_TEXT, "XLA's result is reproduced with %s.", arithmetic);
    return true;
}

static bool check_devices(Run *run, GError **error) {
    HloExperiment *experiment = run->experiment;
    HloMachine *machine = hlo_program_machine(run->program);
    g_autoptr(HloJudge) judge = hlo_judge_new(experiment, experiment->module, run->results);
    return !machine || hlo_finding_check_devices(run->finding, experiment, judge,
                                                 hlo_machine_disagreements(machine), error);
}

static bool check_question(HloExperiment *experiment, HloRunQuestion question, GError **error) {
    if (experiment->is_trace)
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "%s: this is a trace of a run that has been made, not a module",
                        experiment->path);
    bool is_xla = experiment->settings->engine == HLO_ENGINE_XLA;
    if (is_xla && !question.compare &&
        !hlo_settings_refuse(experiment->settings, HLO_OPTIONS_RUN,
                             "it is for hloscope's own engines", error))
        return false;
    if (!hlo_experiment_prepare(experiment, error))
        return false;
    return experiment->expected || question.compare ||
           hlo_settings_refuse(experiment->settings, HLO_OPTIONS_TOLERANCE,
                               "there is no other result to compare with", error);
}

HloFinding *hlo_ask_run(HloExperiment *experiment, HloRunQuestion question, GError **error) {
    question.repeat = MAX(question.repeat, 1);
    g_auto(Run) run = {experiment, question, hlo_experiment_new_finding(experiment),
                       .outfeed = question.outfeed ? hlo_literal_list_new() : NULL};
    if (!check_question(experiment, question, error) || !choose_engine(&run, error) ||
        !compile(&run, error) || !execute(&run, error))
        return NULL;
    if ((question.output && !hlo_npz_write(question.output, run.results, error)) ||
        (question.outfeed && !hlo_npz_write(question.outfeed, run.outfeed, error)))
        return NULL;
    if (question.explain || question.profile)
        finding_add_kernels(run.finding, hlo_program_executable(run.program), question.explain,
                            question.profile ? question.repeat : 0);
    add_results(&run);
    if ((experiment->expected && !compare_with_xla(&run, error)) ||
        (question.compare && !hlo_finding_compare_engines(run.finding, experiment, error)) ||
        !check_devices(&run, error))
        return NULL;
    if (question.explain || question.profile) // the finding links to the compiled module
        hlo_finding_keep(run.finding, g_steal_pointer(&run.program),
                         (GDestroyNotify)hlo_program_free);
    return g_steal_pointer(&run.finding);
}
