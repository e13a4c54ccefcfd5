#include "libgraph/load.h"

#include "libgraph/file.h"

void hlo_snapshot_clear(HloSnapshot *snapshot) {
    g_clear_pointer(&snapshot->arguments, g_ptr_array_unref);
    g_clear_pointer(&snapshot->results, g_ptr_array_unref);
}

HloModule *hlo_module_load_take(char *data, size_t length, const char *origin,
                                HloSnapshot *snapshot, GError **error) {
    if (snapshot)
        *snapshot = (HloSnapshot){NULL};
    return hlo_module_parse_take(data, length, origin, error);
}

HloModule *hlo_module_load(const char *path, HloSnapshot *snapshot, GError **error) {
    size_t length;
    char *data = hlo_file_read(path, &length, error);
    const char *origin = g_str_equal(path, "-") ? "<stdin>" : path;
    return data ? hlo_module_load_take(data, length, origin, snapshot, error) : NULL;
}

bool hlo_module_save(const HloModule *module, const char *path, HloPrintFlags flags,
                     GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    hlo_print_module(text, module, flags);
    return hlo_file_write(path, text->str, text->len, error);
}
