// Sorting by keys, and top-k, against the merge sort that runs the comparator.
#include "tests/executor/samples.h"

#include <math.h>

static HloType pick_type(void) {
    return (HloType)PICK(HLO_F32, HLO_F32, HLO_BF16, HLO_BF16, HLO_F16, HLO_F64, HLO_F8E4M3FN,
                         HLO_S4, HLO_S8, HLO_U16, HLO_S32, HLO_U32, HLO_S64, HLO_U64, HLO_PRED);
}

static HloLiteral *make_keys(HloType type, HloInts dims, bool with_nans) {
    HloLiteral *keys = sample_integers(type, dims, (int)PICK(2, 400));
    for (int64_t i = 0; hlo_type_is_float(type) && i < keys->elements; i += 5)
        hlo_element_set_double(type, keys->data, i,
                               i % 2 && with_nans ? copysign(NAN, (double)(i % 3) - 1) : -0.0);
    return keys;
}

// Two negations change nothing, but hide the keys.
static const char hidden[] = "ROOT same = pred[] not(pred[] not(first))";

static char *sort_text(const GPtrArray *arrays, int dim, const char *comparison,
                       const char *ending) {
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autoptr(GString) comparator = g_string_new("order {\n");
    g_autoptr(GString) entry = g_string_new("ENTRY main {\n");
    for (unsigned i = 0; i < arrays->len; i++) {
        const HloLiteral *array = arrays->pdata[i];
        const char *type = hlo_type_name(array->type);
        g_string_append_printf(comparator, "a%u = %s[] parameter(%u) b%u = %s[] parameter(%u)\n", i,
                               type, 2 * i, i, type, 2 * i + 1);
        g_string_append_printf(entry, "x%u = %s parameter(%u)\n", i,
                               sample_shape_text(texts, array->type, hlo_literal_dims(array)), i);
    }
    return g_strdup_printf("%s%s %s }\n%s ROOT r = sort(x0, x1, x2), dimensions={%d}, "
                           "is_stable=true, to_apply=order }",
                           comparator->str, comparison, ending, entry->str, dim);
}

static void compare_with_merging(const GPtrArray *arrays, int dim, const char *comparison) {
    g_autofree char *by_keys = sort_text(arrays, dim, comparison, "");
    g_autofree char *by_merging = sort_text(arrays, dim, comparison, hidden);
    g_autoptr(HloLiteral) got = sample_run(by_keys, arrays, 2);
    g_autoptr(HloLiteral) want = sample_run(by_merging, arrays, 1);
    sample_assert_equal(got, want, by_keys);
}

static const char *order_text(HloType type, bool is_total) {
    return is_total && hlo_type_is_float(type) ? ", type=TOTALORDER" : "";
}

static void check_random_sort(int64_t length) {
    int64_t dims[] = {length > 1000 ? 1 : PICK(1, 3), length > 1000 ? 1 : PICK(1, 2), 1};
    int dim = (int)PICK(0, 1, 2);
    dims[dim] = length;
    bool is_total = g_random_boolean();
    HloType types[] = {pick_type(), pick_type()};
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    for (int i = 0; i < 2; i++)
        g_ptr_array_add(arrays, make_keys(types[i], (HloInts){dims, 3}, is_total));
    g_ptr_array_add(arrays, sample_integers(HLO_C128, (HloInts){dims, 3}, 1000));

    const char *first = order_text(types[0], is_total), *second = order_text(types[1], is_total);
    const char *direction = g_random_boolean() ? "LT" : "GT";
    g_autofree char *comparison =
        g_random_boolean()
            ? g_strdup_printf("first = pred[] compare(b1, a1), direction=%s%s", direction, second)
            : g_strdup_printf("less = pred[] compare(a0, b0), direction=%s%s\n"
                              "tie = pred[] compare(a0, b0), direction=EQ%s\n"
                              "rest = pred[] compare(a1, b1), direction=LT%s\n"
                              "first = pred[] or(less, pred[] and(tie, rest))",
                              direction, first, first, second);
    compare_with_merging(arrays, dim, comparison);
}

static void test_keys(void) {
    for (int i = sample_start(100); i > 0; i--)
        check_random_sort(PICK(1, 2, 7, 8, 9, 16, 17, 33, 64, 100, 300));
    check_random_sort(17000); // past the sorting network
}

// JAX's comparator, and the same with either select left out or made to give something else.
static void test_canonical_keys(void) {
    static const char *const for_nan[] = {"nan", "-nan", "1"}, *const for_zero[] = {"0", "-0", "2"};
    for (int i = sample_start(40); i > 0; i--) {
        HloType type = (HloType)PICK(HLO_F32, HLO_BF16, HLO_F16, HLO_F64, HLO_F8E5M2);
        const char *name = hlo_type_name(type);
        bool keeps_nans = PICK(false, false, true), keeps_zeros = PICK(false, false, true);
        g_autoptr(GString) comparison = g_string_new("");
        g_string_printf(
            comparison,
            "zero = %s[] constant(0) for_nan = %s[] constant(%s) for_zero = %s[] constant(%s)\n",
            name, name, for_nan[PICK(0, 0, 0, 1, 2)], name, for_zero[PICK(0, 0, 1, 2)]);
        for (const char *x = "ab"; *x; x++)
            g_string_append_printf(comparison,
                                   "%c_zero = compare(%c0, zero), direction=EQ %c_nan = "
                                   "compare(%c0, %c0), direction=NE\n"
                                   "%c_inner = select(%c_zero, for_zero, %c0) %c_key = "
                                   "select(%c_nan, for_nan, %c%s)\n",
                                   *x, *x, *x, *x, *x, *x, *x, *x, *x, *x, *x,
                                   keeps_zeros ? "0" : "_inner");
        g_string_append_printf(
            comparison, "first = pred[] compare(%s), direction=%s, type=TOTALORDER",
            keeps_nans ? "a_inner, b_inner" : "a_key, b_key", g_random_boolean() ? "LT" : "GT");
        g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
        g_ptr_array_add(arrays, make_keys(type, HLO_INTS(70), true));
        for (int j = 0; j < 2; j++) {
            hlo_element_set_double(type, ((HloLiteral *)arrays->pdata[0])->data, 61 + j,
                                   j ? INFINITY : -INFINITY);
            g_ptr_array_add(arrays, sample_integers(HLO_S32, HLO_INTS(70), 1000));
        }
        compare_with_merging(arrays, 0, comparison->str);
    }
}

static void check_random_top_k(void) {
    HloType type = pick_type();
    int length = (int)PICK(1, 9, 40, 700), k = (int)PICK(0, 1, 2, 16, 30, 700);
    k = MIN(k, length);
    bool largest = g_random_boolean();
    const char *name = hlo_type_name(type);
    g_autofree char *text = g_strdup_printf(
        "order { a = %s[] parameter(0) b = %s[] parameter(1)\n"
        "  i = s32[] parameter(2) j = s32[] parameter(3)\n"
        "  first = pred[] compare(a, b), direction=%s%s %s }\n"
        "ENTRY main { x = %s[2,%d] parameter(0) i = s32[2,%d] iota(), iota_dimension=1\n"
        "  all = sort(x, i), dimensions={1}, is_stable=true, to_apply=order\n"
        "  values = get-tuple-element(all), index=0 indices = get-tuple-element(all), index=1\n"
        "  v = slice(values), slice={[0:2], [0:%d]} n = slice(indices), slice={[0:2], [0:%d]}\n"
        "  want = tuple(v, n) got = topk(x), k=%d, largest=%s ROOT r = tuple(got, want) }",
        name, name, largest ? "GT" : "LT", order_text(type, true), hidden, name, length, length, k,
        k, k, largest ? "true" : "false");
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    g_ptr_array_add(arrays, make_keys(type, HLO_INTS(2, length), true));
    g_autoptr(HloLiteral) both = sample_run(text, arrays, 2);
    sample_assert_equal(both->members.at[0], both->members.at[1], text);
}

static void test_top_k(void) {
    for (int i = sample_start(60); i > 0; i--)
        check_random_top_k();
}

static void test_contradiction_loses_nothing(void) {
    static const char text[] =
        "odd { a = s32[] parameter(0) b = s32[] parameter(1) one = s32[] constant(1)\n"
        "  ROOT r = pred[] compare(and(add(a, b), one), one), direction=EQ }\n"
        "less { a = s32[] parameter(0) b = s32[] parameter(1) ROOT r = compare(a, b), direction=LT "
        "}\n"
        "ENTRY main { x = s32[500] iota(), iota_dimension=0\n"
        "  mixed = sort(x), dimensions={0}, to_apply=odd\n"
        "  again = sort(mixed), dimensions={0}, to_apply=less ROOT r = tuple(again, x) }";
    g_autoptr(HloLiteral) both = sample_run(text, NULL, 1);
    sample_assert_equal(both->members.at[0], both->members.at[1], text);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/sorts/keys", test_keys);
    g_test_add_func("/sorts/canonical-keys", test_canonical_keys);
    g_test_add_func("/sorts/top-k", test_top_k);
    g_test_add_func("/sorts/contradiction-loses-nothing", test_contradiction_loses_nothing);
    return g_test_run();
}
