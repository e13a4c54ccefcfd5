// --plugin, with the library of samples/custom_call.
#include "libgraph/npy.h"
#include "tests/support/support.h"

static const char *plugin(void) {
    return test_build_path("samples/plugin.so");
}

static const char *program(void) {
    return test_source_path("samples/custom_call/program.hlo");
}

static void test_sample(void) {
    const char *in = test_scratch_path("in.npz"), *out = test_scratch_path("out.npz");
    g_autoptr(GPtrArray) arguments = test_literals("f32[4] {1, -3, 2, 0}", NULL);
    g_assert_true(hlo_npz_write(in, arguments, NULL));
    assert_status(test_hloscope("run", program(), "--args", in, "--plugin", plugin(), "-o", out),
                  0);
    g_autoptr(HloNpz) results = hlo_npz_open(out, NULL);
    g_autoptr(HloLiteral) element = hlo_npz_read(results, 0, NULL, NULL, NULL);
    g_autoptr(HloLiteral) square = hlo_npz_read(results, 1, NULL, NULL, NULL);
    assert_literal(element, "f32[] -3");
    assert_literal(square, "f32[] 9");
}

static void expect_refusal(TestRun run, const char *words) {
    assert_status(run, 2);
    assert_contains(run.err, words);
}

static void test_failed_status(void) {
    const char *module = test_write(
        "m.hlo", "main { x = f32[4] parameter(0) i = s32[] constant(4) pick = f32[] custom-call(x, "
                 "i), custom_call_target=\"take\", api_version=API_VERSION_STATUS_RETURNING }");
    expect_refusal(test_hloscope("run", module, "--random", "--plugin", plugin()),
                   "pick: take failed: the index is out of range");
}

static void test_missing(void) {
    expect_refusal(test_hloscope("run", program(), "--random"), "\"square\" is unknown");
    expect_refusal(test_hloscope("run", program(), "--random", "--plugin", "libm.so.6"),
                   "cannot load the plugin");
    expect_refusal(test_hloscope("run", program(), "--random", "--plugin", program()),
                   "cannot load the plugin");
}

// The plugin links the C library, whose functions are not the plugin's.
static void test_only_its_own_functions(void) {
    const char *module =
        test_write("m.hlo", "main { r = s32[] custom-call(), custom_call_target=\"getpid\" }");
    expect_refusal(test_hloscope("run", module, "--plugin", plugin()), "\"getpid\" is unknown");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/plugin/sample", test_sample);
    g_test_add_func("/plugin/failed-status", test_failed_status);
    g_test_add_func("/plugin/missing", test_missing);
    g_test_add_func("/plugin/only-its-own-functions", test_only_its_own_functions);
    return g_test_run();
}
