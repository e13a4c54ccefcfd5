#include "cli/recording.h"

#include "cli/meter.h"
#include "executor/trace/recorder.h"

#include <signal.h>

void recording_clear(Recording *recording) {
    g_free(recording->path);
    g_free(recording->budget);
}

void recording_add_options(Recording *recording, Invocation *call) {
    const GOptionEntry entries[] = {
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &recording->path, "Record every step here", "T.db"},
        {"trace-budget", 0, 0, G_OPTION_ARG_STRING, &recording->budget,
         "Store this much of the values, and recompute the rest (default: 256M)", "SIZE"},
        {NULL},
    };
    command_add_options(call, entries);
}

bool recording_run(Recording *recording, HloMachine *machine, const GPtrArray *arguments,
                   const char *module_path, GError **error) {
    if (!recording->path && recording->budget)
        return hlo_fail(error, HLO_ERROR_INVALID, "--trace-budget needs --trace");
    if (!recording->path)
        return hlo_machine_start(machine, arguments, error) &&
               hlo_machine_resume(machine, NULL, error);

    g_autofree char *path = g_steal_pointer(&recording->path);
    g_autofree char *budget = g_steal_pointer(&recording->budget);
    HloRecordOptions options = {.budget = HLO_DEFAULT_TRACE_BUDGET, .module_path = module_path};
    if (budget && !parse_byte_size(budget, "--trace-budget", &options.budget, error))
        return false;
    signal(SIGXFSZ, SIG_IGN); // a limit on the file's size is then an error, like a full disk
    g_auto(Meter) meter = {0};
    options.progress = meter_start(&meter, "recording");
    if (hlo_trace_record(path, machine, arguments, &options, error))
        return true;
    if (g_error_matches(*error, HLO_ERROR, HLO_ERROR_CANCELLED))
        g_prefix_error(error, "%s keeps the steps so far: ", path);
    return false;
}

void subject_clear(Subject *subject) {
    hlo_trace_free(subject->trace);
    g_clear_pointer(&subject->module, hlo_module_free);
}

void note_if_unfinished(const HloTrace *trace) {
    const HloTraceInfo *info = hlo_trace_info(trace);
    if (info->state == HLO_TRACE_FAILED)
        command_note("the run failed after %" PRId64 " steps: %s", info->step_count,
                     info->failure ?: "the cause was not recorded");
    else if (info->state != HLO_TRACE_FINISHED)
        command_note("the run is %s; it has its first %" PRId64 " steps",
                     hlo_trace_state_name(info->state), info->step_count);
}

static HloTrace *run_module(Subject *subject, const char *path, Inputs *inputs, GError **error) {
    HloRunOptions options;
    g_auto(HloSnapshot) snapshot = {0};
    if (!inputs_run_options(inputs, &options, error) ||
        !(subject->module = inputs_load_module(inputs, path, &snapshot, error)))
        return NULL;
    g_autoptr(GPtrArray) arguments = inputs_arguments(inputs, subject->module, &snapshot, error);
    if (!arguments)
        return NULL;
    g_auto(Meter) meter = {0};
    return hlo_trace_new_from_run(subject->module, arguments, &options,
                                  meter_start(&meter, "running"), error);
}

bool subject_open(Subject *subject, const char *path, Inputs *inputs, GError **error) {
    bool is_trace = hlo_is_trace(path);
    if (is_trace && inputs_given(inputs))
        return hlo_fail(error, HLO_ERROR_INVALID, "%s: a trace brings its own arguments", path);
    if (is_trace && inputs->plugins)
        command_note("--plugin is not loaded: a trace holds what its custom calls gave");
    subject->trace =
        is_trace ? hlo_trace_open(path, error) : run_module(subject, path, inputs, error);
    if (subject->trace)
        note_if_unfinished(subject->trace);
    return subject->trace != NULL;
}
