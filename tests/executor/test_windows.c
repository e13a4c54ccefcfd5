// The typed loops for windows against the general ones, which a `copy` in a callee brings in.
#include "tests/executor/samples.h"

enum { RANK = 4 };

typedef struct {
    int64_t dims[RANK], places[RANK];
    HloWindowDim window[RANK];
} Geometry;

static Geometry pick_geometry(bool dilates, bool scans) {
    Geometry g;
    int first = (int)PICK(0, 1, 2), last = dilates ? (int)PICK(first, RANK - 1) : first + 1;
    for (int d = 0; d < RANK; d++) {
        int64_t size = g.dims[d] = d == RANK - 1 ? PICK(1, 5, 70) : PICK(1, 2, 6);
        HloWindowDim w = {1, 1, 0, 0, 1, 1};
        if (scans && d == first)
            w = g_random_boolean() ? (HloWindowDim){size, 1, size - 1, 0, 1, 1}
                                   : (HloWindowDim){size + 1, 1, 0, size, 1, 1};
        else if (!scans && d >= first && d <= last)
            w = (HloWindowDim){PICK(1, 2, 3),
                               PICK(1, 2, 3),
                               PICK(-1, 0, 1, 3),
                               PICK(-1, 0, 1, 3),
                               dilates ? PICK(1, 1, 2, 3) : 1,
                               dilates ? PICK(1, 2) : 1};
        int64_t room = (size - 1) * w.base_dilation + w.pad_low + w.pad_high -
                       (w.size - 1) * w.window_dilation;
        g.places[d] = room < 0 ? 0 : room / w.stride + 1;
        g.window[d] = w;
    }
    return g;
}

static char *window_text(const Geometry *g) {
    const HloWindowDim *w = g->window;
#define ALL(field) (int)w[0].field, (int)w[1].field, (int)w[2].field, (int)w[3].field
#define PADS(d) (int)w[d].pad_low, (int)w[d].pad_high
    return g_strdup_printf("{size=%dx%dx%dx%d stride=%dx%dx%dx%d pad=%d_%dx%d_%dx%d_%dx%d_%d "
                           "lhs_dilate=%dx%dx%dx%d rhs_dilate=%dx%dx%dx%d}",
                           ALL(size), ALL(stride), PADS(0), PADS(1), PADS(2), PADS(3),
                           ALL(base_dilation), ALL(window_dilation));
}

// `call` ends where the name of a reducer is due.
static void compare(const Geometry *g, HloType type, const char *reducer, const char *call) {
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autofree char *window = window_text(g);
    const char *name = hlo_type_name(type);
    HloInts dims = {g->dims, RANK}, places = {g->places, RANK};
    g_autofree char *pair =
        g_strdup_printf("a = %s[] parameter(0) b = %s[] parameter(1)", name, name);
    g_autofree char *text = g_strdup_printf(
        "plain { %s ROOT r = %s(a, b) }\n"
        "general { %s ROOT r = copy(%s(a, b)) }\n"
        "keeps { %s ROOT r = compare(a, b), direction=GE }\n"
        "ENTRY main { x = %s parameter(0) source = %s parameter(1) start = %s[] constant(1)\n"
        "  got = %splain, window=%s want = %sgeneral, window=%s ROOT r = tuple(got, want) }",
        pair, reducer, pair, reducer, pair, sample_shape_text(texts, type, dims),
        sample_shape_text(texts, type, places), name, call, window, call, window);
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new();
    g_ptr_array_add(arrays, sample_integers(type, dims, g_str_equal(reducer, "multiply") ? 1 : 2));
    g_ptr_array_add(arrays, sample_integers(type, places, 2));
    g_autoptr(HloLiteral) both = sample_run(text, arrays, 2);
    sample_assert_equal(both->members.at[0], both->members.at[1], text);
}

static void test_reduce_window(void) {
    static const char *const reducers[] = {"add", "multiply", "maximum", "minimum"};
    for (int i = sample_start(300); i > 0; i--) {
        Geometry g = pick_geometry(true, i % 3 == 0);
        compare(&g, (HloType)PICK(HLO_F32, HLO_F32, HLO_BF16, HLO_F64, HLO_S8, HLO_S32, HLO_U64),
                reducers[PICK(0, 1, 2, 3)], "reduce-window(x, start), to_apply=");
    }
}

static void test_select_and_scatter(void) {
    for (int i = sample_start(150); i > 0; i--) {
        Geometry g = pick_geometry(false, false);
        compare(&g, (HloType)PICK(HLO_F32, HLO_BF16), "add",
                "select-and-scatter(x, source, start), select=keeps, scatter=");
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/windows/reduce-window", test_reduce_window);
    g_test_add_func("/windows/select-and-scatter", test_select_and_scatter);
    return g_test_run();
}
