// Activations, and the losses that are built on them.
#include "tfgraph/import/importer-private.h"

HloInstruction *convert_relu(Node *node) {
    return binary_with(node, HLO_OP_MAXIMUM, input(node, 0), 0);
}

HloInstruction *convert_relu6(Node *node) {
    HloInstruction *x = input(node, 0);
    return hlo_build_clamp(node->b, number_like(node, x, 0), x, number_like(node, x, 6));
}

static HloInstruction *unless_positive(Node *node, HloInstruction *x, HloInstruction *otherwise) {
    return selected(node, compared_with(node, HLO_GT, x, 0), x, otherwise);
}

HloInstruction *convert_leaky_relu(Node *node) {
    HloInstruction *x = input(node, 0);
    return unless_positive(node, x,
                           binary_with(node, HLO_OP_MULTIPLY, x, attr_float(node, "alpha", 0.2)));
}

HloInstruction *convert_elu(Node *node) {
    HloInstruction *x = input(node, 0);
    return unless_positive(node, x, unary(node, HLO_OP_EXPONENTIAL_MINUS_ONE, x));
}

HloInstruction *convert_selu(Node *node) {
    const double alpha = 1.6732632423543772, scale = 1.0507009873554805;
    HloInstruction *x = widened(node, input(node, 0));
    HloInstruction *negative =
        binary_with(node, HLO_OP_MULTIPLY, unary(node, HLO_OP_EXPONENTIAL_MINUS_ONE, x), alpha);
    return converted(node,
                     binary_with(node, HLO_OP_MULTIPLY, unless_positive(node, x, negative), scale),
                     type_of(input(node, 0)));
}

// As max(x, 0) + log1p(exp(-|x|)), which cannot overflow.
HloInstruction *convert_softplus(Node *node) {
    HloInstruction *x = widened(node, input(node, 0));
    HloInstruction *decay =
        unary(node, HLO_OP_EXPONENTIAL, unary(node, HLO_OP_NEGATE, unary(node, HLO_OP_ABS, x)));
    HloInstruction *result = binary(node, HLO_OP_ADD, binary_with(node, HLO_OP_MAXIMUM, x, 0),
                                    unary(node, HLO_OP_LOG_PLUS_ONE, decay));
    return converted(node, result, type_of(input(node, 0)));
}

HloInstruction *convert_softsign(Node *node) {
    HloInstruction *x = input(node, 0);
    return binary(node, HLO_OP_DIVIDE, x,
                  binary_with(node, HLO_OP_ADD, unary(node, HLO_OP_ABS, x), 1));
}

static HloInstruction *along_rows(Node *node, HloOpcode opcode, HloInstruction *x) {
    return reduced(node, opcode, x, HLO_INTS(rank_of(x) - 1));
}

// Applies `opcode` to each element of `x` and its row's number in `by_row`.
static HloInstruction *against_rows(Node *node, HloOpcode opcode, HloInstruction *x,
                                    HloInstruction *by_row) {
    HloInts places = view(range_of(node, 0, rank_of(by_row)));
    return binary(node, opcode, x, hlo_build_broadcast(node->b, by_row, dims_of(x), places));
}

static HloInstruction *shifted_logits(Node *node) {
    HloInstruction *x = widened(node, input(node, 0));
    expect_rank(node, x, 1, HLO_MAX_RANK);
    return against_rows(node, HLO_OP_SUBTRACT, x, along_rows(node, HLO_OP_MAXIMUM, x));
}

HloInstruction *convert_softmax(Node *node) {
    HloInstruction *weights = unary(node, HLO_OP_EXPONENTIAL, shifted_logits(node));
    HloInstruction *totals = along_rows(node, HLO_OP_ADD, weights);
    return converted(node, against_rows(node, HLO_OP_DIVIDE, weights, totals),
                     type_of(input(node, 0)));
}

static HloInstruction *log_probabilities(Node *node) {
    HloInstruction *logits = shifted_logits(node);
    HloInstruction *totals = along_rows(node, HLO_OP_ADD, unary(node, HLO_OP_EXPONENTIAL, logits));
    return against_rows(node, HLO_OP_SUBTRACT, logits, unary(node, HLO_OP_LOG, totals));
}

HloInstruction *convert_log_softmax(Node *node) {
    return converted(node, log_probabilities(node), type_of(input(node, 0)));
}

// The loss of each row, then its gradient. Labels are probabilities, or else a class for each row.
HloInstruction *convert_cross_entropy(Node *node) {
    HloInstruction *logs = log_probabilities(node), *labels = input(node, 1), *terms;
    if (!expect_rank(node, logs, 2, 2))
        return NULL;
    if (hlo_type_is_integer(type_of(labels))) {
        labels = compared(node, HLO_EQ, hlo_build_iota(node->b, type_of(labels), dims_of(logs), 1),
                          hlo_build_broadcast(node->b, labels, dims_of(logs), HLO_INTS(0)));
        terms = selected(node, labels, logs, number_like(node, logs, 0));
    } else {
        terms = binary(node, HLO_OP_MULTIPLY, widened(node, labels), logs);
    }
    HloInstruction *loss = unary(node, HLO_OP_NEGATE, along_rows(node, HLO_OP_ADD, terms));
    HloInstruction *gradient = binary(node, HLO_OP_SUBTRACT, unary(node, HLO_OP_EXPONENTIAL, logs),
                                      converted(node, labels, type_of(logs)));
    add_output(node, converted(node, loss, type_of(input(node, 0))));
    add_output(node, converted(node, gradient, type_of(input(node, 0))));
    return NULL;
}

HloInstruction *convert_l2_loss(Node *node) {
    HloInstruction *x = widened(node, input(node, 0));
    HloInstruction *sum = reduced(node, HLO_OP_ADD, binary(node, HLO_OP_MULTIPLY, x, x),
                                  view(range_of(node, 0, rank_of(x))));
    return converted(node, binary_with(node, HLO_OP_DIVIDE, sum, 2), type_of(input(node, 0)));
}
