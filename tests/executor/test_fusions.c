// Scatters, rolls and unrolled loops in generated code, at sizes that threads share. They must give
// the bits of an interpreter that is watched, and so makes every array.
#include "executor/engine.h"
#include "libgraph/value/random.h"
#include "tests/executor/samples.h"

static void check_engines(const char *text, const GPtrArray *arguments) {
    g_autoptr(HloModule) module = test_parse(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(HloLiteral) want =
        hlo_interpret(module, arguments, &(HloRunOptions){.threads = 1}, &(HloObserver){0}, &error);
    g_assert_no_error(error);
    const HloEngine engines[] = {HLO_ENGINE_INTERPRETER, HLO_ENGINE_JIT};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        g_autoptr(HloLiteral) got =
            hlo_run(module, engines[i], arguments, &(HloRunOptions){.threads = 3}, &error);
        g_assert_no_error(error);
        sample_assert_equal(got, want, text);
    }
}

static void add_random(GPtrArray *arguments, HloType type, HloInts dims) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    g_ptr_array_add(arguments, hlo_literal_new_random(hlo_shape_array(arena, type, dims),
                                                      g_random_int(), NULL));
}

// Indices repeat and fall outside, and sums of these floats depend on their order.
static void check_random_scatter(void) {
    static const char *const combiners[] = {"add(a, b)", "subtract(b, a)", "maximum(a, b)"};
    HloType type = (HloType)PICK(HLO_F32, HLO_F32, HLO_F64, HLO_BF16, HLO_S32);
    HloType index_type = (HloType)PICK(HLO_S32, HLO_S64, HLO_U8);
    int width = (int)PICK(1, 3, 8, 16, 37, 64), count = (int)PICK(2, 3000),
        height = (int)PICK(1, 1, 2);
    HloInts dims[] = {HLO_INTS(9, width), HLO_INTS(count), HLO_INTS(count, height, width)};
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autofree char *gather =
        g_strdup_printf("gather(x, i), offset_dims={1,2}, collapsed_slice_dims={}, "
                        "start_index_map={0}, index_vector_dim=1, slice_sizes={%d,%d}",
                        height, width);
    g_autofree char *text = g_strdup_printf(
        "combine { a = %s[] parameter(0)  b = %s[] parameter(1)  ROOT r = %s }\n"
        "ENTRY main { p = %s parameter(0)  i = %s parameter(1)  u = %s parameter(2)\n"
        "  x = negate(p)  updates = %s\n"
        "  ROOT r = scatter(x, i, updates), update_window_dims={1,2}, inserted_window_dims={},\n"
        "    scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=combine }",
        hlo_type_name(type), hlo_type_name(type), combiners[PICK(0, 0, 1, 2)],
        sample_shape_text(texts, type, dims[0]), sample_shape_text(texts, index_type, dims[1]),
        sample_shape_text(texts, type, dims[2]), PICK(0, 1) ? gather : "negate(u)");
    g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
    add_random(arguments, type, dims[0]);
    g_ptr_array_add(arguments, sample_integers(index_type, dims[1], 12));
    add_random(arguments, type, dims[2]);
    check_engines(text, arguments);
}

static void test_scatters(void) {
    for (int i = sample_start(30); i > 0; i--)
        check_random_scatter();
}

// Nothing in the kernel varies, and still each update counts.
static void test_scatter_to_one_row(void) {
    check_engines("sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = add(a, b) }\n"
                  "ENTRY main { one = f32[] constant(1)  zero = s32[] constant(0)\n"
                  "  x = f32[1,8] broadcast(one), dimensions={}\n"
                  "  i = s32[5] broadcast(zero), dimensions={}\n"
                  "  u = f32[5,8] broadcast(one), dimensions={}\n"
                  "  ROOT r = scatter(x, i, u), update_window_dims={1}, inserted_window_dims={0},\n"
                  "    scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum }",
                  NULL);
}

// Windows that are columns, single elements, and stretches of a row that overlap in either order.
static void test_scatters_of_other_windows(void) {
    static const struct {
        const char *indices, *updates, *window, *inserted, *map;
    } forms[] = {
        {"[900,1]", "[20,900]", "{0}", "{1}", "{1}"},
        {"[900,2]", "[900]", "{}", "{0,1}", "{0,1}"},
        {"[900,2]", "[900,17]", "{1}", "{0}", "{0,1}"},
        {"[900,2]", "[17,900]", "{0}", "{0}", "{0,1}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *text = g_strdup_printf(
            "sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = add(a, b) }\n"
            "ENTRY main { x = f32[20,30] parameter(0)  i = s32%s parameter(1)\n"
            "  u = f32%s parameter(2)\n"
            "  ROOT r = scatter(x, i, negate(u)), update_window_dims=%s, inserted_window_dims=%s,\n"
            "    scatter_dims_to_operand_dims=%s, index_vector_dim=1, to_apply=sum }",
            forms[i].indices, forms[i].updates, forms[i].window, forms[i].inserted, forms[i].map);
        g_autoptr(HloModule) module = test_parse(text);
        g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
        HLO_EACH (parameter, module->entry->parameters) {
            HloInts dims = hlo_shape_dims(parameter->shape);
            if (parameter->shape->type == HLO_S32)
                g_ptr_array_add(arguments, sample_integers(HLO_S32, dims, 32));
            else
                add_random(arguments, HLO_F32, dims);
        }
        check_engines(text, arguments);
    }
}

static void check_random_rolls(void) {
    HloType type = (HloType)PICK(HLO_F32, HLO_F64, HLO_BF16, HLO_S8);
    int rows = (int)PICK(1100, 1501), columns = (int)PICK(6, 32, 131);
    int down = (int)PICK(1, 2, rows - 1), across = (int)PICK(1, 3, columns - 1);
    g_autofree char *text = g_strdup_printf(
        "ENTRY main { p = %s[%d,%d] parameter(0)  x = negate(p)\n"
        "  top = slice(x), slice={[0:%d], [0:%d]}  bottom = slice(x), slice={[%d:%d], [0:%d]}\n"
        "  left = slice(x), slice={[0:%d], [0:%d]}  right = slice(x), slice={[0:%d], [%d:%d]}\n"
        "  a = concatenate(bottom, top), dimensions={0}\n"
        "  b = concatenate(right, left), dimensions={1}\n"
        "  ROOT r = subtract(add(a, b), x) }",
        hlo_type_name(type), rows, columns, down, columns, down, rows, columns, rows, across, rows,
        across, columns);
    g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
    add_random(arguments, type, HLO_INTS(rows, columns));
    check_engines(text, arguments);
}

static void test_rolls(void) {
    for (int i = sample_start(20); i > 0; i--)
        check_random_rolls();
}

// The two distances change places in each turn.
static void test_unrolled_loop(void) {
#define STATE                                                                                      \
    "s = (s32[], u32[70001], u32[70001], u32[], u32[]) parameter(0)\n"                             \
    "i = get-tuple-element(s), index=0\n"
    g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
    add_random(arguments, HLO_U32, HLO_INTS(70001));
    check_engines(
        "test { " STATE "n = s32[] constant(5)  ROOT c = compare(i, n), direction=LT }\n"
        "body { " STATE "a = get-tuple-element(s), index=1  b = get-tuple-element(s), index=2\n"
        "  near = get-tuple-element(s), index=3  far = get-tuple-element(s), index=4\n"
        "  distance = u32[70001] broadcast(near), dimensions={}  one = s32[] constant(1)\n"
        "  sum = add(a, b)  mixed = xor(sum, shift-left(b, distance))\n"
        "  ROOT t = tuple(add(i, one), sum, mixed, far, near) }\n"
        "ENTRY main { p = u32[70001] parameter(0)  q = u32[70001] iota(), iota_dimension=0\n"
        "  zero = s32[] constant(0)  near = u32[] constant(13)  far = u32[] constant(32)\n"
        "  w = while(tuple(zero, p, q, near, far)), condition=test, body=body\n"
        "  a = get-tuple-element(w), index=1  b = get-tuple-element(w), index=2\n"
        "  ROOT r = xor(a, b) }",
        arguments);
}

// Threads share the rows or else the columns, of which the last vector is not whole.
static void test_ragged_columns(void) {
    const HloInts shapes[] = {HLO_INTS(1, 200003), HLO_INTS(3, 70001), HLO_INTS(2001, 101)};
    const HloType types[] = {HLO_F32, HLO_BF16, HLO_S8};
    sample_start(1);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes) * G_N_ELEMENTS(types); i++) {
        HloInts dims = shapes[i / G_N_ELEMENTS(types)];
        HloType type = types[i % G_N_ELEMENTS(types)];
        g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
        const char *name = hlo_type_name(type), *shape = sample_shape_text(texts, type, dims);
        g_autofree char *text = g_strdup_printf(
            "most { a = %s[] parameter(0) b = %s[] parameter(1) ROOT c = maximum(a, b) }\n"
            "ENTRY main { x = %s parameter(0) low = %s[] constant(-100)\n"
            "  rows = reduce(x, low), dimensions={1}, to_apply=most\n"
            "  columns = reduce(x, low), dimensions={0}, to_apply=most\n"
            "  spread = %s broadcast(rows), dimensions={0}\n"
            "  ROOT r = tuple(subtract(x, spread), columns) }",
            name, name, shape, name, shape);
        g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
        add_random(arguments, type, dims);
        check_engines(text, arguments);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/fusions/scatters", test_scatters);
    g_test_add_func("/fusions/scatter-to-one-row", test_scatter_to_one_row);
    g_test_add_func("/fusions/scatters-of-other-windows", test_scatters_of_other_windows);
    g_test_add_func("/fusions/rolls", test_rolls);
    g_test_add_func("/fusions/unrolled-loop", test_unrolled_loop);
    g_test_add_func("/fusions/ragged-columns", test_ragged_columns);
    return g_test_run();
}
