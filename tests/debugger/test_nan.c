// The question "where was this NaN born?": whose run it explains, what counts, and how it says so.
#include "debugger/questions.h"
#include "libgraph/load.h"
#include "tests/support/support.h"

static const char callees[] =
    "sum { p = f32[] parameter(0) q = f32[] parameter(1) ROOT r = f32[] add(p, q) }\n"
    "less { k = f32[] parameter(0) l = f32[] parameter(1) p = s32[] parameter(2)\n"
    "  q = s32[] parameter(3) ROOT r = pred[] compare(k, l), direction=LT, type=TOTALORDER }\n"
    "keep { ROOT p = f32[] parameter(0) }\n"
    "twice { p = f32[] parameter(0) ROOT r = f32[] add(p, p) }\n"
    "spoil { p = f32[] parameter(0) n = f32[] constant(nan) ROOT r = f32[] multiply(p, n) }\n"
    "step { s = (f32[], s32[]) parameter(0) x = get-tuple-element(s), index=0\n"
    "  i = get-tuple-element(s), index=1 one = s32[] constant(1) j = add(i, one)\n"
    "  y = log(x) ROOT t = tuple(y, j) }\n"
    "not_tiny { s = (f32[], s32[]) parameter(0) x = get-tuple-element(s), index=0\n"
    "  e = f32[] constant(-100) ROOT c = compare(x, e), direction=GT }\n";

static const char one_nan[] = "one = f32[] constant(1)\n minus = f32[] constant(-1)\n"
                              "zero = f32[] constant(0)\n bad = sqrt(minus)\n";

typedef struct {
    HloExperiment *experiment;
    HloFinding *finding;
    GString *text;
} Answer;

static void answer_clear(Answer *answer) {
    g_string_free(answer->text, true);
    hlo_finding_free(answer->finding);
    hlo_experiment_unref(answer->experiment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

static Answer ask_experiment(HloExperiment *experiment) {
    g_autoptr(GError) error = NULL;
    Answer answer = {experiment, hlo_ask_nan(experiment, false, &error), g_string_new(NULL)};
    g_assert_no_error(error);
    hlo_print_finding(answer.text, answer.finding, false);
    return answer;
}

// `xla` is the one result that XLA gave, or NULL.
static Answer ask_text(const char *text, const char *argument, const char *xla) {
    g_autoptr(HloSettings) settings = hlo_settings_new();
    g_autoptr(GPtrArray) arguments = test_literals(argument, NULL);
    HloExperiment *experiment = hlo_experiment_new(test_parse(text), arguments, settings, NULL);
    g_assert_true(hlo_experiment_prepare(experiment, NULL));
    if (xla)
        experiment->expected = test_literals(xla, NULL);
    return ask_experiment(experiment);
}

static Answer ask(const char *start, const char *rest, const char *xla) {
    g_autofree char *text =
        g_strconcat(callees, "ENTRY main {\n x = f32[] parameter(0)\n", start, rest, "\n}", NULL);
    return ask_text(text, "f32[] 0", xla);
}

static const char *text_fact(const Answer *answer, const char *key) {
    return hlo_fact_find(answer->finding->facts, key)->text;
}

static void assert_arithmetic(const Answer *answer, const char *only) {
    const HloFact *list = hlo_fact_find(answer->finding->facts, "arithmetic");
    g_assert_cmpint(list->items.count, ==, only != NULL);
    if (only)
        g_assert_cmpstr(list->items.at[0]->text, ==, only);
}

// ---- Whose run

static const char tiny_probability[] = "a = f32[] constant(-87.5)\n p = exponential(a)\n"
                                       "l = log(p)\n r = multiply(x, l)";

static void test_tries_flushing(void) {
    g_auto(Answer) answer = ask("", tiny_probability, NULL);
    g_assert_cmpint(answer.finding->outcome, ==, HLO_OUTCOME_FOUND);
    assert_arithmetic(&answer, "flush");
    assert_contains(answer.text->str, "As written, the program gives no NaN");
    assert_contains(answer.text->str, "XLA:CPU flushes exp(-87.5) to 0.");
    g_assert_cmpuint(answer.finding->focus.other_arithmetic, ==, HLO_ARITHMETIC_FLUSH);
}

static void test_tries_contraction(void) {
    g_auto(Answer) answer = ask("a = f32[] constant(0.1)\n b = add(a, x)\n c = subtract(a, x)\n",
                                "p = multiply(c, c)\n q = multiply(b, b)\n d = subtract(p, q)\n"
                                "r = sqrt(d)",
                                NULL);
    assert_arithmetic(&answer, "fma");
    g_assert_cmpstr(text_fact(&answer, "opcode"), ==, "sqrt");
    assert_contains(answer.text->str, "a fused multiply-add");
}

static void test_heeds_xla(void) {
    g_auto(Answer) finite = ask("", tiny_probability, "f32[] -0");
    g_assert_cmpint(finite.finding->outcome, ==, HLO_OUTCOME_CLEAR);
    assert_arithmetic(&finite, NULL);

    g_auto(Answer) flushed = ask("", tiny_probability, "f32[] nan");
    assert_arithmetic(&flushed, "flush");
    assert_contains(flushed.text->str, "This run reproduces XLA's result");

    g_auto(Answer) unexplained = ask("", "r = exponential(x)", "f32[] nan");
    g_assert_cmpint(unexplained.finding->outcome, ==, HLO_OUTCOME_UNDECIDED);
    assert_contains(unexplained.finding->headline, "XLA's run has a NaN in result 0");

    g_auto(Answer) drifted =
        ask(one_nan,
            "a = f32[1] reshape(bad)\n b = f32[1] reshape(one)\n r = concatenate(a, b), "
            "dimensions={0}",
            "f32[2] {1, nan}");
    g_assert_cmpint(drifted.finding->outcome, ==, HLO_OUTCOME_FOUND);
    assert_contains(drifted.text->str, "this may be another NaN");
}

static void test_explains_the_recorded_run(void) {
    g_autofree char *text =
        g_strconcat("ENTRY main { x = f32[] constant(0)\n", tiny_probability, " }", NULL);
    const char *module = test_write("tiny.hlo", text), *trace = test_scratch_path("tiny.db");
    assert_status(test_hloscope("run", module, "--trace", trace), 0);
    assert_status(test_hloscope("nan", trace), 0);
    assert_status(test_hloscope("run", module, "--trace", trace, "--flush-subnormals"), 0);
    TestRun flushed = test_hloscope("nan", trace);
    assert_status(flushed, 1);
    assert_contains(flushed.out, "This run has subnormals flushed to 0.");
}

#define SCALAR(value) "{ shape { element_type: F32 } f32s: " #value " }"

// The call that made the NaN is neither the first by name nor the first to give one.
static void test_picks_the_snapshot(void) {
    static const char *const calls[][2] = {
        {"arguments " SCALAR(4) " result " SCALAR(2), "arguments " SCALAR(4)},
        {"arguments " SCALAR(nan) " result " SCALAR(nan), "arguments " SCALAR(nan)},
        {"arguments " SCALAR(-9) " result " SCALAR(nan), "arguments " SCALAR(-9)},
    };
    static const char text[] = "HloModule f ENTRY e { x = f32[] parameter(0) ROOT r = sqrt(x) }";
    test_write("module_0000.f.before_optimizations.txt", text);
    g_autoptr(HloModule) module = test_parse(text);
    g_autofree char *omitted = NULL;
    g_autoptr(GString) proto = hlo_module_encode(module, HLO_FORM_TEXT_PROTO, 0, &omitted);
    for (int is_donated = 0; is_donated < 2; is_donated++) {
        for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
            g_autofree char *name = g_strdup_printf("module_0000.f.snapshot.%zu.pbtxt", i);
            g_autofree char *snapshot =
                g_strdup_printf("hlo { hlo_module { %s } } %s", proto->str, calls[i][is_donated]);
            test_write(name, snapshot);
        }
        g_auto(Answer) answer =
            ask_experiment(hlo_experiment_open(test_scratch_path("."), NULL, NULL));
        g_assert_cmpstr(answer.finding->headline, ==, "The NaN was born at r: sqrt(-9).");
    }
}

// ---- What counts

static void test_steering(void) {
    static const struct {
        const char *program, *headline;
    } cases[] = {
        {"c = compare(bad, one), direction=GT\n r = f32[] conditional(c, one, one), "
         "true_computation=keep, false_computation=twice",
         "A NaN picks a branch; it was born at bad: sqrt(-1)."},
        {"c = compare(bad, one), direction=GT\n r = select(c, one, zero)",
         "A NaN picks a side of a select; it was born at bad: sqrt(-1)."},
        {"i = s32[] convert(bad)\n t = f32[2] constant({3, 4})\n"
         "r = f32[1] dynamic-slice(t, i), dynamic_slice_sizes={1}",
         "A NaN makes an index; it was born at bad: sqrt(-1)."},
        {"k = f32[2] broadcast(bad), dimensions={}\n i = s32[2] iota(), iota_dimension=0\n"
         "s = sort(k, i), dimensions={0}, to_apply=less\n r = get-tuple-element(s), index=1",
         "A NaN makes an index; it was born at bad: sqrt(-1)."},
        {"c = compare(bad, one), direction=GT\n r = f32[] convert(c)",
         "A NaN passes for a number; it was born at bad: sqrt(-1)."},
        {"h = f32[] constant(0.5)\n i = s32[] constant(0)\n s = tuple(h, i)\n"
         "w = while(s), condition=not_tiny, body=step\n r = get-tuple-element(w), index=1",
         "A NaN decides when a loop ends; it was born at y, in iteration 1: log(-0.6931472)."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Answer) answer = ask(one_nan, cases[i].program, NULL);
        g_assert_cmpstr(answer.finding->headline, ==, cases[i].headline);
        g_assert_cmpint(answer.finding->outcome, ==, HLO_OUTCOME_FOUND);
    }
}

static void test_harmless_readings(void) {
    static const char *const programs[] = {
        "c = compare(bad, bad), direction=NE\n r = f32[] conditional(c, one, bad), "
        "true_computation=keep, false_computation=twice",
        "c = is-finite(bad)\n r = select(c, bad, one)",
        "i = f32[] constant(inf)\n c = compare(bad, i), direction=LT\n r = select(c, bad, one)",
        // What it picked is thrown away.
        "c = compare(bad, one), direction=GT\n s = select(c, one, zero)\n f = is-finite(bad)\n"
        "r = select(f, s, minus)",
        // The outcome is the same whatever it says.
        "c = compare(bad, one), direction=GT\n f = is-finite(bad)\n both = and(c, f)\n"
        "r = select(both, one, zero)",
        // Only the other element is used.
        "v = f32[2] constant({4, -4})\n s = sqrt(v)\n c = compare(s, v), direction=LT\n"
        "r = pred[1] slice(c), slice={[0:1]}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_test_message("%s", programs[i]);
        g_auto(Answer) answer = ask(one_nan, programs[i], NULL);
        g_assert_cmpint(answer.finding->outcome, ==, HLO_OUTCOME_CLEAR);
        assert_contains(answer.text->str, "Harmless");
    }
}

// ---- How it says so

static void test_headlines_and_hints(void) {
    static const struct {
        const char *program, *said;
    } cases[] = {
        {"n = f32[] constant(19)\n m = f32[] constant(16)\n c = compare(n, m), direction=GT\n"
         "b = s32[] convert(c)\n r = f32[] conditional(b, one, one), "
         "branch_computations={keep, spoil}",
         "chosen at r, because 19 > 16 is true."},
        {"d = subtract(x, x)\n r = divide(d, d)", "d = 0 - 0 = 0    (the operands are equal)"},
        {"v = f32[3] constant({1, -1, 0})\n s = reduce(v, zero), dimensions={0}, to_apply=sum\n"
         "r = divide(s, s)",
         "The zero that r read was born at s"},
        {"b = u32[] bitcast-convert(bad)\n m = u32[] constant(4294901760)\n c = and(b, m)\n"
         "r = f32[] bitcast-convert(c)",
         "Its path: bad -> b -> c -> r\n"},
        {"a = f32[2,2] constant({{1, 2}, {2, 1}})\n"
         "f = (f32[2,2], s32[]) custom-call(a), custom_call_target=\"lapack_spotrf_ffi\", "
         "backend_config={uplo = 76 : ui8}\n l = get-tuple-element(f), index=0\n"
         "info = get-tuple-element(f), index=1\n i0 = s32[] constant(0)\n"
         "ok = compare(info, i0), direction=EQ\n n = f32[] constant(nan)\n"
         "ns = f32[2,2] broadcast(n), dimensions={}\n r = select(ok, l, ns)",
         "The NaN was born at r: the matrix is not positive definite."},
        {"a = f32[2,2] constant({{0, 0}, {1, 1}})\n b = f32[2,1] constant({{0}, {1}})\n"
         "r = triangular-solve(a, b), left_side=true, lower=true, transpose_a=NO_TRANSPOSE",
         "the matrix is singular"},
        {"u = f32[2,2] constant({{1, -1}, {1, 1}})\n upper = log(u)\n"
         "l = f32[2,2] constant({{1, 1}, {-9, 1}})\n lower = sqrt(l)\n a = add(upper, lower)\n"
         "b = f32[2,1] constant({{1}, {1}})\n"
         "r = triangular-solve(a, b), left_side=true, lower=true, transpose_a=NO_TRANSPOSE",
         "The NaN was born at lower: sqrt(-9)."},
        {"h = f16[] constant(300)\n s = multiply(h, h)\n r = subtract(s, s)",
         "inf - inf, after an overflow of f16."},
        {"a = f32[] constant(-200)\n e = exponential(a)\n p = divide(e, one)\n l = log(p)\n"
         "r = multiply(l, x)",
         "An exponential has underflowed to 0. Stay with logarithms"},
        {"a = f32[2] constant({-200, 0})\n e = exponential(a)\n ones = f32[2] constant({1, 1})\n"
         "sum = dot(e, ones), lhs_contracting_dims={0}, rhs_contracting_dims={0}\n"
         "sums = f32[2] broadcast(sum), dimensions={}\n l = log(divide(e, sums))\n"
         "labels = f32[2] constant({0, 1})\n r = multiply(l, labels)",
         "jax.nn.log_softmax"},
        {"n = sqrt(x)\n d = divide(one, n)\n"
         "r = multiply(x, d), metadata={op_name=\"jit(f)/transpose(jvp())/mul\"}",
         "The derivative of a square root"},
        {"root = sqrt(minus), metadata={op_name=\"jvp()/sqrt\"}\n no = pred[] constant(false)\n"
         "ct = select(no, one, zero), metadata={op_name=\"transpose(jvp())/select_n\"}\n"
         "r = multiply(ct, root), metadata={op_name=\"transpose(jvp())/mul\"}",
         "A `where` drops this value"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Answer) answer = ask(one_nan, cases[i].program, NULL);
        assert_contains(answer.text->str, cases[i].said);
        g_assert_cmpint(answer.finding->outcome, ==, HLO_OUTCOME_FOUND);
    }
}

static void test_repeated_eigenvalues(void) {
    g_auto(Answer) answer = ask(
        "a = f32[2,2] constant({{3, 0}, {0, 3}})\n",
        "e = (f32[2,2], f32[2], s32[]) custom-call(a), custom_call_target=\"lapack_ssyevd_ffi\", "
        "backend_config={mode = 86 : ui8, uplo = 76 : ui8}\n w = get-tuple-element(e), index=1\n"
        "p = f32[1] slice(w), slice={[0:1]}\n q = f32[1] slice(w), slice={[1:2]}\n"
        "gap = subtract(p, q)\n r = divide(gap, gap)",
        NULL);
    g_assert_cmpstr(text_fact(&answer, "diagnosis"), ==, "the matrix has repeated eigenvalues");
    g_assert_null(strstr(answer.text->str, "3 - 3"));
}

static void test_backward_turns(void) {
    g_auto(Answer) answer = ask_text(
        "turn { s = (s32[], f32[]) parameter(0) i = get-tuple-element(s), index=0\n"
        "  x = get-tuple-element(s), index=1 one = s32[] constant(1) j = add(i, one)\n"
        "  y = log(x), metadata={source_file=\"/a/model.py\" source_line=10}\n"
        "  ROOT t = tuple(j, y) }\n"
        "test { s = (s32[], f32[]) parameter(0) i = get-tuple-element(s), index=0\n"
        "  n = s32[] constant(12) ROOT c = compare(i, n), direction=LT }\n"
        "ENTRY main { x = f32[] parameter(0) i = s32[] constant(0) s = tuple(i, x)\n"
        "  w = while(s), condition=test, body=turn, metadata={op_name=\"transpose(jvp())/while\"}\n"
        "  ROOT r = get-tuple-element(w), index=1 }",
        "f32[] 2", NULL);
    assert_contains(answer.finding->headline,
                    "born in the backward pass of model.py:10, in iteration 9 of 12: log(");
    const HloFact *facts = answer.finding->facts;
    g_assert_true(hlo_fact_find(facts, "backward")->integer);
    g_assert_cmpint(hlo_fact_find(facts, "iteration")->items.at[0]->integer, ==, 2);
    g_assert_cmpint(hlo_fact_find(facts, "forward_iteration")->items.at[0]->integer, ==, 9);
}

static void test_names_the_argument(void) {
    g_auto(Answer) answer = ask_text(
        "ENTRY main { Arg_0.1 = f32[2] parameter(0), metadata={op_name=\"params['scale']\"}"
        "\n ROOT r = negate(Arg_0.1) }",
        "f32[2] {1, nan}", NULL);
    g_assert_cmpstr(answer.finding->headline, ==,
                    "The NaN came in as an argument, params['scale'][1].");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/nan/tries-flushing", test_tries_flushing);
    g_test_add_func("/nan/tries-contraction", test_tries_contraction);
    g_test_add_func("/nan/heeds-xla", test_heeds_xla);
    g_test_add_func("/nan/recorded-run", test_explains_the_recorded_run);
    g_test_add_func("/nan/snapshot", test_picks_the_snapshot);
    g_test_add_func("/nan/steering", test_steering);
    g_test_add_func("/nan/harmless-readings", test_harmless_readings);
    g_test_add_func("/nan/headlines-and-hints", test_headlines_and_hints);
    g_test_add_func("/nan/repeated-eigenvalues", test_repeated_eigenvalues);
    g_test_add_func("/nan/backward-turns", test_backward_turns);
    g_test_add_func("/nan/argument", test_names_the_argument);
    return g_test_run();
}
