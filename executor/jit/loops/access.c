// Loads and stores, and how their elements lie in memory.
#include "executor/jit/loops/lowering-private.h"

enum { MOST_REGISTERS_IN_A_SHUFFLE = 4 };

static bool is_known_by_lane(const Node *index) {
    HLO_EACH (operand, index->operands)
        if (!is_known_by_lane(operand))
            return false;
    return node_is_index(index) && index->kind != NODE_CLAMP && index->varies == VARIES_LANE;
}

static uint64_t value_in_lane(const Node *index, int lane) {
    uint64_t value = index->value;
    switch (index->kind) {
    case NODE_VARIABLE: return lane;
    case NODE_QUOTIENT: return value_in_lane(index->operands.at[0], lane) / value;
    case NODE_REMAINDER: return value_in_lane(index->operands.at[0], lane) % value;
    default:
        for (int i = 0; i < index->operands.count; i++)
            value += index->scales[i] * value_in_lane(index->operands.at[i], lane);
        return value;
    }
}

// Where the lanes lie at fixed distances from one another, `*offset` becomes the lowest lane's and
// `*picks` those distances. Without `picks`, only neighbours count.
static Access find_access(Lowering *l, HloType type, const Node **offset, HloInts *picks) {
    if (!((*offset)->varies & VARIES_LANE))
        return ACCESS_SCALAR;
    int count = (int)MIN(l->nest->width, l->nest->columns);
    int64_t *distances = HLO_NEW(l->arena, int64_t, count), lowest = INT64_MAX, highest = INT64_MIN;
    const Node *shared = *offset;
    for (int i = 0; i < (*offset)->operands.count; i++) {
        const Node *term = (*offset)->operands.at[i];
        if (!(term->varies & VARIES_LANE))
            continue;
        if (!is_known_by_lane(term))
            return ACCESS_SCATTERED;
        shared = index_without(l, shared, term);
        for (int lane = 0; lane < count; lane++)
            distances[lane] =
                (int64_t)(distances[lane] + (*offset)->scales[i] * value_in_lane(term, lane));
    }
    bool is_contiguous = true;
    for (int lane = 0; lane < count; lane++) {
        lowest = MIN(lowest, distances[lane]);
        highest = MAX(highest, distances[lane]);
        is_contiguous &= (uint64_t)distances[lane] - distances[0] == (uint64_t)lane;
    }
    if (!is_contiguous &&
        (!picks || (uint64_t)highest - lowest >=
                       (uint64_t)MOST_REGISTERS_IN_A_SHUFFLE * MAX(count, l->nest->lanes)))
        return ACCESS_SCATTERED;
    for (int lane = 0; lane < count; lane++)
        distances[lane] -= lowest;
    int part = lanes_in_a_register(type, l->nest->lanes);
    for (int first = 0; !is_contiguous && first < count; first += part)
        if (shuffle_part((HloInts){distances, count}, first, part).span >
            MOST_REGISTERS_IN_A_SHUFFLE * part)
            return ACCESS_SCATTERED;
    *offset = index_scale_add(l, shared, 1, index_constant(l, lowest));
    if (is_contiguous)
        return ACCESS_CONTIGUOUS;
    *picks = (HloInts){distances, count};
    return ACCESS_SHUFFLED;
}

// The most equal pieces of [0, size) such that `index` is always in the same piece of that as the
// loop that threads share is of its own range.
static int64_t count_pieces(Lowering *l, const Node *index, int64_t size) {
    Varies shared = nest_splits_rows(l->nest) ? VARIES_ROW : VARIES_COLUMN;
    for (int i = 0; i < index->operands.count; i++) {
        const Node *term = index->operands.at[i];
        int64_t scale = index->scales[i], count = term->high + 1;
        if (!(term->varies & shared) || scale <= 0 || hlo_size_multiply(scale, count) != size)
            continue;
        const Node *rest = index_without(l, index, term);
        if (rest->low < 0 || rest->high >= scale)
            continue;
        if (term->kind == NODE_VARIABLE)
            return count;
        if (term->kind == NODE_QUOTIENT)
            return hlo_common_divisor(count,
                                      count_pieces(l, term->operands.at[0], count * term->value));
    }
    return 1;
}

static unsigned access_varies(const Lowering *l, int array, Access access) {
    return (access == ACCESS_SCALAR ? 0 : VARIES_LANE) |
           (array == l->accumulated ? VARIES_ROW | VARIES_COLUMN : 0);
}

const Node *node_load(Lowering *l, int array, const HloShape *shape, const Position *position) {
    const Node *operands[] = {position->offset, position->guard};
    Node load = {NODE_LOAD, shape->type, .value = array, .operands = {operands, 1},
                 .pieces = count_pieces(l, position->offset, shape->elements)};
    load.access = find_access(l, load.type, &operands[0], &load.picks);
    load.varies = access_varies(l, array, load.access);
    // A scalar's offset is the first lane's, which is never past the tail.
    load.operands.count +=
        position->guard && (load.access != ACCESS_SCALAR || position->guard != l->nest->tail);
    // These are kept in bounds instead of masked, so the guard itself is not needed.
    if (load.access == ACCESS_SCALAR || load.access == ACCESS_SHUFFLED)
        operands[1] = node_intern(l, &(Node){NODE_CONSTANT, HLO_PRED, .value = true});
    return node_intern(l, &load);
}

const Node *node_store(Lowering *l, int array, const HloShape *shape, const Node *offset,
                       const Node *element, const Node *guard) {
    int64_t pieces = count_pieces(l, offset, shape->elements);
    Access access = find_access(l, element->type, &offset, NULL);
    return node_intern(
        l, &(Node){NODE_STORE, element->type, .access = access, .value = array, .pieces = pieces,
                   .operands = {(const Node *[]){offset, element, guard}, guard ? 3 : 2},
                   .varies = access_varies(l, array, access)});
}
