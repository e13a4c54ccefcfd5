#include "debugger/reduce.h"
#include "executor/interpreter/machine.h"
#include "tests/support/support.h"

// The loop takes 1 from each element, five times, and sums their logarithms.
static const char program[] =
    "test { s = (s32[], f32[4], f32[4]) parameter(0)\n"
    "  i = s32[] get-tuple-element(s), index=0\n five = s32[] constant(5)\n"
    "  ROOT go = pred[] compare(i, five), direction=LT }\n"
    "body { s = (s32[], f32[4], f32[4]) parameter(0)\n"
    "  i = s32[] get-tuple-element(s), index=0\n v = f32[4] get-tuple-element(s), index=1\n"
    "  sum = f32[4] get-tuple-element(s), index=2\n one = s32[] constant(1)\n"
    "  j = s32[] add(i, one)\n ones = f32[4] constant({1, 1, 1, 1})\n"
    "  less = f32[4] subtract(v, ones)\n l = f32[4] log(less)\n more = f32[4] add(sum, l)\n"
    "  ROOT next = (s32[], f32[4], f32[4]) tuple(j, less, more) }\n"
    "ENTRY e { x = f32[4] parameter(0)\n"
    "  a = f32[4] negate(x), metadata={op_name=\"f/prepare/neg\"}\n"
    "  b = f32[4] abs(a), metadata={op_name=\"f/prepare/abs\"}\n"
    "  zero = s32[] constant(0)\n"
    "  start = (s32[], f32[4], f32[4]) tuple(zero, b, x), metadata={op_name=\"f/while\"}\n"
    "  w = (s32[], f32[4], f32[4]) while(start), condition=test, body=body\n"
    "  total = f32[4] get-tuple-element(w), index=2\n"
    "  ROOT r = f32[4] tanh(total) }";
static const char argument[] = "f32[4] {9, 8, 3.5, 7}";

static void assert_runs_to(const HloExample *example, const char *expected) {
    g_autofree char *text = hlo_module_to_string(example->module, HLO_PRINT_DEFAULT);
    g_autoptr(HloModule) reread = test_parse(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(HloLiteral) result = hlo_interpret(reread, example->arguments, NULL, NULL, &error);
    g_assert_no_error(error);
    assert_literal(result, expected);
}

static void test_neighbourhood_in_a_loop(void) {
    g_autoptr(HloModule) module = test_parse(program);
    g_autoptr(GPtrArray) arguments = test_literals(argument, NULL);
    g_auto(HloPart) part = hlo_part_around(hlo_module_find_instruction(module, "less"), 2, 0);
    g_auto(HloExample) example = {0}, beyond = {0};
    g_assert_true(hlo_extract(&part, arguments, 2, NULL, &example, NULL));
    g_assert_cmpint(example.module->instruction_count, ==, 3);
    assert_literal(example.arguments->pdata[0], "f32[4] {7, 6, 1.5, 5}");
    assert_runs_to(&example, "f32[4] {6, 5, 0.5, 4}");

    g_autoptr(GError) error = NULL;
    g_assert_false(hlo_extract(&part, arguments, 5, NULL, &beyond, &error));
    assert_error_says(error, "from 0 to 4");
}

static void test_scope_and_computation(void) {
    g_autoptr(HloModule) module = test_parse(program);
    g_autoptr(GPtrArray) arguments = test_literals(argument, NULL);
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_NESTED);
    g_auto(HloPart) scope = hlo_part_of_scope(hlo_scope_tree_find(tree, "prepare"));
    g_auto(HloPart) test = hlo_part_of_computation(hlo_module_find_computation(module, "test"));
    g_auto(HloExample) prepare = {0}, last_test = {0};
    g_assert_true(hlo_extract(&scope, arguments, 0, NULL, &prepare, NULL));
    assert_runs_to(&prepare, argument);
    g_assert_true(hlo_extract(&test, arguments, 5, NULL, &last_test, NULL));
    assert_runs_to(&last_test, "pred[] false");
}

// Holds where finite arguments give a NaN.
static bool makes_nan(HloReduceTest *test, const HloExample *example, const HloRunOptions *options,
                      GError **why) {
    for (unsigned i = 0; i < example->arguments->len; i++) {
        g_autofree char *value = hlo_literal_to_string(example->arguments->pdata[i], -1);
        if (strstr(value, "nan"))
            return hlo_fail(why, HLO_ERROR_INVALID, "NaN in");
    }
    g_autoptr(HloLiteral) result =
        hlo_interpret(example->module, example->arguments, options, NULL, why);
    g_autofree char *text = result ? hlo_literal_to_string(result, -1) : NULL;
    return text && (strstr(text, "nan") || hlo_fail(why, HLO_ERROR_INVALID, "no NaN out"));
}

static void test_reduces_to_one_element_of_one_turn(void) {
    g_autoptr(HloModule) module = test_parse(program);
    g_autoptr(GPtrArray) arguments = test_literals(argument, NULL);
    g_auto(HloExample) smallest = {0};
    int tests;
    g_assert_true(hlo_reduce(module, arguments, &(HloReduceTest){makes_nan}, &(HloReduceOptions){0},
                             &smallest, &tests, NULL));
    g_assert_cmpint(smallest.module->instruction_count, ==, 2);
    g_assert_cmpstr(smallest.module->entry->root->name, ==, "l");
    assert_literal(smallest.arguments->pdata[0], "f32[1] {-0.5}");
}

// The logarithm makes an earlier NaN, which is not chosen.
static void test_reduces_inside_a_fusion(void) {
    g_autoptr(HloModule) module =
        test_parse("fused { p = f32[4] parameter(0)\n q = f32[4] parameter(1)\n s = sqrt(p)\n"
                   "  t = add(s, q)\n ROOT u = tanh(t) }\n"
                   "ENTRY e { x = f32[4] parameter(0)\n no = pred[] constant(false)\n l = log(x)\n"
                   "  n = negate(l)\n f = f32[4] fusion(x, x), kind=kLoop, calls=fused\n"
                   "  ROOT r = select(no, n, f) }");
    g_autoptr(GPtrArray) arguments = test_literals("f32[4] {1, 2, -3, 4}", NULL);
    g_autoptr(HloReduceTest) test = hlo_reduce_test_nan(false);
    g_auto(HloExample) smallest = {0};
    g_assert_true(
        hlo_reduce(module, arguments, test, &(HloReduceOptions){0}, &smallest, &(int){0}, NULL));
    g_assert_cmpint(smallest.module->instruction_count, ==, 2);
    g_assert_cmpstr(smallest.module->entry->root->name, ==, "s");
    assert_literal(smallest.arguments->pdata[0], "f32[1] {-3}");
}

static void test_the_original_must_fail(void) {
    g_autoptr(HloModule) module = test_parse(program);
    g_autoptr(GPtrArray) arguments = test_literals("f32[4] {9, 9, 9, 9}", NULL);
    g_auto(HloExample) smallest = {0};
    g_autoptr(GError) error = NULL;
    g_assert_false(hlo_reduce(module, arguments, &(HloReduceTest){makes_nan},
                              &(HloReduceOptions){0}, &smallest, &(int){0}, &error));
    assert_error_says(error, "no NaN out");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/extract/neighbourhood-in-a-loop", test_neighbourhood_in_a_loop);
    g_test_add_func("/extract/scope-and-computation", test_scope_and_computation);
    g_test_add_func("/reduce/one-element-of-one-turn", test_reduces_to_one_element_of_one_turn);
    g_test_add_func("/reduce/inside-a-fusion", test_reduces_inside_a_fusion);
    g_test_add_func("/reduce/the-original-must-fail", test_the_original_must_fail);
    return g_test_run();
}
