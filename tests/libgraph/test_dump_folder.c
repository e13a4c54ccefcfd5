#include "libgraph/dump_folder.h"
#include "tests/support/support.h"

static const char plain[] = "HloModule m\nENTRY e { ROOT c = f32[] constant(1) }\n";

static HloDumpFolder *open_with(const char *const *names) {
    for (; *names; names++)
        test_write(*names, plain);
    g_autoptr(GError) error = NULL;
    HloDumpFolder *folder = hlo_dump_folder_open(test_scratch_path("."), &error);
    g_assert_no_error(error);
    return folder;
}
#define OPEN_WITH(...) open_with((const char *const[]){__VA_ARGS__, NULL})

static void test_orders_stages_and_ignores_clutter(void) {
    g_autoptr(HloDumpFolder) folder = OPEN_WITH(
        "module_0003.jit_f.sm_8.0_gpu_after_optimizations.txt",
        "module_0003.jit_f.sm_8.0_gpu_after_optimizations-buffer-assignment.txt",
        "module_0003.jit_f.10000.late.after_dce.before_pipeline-end.txt",
        "module_0003.jit_f.0002.copy-insertion.after_adding_special-case_copies.txt",
        "module_0003.jit_f.0001.after_layout_assignment.after_pipeline-start.before_after_x.txt",
        "module_0003.jit_f.before_optimizations.txt", "module_0003.jit_f.before_optimizations.html",
        "module_0003.jit_f.debug_options", "module_0003.jit_f.snapshot.-17.pb", "notes.txt");
    g_assert_cmpint(folder->modules.count, ==, 1);
    const HloDumpModule *module = folder->modules.at[0];
    g_assert_cmpstr(module->name, ==, "jit_f");
    g_assert_cmpint(module->snapshots.count, ==, 1);
    const char *const passes[] = {"before_optimizations", "pipeline-start",
                                  "adding_special-case_copies", "dce",
                                  "sm_8.0_gpu_after_optimizations"};
    g_assert_cmpint(module->stages.count, ==, G_N_ELEMENTS(passes));
    for (int i = 0; i < module->stages.count; i++) {
        g_assert_cmpstr(module->stages.at[i].pass, ==, passes[i]);
        g_assert_cmpint(hlo_dump_stage_follows_pass(&module->stages.at[i]), ==, i == 2 || i == 3);
    }
    g_assert_cmpstr(module->stages.at[1].pipeline, ==, "after_layout_assignment");
    g_assert_true(hlo_dump_stage_repeats(&module->stages.at[1], &module->stages.at[0]));
}

static void test_tensorflow_names(void) {
    g_autoptr(HloDumpFolder) folder = OPEN_WITH(
        "module_0000.a_inference_f__.1234.0005.simplification.after_algsimp.before_dce.txt",
        "module_0000.a_inference_f__.1234.before_optimizations.txt",
        "module_a_inference_f__.1234.execution_0000.hlo_snapshot.pb");
    g_assert_cmpint(folder->modules.count, ==, 1);
    const HloDumpModule *module = folder->modules.at[0];
    g_assert_cmpstr(module->name, ==, "a_inference_f__.1234");
    g_assert_cmpint(module->stages.at[1].number, ==, 5);
    g_assert_cmpint(module->snapshots.count, ==, 1);
}

static void test_snapshot_alone_is_a_stage(void) {
    g_autoptr(HloDumpFolder) folder =
        OPEN_WITH("module_0000.jit_f.execution_0000.hlo_unoptimized_snapshot.pb");
    g_assert_cmpstr(folder->modules.at[0]->stages.at[0].pass, ==, "before_optimizations");
}

static void test_choosing(void) {
    g_autoptr(HloDumpFolder) folder = OPEN_WITH("module_0012.jit_f.before_optimizations.txt",
                                                "module_0007.jit_f.before_optimizations.txt",
                                                "module_0002.jit_g.before_optimizations.txt");
    g_assert_cmpint(hlo_dump_folder_choose(folder, "jit_g", NULL)->number, ==, 2);
    g_assert_cmpint(hlo_dump_folder_choose(folder, "g", NULL)->number, ==, 2);
    g_assert_cmpint(hlo_dump_folder_choose(folder, "0007", NULL)->number, ==, 7);
    g_assert_cmpint(hlo_dump_folder_choose(folder, "module_0012.jit_f", NULL)->number, ==, 12);
    const char *const failures[][2] = {
        {NULL, "these 3 modules"}, {"jit_f", "these 2 modules"}, {"jit_h", "no module 'jit_h'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(hlo_dump_folder_choose(folder, failures[i][0], &error));
        assert_error_says(error, failures[i][1]);
        assert_error_says(error, "module_0007.jit_f");
    }
}

static void test_takes_the_form_with_whole_constants(void) {
    g_autoptr(HloModule) whole = test_parse("ENTRY e { ROOT c = s32[2] constant({4, 5}) }");
    const char *proto = test_scratch_path("module_0000.f.before_optimizations.hlo.pb");
    g_assert_true(hlo_module_save(whole, proto, HLO_PRINT_DEFAULT, NULL, NULL));
    test_write("module_0000.f.before_optimizations.txt",
               "ENTRY e { ROOT c = s32[2] constant({...}) }");
    g_autoptr(HloDumpFolder) folder = hlo_dump_folder_open(test_scratch_path("."), NULL);
    g_assert_cmpint(folder->modules.at[0]->stages.count, ==, 1);
    g_autoptr(HloModule) module = hlo_dump_stage_load(folder->modules.at[0]->stages.at, NULL);
    assert_literal(module->entry->root->literal, "s32[2] {4, 5}");
}

static void test_folder_without_a_dump(void) {
    g_autoptr(GError) empty = NULL, missing = NULL;
    g_assert_null(hlo_dump_folder_open(test_scratch_path("."), &empty));
    assert_error_says(empty, "holds no XLA dump");
    g_assert_null(hlo_dump_folder_open(test_scratch_path("absent"), &missing));
    assert_error_says(missing, "absent");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/dump-folder/orders-stages", test_orders_stages_and_ignores_clutter);
    g_test_add_func("/dump-folder/tensorflow-names", test_tensorflow_names);
    g_test_add_func("/dump-folder/snapshot-alone", test_snapshot_alone_is_a_stage);
    g_test_add_func("/dump-folder/choosing", test_choosing);
    g_test_add_func("/dump-folder/whole-constants", test_takes_the_form_with_whole_constants);
    g_test_add_func("/dump-folder/without-a-dump", test_folder_without_a_dump);
    return g_test_run();
}
