// The loops of a fusion. The columns of a nest are some trailing dimensions taken as one; more of
// them fill vectors better, but may scatter a load, so each choice is built and the cheapest kept.
#include "executor/jit/loops/lowering-private.h"

#include "executor/passes/fusible-private.h"

#include <math.h>

enum {
    MOST_EXACT_LANES = 4, // so few columns get a vector of just their size, and no mask
    MOST_COPIES = 7,
    MOST_SHORT_BODY = 12,    // instructions in a reduction that is worth four accumulators
    CYCLES_IN_A_PART = 6000, // below this, another thread would arrive too late to help
};

typedef struct {
    int64_t at[HLO_MAX_RANK];
    int count;
} Dims;

typedef struct {
    Dims rows, columns, steps;
} Loops;

// What one nest is to do.
typedef struct {
    const HloInstruction *root;
    const HloShape *space; // whose elements the loops visit
    bool is_piece;         // of a concatenate, whose operands each get a nest
    int piece;
    int64_t piece_start;
    Fold fold;
    int lanes;
    // A short last dimension, such as a point's coordinates, is written out this many times; or 1.
    // A reduction then has accumulators for each, and any other nest takes whole points in a turn.
    int copies;
} Job;

static HloInts as_ints(const Dims *dims) {
    return (HloInts){dims->at, dims->count};
}

static int64_t count_elements(const HloShape *shape, const Dims *dims) {
    int64_t count = 1;
    HLO_EACH (dim, *dims)
        count *= shape->dims[dim];
    return count;
}

static bool is_reduced(const Job *job, int dim) {
    return job->fold != FOLD_NONE &&
           hlo_ints_find(hlo_attr_ints(job->root, HLO_ATTR_DIMENSIONS), dim) >= 0;
}

// Columns are reduced dimensions where the nest folds them, and otherwise kept ones.
static bool can_be_column(const Job *job, int dim) {
    return is_reduced(job, dim) == (job->fold == FOLD_COLUMNS);
}

static int choose_width(const Job *job, int64_t columns) {
    if (job->copies > 1)
        return (int)MIN(lanes_in_a_register(job->space->type, job->lanes),
                        1L << g_bit_storage(columns - 1));
    bool is_short = job->root->parent->instructions.count <= MOST_SHORT_BODY;
    // Each addition waits for the last one in its lane, so a reduction runs several vectors
    // abreast.
    for (int abreast = is_short ? 4 : 2; job->fold != FOLD_NONE && abreast > 1; abreast /= 2)
        if (columns % (abreast * job->lanes) == 0 || columns >= 8 * abreast * job->lanes)
            return abreast * job->lanes;
    if (job->space->type == HLO_BF16 && columns % (2 * job->lanes) == 0)
        return 2 * job->lanes;
    if (columns <= MOST_EXACT_LANES && job->fold != FOLD_COLUMNS)
        return (int)columns;
    int width = 1;
    while (width < job->lanes && width < columns)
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
        l->tail = node_intern(
            l, &(Node){NODE_WITHIN, HLO_PRED, .value = nest->columns, .operands = {&index, 1}});
    return index;
}

// Sizes the loops, with the dimensions from `first_column` on as columns where they can be.
static Loops choose_loops(Nest *nest, const Job *job, int first_column) {
    Loops loops = {0};
    bool writes_out_last = job->copies > 1 && job->fold != FOLD_NONE;
    for (int d = 0; d < job->space->rank - writes_out_last; d++) {
        Dims *loop = d >= first_column && can_be_column(job, d) ? &loops.columns
                     : is_reduced(job, d)                       ? &loops.steps
                                                                : &loops.rows;
        loop->at[loop->count++] = d;
    }
    *nest = (Nest){
        count_elements(job->space, &loops.rows),      count_elements(job->space, &loops.columns),
        count_elements(job->space, &loops.steps),     job->lanes,
        .vectors = writes_out_last ? 1 : job->copies, .fold = job->fold};
    nest->width = choose_width(job, nest->columns);
    return loops;
}

static Position find_position(Lowering *l, const Job *job, const Loops *loops, int copy) {
    const Nest *nest = l->nest;
    Position position = {0};
    if (job->copies > nest->vectors)
        position.index[job->space->rank - 1] = index_constant(l, copy);
    position_spread(l, &position, job->space, as_ints(&loops->columns),
                    open_columns(l, copy % nest->vectors));
    position_spread(l, &position, job->space, as_ints(&loops->rows),
                    index_variable(l, VARIES_ROW, nest->rows));
    position_spread(l, &position, job->space, as_ints(&loops->steps),
                    index_variable(l, VARIES_STEP, nest->steps));
    position_finish(l, &position, job->space);
    position.guard = l->tail;
    return position;
}

static int first_result(const Job *job) {
    return job->root->parent->parameters.count;
}

static void store_elements(Lowering *l, const Job *job, const Position *at) {
    const HloInstruction *root = job->root, *source = root;
    Position to = *at;
    if (job->is_piece) {
        int64_t dim = hlo_attr_ints(root, HLO_ATTR_DIMENSIONS).at[0];
        source = hlo_operand(root, job->piece);
        to.index[dim] = index_scale_add(l, at->index[dim], 1, index_constant(l, job->piece_start));
    } else if (root->opcode == HLO_OP_DYNAMIC_UPDATE_SLICE) {
        source = hlo_operand(root, 1);
        for (int d = 0; d < root->shape->rank; d++) {
            const Node *start = index_clamp(l, lower_scalar(l, hlo_operand(root, 2 + d)),
                                            root->shape->dims[d] - source->shape->dims[d]);
            to.index[d] = index_scale_add(l, start, 1, at->index[d]);
        }
    }
    position_finish(l, &to, root->shape);
    node_store(l, first_result(job), root->shape, to.offset, lower_element(l, source, at), l->tail);
}

static const HloShape *first_result_shape(const Job *job) {
    const HloShape *result = job->root->shape;
    return result->type == HLO_TUPLE ? result->members.at[0] : result;
}

static const Node *result_offset(Lowering *l, const Job *job, const Position *at) {
    Position to = {0};
    for (int d = 0, next = 0; d < job->space->rank; d++)
        if (!is_reduced(job, d))
            to.index[next++] = at->index[d];
    position_finish(l, &to, first_result_shape(job));
    return to.offset;
}

static const Node *accumulator_node(Lowering *l, NodeKind kind, int number, HloType type,
                                    HloOpcode fold) {
    unsigned lanes = l->nest->width > 1 && fold == HLO_OP_UNKNOWN ? VARIES_LANE : 0;
    return node_intern(
        l, &(Node){kind, type, fold, .value = number,
                   .varies = lanes | (kind == NODE_TOTAL ? VARIES_FINISHED : VARIES_RUNNING)});
}

// Along columns, each lane sums its own share of a row, and the lanes are combined at the end. The
// initial value comes last, so that a large one does not swallow small terms.
static void reduce_in_any_order(Lowering *l, const Job *job, const Position *at) {
    const HloInstruction *reduce = job->root;
    HloOpcode opcode = reorderable_operation(reduce);
    HloType type = running_type(reduce);
    bool folds_lanes = job->fold == FOLD_COLUMNS;
    g_autoptr(HloLiteral) identity = reducer_identity(opcode, type);
    int number = l->nest->accumulators.count;
    const Node *running = accumulator_node(l, NODE_ACCUMULATOR, number, type, HLO_OP_UNKNOWN);
    const Node *next =
        lower_combination(l, reduce, running, lower_element(l, hlo_operand(reduce, 0), at));
    next = node_select(l, folds_lanes ? l->tail : NULL, next, running);
    HLO_APPEND(l->arena, l->nest->accumulators,
               ((Accumulator){node_constant(l, identity), next, type}));
    const Node *initial = node_convert(l, lower_scalar(l, hlo_operand(reduce, 1)), type);
    const Node *total =
        accumulator_node(l, NODE_TOTAL, number, type, folds_lanes ? opcode : HLO_OP_UNKNOWN);
    node_store(l, first_result(job), reduce->shape, result_offset(l, job, at),
               node_convert(l, node_binary(l, opcode, initial, total), reduce->shape->type),
               folds_lanes ? NULL : l->tail);
}

// Each lane is a result of its own, so any reducer will do.
static void reduce_in_order(Lowering *l, const Job *job, const Position *at) {
    const HloInstruction *reduce = job->root;
    int count = reduce->operands.count / 2, first = l->nest->accumulators.count;
    const Node **arguments = HLO_NEW(l->arena, const Node *, 2 * count),
               **next = HLO_NEW(l->arena, const Node *, count);
    for (int i = 0; i < count; i++) {
        arguments[count + i] = lower_element(l, hlo_operand(reduce, i), at);
        arguments[i] = accumulator_node(l, NODE_ACCUMULATOR, first + i, arguments[count + i]->type,
                                        HLO_OP_UNKNOWN);
    }
    lower_function(l, reduce->called.at[0], arguments, next);
    for (int i = 0; i < count; i++) {
        HloType type = arguments[i]->type;
        const Node *initial = lower_scalar(l, hlo_operand(reduce, count + i));
        HLO_APPEND(l->arena, l->nest->accumulators, ((Accumulator){initial, next[i], type}));
        node_store(l, first_result(job) + i, first_result_shape(job), result_offset(l, job, at),
                   accumulator_node(l, NODE_TOTAL, first + i, type, HLO_OP_UNKNOWN), l->tail);
    }
}

static void keep_needed_nodes(Lowering *l) {
    Nest *nest = l->nest;
    nest->id_count = (int)l->order->len;
    g_autofree bool *needed = g_new0(bool, nest->id_count);
    HLO_EACH (accumulator, nest->accumulators)
        needed[accumulator.initial->id] = needed[accumulator.next->id] = true;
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

static Nest build_nest(HloArena *arena, const Job *job, int first_column) {
    Nest nest;
    Loops loops = choose_loops(&nest, job, first_column);
    if (nest.vectors > 1 && nest.columns % (nest.width * nest.vectors) != 0)
        return (Nest){.cycles = INFINITY};
    g_auto(Lowering) l = lowering_new(arena, &nest);
    for (int copy = 0; copy < job->copies; copy++) {
        Position position = find_position(&l, job, &loops, copy);
        if (job->fold == FOLD_NONE)
            store_elements(&l, job, &position);
        else if (reorderable_operation(job->root) != HLO_OP_UNKNOWN)
            reduce_in_any_order(&l, job, &position);
        else
            reduce_in_order(&l, job, &position);
    }
    keep_needed_nodes(&l);
    nest.cycles = nest_estimate_cycles(&nest);
    nest.works_in_pairs = can_work_in_pairs(&nest);
    return nest;
}

// Tries each dimension as the first of the columns.
static void improve_nest(HloArena *arena, Nest *best, const Job *job) {
    bool has_tried = false;
    for (int d = 0; d < job->space->rank - (job->copies > 1); d++)
        if (job->space->dims[d] > 1 && can_be_column(job, d)) {
            Nest nest = build_nest(arena, job, d);
            *best = nest.cycles < best->cycles ? nest : *best;
            has_tried = true;
        }
    if (!has_tried && best->cycles == INFINITY)
        *best = build_nest(arena, job, 0);
}

static void improve_by_folds(HloArena *arena, Nest *best, Job job) {
    improve_nest(arena, best, &job);
    if (job.fold == FOLD_STEPS && reorderable_operation(job.root) != HLO_OP_UNKNOWN) {
        job.fold = FOLD_COLUMNS;
        improve_nest(arena, best, &job);
    }
}

static void add_best_nest(HloArena *arena, LoopKernel *kernel, Job job) {
    Nest best = {.cycles = INFINITY};
    improve_by_folds(arena, &best, job);
    int last = job.space->rank - 1;
    if (best.cycles > CYCLES_IN_A_PART && last > 0 && job.space->dims[last] > 1 &&
        job.space->dims[last] <= MOST_COPIES && !is_reduced(&job, last)) {
        job.copies = (int)job.space->dims[last];
        improve_by_folds(arena, &best, job);
    }
    HLO_APPEND(arena, kernel->nests, best);
}

// The result may take an operand's memory if each element is read just where it is then written.
static void find_overwritable(LoopKernel *kernel) {
    const HloComputation *computation = kernel->computation;
    const Nest *nest = &kernel->nests.at[0];
    if (kernel->nests.count > 1 || nest->fold != FOLD_NONE)
        return;
    const Node *store = nest->nodes.at[nest->nodes.count - 1];
    HLO_EACH (parameter, computation->parameters)
        kernel->may_overwrite[parameter->parameter_number] =
            parameter->shape->bytes == computation->root->shape->bytes &&
            parameter->shape->elements == computation->root->shape->elements;
    bool stores_once = nest->rows == 1 && nest->columns <= nest->width;
    HLO_EACH (node, nest->nodes)
        if (node->kind == NODE_LOAD && !stores_once &&
            (node->operands.at[0] != store->operands.at[0] || node->access != store->access ||
             nest->vectors > 1))
            kernel->may_overwrite[node->value] = false;
}

static LoopKernel *new_kernel(HloArena *arena, const HloComputation *computation) {
    const HloShape *result = computation->root->shape;
    LoopKernel *kernel = HLO_NEW(arena, LoopKernel, 1);
    kernel->computation = computation;
    kernel->array_count = computation->parameters.count + (int)result->leaves;
    kernel->array_elements = HLO_NEW(arena, int64_t, computation->parameters.count);
    kernel->pieces = HLO_NEW(arena, int64_t, kernel->array_count);
    kernel->may_overwrite = HLO_NEW(arena, bool, computation->parameters.count);
    kernel->updated = computation->root->opcode == HLO_OP_DYNAMIC_UPDATE_SLICE
                          ? hlo_operand(computation->root, 0)->parameter_number
                          : -1;
    HLO_EACH (parameter, computation->parameters)
        kernel->array_elements[parameter->parameter_number] = parameter->shape->elements;
    return kernel;
}

LoopKernel *lower_fusion(HloArena *arena, const HloInstruction *fusion, int lanes) {
    LoopKernel *kernel = new_kernel(arena, fusion->called.at[0]);
    const HloInstruction *root = kernel->computation->root;
    Job job = {root, root->shape, .lanes = lanes, .copies = 1};
    // Pieces that interleave in memory are better chosen among than stored one by one.
    job.is_piece = root->opcode == HLO_OP_CONCATENATE &&
                   (fusion_role(root) == ROLE_ROOT ||
                    hlo_attr_ints(root, HLO_ATTR_DIMENSIONS).at[0] < root->shape->rank - 1);
    if (job.is_piece) {
        for (; job.piece < root->operands.count; job.piece++) {
            job.space = hlo_operand(root, job.piece)->shape;
            add_best_nest(arena, kernel, job);
            job.piece_start += job.space->dims[hlo_attr_ints(root, HLO_ATTR_DIMENSIONS).at[0]];
        }
    } else {
        bool is_reduction = root->opcode == HLO_OP_REDUCE && fusion_role(root) == ROLE_ROOT;
        if (is_reduction || kernel->updated >= 0)
            job.space = hlo_operand(root, is_reduction ? 0 : 1)->shape;
        job.fold = is_reduction ? FOLD_STEPS : FOLD_NONE;
        add_best_nest(arena, kernel, job);
    }
    find_overwritable(kernel);

    double cycles = 0;
    int64_t most_pieces = 1;
    HLO_EACH (nest, kernel->nests) {
        cycles += nest.cycles;
        HLO_EACH (node, nest.nodes)
            if (node->kind == NODE_LOAD || node->kind == NODE_STORE)
                kernel->pieces[node->value] =
                    common_divisor(kernel->pieces[node->value], node->pieces);
        most_pieces =
            MAX(most_pieces, nest_splits_rows(&nest) ? nest.rows : nest_vector_count(&nest));
    }
    kernel->most_parts =
        (int)CLAMP(MIN(cycles / CYCLES_IN_A_PART, (double)most_pieces), 1, UINT16_MAX);
    kernel->runs_in_parts = kernel->most_parts > 1;
    return kernel;
}
