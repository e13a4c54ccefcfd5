// docs/operations.md names every opcode and element type of the tables.
#include "tests/support/support.h"

static void check_named(const char *page, const char *name) {
    g_autofree char *quoted = g_strdup_printf("`%s`", name);
    if (!strstr(page, quoted))
        g_test_fail_printf("docs/operations.md does not name %s", name);
}

static void test_operations(void) {
    const char *page = test_read(test_source_path("docs/operations.md"));
    for (HloOpcode opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++)
        if (opcode != HLO_OP_UNKNOWN)
            check_named(page, hlo_opcode_name(opcode));
    for (HloType type = 0; hlo_type_is_array(type); type++)
        check_named(page, hlo_type_name(type));
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/manual/operations", test_operations);
    return g_test_run();
}
