// Imports a graph whose placeholder is an f32[3] and whose result is `out`, and runs it.
//
//     sample_import interp functions.pbtxt
#include "tfgraph/import.h"
#include "executor/interpreter/machine.h"
#include "samples/support/run.h"

// Computes the shapes and axes that the graph derives from constants.
static HloLiteral *evaluate(const HloModule *module, void *data, GError **error) {
    return hlo_interpret(module, NULL, NULL, NULL, error);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        g_printerr("usage: %s ENGINE GRAPH\n", argv[0]);
        return 1;
    }
    HloTfImportOptions options = {.fetches = (const char *[]){"out", NULL}, .evaluate = evaluate};
    g_autoptr(GError) error = NULL;
    g_autoptr(HloModule) module = hlo_tf_import(argv[2], &options, &error);
    if (!module)
        return sample_fail(error);
    return sample_run(argv[1], module, (const char *[]){"f32[3] {1, 2, 3}", NULL}, NULL);
}
