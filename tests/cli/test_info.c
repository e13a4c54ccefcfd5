#include "tests/support/support.h"

static const char *write_model(void) {
    return test_write(
        "model.hlo",
        "HloModule outer ENTRY main { x = f32[64,2] parameter(0), metadata={op_name=\"points\"}\n"
        "gram = f32[64,64] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1},\n"
        "  metadata={source_file=\"model.py\" source_line=7}\n"
        "ROOT corner = f32[1,1] slice(gram), slice={[0:1],[0:1]} }");
}

static void test_text(void) {
    TestRun run = test_hloscope("info", write_model(), "--top", "1");
    assert_status(run, 0);
    assert_contains(run.out, "outer: 3 instructions");
    assert_contains(run.out, "points");
    assert_contains(run.out, "Work: 16.4 kFLOP");
    assert_contains(run.out, "Peak memory: 16.5 KiB at corner");
    assert_contains(run.out, "model.py:7\n  and 2 more");
}

static void test_keys(void) {
    json_t *info = test_json(test_hloscope("info", write_model(), "--json"));
    int instructions = 0, dots = 0, peak = 0, line = 0;
    double flops = 0;
    g_assert_cmpint(json_unpack(info, "{s:i, s:{s:i}, s:F, s:i, s:{s:[{s:i}]}}", "instructions",
                                &instructions, "opcodes", "dot", &dots, "flops", &flops,
                                "peak_bytes", &peak, "peak", "alive", "source_line", &line),
                    ==, 0);
    g_assert_cmpint(instructions, ==, 3);
    g_assert_cmpint(dots, ==, 1);
    g_assert_cmpfloat(flops, ==, 16384);
    g_assert_cmpint(peak, ==, 512 + 16384 + 4);
    g_assert_cmpint(line, ==, 7);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/info/text", test_text);
    g_test_add_func("/info/keys", test_keys);
    return g_test_run();
}
