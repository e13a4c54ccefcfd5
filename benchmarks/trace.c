// What recording costs, and how quickly a long trace answers. Times are CPU time.
//
//   trace [MODULE]
//
// It measures long loops. With a module it instead compares a recorded run of it with a plain one,
// on one thread.
#include "executor/trace/trace.h"
#include "executor/trace/recorder.h"
#include "libgraph/arguments.h"
#include "libgraph/load.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum { REPEATS = 5, VISITS = 200, STEPS_PER_TURN = 12 };

// Each turn gives a new array of the shape `$`.
static const char loop[] =
    "test { s = (s32[], $) parameter(0)  i = s32[] get-tuple-element(s), index=0\n"
    "  n = s32[] constant(#)  ROOT go = pred[] compare(i, n), direction=LT }\n"
    "turn { s = (s32[], $) parameter(0)  i = s32[] get-tuple-element(s), index=0\n"
    "  x = $ get-tuple-element(s), index=1  one = s32[] constant(1)  j = s32[] add(i, one)\n"
    "  y = $ sign(x)  z = $ add(x, y)  ROOT next = (s32[], $) tuple(j, z) }\n"
    "ENTRY main { x = $ parameter(0)  i = s32[] constant(0)  s = (s32[], $) tuple(i, x)\n"
    "  ROOT loop = (s32[], $) while(s), condition=test, body=turn }";

static GError *error;

static void require(bool succeeded) {
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(2);
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1000;
}

static HloModule *make_loop(const char *shape, int steps) {
    g_autoptr(GString) text = g_string_new(loop);
    g_autofree char *turns = g_strdup_printf("%d", steps / STEPS_PER_TURN);
    g_string_replace(text, "$", shape, 0);
    g_string_replace(text, "#", turns, 0);
    HloModule *module = hlo_module_parse(text->str, NULL, &error);
    require(module);
    return module;
}

static GPtrArray *make_arguments(const HloModule *module) {
    GPtrArray *arguments =
        hlo_arguments_load(module, &(HloArgumentSource){.random = true}, NULL, &error);
    require(arguments);
    return arguments;
}

// The best of some runs on random arguments. A NULL `path` records nothing.
static double time_run(const HloModule *module, const char *path, int64_t budget, int repeats) {
    g_autoptr(GPtrArray) arguments = make_arguments(module);
    g_autoptr(HloMachine) machine = hlo_machine_new(module, &(HloRunOptions){.threads = 1}, &error);
    require(machine);
    double best = INFINITY;
    for (int i = 0; i < repeats; i++) {
        if (path)
            g_unlink(path);
        double start = cpu_seconds();
        require(
            path ? hlo_trace_record(path, machine, arguments, &(HloRecordOptions){budget}, &error)
                 : hlo_machine_start(machine, arguments, &error) &&
                       hlo_machine_resume(machine, NULL, &error));
        best = fmin(best, cpu_seconds() - start);
    }
    return best;
}

static double file_megabytes(const char *path) {
    GStatBuf facts;
    return g_stat(path, &facts) == 0 ? (double)facts.st_size / 1e6 : NAN;
}

static void measure_scalar_loop(const char *path) {
    enum { STEPS = 1000 * 1000 };
    g_autoptr(HloModule) module = make_loop("f32[]", STEPS);
    double seconds = time_run(module, path, HLO_DEFAULT_TRACE_BUDGET, REPEATS);
    printf("a scalar loop records %.0f steps a second, in %.0f bytes a step\n", STEPS / seconds,
           file_megabytes(path) * 1e6 / STEPS);
}

// The budget is small, so nearly every array is recomputed.
static void measure_visits(const char *path, int steps) {
    g_autoptr(HloModule) module = make_loop("f32[64]", steps);
    time_run(module, path, 1 << 20, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double start = cpu_seconds(), worst = 0;
    g_autoptr(HloTrace) trace = hlo_trace_open(path, &error);
    require(trace);
    for (int i = 0; i < VISITS; i++) {
        HloTraceStep step;
        require(hlo_trace_step(trace, g_rand_int_range(random, 0, steps), &step, &error));
        g_autoptr(GArray) frames = hlo_trace_frames(trace, &step, &error);
        g_autoptr(HloLiteral) value = hlo_trace_value(trace, step.number, NULL, NULL, &error);
        require(frames && value);
        worst = fmax(worst, cpu_seconds() - start);
        start = cpu_seconds();
    }
    printf("in %d steps, the slowest of %d visits takes %.1f ms; peak memory is %.0f MB\n", steps,
           VISITS, worst * 1e3, peak_megabytes());
}

// What a recording takes before its second step, which is nearly all the writing of the arguments.
static double time_start(const HloModule *module, const char *path) {
    g_autoptr(GPtrArray) arguments = make_arguments(module);
    g_autoptr(HloMachine) machine =
        hlo_machine_new(module, &(HloRunOptions){.max_steps = 1}, &error);
    require(machine);
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        g_unlink(path);
        double start = cpu_seconds();
        hlo_trace_record(path, machine, arguments, &(HloRecordOptions){0}, NULL);
        best = fmin(best, cpu_seconds() - start);
    }
    return best;
}

static void measure_module(const char *path, const char *module_path) {
    g_autoptr(HloModule) module = hlo_module_load(module_path, NULL, &error);
    require(module);
    double plain = time_run(module, NULL, 0, REPEATS);
    double start = time_start(module, path), argument_size = file_megabytes(path);
    double bare = time_run(module, path, 0, REPEATS), bare_size = file_megabytes(path);
    double full = time_run(module, path, INT64_C(1) << 40, REPEATS);
    double value_size = file_megabytes(path) - bare_size;
    printf("%s runs in %.3f s, and with every step's statistics in %.3f s: %.2f times\n",
           module->name, plain, bare - start, (bare - start) / plain);
    printf(
        "its %.0f MB of arguments are written at %.0f MB/s, and %.0f MB of values at %.0f MB/s\n",
        argument_size, argument_size / start, value_size, value_size / (full - bare));
}

int main(int argc, char **argv) {
    g_autofree char *folder = g_dir_make_tmp("hloscope-XXXXXX", &error);
    require(folder);
    g_autofree char *path = g_build_filename(folder, "trace.db", NULL);
    if (argc > 1) {
        measure_module(path, argv[1]);
    } else {
        measure_scalar_loop(path);
        measure_visits(path, 1000 * 1000);
        measure_visits(path, 4 * 1000 * 1000);
    }
    g_unlink(path);
    g_rmdir(folder);
    return 0;
}
