#include "libgraph/scope.h"
#include "tests/support/support.h"

static void assert_path(const HloScopeTree *tree, const char *name, const char *expected) {
    HloInstruction *instruction = hlo_module_find_instruction(tree->module, name);
    g_autofree char *path = hlo_instruction_path(tree, instruction);
    g_assert_cmpstr(path, ==, expected);
    g_assert_true(hlo_scope_tree_find_instruction(tree, path) == instruction);
}

static void test_op_names(void) {
    g_autoptr(HloModule) module = test_parse(
        "ENTRY main {\n"
        "  p = f32[] parameter(0), metadata={op_name=\"params['a/b']\"}\n"
        "  bare = f32[] negate(p)\n"
        "  jax = f32[] abs(bare), metadata={op_name=\"jit(f)/jvp(a/b)/abs[x=1/2];other/abs\"}\n"
        "  ROOT tf = f32[] add(jax, bare), metadata={op_type=\"Y\" op_name=\"x/y\"}\n"
        "}");
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_NESTED);
    assert_path(tree, "p", "main/p.0");
    assert_path(tree, "jax", "main/jit(f)/jvp(a_b)/jax");
    assert_path(tree, "bare", "main/jit(f)/jvp(a_b)/bare");
    assert_path(tree, "tf", "main/x/y/tf");
    g_assert_cmpstr(hlo_scope_tree_find(tree, "jvp(a_b)")->label, ==, "jvp(a/b)");
    g_assert_cmpint(hlo_scope_tree_find(tree, "main/jit(f)/")->size, ==, 2);
    g_assert_null(hlo_scope_tree_find(tree, "main/y"));
}

static const char calls[] =
    "spare { ROOT s = f32[] constant(1) }\n"
    "test { t = f32[] parameter(0) ROOT go = pred[] constant(false) }\n"
    "body {\n"
    "  b = f32[] parameter(0)\n"
    "  ROOT step = f32[] negate(b), metadata={op_name=\"jit(f)/while/body/layer/neg\"}\n"
    "}\n"
    "ENTRY main {\n"
    "  x = f32[] parameter(0)\n"
    "  loop = f32[] while(x), condition=test, body=body, metadata={op_name=\"jit(f)/while\"}\n"
    "  ROOT again = f32[] call(loop), to_apply=body\n"
    "}";

static void test_callees_nest(void) {
    g_autoptr(HloModule) module = test_parse(calls);
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_NESTED);
    assert_path(tree, "loop", "main/jit(f)/loop");
    assert_path(tree, "step", "main/jit(f)/loop/body/layer/step");
    assert_path(tree, "s", "unused/spare/s");
    const HloScope *loop = hlo_scope_tree_find(tree, "loop");
    g_assert_cmpstr(loop->caller->name, ==, "loop");
    g_assert_true(hlo_scope_contains(loop, hlo_scope_tree_find(tree, "layer")));
    g_assert_false(hlo_scope_contains(loop, hlo_scope_tree_find(tree, "spare")));
    g_assert_cmpint(tree->root->size, ==, module->instruction_count);
}

static void test_flat(void) {
    g_autoptr(HloModule) module = test_parse(calls);
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_FLAT);
    assert_path(tree, "step", "body/jit(f)/while/body/layer/step");
    g_assert_cmpint(tree->root->children.count, ==, 4);
}

static void test_awkward_names(void) {
    g_autoptr(HloModule) module =
        test_parse("ENTRY constructor {\n"
                   "  p = f32[] parameter(0)\n"
                   "  p.0 = f32[] negate(p)\n"
                   "  a = f32[] negate(p), metadata={op_type=\"T\" op_name=\"s\"}\n"
                   "  b = f32[] negate(a), metadata={op_type=\"T\" op_name=\"s/a\"}\n"
                   "  ROOT c = f32[] negate(b), metadata={op_name=\"^%f//<\\\"\\377>[x: 0]/neg\"}\n"
                   "}");
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_NESTED);
    assert_path(tree, "p.0", "constructor_0/p.0_1");
    assert_path(tree, "a", "constructor_0/s/a_1");
    assert_path(tree, "c", "constructor_0/_f/_____x__0_/c");
}

static void test_bounds(void) {
    g_autoptr(GString) text = g_string_new("ENTRY main {\n");
    for (int i = 0; i < 9; i++)
        g_string_append_printf(text, "p%d = f32[] parameter(%d)\n", i, i);
    g_string_append(text, "ROOT deep = f32[] negate(p0), metadata={op_name=\"");
    for (int i = 0; i < 10000; i++)
        g_string_append(text, "s/");
    g_autoptr(HloModule) module = test_parse(g_string_append(text, "neg\"}\n}")->str);
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_NESTED);
    assert_path(tree, "p8", "main/parameters/p8.8");
    g_assert_cmpint(hlo_scope_of(tree, module->entry->root)->depth, ==, HLO_MAX_NAMED_DEPTH);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/scope/op-names", test_op_names);
    g_test_add_func("/scope/callees-nest", test_callees_nest);
    g_test_add_func("/scope/flat", test_flat);
    g_test_add_func("/scope/awkward-names", test_awkward_names);
    g_test_add_func("/scope/bounds", test_bounds);
    return g_test_run();
}
