#include "tests/support/case.h"

#include "libgraph/binding.h"
#include "libgraph/load.h"
#include "libgraph/stablehlo.h"
#include "tests/support/compare.h"

#include <glob.h>

typedef struct {
    char *path;
    TestEngine *engine;
} Case;

// The values of the comments that start with `word`.
static GPtrArray *directives(const char *text, const char *word) {
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *pattern = g_strdup_printf("^// %s: (.*(?:\n//  .*)*)", word);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *lines = g_match_info_fetch(match, 1);
        GString *value = g_string_new(lines);
        g_string_replace(value, "\n//", "", 0);
        g_ptr_array_add(values, g_string_free(value, false));
    }
    return values;
}

static GPtrArray *arrays_of(const char *text, const char *word) {
    g_autoptr(GPtrArray) values = directives(text, word);
    GPtrArray *arrays = hlo_literal_list_new();
    for (unsigned i = 0; i < values->len; i++) {
        g_autoptr(HloLiteral) literal = test_literal(values->pdata[i]);
        hlo_literal_flatten(literal, arrays);
    }
    return arrays;
}

static void check_result(const char *text, HloLiteral *result) {
    g_autoptr(GPtrArray) tolerances = directives(text, "tolerance");
    double tolerance = tolerances->len ? g_ascii_strtod(tolerances->pdata[0], NULL) : 0;
    g_autoptr(GPtrArray) want = arrays_of(text, "expect");
    g_autoptr(GPtrArray) got = hlo_literal_arrays(result);
    assert_contains(text, "// expect: ");
    g_assert_cmpuint(got->len, ==, want->len);
    for (unsigned i = 0; i < want->len; i++) {
        TestMismatch mismatch;
        if (test_literals_agree(got->pdata[i], want->pdata[i],
                                &(TestTolerance){tolerance, tolerance}, &mismatch))
            continue;
        mismatch.array = (int)i;
        g_autofree char *description = test_mismatch_to_string(&mismatch);
        g_test_fail_printf("%s", description);
    }
}

// Takes over `symbolic`.
static HloModule *refined(HloModule *symbolic, const GPtrArray *arguments, GError **error) {
    g_autoptr(HloModule) owned = symbolic;
    const HloShape **shapes = HLO_NEW(owned->arena, const HloShape *, arguments->len);
    for (unsigned i = 0; i < arguments->len; i++) {
        const HloLiteral *array = arguments->pdata[i];
        shapes[i] = hlo_shape_array(owned->arena, array->type, hlo_literal_dims(array));
    }
    return hlo_module_refine(owned, shapes, (int)arguments->len, error);
}

static void run_case(const void *data) {
    const Case *test = data;
    const char *text = test_read(test->path);
    g_autoptr(GPtrArray) arguments = arrays_of(text, "arg");
    g_autoptr(GPtrArray) messages = directives(text, "error");
    g_autoptr(GError) error = NULL;
    g_autoptr(HloModule) module = hlo_module_load(test->path, NULL, &error);
    if (module && hlo_module_is_symbolic(module))
        module = refined(module, arguments, &error);
    bool is_ready = module && hlo_module_apply_bindings(module, &error);
    g_autoptr(HloLiteral) result = is_ready ? test->engine(module, arguments, &error) : NULL;
    for (unsigned i = 0; i < messages->len; i++)
        assert_error_says(error, messages->pdata[i]);
    if (messages->len == 0 && error)
        g_test_fail_printf("%s", error->message);
    else if (messages->len == 0)
        check_result(text, result);
}

static void free_case(void *data) {
    g_free(((Case *)data)->path);
    g_free(data);
}

void test_add_cases(const char *prefix, TestEngine *engine) {
    static const char folder[] = SOURCE_DIR "/tests/cases/";
    glob_t found;
    g_assert_cmpint(glob(SOURCE_DIR "/tests/cases/*/*.hlo", 0, NULL, &found), ==, 0);
    g_assert_cmpint(glob(SOURCE_DIR "/tests/cases/*/*.mlir", GLOB_APPEND, NULL, &found), ==, 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Case *test = g_new(Case, 1);
        *test = (Case){g_strdup(found.gl_pathv[i]), engine};
        g_autofree char *name = g_strdup_printf("/%s/%s", prefix, test->path + strlen(folder));
        g_test_add_data_func_full(name, test, run_case, free_case);
    }
    globfree(&found);
}
