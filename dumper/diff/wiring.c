// Pairs the calls, fusions, parameters and tuples that lie between paired nodes, so that a fusion
// that stayed is told from one that is new, and an edit of a call is laid at that call.
#include "dumper/diff/diff-private.h"

static bool join(Comparison *c, int before, int after) {
    const Graph *x = c->graphs[HLO_BEFORE], *y = c->graphs[HLO_AFTER];
    if (before == NONE || after == NONE || c->partner[HLO_BEFORE][before] != NONE ||
        c->partner[HLO_AFTER][after] != NONE || !graph_is_wiring(x, before) ||
        !graph_is_wiring(y, after) ||
        x->nodes[before].instruction->opcode != y->nodes[after].instruction->opcode)
        return false;
    c->partner[HLO_BEFORE][before] = after;
    c->partner[HLO_AFTER][after] = before;
    return true;
}

// A call goes with the one that holds its last paired node.
static void join_calls(Comparison *c) {
    const Graph *x = c->graphs[HLO_BEFORE], *y = c->graphs[HLO_AFTER];
    for (int i = x->count - 1; i >= 0; i--) {
        int before = x->order[i], after = c->partner[HLO_BEFORE][before];
        if (after == NONE || graph_is_wiring(x, before))
            continue;
        do {
            before = x->nodes[before].caller;
            after = y->nodes[after].caller;
        } while (join(c, before, after));
    }
}

static void join_insides(Comparison *c, int before, int after) {
    const Node *x = &c->graphs[HLO_BEFORE]->nodes[before], *y = &c->graphs[HLO_AFTER]->nodes[after];
    const HloInstructionList *old = &x->instruction->called.at[0]->parameters,
                             *new = &y->instruction->called.at[0]->parameters;
    for (int number = 0; number < MIN(old->count, new->count); number++)
        join(c, x->inner + old->at[number]->index, y->inner + new->at[number]->index);
    join(c, graph_inner_root(c->graphs[HLO_BEFORE], before),
         graph_inner_root(c->graphs[HLO_AFTER], after));
}

void comparison_match_wiring(Comparison *c) {
    const Graph *x = c->graphs[HLO_BEFORE], *y = c->graphs[HLO_AFTER];
    join_calls(c);
    join(c, x->computation->root->index, y->computation->root->index);
    for (int i = x->count - 1; i >= 0; i--) {
        int before = x->order[i], after = c->partner[HLO_BEFORE][before];
        if (after == NONE)
            continue;
        if (x->nodes[before].inner != NONE && y->nodes[after].inner != NONE)
            join_insides(c, before, after);
        int count = MIN(x->nodes[before].instruction->operands.count,
                        y->nodes[after].instruction->operands.count);
        for (int place = 0; place < count; place++)
            join(c, graph_operand(x, before, place), graph_operand(y, after, place));
    }
}

static bool owns_its_callee(const HloInstruction *call) {
    return (call->opcode == HLO_OP_FUSION || call->opcode == HLO_OP_CALL) &&
           call->called.count == 1 && call->called.at[0]->callers.count == 1 &&
           call->called.at[0]->parameters.count == call->operands.count;
}

const HloInstruction *diff_see_through(const HloInstruction *operand) {
    for (;;) {
        const HloInstructionList *callers = &operand->parent->callers;
        if (owns_its_callee(operand))
            operand = operand->called.at[0]->root;
        else if (operand->opcode == HLO_OP_PARAMETER && callers->count == 1 &&
                 owns_its_callee(callers->at[0]))
            operand = hlo_operand(callers->at[0], operand->parameter_number);
        else
            return operand;
    }
}
