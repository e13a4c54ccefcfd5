#include "libgraph/builder.h"
#include "tests/support/support.h"

static HloInstruction *parameter(HloBuilder *b, const char *shape, const char *name) {
    return hlo_build_parameter(b, hlo_builder_shape(b, shape), name);
}

static HloModule *finish(HloBuilder *b, HloInstruction *root) {
    g_autoptr(GError) error = NULL;
    HloModule *module = hlo_builder_finish(b, root, &error);
    g_assert_no_error(error);
    return module;
}

static void assert_fails(HloBuilder *b, HloInstruction *root, const char *message) {
    g_autoptr(GError) error = NULL;
    g_assert_null(hlo_builder_finish(b, root, &error));
    assert_error_says(error, message);
}

static void assert_shape(const HloInstruction *instruction, const char *expected) {
    g_autofree char *shape = hlo_shape_to_string(instruction->shape);
    g_assert_cmpstr(shape, ==, expected);
}

static void test_names(void) {
    g_autoptr(HloBuilder) b = hlo_builder_new("my module");
    HloInstruction *x = parameter(b, "f32[2]", "x"), *other = parameter(b, "f32[2]", "x");
    HloInstruction *first = hlo_build_binary(b, HLO_OP_ADD, x, other);
    HloInstruction *second = hlo_build_binary(b, HLO_OP_ADD, first, x);
    hlo_builder_name_next(b, "2 x/y");
    HloInstruction *named = hlo_build_binary(b, HLO_OP_ADD, second, x);
    HloInstruction *root = hlo_build_compare(b, HLO_GE, named, x);
    g_autoptr(HloModule) module = finish(b, root);
    g_assert_cmpstr(other->name, ==, "x.1");
    g_assert_cmpstr(first->name, ==, "add");
    g_assert_cmpstr(second->name, ==, "add.1");
    g_assert_cmpstr(named->name, ==, "_2_x_y");
    g_assert_cmpstr(root->name, ==, "greater-than-or-equal-to");

    g_autofree char *text = hlo_module_to_string(module, HLO_PRINT_DEFAULT);
    g_autoptr(HloModule) again = test_parse(text);
    g_assert_cmpstr(again->name, ==, "my_module");
}

static void test_helpers_leave_name_and_metadata_to_the_operation(void) {
    g_autoptr(HloBuilder) b = hlo_builder_new("m");
    HloInstruction *x = parameter(b, "f32[2]", "x"), *zero = hlo_build_scalar(b, HLO_F32, 0);
    hlo_builder_set_metadata(b, &(HloMetadata){.op_type = "Y", .op_name = "x/y"});
    hlo_builder_name_next(b, "relu");
    HloInstruction *relu = hlo_build_binary(b, HLO_OP_MAXIMUM, x, zero);
    hlo_builder_name_next(b, "total");
    HloComputation *add = hlo_builder_reducer(b, HLO_OP_ADD, HLO_F32);
    HloInstruction *total = hlo_build_reduce(b, relu, zero, add, HLO_INTS(0));
    g_assert_true(hlo_builder_reducer(b, HLO_OP_ADD, HLO_F32) == add);
    g_autoptr(HloModule) module = finish(b, total);
    g_assert_cmpstr(relu->name, ==, "relu");
    g_assert_cmpstr(hlo_operand(relu, 1)->name, ==, "broadcast");
    g_assert_cmpstr(total->name, ==, "total");
    g_assert_cmpstr(total->metadata->op_name, ==, "x/y");
    g_assert_null(x->metadata->op_name);
    g_assert_null(add->root->metadata->op_name);
}

static void test_infers_shapes(void) {
    g_autoptr(HloBuilder) b = hlo_builder_new("m");
    HloInstruction *x = parameter(b, "f32[4,6]", NULL), *n = parameter(b, "s32[]", NULL);
    HloInstruction *zero = hlo_build_scalar(b, HLO_F32, 0);
    assert_shape(hlo_build_dot(b, x, hlo_build_transpose(b, x, HLO_INTS(1, 0)), NULL), "f32[4,4]");
    assert_shape(hlo_build_convert(b, x, HLO_S8), "s8[4,6]");
    assert_shape(hlo_build_dynamic_slice(b, x, HLO_OPERANDS(n, n), HLO_INTS(1, 2)), "f32[1,2]");
    HloWindow window = {(HloWindowDim[]){{.size = 2, .stride = 2}, {.size = 3}}, 2};
    assert_shape(
        hlo_build_reduce_window(b, x, zero, hlo_builder_reducer(b, HLO_OP_ADD, HLO_F32), window),
        "f32[2,4]");
    HloInstruction *sized = hlo_build_set_dimension_size(b, x, n, 0);
    assert_shape(hlo_build_get_dimension_size(b, sized, 0), "s32[]");
    assert_shape(
        hlo_build_map(b, hlo_builder_reducer(b, HLO_OP_ADD, HLO_F32), HLO_OPERANDS(x, sized)),
        "f32[<=4,6]");

    HloInstruction *top = hlo_build_start(b, HLO_OP_TOPK, NULL, &x, 1);
    hlo_attr_set_int(top, HLO_ATTR_K, 2);
    g_autoptr(HloModule) module = finish(b, hlo_build_complete(b, top));
    assert_shape(top, "(f32[4,2], s32[4,2])");
}

static void test_keeps_the_first_error(void) {
    g_autoptr(HloBuilder) b = hlo_builder_new("m");
    HloInstruction *x = parameter(b, "f32[2]", "x"), *y = parameter(b, "f32[3]", "y");
    g_assert_null(hlo_builder_error(b));
    HloInstruction *sum = hlo_build_binary(b, HLO_OP_ADD, x, y);
    g_assert_nonnull(hlo_builder_error(b));
    hlo_builder_begin(b, "later");
    HloComputation *later = hlo_builder_end(b, parameter(b, "nonsense", NULL));
    HloInstruction *root =
        hlo_build_call(b, later, HLO_OPERANDS(hlo_build_dot(b, sum, NULL, NULL)));
    assert_fails(b, root, "add in m: expected operand 1 (y) to be f32[2], found f32[3]");
}

static HloInstruction *outer_operand(HloBuilder *b, HloInstruction *x) {
    hlo_builder_begin(b, "inner");
    hlo_builder_end(b, hlo_build_unary(b, HLO_OP_NEGATE, x));
    return x;
}

static HloInstruction *not_ended(HloBuilder *b, HloInstruction *x) {
    hlo_builder_begin(b, "inner");
    return x;
}

static HloInstruction *not_begun(HloBuilder *b, HloInstruction *x) {
    hlo_builder_end(b, x);
    return x;
}

static HloInstruction *not_completed(HloBuilder *b, HloInstruction *x) {
    return hlo_build_start(b, HLO_OP_NEGATE, NULL, &x, 1);
}

static HloInstruction *no_callee(HloBuilder *b, HloInstruction *x) {
    return hlo_build_call(b, NULL, &x, 1);
}

static HloInstruction *negative_size(HloBuilder *b, HloInstruction *x) {
    return hlo_build_reshape(b, x, HLO_INTS(-1));
}

static HloInstruction *misplaced_broadcast(HloBuilder *b, HloInstruction *x) {
    return hlo_build_broadcast(b, x, HLO_INTS(2, 3), HLO_INTS(1));
}

static HloInstruction *wrong_layout(HloBuilder *b, HloInstruction *x) {
    const HloShape *other = hlo_builder_shape(b, "f32[3]");
    return hlo_build_custom_call(b, &(HloCustomCallSpec){"f", other, .operand_layouts = &other}, &x,
                                 1);
}

static void test_misuse(void) {
    static const struct {
        HloInstruction *(*build)(HloBuilder *b, HloInstruction *x);
        const char *message;
    } rows[] = {
        {outer_operand, "x belongs to m; pass it in as a parameter"},
        {not_ended, "begun but not ended"},
        {not_begun, "no computation was begun"},
        {not_completed, "started but not completed"},
        {no_callee, "not an ended computation"},
        {negative_size, "negative size -1"},
        {misplaced_broadcast, "f32[2] do not fit their places in f32[2,3]"},
        {wrong_layout, "expected a layout of f32[2] for operand 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(HloBuilder) b = hlo_builder_new("m");
        assert_fails(b, rows[i].build(b, parameter(b, "f32[2]", "x")), rows[i].message);
    }
}

static void test_custom_call_with_an_array(void) {
    g_autoptr(HloBuilder) b = hlo_builder_new("m");
    HloCustomCallSpec spec = {"my_call", hlo_builder_shape(b, "s32[3,4,5]"), "a\0b", 3};
    g_autoptr(HloModule) module =
        finish(b, hlo_build_custom_call(b, &spec, HLO_OPERANDS(parameter(b, "f32[1,2,3]", "x"))));
    g_autofree char *text = hlo_module_to_string(module, HLO_PRINT_OPERAND_SHAPES);
    assert_contains(text, "s32[3,4,5]{2,1,0} custom-call(f32[1,2,3]{2,1,0} %x), "
                          "custom_call_target=\"my_call\", backend_config=\"a\\000b\"\n");
}

static void test_custom_call_with_a_tuple(void) {
    g_autoptr(HloBuilder) b = hlo_builder_new("m");
    const HloShape *by_columns = hlo_builder_shape(b, "f32[7,11]{0,1}");
    HloCustomCallSpec spec = {
        .target = "my_call",
        .shape = hlo_builder_shape(b, "(s32[2,3], f32[5])"),
        .backend_config = "my_backend_config",
        .has_side_effect = true,
        .operand_layouts = &by_columns,
        .api_version = HLO_API_STATUS_RETURNING_UNIFIED,
    };
    g_autoptr(HloModule) module =
        finish(b, hlo_build_custom_call(b, &spec, HLO_OPERANDS(parameter(b, "f32[7,11]", "x"))));
    g_autofree char *text = hlo_module_to_string(module, HLO_PRINT_OPERAND_SHAPES);
    assert_contains(text,
                    "= (s32[2,3]{1,0}, f32[5]{0}) custom-call(f32[7,11]{1,0} %x), "
                    "custom_call_target=\"my_call\", operand_layout_constraints={f32[7,11]{0,1}}, "
                    "custom_call_has_side_effect=true, "
                    "api_version=API_VERSION_STATUS_RETURNING_UNIFIED, "
                    "backend_config=\"my_backend_config\"");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/builder/names", test_names);
    g_test_add_func("/builder/helpers", test_helpers_leave_name_and_metadata_to_the_operation);
    g_test_add_func("/builder/infers-shapes", test_infers_shapes);
    g_test_add_func("/builder/first-error", test_keeps_the_first_error);
    g_test_add_func("/builder/misuse", test_misuse);
    g_test_add_func("/builder/custom-call/array", test_custom_call_with_an_array);
    g_test_add_func("/builder/custom-call/tuple", test_custom_call_with_a_tuple);
    return g_test_run();
}
