#include "tests/support/layers.h"

#include <glib.h>

// `#` stands for the layer's number and `@` for its input.
static const char *const layer[] = {
    "square# = f32[8,16] multiply(@, @)",
    "total# = f32[8] reduce(square#, zero), dimensions={1}, to_apply=plus",
    "root# = f32[8] rsqrt(total#)",
    "scale# = f32[8,16] broadcast(root#), dimensions={0}",
    "normal# = f32[8,16] multiply(@, scale#)",
    "up# = f32[8,32] dot(normal#, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
    "masked# = f32[8,32] multiply(up#, mask)",
    "minus# = f32[8,32] negate(masked#)",
    "power# = f32[8,32] exponential(minus#)",
    "under# = f32[8,32] add(power#, ones)",
    "gate# = f32[8,32] divide(masked#, under#)",
    "half# = bf16[8,32] convert(gate#)",
    "full# = f32[8,32] convert(half#)",
    "down# = f32[8,16] dot(full#, w), lhs_contracting_dims={1}, rhs_contracting_dims={1}",
    "bent# = f32[8,16] tanh(down#)",
    "sum# = f32[8,16] add(bent#, @)",
};

static void append_layer(GString *text, int number, bool named) {
    g_autofree char *own = g_strdup_printf("%d", number);
    g_autofree char *input = number ? g_strdup_printf("sum%d", number - 1) : g_strdup("in");
    for (size_t i = 0; i < G_N_ELEMENTS(layer); i++) {
        g_autoptr(GString) line = g_string_new(layer[i]);
        g_string_append(line, named ? ", metadata={op_name=\"jit(f)/layer_#/op\"}\n" : "\n");
        g_string_replace(line, "#", own, 0);
        g_string_replace(line, "@", input, 0);
        g_string_append(text, line->str);
        if (number == 0 && g_str_has_prefix(layer[i], "up"))
            g_string_append(text, "mask = f32[8,32] iota(), iota_dimension=1\n");
    }
}

char *test_layers_text(int count, bool named) {
    GString *text = g_string_new(
        "plus { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }\n"
        "ENTRY main {\n"
        "x = f32[8,16] parameter(0), sharding={devices=[2,1]<=[2]}\n"
        "w = f32[16,32] parameter(1), sharding={replicated}\n"
        "zero = f32[] constant(0) one = f32[] constant(1)\n"
        "ones = f32[8,32] broadcast(one), dimensions={}\n"
        "in = f32[8,16] negate(x), metadata={op_name=\"jit(f)/neg\"}\n");
    for (int i = 0; i < count; i++)
        append_layer(text, i, named);
    g_string_append_printf(text, "ROOT out = f32[8,16] abs(sum%d)\n}\n", count - 1);
    if (!named)
        g_string_replace(text, ", metadata={op_name=\"jit(f)/neg\"}", "", 0);
    return g_string_free(text, false);
}
