// The answer to a question about a run, in the form that the window shows.
#pragma once

#include "libgraph/ir.h"

// One row. It owns its strings, any of which may be NULL.
typedef struct {
    char *title, *subtitle, *note;
    char *text;                                                 // of any length, under those
    const HloInstruction *instruction;                          // to select, or NULL
    enum { NO_STEP, RECORDED_STEP, INTERPRETED_STEP } leads_to; // the last as in debugger/origin.h
    int64_t step;
    char *heading; // of its section
} Clue;

typedef struct {
    char *title;
    GString *text;
    GArray *clues;
    GPtrArray *path; // of HloInstruction, each once: what the graph lights

    // The element that it is about; `culprit` is NULL where there is none.
    const HloInstruction *culprit;
    bool has_source;
    int array;
    int64_t step, position;
} Finding;

Finding *finding_new(const char *title_format, ...) G_GNUC_PRINTF(1, 2);
void finding_free(Finding *finding);
// Takes over the clue's strings, and copies `heading`, which may be NULL. Without a subtitle the
// clue gets its instruction's source line.
void finding_add(Finding *finding, const char *heading, Clue clue);
