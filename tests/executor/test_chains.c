// An unwatched run, which puts element-wise steps off, against a watched one, which does not.
#include "tests/executor/samples.h"

enum {
    ROWS = 6 * 43,
    COLUMNS = 131
}; // more than one thread's share, and no whole number of blocks

static const char callees[] =
    "sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = add(a, b) }\n"
    "test { s = (s32[], f32[258,131], f32[258,131]) parameter(0) n = s32[] constant(300)\n"
    "  i = get-tuple-element(s), index=0 ROOT c = compare(i, n), direction=LT }\n"
    "turn { s = (s32[], f32[258,131], f32[258,131]) parameter(0) one = s32[] constant(1)\n"
    "  i = get-tuple-element(s), index=0 a = get-tuple-element(s), index=1\n"
    "  b = get-tuple-element(s), index=2 f = f32[] convert(i)\n"
    "  all = f32[258,131] broadcast(f), dimensions={}\n"
    "  ROOT t = tuple(add(i, one), b, subtract(maximum(a, all), b)) }\n";

// Each makes @, an f32[258,131], of two earlier ones, A and B.
static const char *const steps[] = {
    "@ = add(A, B)",
    "@ = multiply(A, A)",
    "@ = subtract(A, tanh(B))",
    "@p = compare(A, B), direction=GT @ = select(@p, A, negate(B))",
    "@ = clamp(low, A, high)",
    "@b = f32[258,131] broadcast(low), dimensions={} @ = maximum(@b, A)",
    "@ = f32[258,131] broadcast(high), dimensions={}",
    "@ = f32[258,131] broadcast(row), dimensions={1}",
    "@ = f32[258,131] broadcast(column), dimensions={0}",
    "@b = f32[6,43,131] broadcast(middle), dimensions={1} @ = f32[258,131] reshape(@b)",
    "@b = f32[43,131,6] broadcast(middle), dimensions={0} @ = f32[258,131] reshape(@b)",
    "@b = f32[6,131,43] broadcast(ends), dimensions={0,2} @ = f32[258,131] reshape(@b)",
    "@b = f32[131,43,6] broadcast(ends), dimensions={2,1} @ = f32[258,131] reshape(@b)",
    "@b = f32[258,1,131] broadcast(A), dimensions={0,2} @ = f32[258,131] reshape(@b)",
    "@ = f32[258,131] reshape(abs(f32[33798] reshape(A)))",
    "@ = f32[258,131] convert(add(bf16[258,131] convert(A), bf16[258,131] convert(B)))",
    "@ = f32[258,131] convert(multiply(f64[258,131] convert(A), f64[258,131] convert(B)))",
    "@ = f32[258,131] convert(s8[258,131] convert(A))",
    "@u = u32[258,131] bitcast-convert(A) @ = f32[258,131] bitcast-convert(and(@u, @u))",
    "@ = real(multiply(complex(A, B), complex(B, A)))",
    "@ = reverse(A), dimensions={0}",
    "@ = get-tuple-element(tuple(A, B)), index=1",
    "@ = dynamic-update-slice(A, f32[1,131] reshape(row), zero, zero)",
    "@c = concatenate(A, B), dimensions={0} @ = slice(negate(@c)), slice={[100:358],[0:131]}",
    "@r = reduce(A, low), dimensions={0,1}, to_apply=sum @ = clamp(@r, A, high)",
};

static void append_step(GString *text, const char *step, int number) {
    int operands[] = {number - 1, g_random_int_range(0, number)};
    bool swaps = g_random_boolean();
    for (; *step; step++)
        if (*step == '@')
            g_string_append_printf(text, "v%d", number);
        else if (*step == 'A' || *step == 'B')
            g_string_append_printf(text, "v%d", operands[(*step == 'B') != swaps]);
        else
            g_string_append_c(text, *step);
    g_string_append_c(text, '\n');
}

// `last` is a last step, or NULL.
static void check_program(int count, const char *last) {
    g_autoptr(GString) text = g_string_new(callees);
    g_string_append(text,
                    "ENTRY main { v0 = f32[258,131] parameter(0) row = f32[131] parameter(1)\n"
                    "  column = f32[258] parameter(2) middle = f32[43] parameter(3)\n"
                    "  ends = f32[6,43] parameter(4) zero = s32[] constant(0)\n"
                    "  low = f32[] constant(-2) high = f32[] constant(3)\n");
    for (int number = 1; number <= count; number++) {
        const char *step = steps[g_random_int_range(0, G_N_ELEMENTS(steps))];
        append_step(text, last && number == count ? last : step, number);
    }
    g_string_append_printf(text, "  ROOT r = tuple(v%d, v%d, v%d) }", count,
                           g_random_int_range(0, count), g_random_int_range(0, count));

    const HloInts dims[] = {HLO_INTS(ROWS, COLUMNS), HLO_INTS(COLUMNS), HLO_INTS(ROWS),
                            HLO_INTS(43), HLO_INTS(6, 43)};
    g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
    for (size_t i = 0; i < G_N_ELEMENTS(dims); i++)
        g_ptr_array_add(arguments, sample_integers(HLO_F32, dims[i], 9));
    g_autoptr(HloModule) module = test_parse(text->str);
    g_autoptr(HloLiteral) got = sample_run(text->str, arguments, (int)PICK(1, 3));
    g_autoptr(HloLiteral) want = hlo_interpret(module, arguments, NULL, &(HloObserver){0}, NULL);
    sample_assert_equal(got, want, text->str);
}

static void test_random_programs(void) {
    for (int i = sample_start(200); i > 0; i--)
        check_program((int)PICK(2, 5, 25), NULL);
}

// Its turns are more than one chain has room for.
static void test_loop(void) {
    sample_start(1);
    check_program(4, "@w = while(tuple(zero, A, B)), condition=test, body=turn\n"
                     "@ = get-tuple-element(@w), index=2");
}

static const char squares[] = "ENTRY main { x = f32[] parameter(0)\n"
                              "  all = f32[20000] broadcast(x), dimensions={}\n"
                              "  a = multiply(all, all) b = add(a, a) ROOT c = add(b, a) }";

static void test_flushes_subnormals(void) {
    g_autoptr(HloModule) module = test_parse(squares);
    g_autoptr(GPtrArray) arguments = test_literals("f32[] 1e-20", NULL);
    HloRunOptions flushing = {.arithmetic = HLO_ARITHMETIC_FLUSH};
    g_autoptr(HloLiteral) kept = hlo_interpret(module, arguments, NULL, NULL, NULL);
    g_autoptr(HloLiteral) flushed = hlo_interpret(module, arguments, &flushing, NULL, NULL);
    g_assert_cmpfloat(hlo_literal_get_double(kept, 19999), >, 0);
    g_assert_cmpfloat(hlo_literal_get_double(flushed, 19999), ==, 0);
}

static void test_failure_leaves_nothing(void) {
    g_autoptr(HloModule) module = test_parse(squares);
    g_autoptr(GPtrArray) arguments = test_literals("f32[] 2", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(hlo_interpret(module, arguments, &(HloRunOptions){.max_steps = 4}, NULL, &error));
    assert_error_says(error, "limit of 4 steps");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/chains/random-programs", test_random_programs);
    g_test_add_func("/chains/loop", test_loop);
    g_test_add_func("/chains/flushes-subnormals", test_flushes_subnormals);
    g_test_add_func("/chains/failure", test_failure_leaves_nothing);
    return g_test_run();
}
