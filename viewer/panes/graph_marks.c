#include "viewer/panes/graph_marks.h"

static HloMarks health(const HloInstructionSummary *summary) {
    HloMarks marks = (summary->nan_steps > 0 ? HLO_MARK_NAN : 0) |
                     (summary->infinity_steps > 0 ? HLO_MARK_INFINITY : 0);
    return marks || summary->steps == 0 ? marks : HLO_MARK_FINITE;
}

// A folded instruction would pass its health to the user that shows it, such as a loop's counter.
static bool has_own_box(const Document *document, const HloInstruction *instruction) {
    return hlo_groups_host(document->groups, instruction) == instruction;
}

static void mark_all(HloMarks *marks, const GPtrArray *instructions, HloMarks mark) {
    for (unsigned i = 0; instructions && i < instructions->len; i++)
        marks[((const HloInstruction *)instructions->pdata[i])->id] |= mark;
}

HloMarks *graph_marks_new(const ViewerSession *session) {
    const Document *document = session->document;
    HloMarks *marks = g_new0(HloMarks, document->module->instruction_count);
    for (int id = 0; id < document->module->instruction_count; id++) {
        if (document->overlay)
            marks[id] |= document->overlay->marks[id];
        if (session->overview && has_own_box(document, document->instructions[id]))
            marks[id] |= health(&session->overview->instructions[id]);
        if (session->has_breakpoint && session->has_breakpoint[id])
            marks[id] |= HLO_MARK_BREAKPOINT;
    }
    mark_all(marks, session->found, HLO_MARK_FOUND);
    mark_all(marks, session->finding ? session->finding->path : NULL, HLO_MARK_LIT);
    return marks;
}
