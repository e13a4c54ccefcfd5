#include "executor/jit/backend-private.h"

#include <dlfcn.h>

typedef struct {
    const Backend *backend;
    char *failure;
} Loaded;

// The backend lies beside this library, in the build tree and once installed.
static void *load(void *result) {
    Loaded *loaded = result;
    Dl_info self = {0};
    dladdr((void *)load, &self);
    g_autofree char *folder = g_path_get_dirname(self.dli_fname);
    g_autofree char *path = g_build_filename(folder, "hloscope", "llvm-backend.so", NULL);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const Backend *(*start)(void) = library ? dlsym(library, "hlo_llvm_backend") : NULL;
    if (start)
        loaded->backend = start();
    else
        loaded->failure = g_strdup(dlerror());
    return loaded;
}

const Backend *backend_load(GError **error) {
    static GOnce once = G_ONCE_INIT;
    static Loaded loaded;
    g_once(&once, load, &loaded);
    if (!loaded.backend)
        hlo_fail(error, HLO_ERROR_IO, "the JIT cannot start: %s", loaded.failure);
    return loaded.backend;
}
