// The two files that `extract` and `reduce` write.
#pragma once

#include "cli/inputs.h"
#include "cli/json.h"
#include "debugger/extract.h"

// Fails where the user gave no -o, or one whose .npz would replace the arguments that they gave.
bool example_check_path(const char *module_path, const Inputs *inputs, GError **error);
// Writes the module, and its arguments under the same name with the ending .npz. Returns what was
// written, as the object of `--json`.
json_t *example_save(const HloExample *example, const char *module_path, GError **error);
// Says the same in words.
void example_print(const HloExample *example, const char *module_path);
