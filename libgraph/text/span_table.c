#include "libgraph/text/span_table-private.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SIZE = 16 };

typedef struct SpanSlot {
    const char *at;
    uint32_t length, hash;
    const void *value; // NULL in a free slot
} SpanSlot;

static SpanSlot slot_for(Span key, const void *value) {
    return (SpanSlot){key.at, (uint32_t)key.length, (uint32_t)XXH3_64bits(key.at, key.length),
                      value};
}

// The slot that has the key of `wanted`, or else the free one where it belongs.
static SpanSlot *probe(const SpanTable *table, SpanSlot wanted) {
    for (size_t place = wanted.hash;; place++) {
        SpanSlot *slot = &table->slots[place & (table->size - 1)];
        if (!slot->value || (slot->hash == wanted.hash && slot->length == wanted.length &&
                             memcmp(slot->at, wanted.at, wanted.length) == 0))
            return slot;
    }
}

static void grow(SpanTable *table) {
    size_t size = MAX(2 * table->size, FIRST_SIZE);
    SpanTable grown = {g_new0(SpanSlot, size), size, table->count};
    for (size_t i = 0; i < table->size; i++)
        if (table->slots[i].value)
            *probe(&grown, table->slots[i]) = table->slots[i];
    span_table_clear(table);
    *table = grown;
}

void span_table_clear(SpanTable *table) {
    g_free(table->slots);
}

void *span_table_find(const SpanTable *table, Span key) {
    return table->count ? (void *)probe(table, slot_for(key, NULL))->value : NULL;
}

bool span_table_add(SpanTable *table, Span key, const void *value) {
    if (2 * (table->count + 1) >= table->size)
        grow(table);
    SpanSlot added = slot_for(key, value), *slot = probe(table, added);
    if (slot->value)
        return false;
    *slot = added;
    table->count++;
    return true;
}
