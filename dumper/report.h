// A report: lines of text with a style each, for a terminal, a web page or the viewer.
#pragma once

#include "dumper/diff.h"

typedef enum {
    HLO_LINE_PLAIN,
    HLO_LINE_HEADING,
    HLO_LINE_NOTE,    // of less weight
    HLO_LINE_PLACE,   // says where the lines after it are
    HLO_LINE_REMOVED, // begins with "- "
    HLO_LINE_ADDED,   // begins with "+ "
} HloLineStyle;

typedef struct {
    HloLineStyle style;
    const char *text;                  // valid UTF-8, with no newline or other control character
    const HloInstruction *instruction; // that it shows, or NULL
    HloSide side;                      // of that
    int stress_start, stress_end;      // the bytes in which it differs from its neighbour
} HloReportLine;

typedef struct {
    struct {
        HloReportLine *at;
        int count, capacity;
    } lines;
    HloArena *arena; // private
} HloReport;

HloReport *hlo_report_new(void);
void hlo_report_free(HloReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloReport, hlo_report_free)

// Adds a line for each in the text, and returns the last, which stays in place until the next call.
HloReportLine *hlo_report_add(HloReport *report, HloLineStyle style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// An empty line, unless the report is empty or ends with one.
void hlo_report_add_gap(HloReport *report);

// `colour` adds a terminal's escape codes.
void hlo_print_report(GString *out, const HloReport *report, bool colour);
// Without colour.
bool hlo_report_save(const HloReport *report, const char *path, GError **error);

// ---- Diffs. `most_lines` is roughly how many instructions to show; 0 is no limit.

// The summary, each rewrite, and then the moves, copies and dead code.
void hlo_report_add_diff(HloReport *report, const HloDiff *diff, int most_lines);
void hlo_report_add_rewrite(HloReport *report, const HloDiff *diff, int rewrite, int most_lines);
// "4 added, 1 changed, 12 moved", or "no change". The caller frees it.
char *hlo_diff_counts_to_string(const HloDiffCounts *counts);
