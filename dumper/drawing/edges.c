// The arrows of a picture. They pass through folded instructions, and into and out of open calls.
#include "dumper/drawing/picture-private.h"

// A layout's time and clutter grow with the ranks that its edges cross.
enum {
    NEAR_SPAN = 3,  // an edge no longer than this is always drawn
    HUB_DEGREE = 6, // the long edges of a node with more are not
    MOST_TOTAL_SPAN = 900,
};

typedef struct {
    HloPicture *picture;
    GHashTable *places; // one more than an edge's, by its ends
} Connector;

// ---- Finding edges

static void add_edge(Connector *connector, HloPictureEdge edge) {
    HloPicture *picture = connector->picture;
    if (edge.from == edge.to)
        return;
    if (edge.from < 0 || edge.to < 0) {
        if (edge.from < 0)
            picture->nodes.at[edge.to].has_unseen_operands = true;
        return;
    }
    void *key = GSIZE_TO_POINTER((gsize)edge.from * (gsize)picture->nodes.count + (gsize)edge.to);
    int place = GPOINTER_TO_INT(g_hash_table_lookup(connector->places, key)) - 1;
    if (place >= 0) {
        picture->edges.at[place].bytes = MAX(picture->edges.at[place].bytes, edge.bytes);
        return;
    }
    HLO_APPEND(picture->arena, picture->edges, edge);
    g_hash_table_insert(connector->places, key, GINT_TO_POINTER(picture->edges.count));
}

// The instruction that the computation nests under, where the picture shows both apart.
static const HloInstruction *open_caller(const HloPicture *picture,
                                         const HloComputation *computation) {
    const HloInstruction *caller =
        hlo_scope_of_computation(picture->groups->tree, computation)->parent->caller;
    int node = caller ? picture->node_of[caller->id] : -1;
    int root = picture->node_of[computation->root->id];
    return node >= 0 && root >= 0 && node != root ? caller : NULL;
}

// What an open call passes for `parameter`, or NULL.
static const HloInstruction *argument_for(const HloPicture *picture,
                                          const HloInstruction *parameter) {
    const HloInstruction *caller = open_caller(picture, parameter->parent);
    if (!caller || hlo_opcode_class(caller->opcode) != HLO_CLASS_CONTROL)
        return NULL;
    int place = parameter->parameter_number;
    if (caller->opcode == HLO_OP_CONDITIONAL)
        HLO_EACH (branch, caller->called)
            if (branch == parameter->parent)
                place = branch_position + 1;
    return place < caller->operands.count ? hlo_operand(caller, place) : NULL;
}

// Where the value of `operand` comes from, past what is folded. NULL where that is just text.
static const HloInstruction *source_of(const HloPicture *picture, const HloInstruction *operand) {
    while (operand && picture_folds(picture, operand))
        operand = operand->opcode == HLO_OP_PARAMETER ? argument_for(picture, operand)
                  : operand->operands.count           ? hlo_operand(operand, 0)
                                                      : NULL;
    return operand;
}

static void connect_operand(Connector *connector, const HloInstruction *operand, int to) {
    const HloInstruction *source = source_of(connector->picture, operand);
    if (source)
        add_edge(connector, (HloPictureEdge){connector->picture->node_of[source->id], to,
                                             HLO_EDGE_DATA, operand->shape->bytes});
}

static bool has_unseen_users(const HloPicture *picture, const HloInstruction *instruction) {
    HLO_EACH (user, instruction->users)
        if (picture_folds(picture, user) ? has_unseen_users(picture, user)
                                         : picture->node_of[user->id] < 0)
            return true;
    return false;
}

static void connect_instruction(Connector *connector, const HloInstruction *instruction, int node) {
    HloPicture *picture = connector->picture;
    int shown_operands = instruction->operands.count;
    HLO_EACH (callee, instruction->called) {
        if (open_caller(picture, callee) != instruction)
            continue;
        add_edge(connector, (HloPictureEdge){picture->node_of[callee->root->id], node,
                                             HLO_EDGE_RETURN, callee->root->shape->bytes});
        // In a picture of groups the whole callee shows, and the operands lead into it.
        if (picture->focus && hlo_opcode_class(instruction->opcode) == HLO_CLASS_CONTROL)
            shown_operands = MIN(shown_operands, instruction->opcode == HLO_OP_CONDITIONAL);
    }
    for (int i = 0; i < shown_operands; i++)
        connect_operand(connector, hlo_operand(instruction, i), node);
    if (instruction->opcode == HLO_OP_PARAMETER)
        connect_operand(connector, argument_for(picture, instruction), node);
    HLO_EACH (before, instruction->control->predecessors)
        add_edge(connector, (HloPictureEdge){picture->node_of[before->id], node, HLO_EDGE_CONTROL});
    picture->nodes.at[node].has_unseen_users |= has_unseen_users(picture, instruction);
}

// ---- Far edges

// Ranks by the longest path, breaking a cycle at its earliest node, and then lets each node sink to
// just above its first user, as the layout will. The caller frees the array.
static int *estimate_ranks(const HloPicture *picture) {
    int count = picture->nodes.count, *ranks = g_new0(int, count);
    g_autofree int *waits = g_new0(int, count); // -1 once ranked
    g_autofree int *order = g_new(int, count);
    HLO_EACH (edge, picture->edges)
        waits[edge.to]++;
    for (int done = 0; done < count; done++) {
        int next = -1;
        for (int i = 0; i < count && (next < 0 || waits[next] > 0); i++)
            if (waits[i] == 0 || (next < 0 && waits[i] > 0))
                next = i;
        order[done] = next;
        waits[next] = -1;
        HLO_EACH (edge, picture->edges)
            if (edge.from == next && waits[edge.to] > 0) {
                waits[edge.to]--;
                ranks[edge.to] = MAX(ranks[edge.to], ranks[next] + 1);
            }
    }
    for (int i = count - 1; i >= 0; i--) {
        int lowest = INT_MAX;
        HLO_EACH (edge, picture->edges)
            if (edge.from == order[i] && ranks[edge.to] > ranks[edge.from])
                lowest = MIN(lowest, ranks[edge.to] - 1);
        if (lowest < INT_MAX)
            ranks[order[i]] = lowest;
    }
    return ranks;
}

static int span_of(const HloPictureEdge *edge, const int *ranks) {
    return ABS(ranks[edge->to] - ranks[edge->from]);
}

static int compare_spans(const void *a, const void *b, void *ranks) {
    return span_of(*(HloPictureEdge *const *)b, ranks) -
           span_of(*(HloPictureEdge *const *)a, ranks);
}

// Longest first. A node keeps an edge in and an edge out, so nothing comes adrift.
static void choose_far_edges(HloPicture *picture) {
    g_autofree int *ranks = estimate_ranks(picture);
    g_autofree int *ins = g_new0(int, picture->nodes.count);
    g_autofree int *outs = g_new0(int, picture->nodes.count);
    g_autoptr(GPtrArray) edges = g_ptr_array_new();
    int total = 0;
    HLO_EACH (edge, picture->edges) {
        outs[edge.from]++;
        ins[edge.to]++;
        total += span_of(&edge, ranks);
        g_ptr_array_add(edges, &picture->edges.at[edge_position]);
    }
    g_ptr_array_sort_with_data(edges, compare_spans, ranks);
    g_autofree bool *is_hub = g_new0(bool, picture->nodes.count);
    for (int i = 0; i < picture->nodes.count; i++)
        is_hub[i] = MAX(ins[i], outs[i]) > HUB_DEGREE;
    for (guint i = 0; i < edges->len && span_of(edges->pdata[i], ranks) > NEAR_SPAN; i++) {
        HloPictureEdge *edge = edges->pdata[i];
        edge->is_far = total > MOST_TOTAL_SPAN ? outs[edge->from] + ins[edge->to] > 2
                                               : (is_hub[edge->from] || is_hub[edge->to]) &&
                                                     outs[edge->from] > 1 && ins[edge->to] > 1;
        if (edge->is_far) {
            outs[edge->from]--;
            ins[edge->to]--;
            total -= span_of(edge, ranks);
        }
    }
}

void picture_connect(HloPicture *picture) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    Connector connector = {picture, places};
    HLO_EACH (computation, picture->groups->tree->module->computations)
        HLO_EACH (instruction, computation->instructions)
            if (picture->node_of[instruction->id] >= 0 && !picture_folds(picture, instruction))
                connect_instruction(&connector, instruction, picture->node_of[instruction->id]);
    choose_far_edges(picture);
    HLO_EACH (edge, picture->edges) {
        picture->nodes.at[edge.from].has_unseen_users |= edge.is_far;
        picture->nodes.at[edge.to].has_unseen_operands |= edge.is_far;
    }
}
