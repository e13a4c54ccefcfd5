// The kernels' conversions, which work on whole arrays, agree with type.h's on single elements.
#include "executor/interpreter/machine.h"
#include "tests/support/compare.h"
#include "tests/support/support.h"

#include <math.h>

// Ties of every narrow type, and their neighbours, over the exponents where types end.
static HloLiteral *awkward_values(void) {
    static const int exponents[] = {-140, -128, -127, -25, -24, -17, -16, -10, -9, -7, -2,
                                    -1,   0,    2,    3,   7,   8,   15,  16,  31, 63, 127};
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(float));
    g_array_append_vals(values, (const float[]){0, -0.0F, INFINITY, -INFINITY, NAN}, 5);
    for (size_t e = 0; e < G_N_ELEMENTS(exponents); e++)
        for (int step = 32; step < 64; step++) {
            float tie = ldexpf((float)step, exponents[e] - 5);
            const float near[] = {tie, -tie, nextafterf(tie, 0), nextafterf(tie, INFINITY)};
            g_array_append_vals(values, near, G_N_ELEMENTS(near));
        }
    return hlo_literal_new_copy(HLO_F32, HLO_INTS(values->len), values->data);
}

static HloLiteral *checked_conversion(HloLiteral *array, HloType type) {
    g_autofree char *text =
        g_strdup_printf("y = %s[%" PRId64 "] convert(%s[%" PRId64 "] x)", hlo_type_name(type),
                        array->elements, hlo_type_name(array->type), array->elements);
    g_autoptr(HloModule) module = test_parse(text);
    g_autoptr(GPtrArray) arguments = hlo_literal_arrays(array);
    HloLiteral *got = hlo_interpret(module, arguments, NULL, NULL, NULL);
    g_autoptr(HloLiteral) want = hlo_literal_new(type, hlo_literal_dims(array));
    for (int64_t i = 0; i < array->elements; i++)
        hlo_element_set_double(type, want->data, i, hlo_literal_get_double(array, i));
    TestMismatch mismatch;
    if (!test_literals_agree(got, want, &(TestTolerance){0}, &mismatch)) {
        g_autofree char *description = test_mismatch_to_string(&mismatch);
        g_test_fail_printf("%s: %s", text, description);
    }
    return got;
}

static void test_from_f32_and_back(void) {
    g_autoptr(HloLiteral) values = awkward_values();
    for (HloType type = 0; hlo_type_is_array(type); type++) {
        g_autoptr(HloLiteral) converted = checked_conversion(values, type);
        hlo_literal_unref(checked_conversion(converted, HLO_F64));
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/conversions/from-f32-and-back", test_from_f32_and_back);
    return g_test_run();
}
