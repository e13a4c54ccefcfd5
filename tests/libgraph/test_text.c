// HLO text: what is read, how it prints, and where errors point.
#include "libgraph/load.h"
#include "tests/support/support.h"

static const char *printed(const char *text, HloPrintFlags flags) {
    g_autoptr(HloModule) module = test_parse(text);
    char *result = hlo_module_to_string(module, flags);
    g_test_queue_free(result);
    return result;
}

static const char *refusal(const char *text) {
    g_autoptr(GError) error = NULL;
    g_assert_null(hlo_module_parse(text, "in", &error));
    char *message = g_strdup(error->message);
    g_test_queue_free(message);
    return message;
}

static void test_every_attribute_is_a_fixed_point(void) {
    const char *once =
        printed(test_read(test_source_path("tests/libgraph/samples/every_attribute.hlo")),
                HLO_PRINT_DEFAULT);
    g_assert_cmpstr(printed(once, HLO_PRINT_DEFAULT), ==, once);
    g_assert_cmpstr(printed(printed(once, HLO_PRINT_OPERAND_SHAPES), HLO_PRINT_DEFAULT), ==, once);
}

static void test_spellings_of_one_module(void) {
    static const char *const spellings[] = {
        "HloModule m\nENTRY e { x = f32[2] parameter(0)  ROOT y = f32[2] add(x, x) }",
        "HloModule m\nENTRY %e (x: f32[2]) -> f32[2] {\n  %x = f32[2] parameter(0)\n"
        "  ROOT %y = f32[2] add(f32[2] %x, /*index=1*/f32[2] %x)\n}\n",
        "HloModule m // returns only\rENTRY e { x = f32[2] parameter(0)\ry = add(x, x) }",
        "\xef\xbb\xbfHloModule m\r\n\r\nENTRY e {\r\n\tx = f32[2] parameter(0) // the input\r\n"
        "\ty = add(x, x)\r\n}\r\n",
    };
    for (size_t i = 1; i < G_N_ELEMENTS(spellings); i++)
        g_assert_cmpstr(printed(spellings[i], HLO_PRINT_DEFAULT), ==,
                        printed(spellings[0], HLO_PRINT_DEFAULT));
}

static void test_the_unknown_is_kept(void) {
    const char *text = printed("HloModule m, mood={a=\"}\"}\n"
                               "ENTRY e { x = f32[] parameter(0), colour={r=1, g={2, 3}}\n"
                               "  y = f32[] frobnicate(x), level=\"a, b\" }",
                               HLO_PRINT_DEFAULT);
    assert_contains(text, "mood={a=\"}\"}");
    assert_contains(text, "parameter(0), colour={r=1, g={2, 3}}");
    assert_contains(text, "frobnicate(%x), level=\"a, b\"");
}

static void test_print_flags(void) {
    const char *text = "e { c = s32[11]{0} constant({0,1,2,3,4,5,6,7,8,9,10})\n"
                       "  n = s32[11]{0} negate(c), metadata={op_name=\"a/b\"} }";
    assert_contains(printed(text, HLO_PRINT_OPERAND_SHAPES), "negate(s32[11]{0} %c), metadata=");
    const char *brief = printed(text, HLO_PRINT_BRIEF);
    assert_contains(brief, "%c = s32[11] constant({...})\n");
    assert_contains(brief, "%n = s32[11] negate(%c)\n");
}

static void test_shapes(void) {
    static const char *const shapes[] = {
        "f32[]",         "pred[0,3]{0,1}", "bf16[8,128]{1,0:T(8,128)(2,1)S(1)}",
        "s4[3]{0:E(4)}", "f32[<=8,?]",     "(token[], (), (c128[1]{0}, opaque[]))",
    };
    g_autoptr(HloArena) arena = hlo_arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        hlo_print_shape(text, hlo_shape_parse(arena, shapes[i], NULL), HLO_PRINT_DEFAULT);
        g_assert_cmpstr(text->str, ==, shapes[i]);
    }
}

static void test_floats_print_short(void) {
    g_autoptr(HloLiteral) floats =
        test_literal("(f32[4], bf16[], c64[]) ({0.1, -0, -inf, 16777217}, 0.1, (1, nan))");
    g_autofree char *text = hlo_literal_to_string(floats, -1);
    g_assert_cmpstr(text, ==, "({0.1, -0, -inf, 16777216}, 0.1001, (1, nan))");
}

static void test_printed_parents_are_one_too_high(void) {
    g_autoptr(HloModule) module =
        test_parse("HloModule m\nFileNames\n1 \"a.py\"\nFunctionNames\n1 \"f\"\n"
                   "FileLocations\n1 {file_name_id=1 function_name_id=1 line=7 column=0}\n"
                   "StackFrames\n1 {file_location_id=1 parent_frame_id=1}\n"
                   "2 {file_location_id=1 parent_frame_id=2}\n"
                   "ENTRY e { x = f32[] parameter(0), metadata={stack_frame_id=2} }");
    char *omitted;
    g_autoptr(GString) proto =
        hlo_module_encode(module, HLO_FORM_TEXT_PROTO, HLO_PRINT_DEFAULT, &omitted);
    assert_contains(proto->str, "parent_frame_id: 1\n");
    g_assert_null(strstr(proto->str, "parent_frame_id: 2"));
}

static void test_error_shows_its_place(void) {
    g_assert_cmpstr(refusal("e {\n  x = f32[] parameter(0)\n  y = f32[] add(x; x)\n}"), ==,
                    "in:3:18: expected ')', found ';'\n"
                    "    y = f32[] add(x; x)\n"
                    "                   ^");
    assert_contains(refusal("e { x = f32[2 parameter(0) }"), "expected ']', found 'parameter'");
}

static void test_long_line_is_clipped(void) {
    g_autofree char *spaces = g_strnfill(10000, ' ');
    g_autofree char *text = g_strconcat("e {", spaces, "?", spaces, "}", NULL);
    assert_contains(refusal(text), "in:1:10004: ");
    g_assert_cmpuint(strlen(refusal(text)), <, 400);
}

static void test_errors_name_the_cause(void) {
    static const struct {
        const char *text, *says;
    } faults[] = {
        {"e { x = f32[] parameter(0)", "the text ends"},
        {"e { y = f32[] negate(ghost) }", "ghost"},
        {"e { y = f32[] call(), to_apply=ghost }", "ghost"},
        {"e { x = f32[] parameter(0) x = f32[] parameter(1) }", "already"},
        {"e { x = f32[] parameter(1) }", "parameter number from 0 to 0, found 1"},
        {"e { ROOT x = f32[] parameter(0) ROOT y = f32[] negate(x) }", "ROOT"},
        {"e { x = f32[] parameter(0) } HloModule next", "a second module"},
        {"e { x = f33[] parameter(0) }", "f33"},
        {"e { x = f32[2,2]{0,0} parameter(0) }", "layout"},
        {"e { x = f32[3] constant({1, 2}) }", "3"},
        {"e { x = s8[] constant(128) }", "s8"},
        {"e { x = f32[] parameter(0), metadata={op_name=\"a} }", "string"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *message = refusal(faults[i].text);
        g_autofree char *first_line = g_strndup(message, strcspn(message, "\n"));
        g_assert_true(g_str_has_prefix(first_line, "in:1:"));
        assert_contains(first_line + strlen("in:1:"), faults[i].says);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/text/every-attribute-is-a-fixed-point",
                    test_every_attribute_is_a_fixed_point);
    g_test_add_func("/text/spellings-of-one-module", test_spellings_of_one_module);
    g_test_add_func("/text/the-unknown-is-kept", test_the_unknown_is_kept);
    g_test_add_func("/text/print-flags", test_print_flags);
    g_test_add_func("/text/shapes", test_shapes);
    g_test_add_func("/text/floats-print-short", test_floats_print_short);
    g_test_add_func("/text/printed-parents-are-one-too-high",
                    test_printed_parents_are_one_too_high);
    g_test_add_func("/text/error-shows-its-place", test_error_shows_its_place);
    g_test_add_func("/text/long-line-is-clipped", test_long_line_is_clipped);
    g_test_add_func("/text/errors-name-the-cause", test_errors_name_the_cause);
    return g_test_run();
}
