// Operations that hold values or pass them on.
#include "libgraph/infer/infer-private.h"

#include "libgraph/text.h"

// Tuples share their members, so without a limit a few instructions whose shapes are left out
// could describe a value too large to print or compare.
enum { MOST_INFERRED_MEMBERS = 1 << 20 };

const HloShape *infer_declared(Inference *in) {
    return expect_declared(in) ? in->instruction->shape : NULL;
}

const HloShape *infer_constant(Inference *in) {
    const HloLiteral *literal = in->instruction->literal;
    const HloShape *shape = infer_declared(in);
    if (!shape || !literal || hlo_literal_fits(literal, shape))
        return shape;
    g_autofree char *found = hlo_literal_shape_to_string(literal);
    return infer_reject(in, "expected the value to be %s, found %s", show_shape(in, shape), found);
}

const HloShape *infer_identity(Inference *in) {
    return operand(in, 0);
}

// Takes the members of `shape`, at every depth, from `budget`, until that runs out.
static bool members_fit(const HloShape *shape, int64_t *budget) {
    *budget -= shape->members.count;
    for (int i = 0; *budget >= 0 && shape->depth > 1 && i < shape->members.count; i++)
        members_fit(shape->members.at[i], budget);
    return *budget >= 0;
}

const HloShape *infer_tuple(Inference *in) {
    const HloShape *tuple = make_tuple(in, list_operands(in), operand_count(in));
    int64_t budget = MOST_INFERRED_MEMBERS + operand_count(in);
    if (!tuple || in->instruction->shape || members_fit(tuple, &budget))
        return tuple;
    hlo_instruction_fail(in->instruction, in->error, HLO_ERROR_LIMIT,
                         "the tuple has more nested members than the limit of %d",
                         MOST_INFERRED_MEMBERS);
    return NULL;
}

const HloShape *infer_get_tuple_element(Inference *in) {
    const HloShape *tuple = operand(in, 0);
    int64_t index = attr_int(in, HLO_ATTR_INDEX);
    return expect_tuple(in, 0, 1) && expect_attribute(in, HLO_ATTR_INDEX) &&
                   expect_range(in, "index", index, 0, tuple->members.count - 1)
               ? tuple->members.at[index]
               : NULL;
}

const HloShape *infer_tuple_select(Inference *in) {
    return expect_operand(in, 0, scalar(in, HLO_PRED)) && expect_operand(in, 2, operand(in, 1))
               ? join_dynamic(in, operand(in, 1), operand(in, 2))
               : NULL;
}

const HloShape *infer_after_all(Inference *in) {
    const HloShape *token = scalar(in, HLO_TOKEN);
    for (int place = 0; place < operand_count(in); place++)
        if (!expect_operand(in, place, token))
            return NULL;
    return token;
}

const HloShape *infer_add_dependency(Inference *in) {
    return expect_operand(in, 1, scalar(in, HLO_TOKEN)) ? operand(in, 0) : NULL;
}

const HloShape *infer_copy_start(Inference *in) {
    return MAKE_TUPLE(in, operand(in, 0), operand(in, 0), scalar(in, HLO_U32));
}

// An operation in flight keeps its result as the second member. Loops may carry it from its start.
const HloShape *infer_done(Inference *in) {
    if (!expect_tuple(in, 0, 2))
        return NULL;
    const HloShape *const *members = operand(in, 0)->members.at;
    bool is_copy = in->instruction->opcode == HLO_OP_COPY_DONE;
    return !is_copy || expect_shape(in, "the copy's destination", members[0], members[1])
               ? members[1]
               : NULL;
}
