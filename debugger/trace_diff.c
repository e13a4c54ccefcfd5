#include "debugger/trace_diff.h"

typedef struct {
    HloTrace *left, *right;
    const HloTolerance *tolerance;
    const HloProgress *progress;
    const HloInstruction **partners; // by the left id
    int64_t *next;                   // by the left id: where to look for the partner's next step
    HloTraceDifference *difference;
} Comparison;

static char *full_name(const HloInstruction *instruction) {
    const HloComputation *computation = instruction->parent;
    bool is_entry = computation == computation->module->entry;
    return g_strconcat(is_entry ? "" : computation->name, "\n", instruction->name, NULL);
}

// A fusion gives the value of its root, and so goes by that name.
static const char *value_name(const HloInstruction *instruction) {
    return instruction->opcode == HLO_OP_FUSION ? instruction->called.at[0]->root->name
                                                : instruction->name;
}

// The right instructions that ran: by full name, and by value_name, which gives NULL where several
// have it.
static GHashTable *index_by_name(const HloModule *module, const HloInstructionSummary *summaries) {
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions) {
            if (summaries[instruction->id].steps == 0)
                continue;
            g_hash_table_insert(by_name, full_name(instruction), instruction);
            const char *name = value_name(instruction);
            g_hash_table_insert(by_name, g_strdup(name),
                                g_hash_table_contains(by_name, name) ? NULL : instruction);
        }
    return by_name;
}

// An instruction that one run never executed, such as a fused one of a compiled run, has no
// partner. Where that is for a branch that it did not take, the branch's predicate has differed
// before.
static bool find_partners(Comparison *comparison, GError **error) {
    const HloModule *left = hlo_trace_info(comparison->left)->module;
    const HloModule *right = hlo_trace_info(comparison->right)->module;
    g_autofree HloInstructionSummary *lefts =
        hlo_trace_summarize(comparison->left, comparison->progress, error);
    g_autofree HloInstructionSummary *rights =
        lefts ? hlo_trace_summarize(comparison->right, comparison->progress, error) : NULL;
    if (!rights)
        return false;
    g_autoptr(GHashTable) by_name = index_by_name(right, rights);
    HLO_EACH (computation, left->computations)
        HLO_EACH (instruction, computation->instructions) {
            g_autofree char *name = full_name(instruction);
            const HloInstruction *partner = g_hash_table_lookup(by_name, name);
            // One that was inlined or fused is in another computation, and runs as often as before.
            const HloInstruction *moved = g_hash_table_lookup(by_name, value_name(instruction));
            if (!partner && moved && instruction->opcode != HLO_OP_PARAMETER &&
                rights[moved->id].steps == lefts[instruction->id].steps)
                partner = moved;
            if (partner && hlo_shape_compatible(partner->shape, instruction->shape))
                comparison->partners[instruction->id] = partner;
        }
    comparison->partners[left->entry->root->id] = right->entry->root;
    return true;
}

static bool compare_values(const Comparison *comparison, GError **error) {
    HloTraceDifference *difference = comparison->difference;
    difference->differs = difference->left.hash != difference->right.hash;
    if (!difference->differs || !comparison->tolerance)
        return true;
    g_autoptr(HloLiteral) left = hlo_trace_value(comparison->left, difference->left.number, NULL,
                                                 comparison->progress, error);
    g_autoptr(HloLiteral) right = left
                                      ? hlo_trace_value(comparison->right, difference->right.number,
                                                        NULL, comparison->progress, error)
                                      : NULL;
    difference->differs = right && !hlo_literals_agree(right, left, comparison->tolerance, NULL);
    return right != NULL;
}

static HloVerdict compare_step(void *data, const HloTraceStep *step, GError **error) {
    Comparison *comparison = data;
    HloTraceDifference *difference = comparison->difference;
    int id = step->instruction->id;
    int64_t number;
    if (!comparison->partners[id])
        return HLO_GO_ON;
    if (!hlo_trace_next_step(comparison->right, comparison->partners[id], comparison->next[id],
                             &number, error))
        return HLO_ABORT;
    difference->left = *step;
    if (number == HLO_NO_STEP) {
        difference->right = (HloTraceStep){HLO_NO_STEP, comparison->partners[id]};
        difference->differs = hlo_trace_info(comparison->right)->state == HLO_TRACE_FINISHED;
        return HLO_PAUSE;
    }
    comparison->next[id] = number + 1;
    if (!hlo_trace_step(comparison->right, number, &difference->right, error) ||
        !compare_values(comparison, error))
        return HLO_ABORT;
    difference->compared += !difference->differs;
    return difference->differs ? HLO_PAUSE : HLO_GO_ON;
}

bool hlo_traces_compare(HloTrace *left, HloTrace *right, const HloTolerance *tolerance,
                        HloTraceDifference *difference, const HloProgress *progress,
                        GError **error) {
    int count = hlo_trace_info(left)->module->instruction_count;
    g_autofree const HloInstruction **partners = g_new0(const HloInstruction *, count);
    g_autofree int64_t *next = g_new0(int64_t, count);
    Comparison comparison = {left, right, tolerance, progress, partners, next, difference};
    *difference = (HloTraceDifference){.differs = false};
    return find_partners(&comparison, error) &&
           hlo_trace_scan(left, (HloTraceScan){.last = INT64_MAX}, compare_step, &comparison,
                          progress, error);
}
