// The values of `--json`, on top of Jansson.
#pragma once

#include "libgraph/ir.h"

#include <jansson.h>

// Users' text, made valid UTF-8. NULL gives null.
json_t *json_text(const char *text);
// The same, freeing `text`.
json_t *json_take_text(char *text);
// JSON has no NaN or infinity, so those are the strings "nan", "inf" and "-inf".
json_t *json_double(double value);
json_t *json_ints(HloInts ints);
// Sets `source_file` and `source_line`, to null where `source` has no file.
void json_set_source(json_t *object, HloSourcePosition source);
// An object with `instruction`, `opcode`, `computation`, `shape`, `source_file` and `source_line`.
json_t *json_instruction(const HloInstruction *instruction);

// Prints the object on stdout and releases it.
void json_print(json_t *object);
