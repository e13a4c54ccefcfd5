// Scatter's typed loops against the general ones, which a `copy` in the combiner brings in.
#include "tests/executor/samples.h"

// The operand is [9, width], with a window for each of its rows that is picked, or each column.
static void check_random_scatter(void) {
    static const char *const combiners[] = {"add", "maximum", "minimum"};
    HloType type = (HloType)PICK(HLO_F32, HLO_F32, HLO_F64, HLO_S32, HLO_U32, HLO_S64, HLO_BF16);
    HloType index_type = (HloType)PICK(HLO_S32, HLO_S64, HLO_U8);
    int width = (int)PICK(1, 1, 3, 37), lists = (int)PICK(1, 2), length = (int)PICK(1, 7, 600),
        dim = (int)PICK(0, 0, 1);
    HloInts dims[] = {HLO_INTS(9, width), HLO_INTS(lists, length),
                      HLO_INTS(lists, length, dim ? 9 : width)};
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    const char *name = hlo_type_name(type), *combiner = combiners[PICK(0, 1, 2)];
    g_autofree char *pair =
        g_strdup_printf("a = %s[] parameter(0) b = %s[] parameter(1)", name, name);
    g_autofree char *call =
        g_strdup_printf("scatter(x, i, u), update_window_dims={2}, inserted_window_dims={%d}, "
                        "scatter_dims_to_operand_dims={%d}, index_vector_dim=2, to_apply=",
                        dim, dim);
    g_autofree char *text =
        g_strdup_printf("plain { %s ROOT r = %s(a, b) }\n"
                        "general { %s ROOT r = copy(%s(a, b)) }\n"
                        "ENTRY main { x = %s parameter(0) i = %s parameter(1) u = %s parameter(2)\n"
                        "  got = %splain want = %sgeneral ROOT r = tuple(got, want) }",
                        pair, combiner, pair, combiner, sample_shape_text(texts, type, dims[0]),
                        sample_shape_text(texts, index_type, dims[1]),
                        sample_shape_text(texts, type, dims[2]), call, call);
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    for (int i = 0; i < 3; i++)
        g_ptr_array_add(arrays, sample_integers(i == 1 ? index_type : type, dims[i], 12));
    g_autoptr(HloLiteral) both = sample_run(text, arrays, 2);
    sample_assert_equal(both->members.at[0], both->members.at[1], text);
}

static void test_combiners(void) {
    for (int i = sample_start(100); i > 0; i--)
        check_random_scatter();
}

// More windows in a line than are located at once, and enough lines for several threads.
static void test_gather_undoes_scatter(void) {
    static const char text[] =
        "replace { a = s32[] parameter(0) ROOT b = s32[] parameter(1) }\n"
        "ENTRY main { x = s32[7,1300] parameter(0) up = s32[7,1300] iota(), iota_dimension=1\n"
        "  down = reverse(up), dimensions={1} want = reverse(x), dimensions={1}\n"
        "  got = scatter(up, down, x), update_window_dims={}, inserted_window_dims={1},\n"
        "    input_batching_dims={0}, scatter_indices_batching_dims={0},\n"
        "    scatter_dims_to_operand_dims={1}, index_vector_dim=2, to_apply=replace\n"
        "  back = gather(got, down), offset_dims={}, collapsed_slice_dims={1}, slice_sizes={1,1},\n"
        "    operand_batching_dims={0}, start_indices_batching_dims={0}, start_index_map={1},\n"
        "    index_vector_dim=2\n"
        "  ROOT r = tuple(tuple(got, back), tuple(want, x)) }";
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    g_ptr_array_add(arrays, sample_integers(HLO_S32, HLO_INTS(7, 1300), 1000));
    g_autoptr(HloLiteral) both = sample_run(text, arrays, 2);
    sample_assert_equal(both->members.at[0], both->members.at[1], text);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/scatters/combiners", test_combiners);
    g_test_add_func("/scatters/gather-undoes-scatter", test_gather_undoes_scatter);
    return g_test_run();
}
