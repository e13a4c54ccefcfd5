// An arena hands out zeroed, 8-byte aligned memory that lives until the arena is freed.
// It belongs to one thread at a time.
#pragma once

#include <glib.h>

typedef struct HloArena HloArena;

HloArena *hlo_arena_new(void);
void hlo_arena_free(HloArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloArena, hlo_arena_free)

void *hlo_arena_alloc(HloArena *arena, size_t bytes);
void *hlo_arena_copy(HloArena *arena, const void *data, size_t bytes);
// Copies `length` bytes and ends them with a NUL.
char *hlo_arena_strndup(HloArena *arena, const char *text, size_t length);
// NULL gives NULL.
char *hlo_arena_strdup(HloArena *arena, const char *text);
// The bytes handed out so far.
size_t hlo_arena_size(const HloArena *arena);

#define HLO_NEW(arena, Type, count) ((Type *)hlo_arena_alloc(arena, sizeof(Type) * (size_t)(count)))

// A list is a struct with `at` and `count`. This runs a statement for each of its items, with
// `item` declared. Items appended meanwhile are visited; `break` and `continue` work.
#define HLO_EACH(item, list)                                                                       \
    for (int item##_position = 0, item##_go = 1; item##_go && item##_position < (list).count;      \
         item##_position++, item##_go = !item##_go)                                                \
        for (__auto_type item = (list).at[item##_position]; item##_go; item##_go = 0)

// Appends to a list that also has a `capacity`, and whose items live in `arena`.
#define HLO_APPEND(arena, list, item)                                                              \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).at = hlo_arena_grow(arena, (list).at, sizeof *(list).at, &(list).capacity);     \
        (list).at[(list).count++] = (item);                                                        \
    } while (0)

// A copy of a full array with more room; updates `capacity`.
void *hlo_arena_grow(HloArena *arena, const void *items, size_t item_bytes, int *capacity);
