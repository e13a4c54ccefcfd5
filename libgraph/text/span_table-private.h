// A hash table from stretches of text to pointers. Parsing is mostly looking words up, and this is
// quicker at it than a GHashTable, whose keys would each need a Span of their own.
#pragma once

#include "libgraph/text/scanner-private.h"

// Start from all zero. It borrows the text of its keys.
typedef struct {
    struct SpanSlot *slots;
    size_t size; // a power of two, over twice `count`
    size_t count;
} SpanTable;

#pragma GCC visibility push(hidden)

void span_table_clear(SpanTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpanTable, span_table_clear)

// NULL where there is none.
void *span_table_find(const SpanTable *table, Span key);
// `value` is not NULL. False, changing nothing, where the key is taken.
bool span_table_add(SpanTable *table, Span key, const void *value);

#pragma GCC visibility pop
