#include "libgraph/text/parser-private.h"

Parser parser_new(const char *text, size_t length, const char *origin, HloArena *arena,
                  GError **error) {
    return (Parser){
        .scan = scanner_new(text, length, origin, error),
        .arena = arena,
        .shapes = g_hash_table_new(span_hash, span_equal),
        .opcodes = g_hash_table_new(span_hash, span_equal),
        .attribute_keys = g_hash_table_new(span_hash, span_equal),
        .computations = g_hash_table_new(span_hash, span_equal),
        .keys = hlo_arena_new(),
        .string = g_string_new(NULL),
        .ints = g_array_new(false, false, sizeof(int64_t)),
        .operands = g_ptr_array_sized_new(16),
    };
}

void parser_clear(Parser *p) {
    g_hash_table_unref(p->shapes);
    g_hash_table_unref(p->opcodes);
    g_hash_table_unref(p->attribute_keys);
    g_hash_table_unref(p->computations);
    hlo_arena_free(p->keys);
    g_string_free(p->string, true);
    g_array_unref(p->ints);
    g_ptr_array_unref(p->operands);
}

void parser_remember(Parser *p, GHashTable *table, Span key, const void *value) {
    g_hash_table_insert(table, hlo_arena_copy(p->keys, &key, sizeof key), (void *)value);
}
