// The loops of a fusion. The columns of a nest are some trailing dimensions taken as one; more of
// them fill vectors better, but may scatter a load, so each choice is built and the cheapest kept.
#include "executor/jit/loops/lowering-private.h"

#include "executor/passes/fusible-private.h"

#include <math.h>

enum {
    MOST_EXACT_LANES = 4, // so few columns get a vector of just their size, and no mask
    MOST_COPIES = 7,
    MOST_SHORT_BODY = 12, // instructions in a reduction that is worth four accumulators
};

typedef struct {
    int64_t at[HLO_MAX_RANK];
    int count;
} Dims;

typedef struct {
    Dims rows, columns, steps;
} Loops;

static HloInts as_ints(const Dims *dims) {
    return (HloInts){dims->at, dims->count};
}

static int64_t count_elements(const HloShape *shape, const Dims *dims) {
    int64_t count = 1;
    HLO_EACH (dim, *dims)
        count *= shape->dims[dim];
    return count;
}

// Columns are reduced dimensions where the nest folds them, and otherwise kept ones.
static bool can_be_column(const NestSpec *spec, int dim) {
    return is_reduced(spec, dim) == (spec->fold == FOLD_COLUMNS);
}

static int choose_width(const NestSpec *spec, int64_t columns) {
    if (spec->copies > 1)
        return (int)MIN(lanes_in_a_register(spec->space->type, spec->lanes),
                        1L << g_bit_storage(columns - 1));
    bool is_short = spec->root->parent->instructions.count <= MOST_SHORT_BODY;
    // Each addition waits for the last one in its lane, so a reduction runs several vectors
    // abreast.
    for (int abreast = is_short ? 4 : 2; spec->fold != FOLD_NONE && abreast > 1; abreast /= 2)
        if (columns % (abreast * spec->lanes) == 0 || columns >= 8 * abreast * spec->lanes)
            return abreast * spec->lanes;
    if (spec->space->type == HLO_BF16 && columns % (2 * spec->lanes) == 0)
        return 2 * spec->lanes;
    if (columns <= MOST_EXACT_LANES && spec->fold != FOLD_COLUMNS)
        return (int)columns;
    int width = 1;
    while (width < spec->lanes && width < columns)
        width *= 2;
    return width;
}

static const Node *open_columns(Lowering *l, int vector) {
    const Nest *nest = l->nest;
    const Node *column = index_variable(l, VARIES_COLUMN, nest_vector_count(nest));
    const Node *lane = index_variable(l, VARIES_LANE, MIN(nest->width, nest->columns));
    l->column = column->operands.count ? column->operands.at[0] : NULL;
    l->lane = lane->operands.count ? lane->operands.at[0] : NULL;
    const Node *turn = index_scale_add(l, column, nest->vectors, index_constant(l, vector));
    const Node *index = index_scale_add(l, turn, nest->width, lane);
    if (nest->columns % nest->width != 0)
        l->nest->tail = node_intern(
            l, &(Node){NODE_WITHIN, HLO_PRED, .value = nest->columns, .operands = {&index, 1}});
    return index;
}

// Sizes the loops, with the dimensions from `first_column` on as columns where they can be.
static Loops choose_loops(Nest *nest, const NestSpec *spec, int first_column) {
    Loops loops = {0};
    bool writes_out_last = spec->copies > 1 && spec->fold != FOLD_NONE;
    for (int d = 0; d < spec->space->rank - writes_out_last; d++) {
        Dims *loop = is_reduced(spec, d) ? &loops.steps : &loops.rows;
        if (d >= first_column && can_be_column(spec, d))
            loop = &loops.columns;
        loop->at[loop->count++] = d;
    }
    *nest = (Nest){
        count_elements(spec->space, &loops.rows),      count_elements(spec->space, &loops.columns),
        count_elements(spec->space, &loops.steps),     spec->lanes,
        .vectors = writes_out_last ? 1 : spec->copies, .fold = spec->fold};
    nest->width = choose_width(spec, nest->columns);
    return loops;
}

static Position find_position(Lowering *l, const NestSpec *spec, const Loops *loops, int copy) {
    const Nest *nest = l->nest;
    Position position = {0};
    if (spec->copies > nest->vectors)
        position.index[spec->space->rank - 1] = index_constant(l, copy);
    position_spread(l, &position, spec->space, as_ints(&loops->columns),
                    open_columns(l, copy % nest->vectors));
    position_spread(l, &position, spec->space, as_ints(&loops->rows),
                    index_variable(l, VARIES_ROW, nest->rows));
    position_spread(l, &position, spec->space, as_ints(&loops->steps),
                    index_variable(l, VARIES_STEP, nest->steps));
    position_finish(l, &position, spec->space);
    position.guard = l->nest->tail;
    return position;
}

static void keep_needed_nodes(Lowering *l) {
    Nest *nest = l->nest;
    nest->id_count = (int)l->order->len;
    g_autofree bool *needed = g_new0(bool, nest->id_count);
    HLO_EACH (accumulator, nest->accumulators)
        needed[accumulator.initial->id] = needed[accumulator.next->id] = true;
    if (nest->target)
        needed[nest->target->id] = true;
    if (nest->lands)
        needed[nest->lands->id] = true;
    for (int id = nest->id_count - 1; id >= 0; id--) {
        const Node *node = l->order->pdata[id];
        needed[id] |= node->kind == NODE_STORE;
        HLO_EACH (operand, node->operands)
            needed[operand->id] |= needed[id];
    }
    for (int id = 0; id < nest->id_count; id++) {
        const Node *node = l->order->pdata[id];
        if (!needed[id])
            continue;
        HLO_APPEND(l->arena, nest->nodes, node);
        if (node_is_index(node) || node->kind == NODE_WITHIN)
            nest->has_wide_indices |= MAX(MAX(-node->low, node->high), node->value) > INT32_MAX / 2;
    }
}

// Nothing depends on which lane holds which column, and all that moves in vectors is bf16.
static bool can_work_in_pairs(const Nest *nest) {
    HLO_EACH (node, nest->nodes) {
        bool is_access = node->kind == NODE_LOAD || node->kind == NODE_STORE;
        if (node->varies & VARIES_LANE &&
            (is_access ? node->type != HLO_BF16 || node->access != ACCESS_CONTIGUOUS ||
                             node->operands.count > 1 + (node->kind == NODE_STORE)
                       : node_is_index(node)))
            return false;
    }
    return nest->width % (2 * nest->lanes) == 0;
}

static Nest build_nest(HloArena *arena, const NestSpec *spec, int first_column) {
    Nest nest;
    Loops loops = choose_loops(&nest, spec, first_column);
    if (nest.vectors > 1 && nest.columns % (nest.width * nest.vectors) != 0)
        return (Nest){.cycles = INFINITY};
    g_auto(Lowering) l = lowering_new(arena, &nest);
    for (int copy = 0; copy < spec->copies; copy++) {
        Position position = find_position(&l, spec, &loops, copy);
        lower_body(&l, spec, &position);
    }
    keep_needed_nodes(&l);
    nest.cycles = nest_estimate_cycles(&nest);
    nest.works_in_pairs = can_work_in_pairs(&nest);
    return nest;
}

// Tries each dimension as the first of the columns.
static void improve_nest(HloArena *arena, Nest *best, const NestSpec *spec) {
    bool has_tried = false;
    for (int d = 0; d < spec->space->rank - (spec->copies > 1); d++)
        if (spec->space->dims[d] > 1 && can_be_column(spec, d)) {
            Nest nest = build_nest(arena, spec, d);
            *best = nest.cycles < best->cycles ? nest : *best;
            has_tried = true;
        }
    if (!has_tried && best->cycles == INFINITY)
        *best = build_nest(arena, spec, 0);
}

static void improve_by_folds(HloArena *arena, Nest *best, NestSpec spec) {
    improve_nest(arena, best, &spec);
    if (spec.fold == FOLD_STEPS && reorderable_operation(spec.root) != HLO_OP_UNKNOWN) {
        spec.fold = FOLD_COLUMNS;
        improve_nest(arena, best, &spec);
    }
}

Nest nest_choose(HloArena *arena, NestSpec spec) {
    int last = spec.space->rank - 1;
    if (spec.root->opcode == HLO_OP_SCATTER)
        return build_nest(arena, &spec, scattered_rows(spec.root).length > 1 ? last : last + 1);
    Nest best = {.cycles = INFINITY};
    improve_by_folds(arena, &best, spec);
    if (best.cycles > CYCLES_IN_A_PART && last > 0 && spec.space->dims[last] > 1 &&
        spec.space->dims[last] <= MOST_COPIES && !is_reduced(&spec, last)) {
        spec.copies = (int)spec.space->dims[last];
        improve_by_folds(arena, &best, spec);
    }
    return best;
}
