// Each row is one instruction, whose operands are parameters of the shapes written before them.
#include "libgraph/infer.h"
#include "libgraph/verify.h"
#include "tests/support/support.h"

#define ADD "{ a = f32[] parameter(0) b = f32[] parameter(1) r = f32[] add(a, b) }"
#define LESS "{ a = f32[] parameter(0) b = f32[] parameter(1) r = compare(a, b), direction=LT }"
#define SAME "{ a = f32[2] parameter(0) }"
#define STEP "{ x = f32[3] parameter(0) c = f32[3] parameter(1) r = tuple(x, c) }"
#define ROWS "offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1"
#define INTO_ROWS                                                                                  \
    "update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "         \
    "index_vector_dim=1, to_apply=" ADD
#define PRODUCT "lhs_contracting_dims={1}, rhs_contracting_dims={0}"

typedef struct {
    const char *operation, *outcome;
} Row;

static const Row inferred_shapes[] = {
    {"add(f32[2] x, f32[<=2] y)", "f32[<=2]"},
    {"abs(c128[2] x)", "f64[2]"},
    {"complex(f32[2] x, f32[2] y)", "c64[2]"},
    {"select(pred[] p, s8[2] x, s8[2] y)", "s8[2]"},
    {"clamp(f32[] low, f32[<=2] x, f32[2] high)", "f32[<=2]"},
    {"concatenate(f32[2,<=3] x, f32[2,4] y), dimensions={1}", "f32[2,<=7]"},
    {"transpose(f32[<=2,3,4] x), dimensions={2,0,1}", "f32[4,<=2,3]"},
    {"slice(f32[10,0] x), slice={[1:8:3], [0:0]}", "f32[3,0]"},
    {"dynamic-slice(f32[4,<=5] x, s32[2] at), dynamic_slice_sizes={2,5}", "f32[2,<=5]"},
    {"pad(f32[3] x, f32[] v), padding=-1_2_1", "f32[6]"},
    {"gather(f32[5,4] x, s32[<=3] i), " ROWS ", slice_sizes={1,2}", "f32[<=3,2]"},
    {"scatter(f32[5,4] x, s32[3] i, f32[3,2] u), " INTO_ROWS, "f32[5,4]"},
    {"set-dimension-size(f32[2,3] x, s32[] n), dimensions={1}", "f32[2,<=3]"},
    {"reduce(f32[2,<=3] x, f32[] z), dimensions={0}, to_apply=" ADD, "f32[<=3]"},
    {"reduce-window(f32[5] x, f32[] z), window={size=2 stride=2 pad=1_0 lhs_dilate=2 "
     "rhs_dilate=3}, to_apply=" ADD,
     "f32[4]"},
    {"reduce-window(f32[2] x, f32[] z), window={size=3}, to_apply=" ADD, "f32[0]"},
    {"topk(f32[2,5] x), k=3", "(f32[2,3], s32[2,3])"},
    {"batch-norm-training(f32[2,3] x, f32[3] s, f32[3] o), feature_index=1",
     "(f32[2,3], f32[3], f32[3])"},
    {"dot(bf16[2,3] x, f32[3,4] y), " PRODUCT, "f32[2,4]"},
    {"ragged-dot(f32[2,9] x, f32[9,4] y, s32[3] g), lhs_ragged_dims={1}, " PRODUCT, "f32[3,2,4]"},
    {"convolution(f32[2,8,6] x, f32[3,2,9] k), window={size=3 stride=2}, "
     "dim_labels=b0f_0io->bf0, feature_group_count=3",
     "f32[2,9,3]"},
    {"fft(f64[2,8] x), fft_type=RFFT, fft_length={8}", "c128[2,5]"},
    {"fft(c64[5] x), fft_type=IRFFT, fft_length={9}", "f32[9]"},
    {"triangular-solve(f32[3,3] a, f32[3,2] b), left_side=true", "f32[3,2]"},
    {"scan(f32[5,3] x, f32[3] c), dimensions={0}, num_carries=1, to_apply=" STEP,
     "(f32[5,3], f32[3])"},
    {"conditional(s32[] i, f32[2] x), branch_computations={" SAME "}", "f32[2]"},
    {"copy-start(f32[2] x)", "(f32[2], f32[2], u32[])"},
    {"all-to-all(f32[2] x, f32[2] y)", "(f32[2], f32[2])"},
    {"send(f32[2] x, token[] t)", "(f32[2], u32[], token[])"},
    {"recv-done((f32[2], u32[], token[]) r)", "(f32[2], token[])"},
};

static const Row faults[] = {
    {"f32[2] add(f32[2] x)", "expected the number of operands to be 2, found 1"},
    {"f32[3] negate(f32[2] x)", "expected the result to be f32[2], found f32[3]"},
    {"f32[2] add(f32[2] x, f16[2] y)", "expected operand 1 (y) to be f32[2], found f16[2]"},
    {"f32[] negate((f32[]) x)", "expected operand 0 (x) to be an array"},
    {"f32[] and(f32[] x, f32[] y)", "to have pred, signed or unsigned elements"},
    {"f32[] negate(f32[] x), to_apply=" ADD, "number of called computations to be 0"},
    {"pred[] compare(f32[] x, f32[] y)", "expected the attribute direction"},
    {"pred[] compare(f32[] x, f32[] y), direction=UP", "one of EQ, NE, GE, GT, LE, LT, found UP"},
    {"pred[] compare(f32[] x, f32[] y), direction=LT, type=SIGNED", "to have signed elements"},
    {"f32[2] select(s32[2] p, f32[2] x, f32[2] y)", "to have pred elements"},
    {"c64[] complex(f16[] x, f16[] y)", "to have f32 elements"},
    {"f32[] reduce-precision(f32[] x), exponent_bits=0, mantissa_bits=2", "exponent_bits"},
    {"s8[] stochastic-convert(f32[] x, u8[] r)", "width of the random bits to be 32"},
    {"s32[2] iota(), iota_dimension=1", "iota_dimension to be 0, found 1"},
    {"f32[3] bitcast(f32[2] x)", "size in bytes to be 8, found 12"},
    {"f32[2] bitcast-convert(u8[2,3] x)", "last dimension to be 4, found 3"},
    {"f32[2,3] broadcast(f32[2] x), dimensions={1}", "to be f32[2,2], found f32[2,3]"},
    {"f32[2,2] broadcast(f32[2,2] x), dimensions={1,1}", "found 1 again in dimensions={1,1}"},
    {"f32[4,2] concatenate(f32[2,2] x, f32[2,3] y), dimensions={0}", "dimension 1 of operand 1"},
    {"f32[0] concatenate(), dimensions={0}", "operands to be at least 1, found 0"},
    {"f32[<=4] dynamic-reshape(f32[2,2] x)", "number of operands to be 2"},
    {"f32[2] reverse(f32[2] x), dimensions={-1}", "array of rank 1, found dimensions={-1}"},
    {"f32[2,2] transpose(f32[2,2] x), dimensions={0}", "dimensions to have 2 entries, found 1"},
    {"f32[3] slice(f32[2] x), slice={[0:3]}", "range within [0:2] for dimension 0"},
    {"f32[2] slice(f32[2] x), slice={[0:2:0]}", "a stride to be at least 1"},
    {"f32[3] dynamic-slice(f32[2] x, s32[] i), dynamic_slice_sizes={3}", "from 0 to 2, found 3"},
    {"f32[1] dynamic-slice(f32[2] x), dynamic_slice_sizes={1}", "start indices to be 1, found 0"},
    {"f32[2] dynamic-update-slice(f32[2] x, f32[3] u, s32[] i)", "an update that fits in f32[2]"},
    {"f32[0] pad(f32[2] x, f32[] v), padding=-3_0", "padded size to be at least 0, found -1"},
    {"f32[3,2] gather(f32[5,4] x, f32[3] i), " ROWS ", slice_sizes={1,2}", "signed or unsigned"},
    {"f32[3,2] gather(f32[5,4] x, s32[3] i), " ROWS ", slice_sizes={2,2}", "collapsed slice size"},
    {"f32[3,2] gather(f32[5,4] x, s32[3,2] i), " ROWS ", slice_sizes={1,2}", "start_index_map"},
    {"f32[5,4] scatter(f32[5,4] x, s32[3] i, f32[3,5] u), " INTO_ROWS, "update window"},
    {"f32[5,4] scatter(f32[5,4] x, s32[3] i, f32[2,4] u), " INTO_ROWS, "to be f32[3,4]"},
    {"f32[] reduce(f32[2] x, f32[2] z), dimensions={0}, to_apply=" ADD, "(z) to be f32[]"},
    {"f32[] reduce(f32[2] x, f32[] z), dimensions={0}, to_apply=" LESS, "found pred[]"},
    {"f32[2] reduce-window(f32[2] x, f32[] z), window={size=1 stride=0}, to_apply=" ADD, "stride"},
    {"f32[4] select-and-scatter(f32[4] x, f32[3] s, f32[] z), window={size=2 stride=2}, "
     "select=" LESS ", scatter=" ADD,
     "(s) to be f32[2]"},
    {"f32[2] sort(f32[2] x), dimensions={0}, to_apply=" ADD, "to be pred[], found f32[]"},
    {"(f32[3], s32[3]) topk(f32[2] x), k=3", "k to be from 0 to 2"},
    {"f32[2,4] dot(f32[2,3] x, f32[5,4] y), " PRODUCT, "to be 3 like dimension 1 of operand 0"},
    {"f32[2,4] dot(c64[2,3] x, c64[3,4] y), " PRODUCT, "the result to be c64[2,4]"},
    {"f32[2,2] scaled-dot(f32[2,8] x, f32[8,2] y, f32[2,3] s, f32[] t), " PRODUCT, "to divide"},
    {"f32[1,1] convolution(f32[1,4] x, f32[3,1] k), dim_labels=bf_io->bf",
     "input features to be 4"},
    {"f32[1,1] convolution(f32[1,4] x, f32[4,1] k)", "expected the attribute dim_labels"},
    {"c64[4] fft(c64[4] x), fft_type=FFT, fft_length={8}", "dimension to be 8, found 4"},
    {"f32[2,3] cholesky(f32[2,3] x)", "to be 2 like dimension 0"},
    {"f32[] call(f32[] x), to_apply=" ADD, "to have 1 parameter, found 2"},
    {"f32[2] while(f32[2] x), condition=" SAME ", body=" SAME, "to be pred[], found f32[2]"},
    {"f32[2] conditional(pred[] p, f32[2] x), branch_computations={" SAME "}", "branches to be 2"},
    {"f32[] get-tuple-element((f32[]) t), index=1", "index to be 0, found 1"},
    {"s32[2] rng(s32[] a, s32[] b), distribution=rng_normal", "floating-point"},
    {"f32[5] all-gather(f32[2] x), dimensions={0}", "whole number of parts of size 2"},
    {"token[] outfeed(f32[] x, f32[] t)", "(t) to be token[]"},
    {"f32[] custom-call()", "expected the attribute custom_call_target"},
};

static const char *const valid_only_elsewhere[] = {
    "bf16[2] multiply(f32[2] x, bf16[2] y)",
    "f32[?] add(f32[?] x, f32[2] y)",
    "f32[3]{0:T(128)} bitcast(f32[2]{0:T(128)} x)",
    "(u32[4], u32[2]) rng-bit-generator(u32[4] state), algorithm=rng_default",
};

static HloModule *parse_operation(const char *operation) {
    g_autofree char *text = g_strconcat("it = ", operation, NULL);
    return test_parse(text);
}

static void test_infers(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(inferred_shapes); i++) {
        g_autoptr(HloModule) module = parse_operation(inferred_shapes[i].operation);
        g_autofree char *shape = hlo_shape_to_string(module->entry->root->shape);
        g_assert_cmpstr(shape, ==, inferred_shapes[i].outcome);
        g_assert_true(hlo_module_verify_runnable(module, NULL));
    }
}

static void test_refuses(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(HloModule) module = parse_operation(faults[i].operation);
        g_autoptr(GError) error = NULL;
        g_assert_false(hlo_module_verify(module, &error));
        assert_error_says(error, ":1:1: it: ");
        assert_error_says(error, faults[i].outcome);
    }
}

static void test_valid_but_not_runnable(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(valid_only_elsewhere); i++) {
        g_autoptr(HloModule) module = parse_operation(valid_only_elsewhere[i]);
        g_autoptr(GError) error = NULL;
        g_assert_true(hlo_module_verify(module, NULL));
        g_assert_false(hlo_module_verify_runnable(module, &error));
        g_assert_error(error, HLO_ERROR, HLO_ERROR_UNSUPPORTED);
    }
}

// Whatever the rule, it must look before it reads an operand, a callee or a member.
static void test_every_opcode_survives_any_operands(void) {
    static const char *const shapes[] = {"f32[]", "s32[2,0]", "()", "token[]", "(f32[], f32[2])"};
    g_autoptr(HloModule) module = test_parse("x = f32[] parameter(0)");
    HloInstruction *values[G_N_ELEMENTS(shapes)];
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        values[i] = hlo_computation_add_parameter(
            module->entry, hlo_shape_parse(module->arena, shapes[i], NULL), NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200 * HLO_OPCODE_COUNT; round++) {
        HloInstruction *picks[7];
        for (size_t i = 0; i < G_N_ELEMENTS(picks); i++)
            picks[i] = values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))];
        HloInstruction *instruction =
            hlo_computation_add(module->entry, round % HLO_OPCODE_COUNT,
                                g_rand_boolean(random) ? picks[6]->shape : NULL, "it", picks,
                                g_rand_int_range(random, 0, 6));
        for (int callees = g_rand_int_range(random, -1, 3); callees > 0; callees--)
            hlo_instruction_add_called(instruction, module->entry);
        g_autoptr(GError) error = NULL;
        const HloShape *shape = hlo_infer_shape(instruction, &error);
        g_assert_true((shape != NULL) != (error != NULL));
    }
}

static void test_inferred_tuples_cannot_explode(void) {
    g_autoptr(GString) text = g_string_new("t0 = tuple()\n");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(text, "t%d = tuple(t%d, t%d)\n", i + 1, i, i);
    g_autoptr(GError) error = NULL;
    g_assert_null(hlo_module_parse(text->str, NULL, &error));
    g_assert_error(error, HLO_ERROR, HLO_ERROR_LIMIT);
}

static void test_command(void) {
    TestRun run = test_hloscope("verify", test_write("good.hlo", "y = negate(f32[] x)"), "--json");
    assert_status(run, 0);
    g_assert_true(json_is_true(json_object_get(test_json(run), "valid")));

    run = test_hloscope("verify", test_write("bad.hlo", "y = s32[] negate(f32[] x)"));
    assert_status(run, 2);
    assert_contains(run.err, "bad.hlo:1:1: y: expected the result to be f32[], found s32[]");

    run = test_hloscope("verify", test_write("tpu.hlo", "y = bf16[] negate(f32[] x)"));
    assert_status(run, 0);
    assert_contains(run.err, "cannot run here");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/verify/infers", test_infers);
    g_test_add_func("/verify/refuses", test_refuses);
    g_test_add_func("/verify/valid-but-not-runnable", test_valid_but_not_runnable);
    g_test_add_func("/verify/any-operands", test_every_opcode_survives_any_operands);
    g_test_add_func("/verify/inferred-tuples", test_inferred_tuples_cannot_explode);
    g_test_add_func("/verify/command", test_command);
    return g_test_run();
}
