// Takes the mean of a batch that is padded to a fixed size. The padding is NaN, and is never read.
#include "libgraph/binding.h"
#include "libgraph/builder.h"
#include "samples/support/run.h"

enum { LENGTH, BATCH }; // the parameters

static HloModule *build(GError **error) {
    g_autoptr(HloBuilder) b = hlo_builder_new("padded_mean");
    hlo_build_parameter(b, hlo_builder_shape(b, "s32[]"), "length");
    HloInstruction *batch = hlo_build_parameter(b, hlo_builder_shape(b, "f32[5]"), "batch");
    HloComputation *add = hlo_builder_reducer(b, HLO_OP_ADD, HLO_F32);
    HloInstruction *sum =
        hlo_build_reduce(b, batch, hlo_build_scalar(b, HLO_F32, 0), add, HLO_INTS(0));
    HloInstruction *count =
        hlo_build_convert(b, hlo_build_get_dimension_size(b, batch, 0), HLO_F32);
    HloInstruction *mean = hlo_build_binary(b, HLO_OP_DIVIDE, sum, count);
    HloInstruction *centred = hlo_build_binary(b, HLO_OP_SUBTRACT, batch, mean);
    return hlo_builder_finish(b, hlo_build_tuple(b, HLO_OPERANDS(mean, centred)), error);
}

static bool bind_length(HloModule *module, GError **error) {
    g_autoptr(HloBindings) bindings = hlo_bindings_new();
    HloBinding binding = {.size = {LENGTH}, .target = {BATCH}, .dimension = 0};
    if (!hlo_bindings_add(bindings, &binding, error))
        return false;
    hlo_module_set_bindings(module, bindings);
    return hlo_module_apply_bindings(module, error);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(HloModule) module = build(&error);
    if (!module || !bind_length(module, &error))
        return sample_fail(error);
    return sample_run(argv[1], module,
                      (const char *[]){"s32[] 3", "f32[5] {1, 2, 6, nan, nan}", NULL}, NULL);
}
