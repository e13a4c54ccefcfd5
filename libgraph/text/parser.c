#include "libgraph/text/parser-private.h"

Parser parser_new(const char *text, size_t length, const char *origin, HloArena *arena,
                  GError **error) {
    return (Parser){
        .scan = scanner_new(text, length, origin, error),
        .arena = arena,
        .keys = hlo_arena_new(),
        .string = g_string_new(NULL),
        .ints = g_array_new(false, false, sizeof(int64_t)),
        .operands = g_ptr_array_sized_new(16),
    };
}

void parser_clear(Parser *p) {
    span_table_clear(&p->shapes);
    span_table_clear(&p->opcodes);
    span_table_clear(&p->attribute_keys);
    span_table_clear(&p->computations);
    hlo_arena_free(p->keys);
    g_string_free(p->string, true);
    g_array_unref(p->ints);
    g_ptr_array_unref(p->operands);
}
