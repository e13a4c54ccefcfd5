// What commands write.
#pragma once

#include "libgraph/load.h"

// hlo_module_save, with a note about whatever the form has no place for.
bool outputs_save_module(const HloModule *module, const char *path, HloPrintFlags flags,
                         GError **error);
