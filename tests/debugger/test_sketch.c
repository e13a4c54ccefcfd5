// A sketch against a recording, and both against the values themselves where a loop updates a large
// array in place.
#include "executor/engine.h"
#include "libgraph/semantics/update.h"
#include "tests/debugger/runs.h"
#include "tests/support/programs.h"

enum { RANDOM_PROGRAMS = 30 };

static HloTrace *test_sketch(const HloModule *module, const GPtrArray *arguments) {
    g_autoptr(GError) error = NULL;
    HloTrace *sketch = hlo_trace_new_sketch(module, arguments, NULL, NULL, &error);
    g_assert_no_error(error);
    return sketch;
}

static void assert_same_neighbours(HloTrace *a, HloTrace *b, const HloTraceStep *step) {
    int64_t in_a, in_b;
    g_assert_true(hlo_trace_latest_step(a, step->instruction, step->number - 1, &in_a, NULL));
    g_assert_true(hlo_trace_latest_step(b, step->instruction, step->number - 1, &in_b, NULL));
    g_assert_cmpint(in_a, ==, in_b);
    g_assert_true(hlo_trace_next_step(a, step->instruction, step->number + 1, &in_a, NULL));
    g_assert_true(hlo_trace_next_step(b, step->instruction, step->number + 1, &in_b, NULL));
    g_assert_cmpint(in_a, ==, in_b);
    g_autoptr(GArray) frames_a = hlo_trace_frames(a, step, NULL);
    g_autoptr(GArray) frames_b = hlo_trace_frames(b, step, NULL);
    g_assert_cmpmem(frames_a->data, (int)(frames_a->len * sizeof(HloFrame)), frames_b->data,
                    (int)(frames_b->len * sizeof(HloFrame)));
}

static void check_run(const HloModule *module, const GPtrArray *arguments) {
    g_autoptr(HloTrace) trace = test_trace(module, arguments);
    g_autoptr(HloTrace) sketch = test_sketch(module, arguments);
    g_assert_cmpint(hlo_trace_info(sketch)->step_count, ==, hlo_trace_info(trace)->step_count);
    for (int64_t number = 0; number < hlo_trace_info(trace)->step_count; number++) {
        HloTraceStep recorded, sketched;
        g_assert_true(hlo_trace_step(trace, number, &recorded, NULL));
        g_assert_true(hlo_trace_step(sketch, number, &sketched, NULL));
        g_assert_true(sketched.instruction == recorded.instruction);
        assert_same_neighbours(trace, sketch, &recorded);

        g_autoptr(HloLiteral) value = exact_value(trace, number);
        g_autoptr(HloLiteral) kept = hlo_trace_value(sketch, number, NULL, NULL, NULL);
        g_assert_true(hlo_literal_identical(kept, value));
        const HloLiteral *mask = hlo_trace_nan_mask(sketch, number);
        for (int64_t i = 0; mask && i < value->elements; i++)
            g_assert_cmpint(hlo_literal_get_integer(mask, i), ==,
                            isnan(hlo_statistics_element(value, i)) != 0);
        HloStatistics truth = hlo_statistics_of(value);
        g_assert_cmpint(sketched.statistics.nans, ==, truth.nans);
        g_assert_cmpint(sketched.statistics.infinities, ==, truth.infinities);
        g_assert_cmpint(recorded.statistics.nans, ==, truth.nans);
        g_assert_cmpint(recorded.statistics.zeros, ==, truth.zeros);
        g_assert_true(isnan(truth.max) || recorded.statistics.max == truth.max);
        g_assert_true(isnan(truth.min) || recorded.statistics.min == truth.min);
    }
}

static void test_random_programs(void) {
    for (uint32_t seed = 0; seed < RANDOM_PROGRAMS; seed++) {
        g_autoptr(HloModule) module = test_random_program(seed);
        g_autoptr(GPtrArray) arguments = test_random_arguments(module, seed);
        check_run(module, arguments);
    }
}

// On the JIT, each turn's update is a fusion.
static void check_compiled_run(const HloModule *module, int turns) {
    g_autoptr(HloProgram) program = hlo_program_new_stepping(module, HLO_ENGINE_JIT, NULL, NULL);
    const char *path = test_scratch_path("compiled.db");
    g_assert_true(hlo_trace_record(path, hlo_program_machine(program), NULL, NULL, NULL));
    g_autoptr(HloTrace) trace = test_open_trace(path);
    int updates = 0;
    for (int64_t number = 0; number < hlo_trace_info(trace)->step_count; number++) {
        HloTraceStep step;
        g_assert_true(hlo_trace_step(trace, number, &step, NULL));
        g_autoptr(HloLiteral) value = exact_value(trace, number);
        HloStatistics truth = hlo_statistics_of(value);
        g_assert_cmpint(step.statistics.nans, ==, truth.nans);
        g_assert_cmpint(step.statistics.zeros, ==, truth.zeros);
        updates += hlo_is_partial_update(step.instruction);
    }
    g_assert_cmpint(updates, ==, turns);
}

// Turn i writes log(i - 5) to row 7i mod 30, so NaNs and an infinity come, and are overwritten.
static void test_updates_in_place(void) {
    static const char *const updates[] = {
        "row = f32[1,100] broadcast(v), dimensions={}\n"
        "b = f32[30,100] dynamic-update-slice(a, row, at, zero)",
        "box = f32[4,3] broadcast(v), dimensions={}\n"
        "b = f32[30,100] dynamic-update-slice(a, box, at, at)",
        "rows = f32[2,100] broadcast(v), dimensions={}\n"
        "twice = s32[2,1] broadcast(at), dimensions={}\n"
        "b = f32[30,100] scatter(a, twice, rows), update_window_dims={1}, "
        "inserted_window_dims={0}, "
        "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=last",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(updates); i++) {
        g_autofree char *text = g_strconcat(
            "last { p = f32[] parameter(0) ROOT q = f32[] parameter(1) }\n"
            "test { s = (s32[], f32[30,100]) parameter(0) i = get-tuple-element(s), index=0\n"
            "  n = s32[] constant(40) ROOT c = compare(i, n), direction=LT }\n"
            "turn { s = (s32[], f32[30,100]) parameter(0) i = get-tuple-element(s), index=0\n"
            "  a = get-tuple-element(s), index=1 zero = s32[] constant(0) one = s32[] constant(1)\n"
            "  five = s32[] constant(5) seven = s32[] constant(7) rows.1 = s32[] constant(30)\n"
            "  far = multiply(i, seven) at = remainder(far, rows.1) less = subtract(i, five)\n"
            "  f = f32[] convert(less) v = log(f) j = add(i, one)\n",
            updates[i],
            "\n ROOT t = tuple(j, b) }\n"
            "ENTRY main { i = s32[] constant(0) z = f32[] constant(0)\n"
            "  a = f32[30,100] broadcast(z), dimensions={} s = tuple(i, a)\n"
            "  ROOT w = while(s), condition=test, body=turn }",
            NULL);
        g_autoptr(HloModule) module = test_parse(text);
        check_run(module, NULL);
        check_compiled_run(module, 40);
    }
}

// Its first steps no longer fit in memory, and are read back from the file.
static void test_long_run(void) {
    enum { TURNS = 200000 };
    g_autofree char *text = g_strdup_printf(
        "test { i = s32[] parameter(0) n = s32[] constant(%d) ROOT c = compare(i, n), direction=LT "
        "}"
        "turn { i = s32[] parameter(0) one = s32[] constant(1) ROOT j = add(i, one) }"
        "ENTRY main { i = s32[] constant(0) ROOT w = while(i), condition=test, body=turn }",
        TURNS);
    g_autoptr(HloModule) module = test_parse(text);
    g_autoptr(HloTrace) sketch = test_sketch(module, NULL);
    for (int64_t turn = 0; turn < TURNS; turn += TURNS / 7) {
        int64_t number;
        g_assert_true(hlo_trace_next_step(sketch, hlo_module_find_instruction(module, "j"),
                                          1 + 6 * turn, &number, NULL));
        g_autoptr(HloLiteral) value = hlo_trace_value(sketch, number, NULL, NULL, NULL);
        g_assert_cmpint(hlo_literal_get_integer(value, 0), ==, turn + 1);
    }
}

static void count_report(void *data, int64_t done, int64_t total) {
    ++*(int *)data;
}

// Too much is alive for a checkpoint, so a replay would start at the very beginning.
static void test_late_birth(void) {
    g_autoptr(GString) text =
        g_string_new("ENTRY main { ballast = u8[70000000] iota(), iota_dimension=0\n"
                     "  v0 = f32[100000] iota(), iota_dimension=0\n");
    for (int i = 1; i <= 100; i++)
        g_string_append_printf(text, "  v%d = add(v%d, v0)\n", i, i - 1);
    g_string_append(text,
                    "  less = subtract(v0, v100) root = sqrt(less) scaled = multiply(root, v0)\n"
                    "  ROOT r = tuple(ballast, scaled) }");
    g_autoptr(HloModule) module = test_parse(text->str);
    g_autoptr(HloTrace) sketch = test_sketch(module, NULL);

    int replayed_steps = 0;
    HloProgress progress = {.report = count_report, .data = &replayed_steps};
    for (int64_t step = 100; step <= 103; step++)
        hlo_literal_unref(hlo_trace_value(sketch, step, NULL, &progress, NULL));
    g_autoptr(HloLiteral) less = hlo_trace_value(sketch, 102, NULL, &progress, NULL);
    g_assert_cmpfloat(hlo_literal_get_double(less, 7), ==, -700);
    g_assert_cmpint(replayed_steps, ==, 0);
    hlo_literal_unref(hlo_trace_value(sketch, 20, NULL, &progress, NULL));
    g_assert_cmpint(replayed_steps, ==, 21);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/sketch/random-programs", test_random_programs);
    g_test_add_func("/sketch/updates-in-place", test_updates_in_place);
    g_test_add_func("/sketch/long-run", test_long_run);
    g_test_add_func("/sketch/late-birth", test_late_birth);
    return g_test_run();
}
