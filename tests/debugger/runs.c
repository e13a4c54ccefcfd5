#include "tests/debugger/runs.h"

#define AT(scope, line)                                                                            \
    ", metadata={op_name=\"tank/" scope "/op\" source_file=\"tank.py\" source_line=" #line "}\n"
#define STATE "(s32[], f32[6], f32[6])"

// clang-format off
static const char draining[] =
    "pressure {\n"
    "  level = f32[6] parameter(0)\n"
    "  ROOT logarithm = f32[6] log(level)\n"
    "}\n"
    "test {\n"
    "  tested = " STATE " parameter(0)\n"
    "  count = s32[] get-tuple-element(tested), index=0\n"
    "  turns = s32[] constant(%d)\n"
    "  ROOT go = pred[] compare(count, turns), direction=LT\n"
    "}\n"
    "body {\n"
    "  state = " STATE " parameter(0)\n"
    "  i = s32[] get-tuple-element(state), index=0\n"
    "  full = f32[6] get-tuple-element(state), index=1\n"
    "  sum = f32[6] get-tuple-element(state), index=2\n"
    "  negative = f32[6] negate(full)" AT("jvp(drain)", 3)
    "  ones = f32[6] constant({1, 1, 1, 1, 1, 1})\n"
    "  raised = f32[6] add(negative, ones)" AT("jvp(drain)", 3)
    "  less = f32[6] negate(raised)" AT("jvp(drain)", 3)
    "  reading = f32[6] call(less), to_apply=pressure" AT("gauge", 4)
    "  more = f32[6] add(sum, reading)" AT("gauge", 5)
    "  one = s32[] constant(1)\n"
    "  j = s32[] add(i, one)\n"
    "  ROOT next = " STATE " tuple(j, less, more)\n"
    "}\n"
    "ENTRY main {\n"
    "  x = f32[6] parameter(0)\n"
    "  zero = s32[] constant(0)\n"
    "  start = " STATE " tuple(zero, x, x)\n"
    "  loop = " STATE " while(start), condition=test, body=body" AT("while", 8)
    "  ROOT total = f32[6] get-tuple-element(loop), index=2\n"
    "}\n";
// clang-format on

HloModule *draining_loop(int turns) {
    g_autofree char *text = g_strdup_printf(draining, turns);
    return test_parse(text);
}

GPtrArray *draining_arguments(void) {
    return test_literals("f32[6] {9, 8, 3.5, 7, 100000, 20}", NULL);
}

HloTrace *test_trace(const HloModule *module, const GPtrArray *arguments) {
    g_autoptr(GError) error = NULL;
    HloTrace *trace = hlo_trace_new_from_run(module, arguments, NULL, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(hlo_trace_info(trace)->failure, ==, NULL);
    return trace;
}

const char *record_draining(const char *name, int turns, int64_t budget) {
    const char *path = test_scratch_path(name);
    g_autoptr(HloModule) module = draining_loop(turns);
    g_autoptr(GPtrArray) arguments = draining_arguments();
    g_autoptr(HloMachine) machine = hlo_machine_new(module, NULL, NULL);
    g_autoptr(GError) error = NULL;
    hlo_trace_record(path, machine, arguments, &(HloRecordOptions){budget}, &error);
    g_assert_no_error(error);
    return path;
}

HloTrace *test_open_trace(const char *path) {
    g_autoptr(GError) error = NULL;
    HloTrace *trace = hlo_trace_open(path, &error);
    g_assert_no_error(error);
    return trace;
}

HloLiteral *exact_value(HloTrace *trace, int64_t step) {
    g_autoptr(GError) error = NULL;
    bool differs;
    HloLiteral *value = hlo_trace_value(trace, step, &differs, NULL, &error);
    g_assert_no_error(error);
    g_assert_false(differs);
    return value;
}

int64_t last_step_of(HloTrace *trace, const char *name) {
    const HloInstruction *instruction =
        hlo_module_find_instruction(hlo_trace_info(trace)->module, name);
    int64_t step;
    g_assert_nonnull(instruction);
    g_assert_true(hlo_trace_latest_step(trace, instruction, INT64_MAX, &step, NULL));
    g_assert_cmpint(step, !=, HLO_NO_STEP);
    return step;
}
