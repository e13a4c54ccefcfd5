#include "cli/json.h"

#include "libgraph/text.h"

#include <math.h>

json_t *json_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *json_take_text(char *text) {
    json_t *value = json_text(text);
    g_free(text);
    return value;
}

json_t *json_double(double value) {
    return isfinite(value) ? json_real(value)
                           : json_string(isnan(value) ? "nan"
                                         : value > 0  ? "inf"
                                                      : "-inf");
}

json_t *json_ints(HloInts ints) {
    json_t *array = json_array();
    HLO_EACH (value, ints)
        json_array_append_new(array, json_integer(value));
    return array;
}

void json_set_source(json_t *object, HloSourcePosition source) {
    json_object_set_new(object, "source_file", json_text(source.file));
    json_object_set_new(object, "source_line",
                        source.file ? json_integer(source.line) : json_null());
}

json_t *json_instruction(const HloInstruction *instruction) {
    HloSourcePosition source;
    hlo_instruction_source(instruction, &source);
    json_t *object = json_object();
    json_object_set_new(object, "instruction", json_text(instruction->name));
    json_object_set_new(object, "opcode", json_text(hlo_instruction_opcode_name(instruction)));
    json_object_set_new(object, "computation", json_text(instruction->parent->name));
    json_object_set_new(object, "shape", json_take_text(hlo_shape_to_string(instruction->shape)));
    json_set_source(object, source);
    return object;
}

void json_print(json_t *object) {
    json_dumpf(object, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(object);
}
