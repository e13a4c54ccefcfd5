// What a nest does at each position: it stores an element, or takes one into a reduction.
#include "executor/jit/loops/lowering-private.h"

#include "executor/passes/fusible-private.h"

static int first_result(const NestSpec *spec) {
    return spec->root->parent->parameters.count;
}

static void store_elements(Lowering *l, const NestSpec *spec, const Position *at) {
    const HloInstruction *root = spec->root, *source = root;
    Position to = *at;
    if (spec->is_piece) {
        int64_t dim = hlo_attr_ints(root, HLO_ATTR_DIMENSIONS).at[0];
        source = hlo_operand(root, spec->piece);
        to.index[dim] = index_scale_add(l, at->index[dim], 1, index_constant(l, spec->piece_start));
    } else if (root->opcode == HLO_OP_DYNAMIC_UPDATE_SLICE) {
        source = hlo_operand(root, 1);
        for (int d = 0; d < root->shape->rank; d++) {
            const Node *start = index_clamp(l, lower_scalar(l, hlo_operand(root, 2 + d)),
                                            root->shape->dims[d] - source->shape->dims[d]);
            to.index[d] = index_scale_add(l, start, 1, at->index[d]);
        }
    }
    position_finish(l, &to, root->shape);
    node_store(l, first_result(spec), root->shape, to.offset, lower_element(l, source, at),
               l->nest->tail);
}

// The columns lie within one window, so all of a row lands or none of it.
static void scatter_elements(Lowering *l, const NestSpec *spec, const Position *at) {
    const HloInstruction *scatter = spec->root;
    const HloShape *shape = scatter->shape;
    l->accumulated = first_result(spec);
    Position to = window_position(l, scatter, at, &l->nest->lands), row = to;
    row.index[shape->rank - 1] = index_constant(l, 0);
    position_finish(l, &row, shape);
    l->nest->target = row.offset;
    const Node *arguments[] = {node_load(l, l->accumulated, shape, &to),
                               lower_element(l, hlo_operand(scatter, 2), at)};
    const Node *combined;
    lower_function(l, scatter->called.at[0], arguments, &combined);
    node_store(l, l->accumulated, shape, to.offset, combined, l->nest->tail);
}

static const HloShape *first_result_shape(const NestSpec *spec) {
    const HloShape *result = spec->root->shape;
    return result->type == HLO_TUPLE ? result->members.at[0] : result;
}

static const Node *result_offset(Lowering *l, const NestSpec *spec, const Position *at) {
    Position to = {0};
    for (int d = 0, next = 0; d < spec->space->rank; d++)
        if (!is_reduced(spec, d))
            to.index[next++] = at->index[d];
    position_finish(l, &to, first_result_shape(spec));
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
static void reduce_in_any_order(Lowering *l, const NestSpec *spec, const Position *at) {
    const HloInstruction *reduce = spec->root;
    HloOpcode opcode = reorderable_operation(reduce);
    HloType type = running_type(reduce);
    bool folds_lanes = spec->fold == FOLD_COLUMNS;
    g_autoptr(HloLiteral) identity = reducer_identity(opcode, type);
    int number = l->nest->accumulators.count;
    const Node *running = accumulator_node(l, NODE_ACCUMULATOR, number, type, HLO_OP_UNKNOWN);
    const Node *next =
        lower_combination(l, reduce, running, lower_element(l, hlo_operand(reduce, 0), at));
    next = node_select(l, folds_lanes ? l->nest->tail : NULL, next, running);
    HLO_APPEND(l->arena, l->nest->accumulators,
               ((Accumulator){node_constant(l, identity), next, type}));
    const Node *initial = node_convert(l, lower_scalar(l, hlo_operand(reduce, 1)), type);
    const Node *total =
        accumulator_node(l, NODE_TOTAL, number, type, folds_lanes ? opcode : HLO_OP_UNKNOWN);
    node_store(l, first_result(spec), reduce->shape, result_offset(l, spec, at),
               node_convert(l, node_binary(l, opcode, initial, total), reduce->shape->type),
               folds_lanes ? NULL : l->nest->tail);
}

// Each lane is a result of its own, so any reducer will do.
static void reduce_in_order(Lowering *l, const NestSpec *spec, const Position *at) {
    const HloInstruction *reduce = spec->root;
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
        node_store(l, first_result(spec) + i, first_result_shape(spec), result_offset(l, spec, at),
                   accumulator_node(l, NODE_TOTAL, first + i, type, HLO_OP_UNKNOWN), l->nest->tail);
    }
}

void lower_body(Lowering *l, const NestSpec *spec, const Position *at) {
    if (spec->root->opcode == HLO_OP_SCATTER)
        scatter_elements(l, spec, at);
    else if (spec->fold == FOLD_NONE)
        store_elements(l, spec, at);
    else if (reorderable_operation(spec->root) != HLO_OP_UNKNOWN)
        reduce_in_any_order(l, spec, at);
    else
        reduce_in_order(l, spec, at);
}
