// Builds a loop that takes square roots by Newton's method, and rounds them in a custom call.
#include "executor/custom_call.h"
#include "libgraph/builder.h"
#include "libgraph/text.h"
#include "samples/support/run.h"

#include <math.h>

enum { COUNT = 3, STEPS = 10 };

// The places in the loop's state.
enum { STEP, TARGETS, GUESSES };
static const char state_shape[] = "(s32[], f32[3], f32[3])";

static HloComputation *build_condition(HloBuilder *b) {
    hlo_builder_begin(b, "unfinished");
    HloInstruction *state = hlo_build_parameter(b, hlo_builder_shape(b, state_shape), "state");
    HloInstruction *step = hlo_build_get_tuple_element(b, state, STEP);
    return hlo_builder_end(b,
                           hlo_build_compare(b, HLO_LT, step, hlo_build_scalar(b, HLO_S32, STEPS)));
}

static HloComputation *build_body(HloBuilder *b) {
    hlo_builder_begin(b, "improve");
    HloInstruction *state = hlo_build_parameter(b, hlo_builder_shape(b, state_shape), "state");
    HloInstruction *step = hlo_build_get_tuple_element(b, state, STEP);
    HloInstruction *targets = hlo_build_get_tuple_element(b, state, TARGETS);
    HloInstruction *guesses = hlo_build_get_tuple_element(b, state, GUESSES);

    hlo_builder_set_metadata(b, &(HloMetadata){.op_type = "Newton", .op_name = "newton"});
    HloInstruction *others = hlo_build_binary(b, HLO_OP_DIVIDE, targets, guesses);
    HloInstruction *sums = hlo_build_binary(b, HLO_OP_ADD, guesses, others);
    guesses = hlo_build_binary(b, HLO_OP_MULTIPLY, sums, hlo_build_scalar(b, HLO_F32, 0.5));
    hlo_builder_set_metadata(b, NULL);

    step = hlo_build_binary(b, HLO_OP_ADD, step, hlo_build_scalar(b, HLO_S32, 1));
    return hlo_builder_end(b, hlo_build_tuple(b, HLO_OPERANDS(step, targets, guesses)));
}

static HloModule *build(GError **error) {
    g_autoptr(HloBuilder) b = hlo_builder_new("square_roots");
    HloComputation *condition = build_condition(b), *body = build_body(b);
    HloInstruction *x = hlo_build_parameter(b, hlo_builder_shape(b, "f32[3]"), "x");
    HloInstruction *initial =
        hlo_build_tuple(b, HLO_OPERANDS(hlo_build_scalar(b, HLO_S32, 0), x, x));
    HloInstruction *final = hlo_build_while(b, condition, body, initial);
    HloInstruction *roots = hlo_build_get_tuple_element(b, final, GUESSES);
    HloCustomCallSpec rounding = {
        .target = "round_to_decimals",
        .shape = roots->shape,
        .backend_config = "2",
        .api_version = HLO_API_STATUS_RETURNING_UNIFIED,
    };
    return hlo_builder_finish(b, hlo_build_custom_call(b, &rounding, HLO_OPERANDS(roots)), error);
}

static void round_to_decimals(void *out, const void **in, const char *config, size_t config_length,
                              XlaCustomCallStatus *status) {
    static const char complaint[] = "the config must be one digit";
    if (config_length != 1 || !g_ascii_isdigit(config[0])) {
        XlaCustomCallStatusSetFailure(status, complaint, sizeof complaint);
        return;
    }
    float scale = powf(10, (float)g_ascii_digit_value(config[0]));
    for (int i = 0; i < COUNT; i++)
        ((float *)out)[i] = roundf(((const float *)in[0])[i] * scale) / scale;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(HloModule) module = build(&error);
    if (!module)
        return sample_fail(error);
    g_autofree char *text = hlo_module_to_string(module, HLO_PRINT_DEFAULT);
    g_print("%s\n", text);

    g_autoptr(HloCustomCalls) calls = hlo_custom_calls_new();
    hlo_custom_calls_add(calls, "round_to_decimals", HLO_CUSTOM_CALL(round_to_decimals));
    return sample_run(argv[1], module, (const char *[]){"f32[3] {2, 9, 50}", NULL},
                      &(HloRunOptions){.custom_calls = calls});
}
