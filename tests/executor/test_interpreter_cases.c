#include "executor/interpreter/machine.h"
#include "tests/support/case.h"

static HloLiteral *interpret(const HloModule *module, const GPtrArray *arguments, GError **error) {
    return hlo_interpret(module, arguments, NULL, NULL, error);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    test_add_cases("interpreter", interpret);
    return g_test_run();
}
