// Runs layouts in a child process, one at a time, and remembers the answers.
#pragma once

#include <gio/gio.h>

typedef struct Layouter Layouter;

// One of `answer` and `error` is set. Both are borrowed.
typedef void LayouterDone(const char *answer, const GError *error, void *data);

Layouter *layouter_new(LayouterDone *done, void *data);
void layouter_free(Layouter *layouter);

// Cancels any layout under way and starts this one. A remembered answer comes before it returns.
void layouter_start(Layouter *layouter, GBytes *request);
// Ends the child. Its answer never comes.
void layouter_cancel(Layouter *layouter);
