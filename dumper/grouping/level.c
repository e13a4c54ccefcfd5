// Arranges one level: puts its members in order, gathers the repeats, and cuts what is left into
// parts where few edges cross.
#include "dumper/grouping/level-private.h"

#include <math.h>

enum {
    FEW_MEMBERS = 12,  // among so few, repeats are plain to see
    MOST_MEMBERS = 40, // a level of more is cut
    FEW_SCOPES = 20,
    MOST_PARTS = 10, // that one stretch is cut into
    LEAST_PART = 3,
    LEAST_LANDMARK_WEIGHT = 48,
    HEAVY_LEVEL = 400, // in which even a few loose instructions are clutter
};

// Items from `start` up to the next piece's, as one member.
typedef struct {
    HloMember member;
    int start;
    double weight;
} Piece;

typedef struct {
    const Piece *at; // at[count] marks the end
    int count;
} Pieces;

// ---- Edges

typedef struct {
    const HloGroups *groups;
    int *owners; // by instruction id: one more than the item that holds it, or 0
    GArray *sources;
    int item;
} EdgeSearch;

typedef void Visit(EdgeSearch *search, const HloInstruction *instruction);

// A call stands for its callees, whose instructions have no edges to this level.
static void visit_member(EdgeSearch *search, HloMember member, Visit *visit) {
    if (member.instruction || member.group->caller)
        visit(search, member.instruction ? member.instruction : member.group->caller);
    else
        HLO_EACH (inner, member.group->members)
            visit_member(search, inner, visit);
}

static void note_owner(EdgeSearch *search, const HloInstruction *instruction) {
    search->owners[instruction->id] = search->item + 1;
}

static void forget_owner(EdgeSearch *search, const HloInstruction *instruction) {
    search->owners[instruction->id] = 0;
}

static void note_sources(EdgeSearch *search, const HloInstruction *instruction) {
    HLO_EACH (operand, instruction->operands) {
        while (operand->opcode == HLO_OP_GET_TUPLE_ELEMENT &&
               hlo_groups_host(search->groups, operand) != operand)
            operand = hlo_operand(operand, 0);
        int source = search->owners[operand->id] - 1;
        if (source >= 0 && source != search->item)
            g_array_append_val(search->sources, source);
    }
}

static void visit_items(EdgeSearch *search, const GArray *items, Visit *visit, int *starts) {
    for (search->item = 0; (guint)search->item < items->len; search->item++) {
        visit_member(search, g_array_index(items, Item, search->item).member, visit);
        starts[search->item + 1] = (int)search->sources->len;
    }
}

int *level_count_crossings(const Level *level, int low, int high) {
    g_autofree int *last_readers = g_new0(int, high - low);
    for (int reader = low; reader < high; reader++)
        for (int edge = level->starts[reader]; edge < level->starts[reader + 1]; edge++)
            if (level->sources[edge] >= low && level->sources[edge] < reader)
                last_readers[level->sources[edge] - low] = reader - low;
    int *crossings = g_new0(int, high - low + 1);
    for (int i = 0; i < high - low; i++)
        if (last_readers[i] > 0) {
            crossings[i + 1]++;
            crossings[last_readers[i] + 1]--;
        }
    for (int i = 1; i <= high - low; i++)
        crossings[i] += crossings[i - 1];
    return crossings;
}

// ---- Parts

static Pieces slice(Pieces pieces, int first, int end) {
    return (Pieces){pieces.at + first, end - first};
}

static HloGroup *add_group(const Level *level, HloGroup *parent, HloGroupKind kind) {
    // The members of a call lie in its callee, and so does any group made of them.
    HloMember first = level->items[0].member;
    HloGroup *group = group_new(level->groups, kind,
                                first.group ? first.group->computation : first.instruction->parent);
    if (parent)
        HLO_APPEND(level->groups->arena, parent->members, ((HloMember){.group = group}));
    return group;
}

static void add_pieces(const Level *level, HloGroup *group, Pieces pieces) {
    HLO_EACH (piece, pieces)
        HLO_APPEND(level->groups->arena, group->members, piece.member);
}

// The piece near `target` before which the fewest edges cross. Edges that come from far away or go
// far cross wherever the cut is, so only those of the surroundings count.
static int choose_cut(const Level *level, Pieces pieces, int target, int leeway) {
    int low = pieces.at[MAX(target - 4 * leeway, 0)].start;
    int high = pieces.at[MIN(target + 4 * leeway, pieces.count)].start;
    g_autofree int *crossings = level_count_crossings(level, low, high);
    int best = target;
    for (int step = 1; step <= leeway; step++)
        for (int cut = target - step; cut <= target + step; cut += 2 * step)
            if (crossings[pieces.at[cut].start - low] < crossings[pieces.at[best].start - low])
                best = cut;
    return best;
}

static void add_parts(const Level *level, HloGroup *group, Pieces pieces);

static void add_part(const Level *level, HloGroup *parent, Pieces pieces) {
    if (pieces.count < LEAST_PART)
        add_pieces(level, parent, pieces);
    else
        add_parts(level, add_group(level, parent, HLO_GROUP_PART), pieces);
}

static void add_parts(const Level *level, HloGroup *group, Pieces pieces) {
    if (pieces.count <= MOST_MEMBERS) {
        add_pieces(level, group, pieces);
        return;
    }
    double smallest = ceil(pieces.count / (0.6 * MOST_MEMBERS));
    int parts = (int)ceil(pow(smallest, 1 / ceil(log(smallest) / log(MOST_PARTS))));
    int length = pieces.count / parts;
    for (int part = 1, first = 0; part <= parts; part++) {
        int target = (int)((int64_t)pieces.count * part / parts);
        int end = part == parts ? target : choose_cut(level, pieces, target, length * 2 / 5);
        add_part(level, group, slice(pieces, first, end));
        first = end;
    }
}

// By the user, unlike the scopes of JAX's own small functions.
static bool is_named(Piece piece) {
    const HloGroup *group = piece.member.group;
    return group && group->kind == HLO_GROUP_SCOPE && !g_str_has_prefix(group->title, "jit(");
}

// A landmark is a piece that would be missed if a part hid it: a heavy one, or one of few scopes.
static void add_around_landmarks(const Level *level, HloGroup *group, Pieces pieces) {
    double weight = 0;
    int scopes = 0;
    HLO_EACH (piece, pieces) {
        weight += piece.weight;
        scopes += is_named(piece);
    }
    double threshold = MAX(LEAST_LANDMARK_WEIGHT, weight / 16);
    bool is_cluttered = pieces.count > MOST_MEMBERS / 2 || weight >= HEAVY_LEVEL;
    int first = 0;
    for (int i = 0; i < pieces.count && is_cluttered; i++)
        if (pieces.at[i].weight >= threshold || (scopes <= FEW_SCOPES && is_named(pieces.at[i]))) {
            add_part(level, group, slice(pieces, first, i));
            add_pieces(level, group, slice(pieces, i, i + 1));
            first = i + 1;
        }
    if (first == 0)
        add_parts(level, group, pieces);
    else
        add_part(level, group, slice(pieces, first, pieces.count));
}

// ---- Repeats

static void arrange_range(const Level *level, HloGroup *group, int low, int high);

static Piece range_piece(const Level *level, HloMember member, int low, int high) {
    Piece piece = {member, low};
    for (int i = low; i < high; i++)
        piece.weight += level->items[i].weight;
    return piece;
}

static void append_items(GArray *pieces, const Level *level, int low, int high) {
    for (int i = low; i < high; i++)
        g_array_append_vals(pieces, &(Piece){level->items[i].member, i, level->items[i].weight}, 1);
}

static Pieces end_pieces(GArray *pieces, int end) {
    g_array_append_vals(pieces, &(Piece){.start = end}, 1);
    return (Pieces){(const Piece *)pieces->data, (int)pieces->len - 1};
}

static Piece repeat_piece(const Level *level, const int *bounds, int count) {
    HloGroup *repeat = add_group(level, NULL, HLO_GROUP_REPEAT);
    repeat->repeats = count;
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Piece));
    for (int i = 0; i < count; i++) {
        Piece block = {level->items[bounds[i]].member, bounds[i]};
        if (bounds[i + 1] - bounds[i] > 1) {
            block.member = (HloMember){.group = add_group(level, NULL, HLO_GROUP_BLOCK)};
            arrange_range(level, block.member.group, bounds[i], bounds[i + 1]);
        }
        g_array_append_val(blocks, block);
    }
    add_parts(level, repeat, end_pieces(blocks, bounds[count]));
    return range_piece(level, (HloMember){.group = repeat}, bounds[0], bounds[count]);
}

static void arrange_range(const Level *level, HloGroup *group, int low, int high) {
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Piece));
    if (high - low > FEW_MEMBERS && group->kind != HLO_GROUP_REPEAT) {
        g_autoptr(GPtrArray) repeats = level_find_repeats(level, low, high);
        for (guint i = 0; i < repeats->len; i++) {
            const GArray *repeat = repeats->pdata[i];
            const int *bounds = (const int *)repeat->data;
            Piece piece = repeat_piece(level, bounds, (int)repeat->len - 1);
            append_items(pieces, level, low, bounds[0]);
            g_array_append_val(pieces, piece);
            low = bounds[repeat->len - 1];
        }
    }
    append_items(pieces, level, low, high);
    if (group->kind == HLO_GROUP_REPEAT)
        add_parts(level, group, end_pieces(pieces, high));
    else
        add_around_landmarks(level, group, end_pieces(pieces, high));
}

static int compare_places(const void *a, const void *b) {
    return ((const Item *)a)->place - ((const Item *)b)->place;
}

void level_arrange(HloGroups *groups, HloGroup *group, GArray *items, int *scratch) {
    g_array_sort(items, compare_places);
    g_autofree int *starts = g_new0(int, items->len + 1);
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(int));
    if (items->len > FEW_MEMBERS) {
        EdgeSearch search = {groups, scratch, sources};
        visit_items(&search, items, note_owner, starts);
        visit_items(&search, items, note_sources, starts);
        for (guint i = 0; i < items->len; i++)
            visit_member(&search, g_array_index(items, Item, i).member, forget_owner);
    }
    Level level = {groups, (const Item *)items->data, (int)items->len, starts,
                   (const int *)sources->data};
    arrange_range(&level, group, 0, level.count);
}
