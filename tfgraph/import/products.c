// Matrix products. A batched one is an Einsum, in which each dimension has a label: a letter's
// code or, for the dimensions of an ellipsis, their distance from its end as a negative number.
#include "tfgraph/import/importer-private.h"

typedef struct {
    HloInstruction *value;
    Ints labels;
} Term;

static bool has_label(Ints labels, int64_t label) {
    return hlo_ints_find(view(labels), label) >= 0;
}

// Spreads any ellipsis over as many dimensions as make up `rank`.
static Ints parse_labels(Node *node, const char *text, int rank) {
    const char *ellipsis = strstr(text, "...");
    int hidden = rank - ((int)strlen(text) - 3);
    Ints labels = {0};
    for (const char *c = text; *c; c++) {
        if (c != ellipsis) {
            push(node, &labels, (unsigned char)*c);
            continue;
        }
        for (int distance = hidden; distance > 0; distance--)
            push(node, &labels, -distance);
        c += 2;
    }
    if (labels.count != rank)
        node_fail(node, "the labels '%s' do not suit an array of rank %d", text, rank);
    return labels;
}

static void sum_away(Node *node, Term *term, int dim) {
    term->value = reduced(node, HLO_OP_ADD, term->value, HLO_INTS(dim));
    term->labels = with_removed(node, view(term->labels), dim);
}

// Leaves each label once, by keeping the diagonal.
static void take_diagonals(Node *node, Term *term) {
    for (int d = term->labels.count - 1; d > 0 && !failed(node); d--) {
        int first = hlo_ints_find(view(term->labels), term->labels.at[d]);
        if (first == d)
            continue;
        HloInts dims = dims_of(term->value);
        if (dims.at[first] != dims.at[d])
            node_fail(node, "a repeated label has two sizes in %s", shape_text(node, term->value));
        HloInstruction *on_diagonal =
            compared(node, HLO_EQ, hlo_build_iota(node->b, HLO_S64, dims, first),
                     hlo_build_iota(node->b, HLO_S64, dims, d));
        term->value = selected(node, on_diagonal, term->value, number_like(node, term->value, 0));
        sum_away(node, term, d);
    }
}

// Drops the dimensions that are broadcast against `other`, and sums those that nothing else has.
static void drop_lone_dims(Node *node, Term *term, const Term *other, Ints result) {
    for (int d = term->labels.count - 1; d >= 0 && !failed(node); d--) {
        int64_t label = term->labels.at[d];
        int twin = hlo_ints_find(view(other->labels), label);
        if (twin < 0 && !has_label(result, label)) {
            sum_away(node, term, d);
        } else if (twin >= 0 && label < 0 && term->value->shape->dims[d] == 1 &&
                   other->value->shape->dims[twin] != 1) {
            term->value =
                reshaped(node, term->value, view(with_removed(node, dims_of(term->value), d)));
            term->labels = with_removed(node, view(term->labels), d);
        }
    }
}

static Term multiply(Node *node, Term x, Term y, Ints result) {
    Ints batch[2] = {0}, contracting[2] = {0}, labels = {0};
    for (int d = 0; d < x.labels.count; d++) {
        int twin = hlo_ints_find(view(y.labels), x.labels.at[d]);
        if (twin < 0)
            continue;
        bool is_batch = has_label(result, x.labels.at[d]);
        push(node, is_batch ? &batch[0] : &contracting[0], d);
        push(node, is_batch ? &batch[1] : &contracting[1], twin);
        if (is_batch)
            push(node, &labels, x.labels.at[d]);
    }
    HLO_EACH (label, x.labels)
        if (!has_label(y.labels, label))
            push(node, &labels, label);
    HLO_EACH (label, y.labels)
        if (!has_label(x.labels, label))
            push(node, &labels, label);
    HloDotSpec spec = {view(contracting[0]), view(contracting[1]), view(batch[0]), view(batch[1])};
    return (Term){hlo_build_dot(node->b, x.value, y.value, &spec), labels};
}

// `texts` holds the labels of each of the one or two operands, and then those of the result.
static HloInstruction *einsum(Node *node, HloInstruction *const *operands, int count,
                              const char *const *texts) {
    Term terms[2] = {0};
    int hidden = 0;
    for (int i = 0; i < count; i++) {
        terms[i] = (Term){operands[i], parse_labels(node, texts[i], rank_of(operands[i]))};
        HLO_EACH (label, terms[i].labels)
            hidden = MAX(hidden, (int)-label);
        take_diagonals(node, &terms[i]);
    }
    int rank = (int)strlen(texts[count]) + (strstr(texts[count], "...") ? hidden - 3 : 0);
    Ints result = parse_labels(node, texts[count], rank);
    for (int i = 0; i < count; i++)
        drop_lone_dims(node, &terms[i], &terms[1 - i], result);
    Term product = count == 2 ? multiply(node, terms[0], terms[1], result) : terms[0];
    Ints order = {0};
    HLO_EACH (label, result) {
        int dim = hlo_ints_find(view(product.labels), label);
        if (dim < 0 || has_label(order, dim))
            return node_unsupported(node, "each label of '%s' must be there once, and in an input",
                                    texts[count]);
        push(node, &order, dim);
    }
    return transposed(node, product.value, view(order));
}

HloInstruction *convert_einsum(Node *node) {
    const char *equation = attr_string(node, "equation", "");
    g_autoptr(GString) list = g_string_new(equation);
    g_string_replace(list, " ", "", 0);
    unsigned arrows = g_string_replace(list, "->", ",", 0);
    g_auto(GStrv) texts = g_strsplit(list->str, ",", 0);
    int count = node->inputs.count;
    if (arrows != 1 || count < 1 || count > 2 || (int)g_strv_length(texts) != count + 1)
        return node_fail(node, "the equation '%s' does not suit %d inputs", equation, count);
    return einsum(node, node->inputs.at, count, (const char *const *)texts);
}

HloInstruction *convert_mat_mul(Node *node) {
    HloInstruction *x = input(node, 0), *y = input(node, 1);
    if (!expect_rank(node, x, 2, 2) || !expect_rank(node, y, 2, 2))
        return NULL;
    HloDotSpec spec = {HLO_INTS(attr_bool(node, "transpose_a", false) ? 0 : 1),
                       HLO_INTS(attr_bool(node, "transpose_b", false) ? 1 : 0)};
    return hlo_build_dot(node->b, x, y, &spec);
}

HloInstruction *convert_batch_mat_mul(Node *node) {
    bool adjoint[] = {attr_bool(node, "adj_x", false), attr_bool(node, "adj_y", false)};
    const char *texts[] = {adjoint[0] ? "...ki" : "...ik", adjoint[1] ? "...jk" : "...kj", "...ij"};
    HloInstruction *operands[2];
    for (int i = 0; i < 2; i++) {
        HloInstruction *x = input(node, i);
        if (!expect_rank(node, x, 2, HLO_MAX_RANK))
            return NULL;
        x = converted(node, x, attr_type(node, "Tout", type_of(x)));
        operands[i] = adjoint[i] ? conjugated(node, x) : x;
    }
    return einsum(node, operands, 2, texts);
}
