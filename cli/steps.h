// How the commands that read a trace show its steps and values.
#pragma once

#include "cli/json.h"
#include "debugger/describe.h"
#include "debugger/source_stack.h"

json_t *json_statistics(HloStatistics statistics);
// NULL on failure.
json_t *json_step(HloTrace *trace, const HloTraceStep *step, GError **error);
json_t *json_trace_info(const HloTrace *trace);

void print_trace_info(GString *out, const HloTrace *trace);
// "step 12, iteration 3"
bool print_step_time(GString *out, HloTrace *trace, const HloTraceStep *step, GError **error);
// A scalar's value, or the statistics of any other.
bool print_step_value(GString *out, HloTrace *trace, const HloTraceStep *step, HloStyle style,
                      GError **error);
// The instruction without its metadata, clipped where it is long.
void print_instruction_line(GString *out, const HloInstruction *instruction);
// The shape, clipped where it is long.
void print_short_shape(GString *out, const HloShape *shape);
// "label = f32[2,3]" and the statistics, then the elements.
void print_labelled_value(GString *out, const char *label, const HloLiteral *value, HloStyle style);

// "dot.5@120[0, :4]": an instruction, a step and subscripts, each of which may be left out.
typedef struct {
    char *name;             // empty where none is given
    int64_t step;           // HLO_NO_STEP where none is given
    const char *subscripts; // within the text
} Reference;

bool reference_parse(Reference *reference, const char *text, GError **error);
void reference_clear(Reference *reference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reference, reference_clear)

// A new reference to that part of the step's value. Warns where it differs from the recorded one.
HloLiteral *fetch_value(HloTrace *trace, int64_t step, const char *subscripts,
                        const HloProgress *progress, GError **error);
// As an .npz where the name ends so, and otherwise as an .npy.
bool save_value(HloLiteral *value, const char *path, GError **error);
