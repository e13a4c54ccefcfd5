// Operations that leave the program. Tokens put them in order.
#include "libgraph/infer/infer-private.h"

static const HloShape *token(Inference *in) {
    return scalar(in, HLO_TOKEN);
}

// What comes in from outside is the first member of the result.
static const HloShape *declared_data(Inference *in) {
    const HloShape *declared = in->instruction->shape;
    if (!expect_declared(in) || !expect_operand(in, 0, token(in)))
        return NULL;
    return declared->members.count > 0 ? declared->members.at[0] : declared;
}

static const HloShape *transfer_of(Inference *in, const HloShape *data) {
    return MAKE_TUPLE(in, data, scalar(in, HLO_U32), token(in));
}

static bool expect_transfer(Inference *in) {
    if (!expect_tuple(in, 0, 3))
        return false;
    const HloShape *expected = transfer_of(in, operand(in, 0)->members.at[0]);
    return expected && expect_operand(in, 0, expected);
}

const HloShape *infer_custom_call(Inference *in) {
    return expect_attribute(in, HLO_ATTR_CUSTOM_CALL_TARGET) ? infer_declared(in) : NULL;
}

const HloShape *infer_infeed(Inference *in) {
    const HloShape *data = declared_data(in);
    return MAKE_TUPLE(in, data, token(in));
}

const HloShape *infer_outfeed(Inference *in) {
    return expect_operand(in, 1, token(in)) ? token(in) : NULL;
}

const HloShape *infer_send(Inference *in) {
    return expect_operand(in, 1, token(in)) ? transfer_of(in, operand(in, 0)) : NULL;
}

const HloShape *infer_send_done(Inference *in) {
    return expect_transfer(in) ? token(in) : NULL;
}

const HloShape *infer_recv(Inference *in) {
    return transfer_of(in, declared_data(in));
}

const HloShape *infer_recv_done(Inference *in) {
    return expect_transfer(in) ? MAKE_TUPLE(in, operand(in, 0)->members.at[0], token(in)) : NULL;
}
