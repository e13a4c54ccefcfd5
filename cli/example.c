#include "cli/example.h"

#include "libgraph/dump_folder.h"

#include <sys/stat.h>

static char *arguments_path_for(const char *module_path) {
    const char *ending = strrchr(hlo_dump_file_name(module_path), '.');
    int stem = (int)(ending ? (size_t)(ending - module_path) : strlen(module_path));
    return g_strdup_printf("%.*s.npz", stem, module_path);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

bool example_check_path(const char *module_path, const Inputs *inputs, GError **error) {
    if (!module_path || g_str_equal(module_path, "-") || g_str_has_suffix(module_path, ".npz"))
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "name the module to write with -o OUT.hlo; its arguments go to OUT.npz");
    g_autofree char *arguments_path = arguments_path_for(module_path);
    return !inputs->archive || !is_same_file(inputs->archive, arguments_path) ||
           hlo_fail(error, HLO_ERROR_INVALID,
                    "%s: the new arguments would replace the original ones; pick another -o",
                    arguments_path);
}

json_t *example_save(const HloExample *example, const char *module_path, GError **error) {
    g_autofree char *arguments_path = arguments_path_for(module_path);
    if (!hlo_example_save(example, module_path, arguments_path, error))
        return NULL;
    return json_pack("{s:o, s:o, s:i, s:i}", "output", json_text(module_path), "arguments",
                     json_text(example->arguments ? arguments_path : NULL), "instructions",
                     example->module->instruction_count, "parameters",
                     example->module->entry->parameters.count);
}

void example_print(const HloExample *example, const char *module_path) {
    g_autofree char *arguments_path = arguments_path_for(module_path);
    int count = example->module->instruction_count;
    printf("Wrote %s, with %d instruction%s", module_path, count, count == 1 ? "" : "s");
    if (example->arguments)
        printf(", and its arguments to %s.\n", arguments_path);
    else
        printf(". Give --args to get the values at the cut too.\n");
}
