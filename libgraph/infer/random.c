#include "libgraph/infer/infer-private.h"

const HloShape *infer_rng(Inference *in) {
    const HloShape *result = in->instruction->shape;
    if (!expect_declared_array(in) || !expect_attribute(in, HLO_ATTR_DISTRIBUTION))
        return NULL;
    int64_t distribution = attr_int(in, HLO_ATTR_DISTRIBUTION);
    if (distribution != HLO_RNG_UNIFORM && distribution != HLO_RNG_NORMAL)
        return infer_reject(in, "expected the distribution rng_uniform or rng_normal");
    const HloShape *bound = scalar(in, result->type);
    Kinds kinds = distribution == HLO_RNG_NORMAL ? FLOATS : PREDS | INTEGERS | FLOATS;
    return expect_operand(in, 0, bound) && expect_operand(in, 1, bound) &&
                   expect_kinds(in, 0, kinds)
               ? result
               : NULL;
}

// A key and a counter, which for Philox may have 128 bits.
static bool expect_generator_state(Inference *in) {
    return expect_type(in, 0, HLO_U64) && expect_rank(in, 0, 1, 1) &&
           expect_range(in, "the length of the state", operand(in, 0)->dims[0], 2, 3);
}

const HloShape *infer_rng_bit_generator(Inference *in) {
    const HloShape *result = in->instruction->shape;
    if (!expect_declared(in) || (!in->lenient && !expect_generator_state(in)))
        return NULL;
    if (in->lenient && hlo_shape_is_array(result)) // the next state is left out
        return result;
    HloType type = result->members.count == 2 ? result->members.at[1]->type : HLO_TUPLE;
    if (!hlo_type_is_integer(type) && !hlo_type_is_float(type))
        return infer_reject(in, "expected the result to be (state, integers or floats), found %s",
                            show_shape(in, result));
    return MAKE_TUPLE(in, operand(in, 0), result->members.at[1]);
}

const HloShape *infer_rng_state(Inference *in) {
    return hlo_shape_array(in->arena, HLO_U64, HLO_INTS(2));
}
