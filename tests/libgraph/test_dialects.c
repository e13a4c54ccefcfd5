// HLO text as older XLA printed it, and as people type it.
#include "libgraph/verify.h"
#include "tests/support/support.h"

// The module as it prints today, which must be valid.
static const char *today(const char *text) {
    g_autoptr(HloModule) module = test_parse(text);
    GError *error = NULL;
    hlo_module_verify(module, &error);
    g_assert_no_error(error);
    char *printed = hlo_module_to_string(module, HLO_PRINT_DEFAULT);
    g_test_queue_free(printed);
    return printed;
}

static void test_dot_without_dimension_numbers(void) {
    assert_contains(today("d = f32[2] dot(f32[2,3] a, f32[3] b)"),
                    "lhs_contracting_dims={1}, rhs_contracting_dims={0}");
    assert_contains(today("outer = f32[2,3] dot(f32[2] a, f32[3] b)"), "dot(%a, %b)\n");
}

static void test_sort_without_comparator(void) {
    const char *text = today("s = (f32[4], s32[4]) sort(f32[4] keys, s32[4] values)");
    assert_contains(text, "direction=LT, type=TOTALORDER");
    assert_contains(text, "sort(%keys, %values), dimensions={0}, to_apply=");
}

static void test_map_without_dimensions(void) {
    assert_contains(today("m = f32[2,2] map(f32[2,2] a), to_apply={ x = f32[] parameter(0) }"),
                    "dimensions={0,1}");
}

static void test_feeds_without_tokens(void) {
    const char *text = today("e { in = f32[2] infeed()  ROOT out = () outfeed(in) }");
    assert_contains(text, "%in = (f32[2], token[]) infeed(%after-all)");
    assert_contains(text, "%out = token[] outfeed(%get-tuple-element, %after-all.1)");
    assert_contains(text, "ROOT %tuple = () tuple()");
}

static void test_cross_replica_sum(void) {
    assert_contains(today("s = f32[2] cross-replica-sum(f32[2] a), all_reduce_id=3"),
                    "all-reduce(%a), channel_id=3, to_apply=%add");
}

#define STRETCHING                                                                                 \
    "ENTRY e { a = f32[2,1] parameter(0) b = f32[] parameter(1) c = f32[2,3] add(a, b) }"

static void test_operands_broadcast_only_in_2017(void) {
    const char *text = today("HloModule old:\n" STRETCHING);
    assert_contains(text, "f32[2,3] broadcast(%reshape), dimensions={0}");
    assert_contains(text, "f32[2,3] broadcast(%b), dimensions={}");
    g_autoptr(HloModule) module = test_parse("HloModule new\n" STRETCHING);
    g_assert_false(hlo_module_verify(module, NULL));
}

static void test_spaces_around_a_layout(void) {
    assert_contains(
        today("e (x: f32[2,3] {0,1}) -> f32[2,3] { x = f32[2,3] { 0, 1 } parameter(0) }"),
        "%x = f32[2,3]{0,1} parameter(0)");
    assert_contains(today("c = s32[1] {0} constant(s32[1] {0})"), "s32[1]{0} constant({0})");
}

static void test_what_xla_lets_pass(void) {
    assert_contains(today("c = s32 [1,1] constant(7)"), "s32[1,1] constant({{7}})");
    assert_contains(today("c = f32[4096,4096] constant(0)"), "constant({...})");
    assert_contains(today("c = u64[] constant(-1)"), "constant(18446744073709551615)");
    assert_contains(
        today("c = f32[] custom-call(), custom_call_target=\"k\", dim_labels=?b0f_0?io->b0f"),
        "dim_labels=?b0f_0?io->b0f");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/dialects/dot-without-dimension-numbers", test_dot_without_dimension_numbers);
    g_test_add_func("/dialects/sort-without-comparator", test_sort_without_comparator);
    g_test_add_func("/dialects/map-without-dimensions", test_map_without_dimensions);
    g_test_add_func("/dialects/feeds-without-tokens", test_feeds_without_tokens);
    g_test_add_func("/dialects/cross-replica-sum", test_cross_replica_sum);
    g_test_add_func("/dialects/operands-broadcast-only-in-2017",
                    test_operands_broadcast_only_in_2017);
    g_test_add_func("/dialects/spaces-around-a-layout", test_spaces_around_a_layout);
    g_test_add_func("/dialects/what-xla-lets-pass", test_what_xla_lets_pass);
    return g_test_run();
}
