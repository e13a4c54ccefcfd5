#include "debugger/bisect.h"
#include "tests/support/support.h"

typedef struct {
    HloDumpFolder *folder;
    HloBisection *found;
    GError *error;
    char *text;
} Search;

static void search_clear(Search *search) {
    hlo_bisection_free(search->found);
    hlo_dump_folder_free(search->folder);
    g_clear_error(&search->error);
    g_free(search->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

// Stage `n` follows the pass "pN", and stage 0 is the module before optimization. `body` computes
// from x, an f32[2].
static void write_stage(int n, const char *callees, const char *body) {
    g_autofree char *name =
        n == 0 ? g_strdup("module_0000.f.before_optimizations.txt")
               : g_strdup_printf("module_0000.f.%04d.main.after_p%d.before_next.txt", n, n);
    g_autofree char *text = g_strdup_printf(
        "HloModule f\n%s\nENTRY e {\n x = f32[2] parameter(0)\n%s\n}", callees, body);
    test_write(name, text);
}

static Search search_with(const char *argument, HloBisectOptions options) {
    Search search = {hlo_dump_folder_open(test_scratch_path("."), NULL)};
    g_autoptr(GPtrArray) arguments = test_literals(argument, NULL);
    search.found = hlo_bisect(search.folder->modules.at[0], arguments, &options, &search.error);
    g_autoptr(HloReport) report = hlo_report_new();
    if (search.found)
        hlo_report_add_bisection(report, search.found);
    GString *text = g_string_new(NULL);
    hlo_print_report(text, report, false);
    search.text = g_string_free(text, false);
    return search;
}

static Search search_for(const char *argument) {
    return search_with(argument, (HloBisectOptions){.tolerance = HLO_TOLERANCE_BY_TYPE});
}

static const char doubled[] = "ROOT r = f32[2] add(x, x)";
static const char scaled[] = "c = f32[2] constant({2, 2})\n ROOT r = f32[2] multiply(x, c)";
static const char squared[] = "ROOT r = f32[2] multiply(x, x)";
static const char elided[] = "c = f32[2] constant({...})\n ROOT r = f32[2] multiply(x, c)";

static void test_first_guilty_pass_even_if_undone(void) {
    const char *const stages[] = {doubled, doubled, scaled, squared, doubled};
    for (int n = 0; n < 5; n++)
        write_stage(n, "", stages[n]);
    g_auto(Search) search = search_for("f32[2] {3, 4}");
    g_assert_cmpint(search.found->guilty, ==, 3);
    g_assert_cmpint(search.found->verdict, ==, HLO_BISECT_MISCOMPILE);
    g_assert_cmpint(search.found->stages[1].outcome, ==, HLO_STAGE_REPEATS);
    g_assert_cmpint(search.found->stages[4].outcome, ==, HLO_STAGE_NOT_REACHED);
    assert_contains(search.text, "p3 turned [6, 8] into [9, 16].");
    assert_contains(search.text, "+ ROOT %r = f32[2] multiply(%x, %x)");
}

static void test_rounding(void) {
    write_stage(0, "",
                "c = f32[2] constant({1e8, 1e8})\n a = f32[2] add(x, c)\n"
                "ROOT r = f32[2] subtract(a, c)");
    write_stage(1, "", "ROOT r = f32[2] copy(x)");
    g_auto(Search) search = search_for("f32[2] {1, 2}");
    g_assert_cmpint(search.found->verdict, ==, HLO_BISECT_ROUNDING);
    g_assert_cmpfloat(search.found->errors[HLO_BEFORE], ==, 2);
    g_assert_cmpfloat(search.found->errors[HLO_AFTER], ==, 0);
    g_auto(Search) lenient = search_with("f32[2] {1, 2}", (HloBisectOptions){.tolerance = {-1, 5}});
    g_assert_cmpint(lenient.found->verdict, ==, HLO_BISECT_SOUND);
}

static void test_finiteness(void) {
    write_stage(0, "", "a = f32[2] divide(x, x)\n ROOT r = f32[2] multiply(a, x)");
    write_stage(1, "", "a = f32[2] multiply(x, x)\n ROOT r = f32[2] divide(a, x)");
    g_auto(Search) search = search_for("f32[2] {1, 1e30}");
    g_assert_cmpint(search.found->verdict, ==, HLO_BISECT_FINITENESS);
}

static void test_unchecked_stages_are_not_innocent(void) {
    write_stage(0, "", doubled);
    write_stage(1, "", elided);
    write_stage(2, "", "not HLO");
    g_autoptr(GPtrArray) other = test_literals("f32[2] {6, 9}", NULL);
    g_auto(Search) open = search_for("f32[2] {3, 4}");
    g_assert_cmpint(open.found->verdict, ==, HLO_BISECT_INCOMPLETE);
    assert_contains(open.text, "2 unchecked");
    g_auto(Search) hidden = search_with("f32[2] {3, 4}", (HloBisectOptions){.expected = other});
    g_assert_cmpint(hidden.found->verdict, ==, HLO_BISECT_HIDDEN);

    write_stage(3, "", squared);
    g_auto(Search) shared = search_for("f32[2] {3, 4}");
    g_assert_cmpint(shared.found->last_sound, ==, 0);
    assert_contains(shared.text, "p3, or one of the 2 unchecked stages before it,");
}

static void test_below_hlo(void) {
    write_stage(0, "", doubled);
    write_stage(1, "", scaled);
    g_autoptr(GPtrArray) same = test_literals("f32[2] {6, 8}", NULL);
    g_autoptr(GPtrArray) other = test_literals("f32[2] {6, 9}", NULL);
    g_auto(Search) sound = search_with("f32[2] {3, 4}", (HloBisectOptions){.expected = same});
    g_assert_cmpint(sound.found->verdict, ==, HLO_BISECT_SOUND);
    assert_contains(sound.text, "XLA's own result agrees");
    g_auto(Search) below = search_with("f32[2] {3, 4}", (HloBisectOptions){.expected = other});
    g_assert_cmpint(below.found->verdict, ==, HLO_BISECT_BELOW_HLO);
    assert_contains(below.text, "below HLO");
}

static void test_expanding_rng_is_no_fault(void) {
    write_stage(0, "",
                "a = f32[] constant(0)\n b = f32[] constant(1)\n"
                "ROOT r = f32[2] rng(a, b), distribution=rng_uniform");
    write_stage(1, "", doubled);
    write_stage(2, "", scaled);
    g_auto(Search) search = search_for("f32[2] {3, 4}");
    g_assert_cmpint(search.found->verdict, ==, HLO_BISECT_INCOMPLETE);
    g_assert_cmpint(search.found->stages[2].outcome, ==, HLO_STAGE_AGREES);
}

static void test_failures(void) {
    write_stage(0, "", elided);
    g_auto(Search) nothing_runs = search_for("f32[2] {3, 4}");
    assert_error_says(nothing_runs.error, "no stage of module_0000.f can run");
    write_stage(0, "", doubled);
    g_auto(Search) cancelled =
        search_with("f32[2] {3, 4}", (HloBisectOptions){.run.cancelled = &(int){1}});
    g_assert_error(cancelled.error, HLO_ERROR, HLO_ERROR_CANCELLED);
}

static void test_names_the_iteration(void) {
    for (int n = 0; n < 2; n++) {
        g_autofree char *callees =
            g_strdup_printf("test { v = f32[2] parameter(0)\n s = f32[1] slice(v), slice={[0:1]}\n"
                            " f = f32[] reshape(s)\n end = f32[] constant(9)\n"
                            " ROOT go = pred[] compare(f, end), direction=LT }\n"
                            "body { v = f32[2] parameter(0)\n cap = f32[2] constant({99, 99})\n"
                            " one = f32[2] constant({1, 1})\n low = f32[2] %s(v, cap)\n"
                            " ROOT next = f32[2] add(low, one) }",
                            n == 0 ? "minimum" : "remainder");
        write_stage(n, callees, "ROOT w = f32[2] while(x), condition=test, body=body");
    }
    g_auto(Search) search = search_for("f32[2] {0, 95}");
    assert_contains(search.text, "%low = f32[2] remainder, in loop iteration 4");
    assert_literal(search.found->parting->values[HLO_BEFORE], "f32[2] {4, 99}");
    assert_literal(search.found->parting->values[HLO_AFTER], "f32[2] {4, 0}");
}

// The pass rightly moves a reverse past two instructions, whose values then differ, and errs later.
static void test_values_that_meet_again_are_not_blamed(void) {
    write_stage(0, "",
                "t = f32[2] reverse(x), dimensions={0}\n a = f32[2] abs(t)\n"
                "b = f32[2] negate(a)\n c = f32[2] add(b, x)\n d = f32[2] floor(c)\n"
                "ROOT r = f32[2] add(d, x)");
    write_stage(1, "",
                "a = f32[2] abs(x)\n b = f32[2] negate(a)\n"
                "u = f32[2] reverse(b), dimensions={0}\n c = f32[2] add(u, x)\n"
                "d = f32[2] floor(c)\n ROOT r = f32[2] subtract(d, x)");
    g_auto(Search) search = search_for("f32[2] {3, 4}");
    const HloParting *parting = search.found->parting;
    g_assert_cmpstr(parting->instructions[HLO_AFTER]->name, ==, "r");
    g_assert_cmpint(search.found->diff->rewrites.at[parting->rewrite].count, ==, 1);
}

// The first rewrite errs by less than the tolerance, and the subtraction makes much of that.
static void test_blames_the_rewrite_whose_error_grew(void) {
    for (int n = 0; n < 2; n++) {
        g_autofree char *body = g_strdup_printf(
            "c = f32[2] constant({%s, 1})\n a = f32[2] multiply(x, c)\n b = f32[2] floor(x)\n"
            "s = f32[2] sqrt(a)\n t = f32[2] %s(s)\n u = f32[2] multiply(t, t)\n"
            "ROOT r = f32[2] subtract(u, b)",
            n ? "1.00001" : "1", n ? "abs" : "copy");
        write_stage(n, "", body);
    }
    g_auto(Search) search = search_for("f32[2] {1024, 4}");
    assert_contains(search.text, "First to differ: %r");
    assert_contains(search.text, "constant({1.00001, 1})");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/bisect/first-guilty-pass", test_first_guilty_pass_even_if_undone);
    g_test_add_func("/bisect/rounding", test_rounding);
    g_test_add_func("/bisect/finiteness", test_finiteness);
    g_test_add_func("/bisect/unchecked", test_unchecked_stages_are_not_innocent);
    g_test_add_func("/bisect/below-hlo", test_below_hlo);
    g_test_add_func("/bisect/rng", test_expanding_rng_is_no_fault);
    g_test_add_func("/bisect/failures", test_failures);
    g_test_add_func("/bisect/iteration", test_names_the_iteration);
    g_test_add_func("/bisect/values-meet-again", test_values_that_meet_again_are_not_blamed);
    g_test_add_func("/bisect/error-grew", test_blames_the_rewrite_whose_error_grew);
    return g_test_run();
}
