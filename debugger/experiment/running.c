// Gathering what a run needs, and running.
#include "debugger/experiment/store-private.h"

#include "libgraph/arguments.h"
#include "libgraph/npy.h"
#include "libgraph/semantics/topology.h"
#include "libgraph/verify.h"

enum { MOST_ARGUMENT_NOTES = 5, MOST_THREADS = 1024 };

// ---- Arguments and results

void hlo_experiment_lend_arguments(HloExperiment *experiment, GPtrArray *arguments) {
    g_clear_pointer(&experiment->store->lent, g_ptr_array_unref);
    experiment->store->lent = g_ptr_array_ref(arguments);
}

void hlo_experiment_choose_snapshot(HloExperiment *experiment, int place) {
    experiment->store->chosen_snapshot = place + 1;
}

bool hlo_experiment_has_arguments(const HloExperiment *experiment) {
    return experiment->is_trace || experiment->store->lent ||
           hlo_settings_given(experiment->settings, HLO_OPTIONS_ARGUMENTS) ||
           experiment_root(experiment)->store->snapshot.arguments ||
           (experiment->dump && hlo_dump_module_has_arguments(experiment->dump));
}

static bool has_other_arguments(const HloExperiment *experiment) {
    return experiment->store->lent ||
           hlo_settings_given(experiment->settings, HLO_OPTIONS_ARGUMENTS);
}

// The saved call that serves the experiment. It is empty where there is none.
static HloSavedCall saved_call(const HloExperiment *experiment) {
    bool serves = experiment->dump && !has_other_arguments(experiment);
    return serves ? experiment->dump->saved : (HloSavedCall){0};
}

// The snapshot that serves the experiment. It is empty where there is none.
static const HloSnapshot *load_snapshot(HloExperiment *experiment, GError **error) {
    static const HloSnapshot none = {0};
    const char *named = experiment->settings->snapshot, *taken = NULL;
    if (!named && (has_other_arguments(experiment) || saved_call(experiment).arguments))
        return &none;
    if (!named && !experiment->dump)
        return &experiment_root(experiment)->store->snapshot;
    HloDumpModule choice = named ? (HloDumpModule){.snapshots = {&named, 1}} : *experiment->dump;
    int count = choice.snapshots.count, chosen = named ? 0 : experiment->store->chosen_snapshot;
    if (chosen)
        choice.snapshots = (HloStringList){&choice.snapshots.at[chosen - 1], 1};
    HloSnapshot *snapshot = &experiment->store->snapshot;
    hlo_snapshot_clear(snapshot);
    if (!hlo_dump_module_load_snapshot(&choice, snapshot, &taken, error))
        return NULL;
    if (taken && count > 1)
        hlo_experiment_note(experiment, "of %d snapshots, using %s", count,
                            hlo_dump_file_name(taken));
    else if (taken && !named)
        hlo_experiment_note(experiment, "using the snapshot %s", hlo_dump_file_name(taken));
    return snapshot;
}

static HloArgumentSource source_of(const HloExperiment *experiment, const HloSnapshot *snapshot) {
    const HloSettings *settings = experiment->settings;
    const char *archive = settings->archive ?: saved_call(experiment).arguments;
    HloArgumentSource source = {archive, (const char *const *)settings->files, snapshot->arguments,
                                settings->random, settings->random_seed};
    if (!source.arrays && !hlo_settings_given(settings, HLO_OPTIONS_ARGUMENTS))
        source.arrays = experiment->store->lent;
    return source;
}

GPtrArray *experiment_peek_arguments(HloExperiment *experiment, const HloModule *module,
                                     GError **error) {
    const HloSnapshot *snapshot = load_snapshot(experiment, error);
    if (!snapshot)
        return NULL;
    HloArgumentSource source = source_of(experiment, snapshot);
    return hlo_arguments_load(module, &source, NULL, error);
}

static GPtrArray *load_arguments(HloExperiment *experiment, const HloSnapshot *snapshot,
                                 GError **error) {
    HloArgumentSource source = source_of(experiment, snapshot);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *arguments = hlo_arguments_load(experiment->module, &source, notes, error);
    for (unsigned i = 0; i < MIN(notes->len, MOST_ARGUMENT_NOTES); i++)
        hlo_experiment_note(experiment, "%s", (const char *)notes->pdata[i]);
    if (notes->len > MOST_ARGUMENT_NOTES)
        hlo_experiment_note(experiment, "and %u more like these", notes->len - MOST_ARGUMENT_NOTES);
    return arguments;
}

void list_arrays(const HloShape *shape, GPtrArray *arrays) {
    if (hlo_shape_is_array(shape))
        g_ptr_array_add(arrays, (void *)shape);
    HLO_EACH (member, shape->members)
        list_arrays(member, arrays);
}

static bool load_expected(HloExperiment *experiment, const HloSnapshot *snapshot, GError **error) {
    const char *archive = experiment->settings->expect ?: saved_call(experiment).results;
    if (!archive) {
        bool has_results = snapshot && snapshot->results && snapshot->results->len > 0;
        experiment->expected = has_results ? g_ptr_array_ref(snapshot->results) : NULL;
        return true;
    }
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    g_autoptr(HloArena) arena = hlo_arena_new();
    list_arrays(hlo_module_result_shape(arena, experiment->module), shapes);
    experiment->expected = hlo_arrays_load(archive, shapes, NULL, error);
    return experiment->expected != NULL;
}

// ---- The options of a run

static GPtrArray *read_infeed(const char *path, GError **error) {
    g_autoptr(HloNpz) archive = hlo_npz_open(path, error);
    if (!archive)
        return NULL;
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    for (int member = 0; member < hlo_npz_count(archive); member++) {
        HloLiteral *array = hlo_npz_read(archive, member, NULL, NULL, error);
        if (!array)
            return NULL;
        g_ptr_array_add(arrays, array);
    }
    return g_steal_pointer(&arrays);
}

static HloCustomCalls *load_plugins(char *const *paths, GError **error) {
    g_autoptr(HloCustomCalls) calls = hlo_custom_calls_new();
    for (; *paths; paths++)
        if (!hlo_custom_calls_load(calls, *paths, error))
            return NULL;
    return g_steal_pointer(&calls);
}

static bool load_callbacks(HloExperiment *experiment, GError **error) {
    Store *store = experiment->store;
    const char *path = experiment->settings->callbacks ?: saved_call(experiment).callbacks;
    if (path && !store->callbacks)
        store->callbacks = hlo_callbacks_load(path, experiment->module, error);
    return !path || store->callbacks;
}

static void note_skipped_callbacks(HloExperiment *experiment) {
    g_autofree char *note = hlo_skipped_callbacks_note(experiment->module);
    if (note)
        hlo_experiment_note(experiment, "%s", note);
}

void hlo_experiment_use_xla(HloExperiment *experiment) {
    const HloSettings *settings = experiment->settings;
    if (!experiment->store->xla)
        experiment->store->xla = hlo_xla_new(settings->python, settings->xla_seconds);
    experiment->run.xla = experiment->store->xla;
}

static bool check_xla_options(HloExperiment *experiment, GError **error) {
    const HloSettings *settings = experiment->settings;
    if (settings->engine != HLO_ENGINE_XLA)
        return experiment->store->xla ||
               hlo_settings_refuse(settings, HLO_OPTIONS_XLA, "the engine is not xla", error);
    hlo_experiment_use_xla(experiment);
    return hlo_settings_refuse(settings, HLO_OPTIONS_ARITHMETIC, "XLA has its own arithmetic",
                               error);
}

static bool make_run_options(HloExperiment *experiment, GError **error) {
    const HloSettings *settings = experiment->settings;
    Store *store = experiment->store;
    if (settings->infeed && !store->infeed)
        store->infeed = read_infeed(settings->infeed, error);
    if (settings->infeed && !store->infeed)
        return false;
    if (settings->plugins && !store->plugins)
        store->plugins = load_plugins(settings->plugins, error);
    if (settings->plugins && !store->plugins)
        return false;
    if (!load_callbacks(experiment, error))
        return false;
    experiment->run = (HloRunOptions){
        .seed = settings->seed,
        .threads = (int)MIN(settings->threads, MOST_THREADS),
        .max_memory = settings->max_memory,
        .max_steps = settings->max_steps,
        .make_up_constants = settings->make_up_constants,
        .ignored_attributes = (const char *const *)settings->ignored_attributes,
        .infeed = store->infeed,
        .cancelled = experiment->progress.cancelled,
        .arithmetic = settings->arithmetic,
        .custom_calls = store->plugins,
        .callbacks = store->callbacks,
        .xla = store->xla,
    };
    return true;
}

// A module that does not verify can still be cut up, or handed to another program. One that is
// too large is refused here, before its arguments take any memory.
static bool choose_engine(HloExperiment *experiment, GError **error) {
    bool is_valid = hlo_module_verify_runnable(experiment->module, NULL);
    experiment->engine = experiment->settings->engine;
    if (is_valid && !hlo_settings_given(experiment->settings, HLO_OPTIONS_ENGINE))
        experiment->engine = hlo_engine_choose(experiment->module, 1);
    return !is_valid || experiment->engine == HLO_ENGINE_XLA ||
           hlo_module_fits_in_memory(experiment->module, &experiment->run, error);
}

static bool prepare_from_trace(HloExperiment *experiment, GError **error) {
    experiment->run = hlo_trace_run_options(experiment->trace);
    experiment->run.cancelled = experiment->progress.cancelled;
    if (load_expected(experiment, NULL, error))
        experiment->arguments = hlo_trace_arguments(experiment->trace, error);
    return experiment->arguments != NULL;
}

bool hlo_experiment_prepare(HloExperiment *experiment, GError **error) {
    if (experiment->arguments)
        return true;
    g_clear_pointer(&experiment->expected, g_ptr_array_unref); // of an attempt that failed
    if (experiment->is_trace)
        return prepare_from_trace(experiment, error);
    if (!experiment_refine(experiment, true, error) || !check_xla_options(experiment, error) ||
        !make_run_options(experiment, error) || !choose_engine(experiment, error))
        return false;
    const HloSnapshot *snapshot = load_snapshot(experiment, error);
    if (!snapshot || !load_expected(experiment, snapshot, error))
        return false;
    g_autoptr(GError) cause = NULL;
    experiment->arguments = load_arguments(experiment, snapshot, &cause);
    // A fault of the module's says more than that its arguments are missing.
    if (cause && hlo_module_verify_runnable(experiment->module, error))
        g_propagate_error(error, g_steal_pointer(&cause));
    if (experiment->arguments)
        note_skipped_callbacks(experiment);
    return experiment->arguments != NULL;
}

// ---- Running

static GPtrArray *run_flat(const HloExperiment *experiment, const HloModule *module,
                           HloEngine engine, const HloRunOptions *options, GArray **disagreements,
                           GError **error) {
    g_autoptr(HloProgram) program = hlo_program_new(module, engine, options, error);
    g_autoptr(HloLiteral) result =
        program ? hlo_program_run(program, experiment->arguments, error) : NULL;
    if (!result)
        return NULL;
    if (disagreements && hlo_program_machine(program))
        *disagreements = g_array_ref(hlo_machine_disagreements(hlo_program_machine(program)));
    return hlo_literal_arrays(result);
}

GPtrArray *hlo_experiment_run(HloExperiment *experiment, const HloModule *module,
                              HloArithmetic arithmetic, GError **error) {
    return experiment_run_noting(experiment, module, arithmetic, NULL, error);
}

GPtrArray *experiment_run_noting(HloExperiment *experiment, const HloModule *module,
                                 HloArithmetic arithmetic, GArray **disagreements, GError **error) {
    if (!hlo_experiment_prepare(experiment, error))
        return NULL;
    HloRunOptions options = experiment->run;
    options.arithmetic = arithmetic;
    return run_flat(experiment, module, experiment->engine, &options, disagreements, error);
}

GPtrArray *hlo_experiment_run_on_xla(HloExperiment *experiment, const HloModule *module,
                                     const char *without_passes, GError **error) {
    if (!hlo_experiment_prepare(experiment, error))
        return NULL;
    HloRunOptions options = experiment->run;
    options.xla_disabled_passes = without_passes;
    return run_flat(experiment, module, HLO_ENGINE_XLA, &options, NULL, error);
}

void hlo_experiment_note_ending(HloExperiment *experiment, const HloTrace *trace) {
    const HloTraceInfo *info = hlo_trace_info(trace);
    if (info->state == HLO_TRACE_FAILED)
        hlo_experiment_note(experiment, "the run failed after %" PRId64 " steps: %s",
                            info->step_count, info->failure ?: "the cause was not recorded");
    else if (info->state != HLO_TRACE_FINISHED)
        hlo_experiment_note(experiment, "the run is %s; it has its first %" PRId64 " steps",
                            hlo_trace_state_name(info->state), info->step_count);
}

HloTrace *hlo_experiment_record(HloExperiment *experiment, GError **error) {
    if (experiment->trace || !hlo_experiment_prepare(experiment, error))
        return experiment->trace;
    HloRunOptions options = experiment->run;
    options.cancelled = NULL; // the progress stops the recording, and the trace outlives it
    experiment->trace = experiment->store->trace = hlo_trace_new_from_run(
        experiment->module, experiment->arguments, &options, &experiment->progress, error);
    if (experiment->trace)
        hlo_experiment_note_ending(experiment, experiment->trace);
    return experiment->trace;
}

void hlo_experiment_set_arithmetic(HloExperiment *experiment, HloArithmetic arithmetic) {
    g_assert(experiment->arguments && !experiment->is_trace);
    if (arithmetic == experiment->run.arithmetic)
        return;
    experiment->run.arithmetic = arithmetic;
    experiment->trace = NULL;
    g_clear_pointer(&experiment->store->trace, hlo_trace_free);
}
