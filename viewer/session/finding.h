// The answer to a question about a run, in the form that the window shows.
#pragma once

#include "libgraph/ir.h"

// One row. It owns its strings, any of which may be NULL.
typedef struct {
    const char *heading; // of its section; rows of one section are together
    char *title, *subtitle, *note;
    const HloInstruction *instruction; // to select, or NULL
    int64_t step;                      // to go to, as debugger/origin.h counts, or -1
} Clue;

typedef struct {
    char *title;
    GString *text;
    GArray *clues;
    GPtrArray *path; // of HloInstruction, each once: what the graph lights

    // The element that it is about; `culprit` is NULL where there is none.
    const HloInstruction *culprit;
    int array;
    int64_t step, position;
} Finding;

Finding *finding_new(const char *title_format, ...) G_GNUC_PRINTF(1, 2);
void finding_free(Finding *finding);
// Takes over the clue's strings. Without a subtitle it gets its instruction's source line.
void finding_add(Finding *finding, Clue clue);
