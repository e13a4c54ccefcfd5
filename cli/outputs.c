#include "cli/outputs.h"

#include "cli/command.h"

bool outputs_save_module(const HloModule *module, const char *path, HloPrintFlags flags,
                         GError **error) {
    g_autofree char *omitted = NULL;
    bool saved = hlo_module_save(module, path, flags, &omitted, error);
    if (omitted)
        command_note("%s lacks what a proto has no field for: %s", path, omitted);
    return saved;
}
