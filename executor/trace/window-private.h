// The values of the latest steps of a run, up to a size. Going backwards asks for them one by one,
// and each would otherwise cost a replay of its own.
#pragma once

#include "libgraph/literal.h"

enum { WINDOW_STEPS = 1 << 16 };

typedef struct Window Window;

#pragma GCC visibility push(hidden)

Window *window_new(int64_t most_bytes);
void window_free(Window *window);
// Takes a reference, and drops the oldest values to make room.
void window_add(Window *window, int64_t step, HloLiteral *value);
// Borrowed, or NULL.
HloLiteral *window_find(const Window *window, int64_t step);
// The reference to the oldest value, which it drops; NULL where it is empty.
HloLiteral *window_take_oldest(Window *window, int64_t *step);

#pragma GCC visibility pop
