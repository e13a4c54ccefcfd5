#include "executor/engine.h"
#include "tests/support/case.h"

static HloLiteral *compile_and_run(const HloModule *module, const GPtrArray *arguments,
                                   GError **error) {
    return hlo_run(module, HLO_ENGINE_JIT, arguments, NULL, error);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    test_add_cases("jit", compile_and_run);
    return g_test_run();
}
