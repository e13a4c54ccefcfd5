// Builds a program with a custom call, and runs it on a function of this file.
#include "executor/custom_call.h"
#include "libgraph/builder.h"
#include "samples/support/run.h"

enum { LENGTH = 3 };

// The instruction's backend_config is the factor.
static void scale(void *out, const void **in, const char *config, size_t config_length,
                  XlaCustomCallStatus *status) {
    g_autofree char *text = g_strndup(config, config_length);
    char *end;
    double factor = g_ascii_strtod(text, &end);
    if (end == text) {
        XlaCustomCallStatusSetFailure(status, "the factor is no number", SIZE_MAX);
        return;
    }
    for (int i = 0; i < LENGTH; i++)
        ((float *)out)[i] = (float)factor * ((const float *)in[0])[i];
}

static HloModule *build(GError **error) {
    g_autoptr(HloBuilder) b = hlo_builder_new("scaled_iota");
    HloInstruction *x = hlo_build_iota(b, HLO_F32, HLO_INTS(LENGTH), 0);
    HloCustomCallSpec spec = {.target = "scale",
                              .shape = x->shape,
                              .backend_config = "2.5",
                              .api_version = HLO_API_STATUS_RETURNING_UNIFIED};
    return hlo_builder_finish(b, hlo_build_custom_call(b, &spec, HLO_OPERANDS(x)), error);
}

int main(int argc, char **argv) {
    g_autoptr(HloCustomCalls) calls = hlo_custom_calls_new();
    hlo_custom_calls_add(calls, "scale", HLO_CUSTOM_CALL(scale));
    HloRunOptions options = {.custom_calls = calls};

    g_autoptr(GError) error = NULL;
    g_autoptr(HloModule) module = build(&error);
    return module ? sample_run(argv[1], module, (const char *[]){NULL}, &options)
                  : sample_fail(error);
}
