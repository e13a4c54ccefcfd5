// Following an element from device to device.
#include "debugger/origin/origin.h"
#include "tests/debugger/runs.h"

#define REDUCERS                                                                                   \
    "max { a = f32[] parameter(0) b = f32[] parameter(1) c = maximum(a, b) }\n"                    \
    "add { a = f32[] parameter(0) b = f32[] parameter(1) c = add(a, b) }\n"

static HloModule *on_four_replicas(const char *computations, const char *body) {
    g_autofree char *text = g_strdup_printf("HloModule m, replica_count=4\n" REDUCERS
                                            "%s\nENTRY main {\n x = f32[2,2] parameter(0)\n%s\n}",
                                            computations, body);
    return test_parse(text);
}

// No two elements are alike, and no device has all the largest.
static GPtrArray *distinct_arguments(void) {
    return test_literals("f32[4,2,2] {{{1, 16}, {3, 14}}, {{5, 12}, {15, 2}}, {{13, 4}, {7, 10}},"
                         "{{9, 8}, {11, 6}}}",
                         NULL);
}

// Each positive element of each device's result is one of the arguments', and must lead there.
static void assert_leads_to_arguments(HloModule *module, GPtrArray *arguments) {
    g_autoptr(HloTrace) trace = test_trace(module, arguments);
    int followed = 0;
    for (int device = 0; device < hlo_trace_info(trace)->device_count; device++) {
        int64_t step;
        g_assert_true(
            hlo_trace_latest_step_on(trace, device, module->entry->root, INT64_MAX, &step, NULL));
        g_autoptr(HloLiteral) value = exact_value(trace, step);
        g_autoptr(GPtrArray) arrays = hlo_literal_arrays(value);
        for (int array = 0; array < (int)arrays->len; array++) {
            const HloLiteral *result = arrays->pdata[array];
            for (int64_t position = 0; position < result->elements; position++) {
                double number = hlo_literal_get_double(result, position);
                g_autoptr(GError) error = NULL;
                g_autoptr(HloOrigin) origin =
                    hlo_origin_of_element(trace, step, array, position, NULL, &error);
                g_assert_no_error(error);
                g_assert_cmpfloat(origin->birth->element.number, ==, number);
                g_assert_cmpint(origin->birth->is_argument, ==, number > 0);
                followed += number > 0;
            }
        }
    }
    g_assert_cmpint(followed, >, 0);
    g_clear_pointer(&trace, hlo_trace_free);
    hlo_module_free(module);
    g_ptr_array_unref(arguments);
}

#define GROUPS "replica_groups={{2,0},{1,3}}"
#define PAIRS "{{0,2},{2,1},{1,0}}"

static void test_collectives(void) {
    static const char *const bodies[] = {
        "y = f32[2,4] all-gather(x), dimensions={1}, " GROUPS,
        "y = f32[2,2] all-reduce(x), to_apply=max, " GROUPS,
        "t = f32[2,2] transpose(x), dimensions={1,0}\n"
        "y = (f32[2,2], f32[2,2]) all-reduce(x, t), to_apply=max",
        "y = f32[2,1] reduce-scatter(x), dimensions={1}, to_apply=max, " GROUPS,
        "y = f32[2,2] all-to-all(x), dimensions={1}, " GROUPS,
        "t = f32[2,2] transpose(x), dimensions={1,0}\n"
        "y = (f32[2,2], f32[2,2]) all-to-all(x, t), " GROUPS,
        "y = f32[2,2] collective-permute(x), source_target_pairs=" PAIRS,
        "y = f32[2,2] collective-broadcast(x), replica_groups={{2,0}}",
        "s = (f32[2,2], f32[4,2]) all-gather-start(x), dimensions={0}, " GROUPS "\n"
        "y = f32[4,2] all-gather-done(s)",
        "s = f32[2,2] all-reduce-start(x), to_apply=max\n y = f32[2,2] all-reduce-done(s)",
        "s = (f32[2,2], f32[2,2], u32[], u32[]) collective-permute-start(x), "
        "source_target_pairs=" PAIRS "\n y = f32[2,2] collective-permute-done(s)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        assert_leads_to_arguments(on_four_replicas("", bodies[i]), distinct_arguments());
}

static void test_send_and_receive(void) {
    g_autoptr(HloModule) module = test_load("tests/cases/devices/pipeline.hlo");
    g_autoptr(GPtrArray) arguments = test_literals("s32[3] {1, 10, 100}", NULL);
    g_autoptr(HloTrace) trace = test_trace(module, arguments);
    // Device 2 gets 11, which device 1 added up in the turn before.
    g_autoptr(HloOrigin) origin =
        hlo_origin_of_element(trace, last_step_of(trace, "received"), 0, 0, NULL, NULL);
    g_assert_cmpstr(origin->birth->expression, ==, "10 + 1");
    g_assert_cmpint(origin->birth->place.device, ==, 1);
    g_assert_cmpint(origin->birth->place.iterations.at[0], ==, 0);
}

static void test_ragged(void) {
    assert_leads_to_arguments(
        test_load("tests/cases/devices/ragged.hlo"),
        test_literals("s32[2,3] {{1, 2, 5}, {3, 4, 6}}", "s32[2,2] {{0, 1}, {0, 1}}",
                      "s32[2,2] {{1, 2}, {1, 1}}", "s32[2,2] {{0, 0}, {1, 2}}",
                      "s32[2,2] {{1, 1}, {2, 1}}", NULL));
}

static void test_branches_that_meet(void) {
    HloModule *module = on_four_replicas(
        "one { a = f32[2,2] parameter(0) b = f32[2,2] all-reduce(a), to_apply=max }\n"
        "other { a = f32[2,2] parameter(0) t = f32[2,2] transpose(a), dimensions={1,0}\n"
        "        b = f32[2,2] all-reduce(t), to_apply=max }",
        "id = u32[] replica-id()\n which = s32[] convert(id)\n"
        "y = f32[2,2] conditional(which, x, x), branch_computations={one, other}");
    assert_leads_to_arguments(module, distinct_arguments());
}

static void test_manual_regions(void) {
    HloModule *module =
        test_parse("ENTRY main {\n"
                   "  x = f32[3,2] parameter(0), sharding={devices=[2,2]3,1,2,0}\n"
                   "  own = f32[2,1] custom-call(x), custom_call_target=\"SPMDFullToShardShape\"\n"
                   "  y = f32[3,2] custom-call(own), custom_call_target=\"SPMDShardToFullShape\",\n"
                   "      sharding={devices=[2,2]1,3,0,2}\n}");
    assert_leads_to_arguments(module, test_literals("f32[3,2] {{1, 2}, {3, 4}, {5, 6}}", NULL));
}

static void assert_nan_born(const char *body, const char *arguments_text, const char *name,
                            int device) {
    g_autoptr(HloModule) module = on_four_replicas("", body);
    g_autoptr(GPtrArray) arguments = test_literals(arguments_text, NULL);
    g_autoptr(HloTrace) sketch = hlo_trace_new_sketch(module, arguments, NULL, NULL, NULL);
    g_autoptr(HloOrigin) origin = hlo_origin_of_result(sketch, HLO_SEEK_NAN, NULL, NULL);
    g_assert_cmpstr(origin->birth->element.instruction->name, ==, name);
    g_assert_cmpint(origin->birth->place.device, ==, device);
}

static void test_nans(void) {
    // Device 0's comes first, and goes nowhere.
    assert_nan_born("root = f32[2,2] sqrt(x)\n"
                    "moved = f32[2,2] collective-permute(root), source_target_pairs={{2,1}}\n"
                    "y = f32[2,2] all-reduce(moved), to_apply=add",
                    "f32[4,2,2] {{{-1, 1}, {1, 1}}, {{1, 1}, {1, 1}}, {{1, 1}, {-1, 1}},"
                    "{{1, 1}, {1, 1}}}",
                    "root", 2);
    assert_nan_born("sum = f32[2,2] all-reduce(x), to_apply=add, " GROUPS,
                    "f32[4,2,2] {{{1, 1}, {1, 1}}, {{inf, 1}, {1, 1}}, {{1, 1}, {1, 1}},"
                    "{{-inf, 1}, {1, 1}}}",
                    "sum", 1);
}

static void test_padding_is_no_finding(void) {
    g_autoptr(HloModule) module = test_load("tests/cases/devices/gspmd_uneven.hlo");
    g_autoptr(GPtrArray) arguments = test_literals("f32[5] {1, 2, 3, 4, 5}", NULL);
    g_autoptr(HloTrace) trace = test_trace(module, arguments);
    g_autoptr(HloOrigin) origin = hlo_origin_of_result(trace, HLO_SEEK_NAN, NULL, NULL);
    g_assert_null(origin->birth);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/origin-devices/collectives", test_collectives);
    g_test_add_func("/origin-devices/send-and-receive", test_send_and_receive);
    g_test_add_func("/origin-devices/ragged", test_ragged);
    g_test_add_func("/origin-devices/branches", test_branches_that_meet);
    g_test_add_func("/origin-devices/manual-regions", test_manual_regions);
    g_test_add_func("/origin-devices/nans", test_nans);
    g_test_add_func("/origin-devices/padding", test_padding_is_no_finding);
    return g_test_run();
}
