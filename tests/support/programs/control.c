// Random calls, loops and conditionals. Each takes a tuple and gives one of the same shape.
#include "tests/support/programs/generator.h"

enum { MOST_MEMBERS = 4, MOST_DEPTH = 2 };

// The first member counts the turns of a loop.
static HloInstruction *any_state(Generator *g, HloInstruction *x) {
    HloInstruction *members[MOST_MEMBERS] = {hlo_build_scalar(g->b, HLO_S32, 0), x};
    int count = 2 + below(g, MOST_MEMBERS - 1);
    for (int i = 2; i < count; i++)
        members[i] = one_in(g, 2) ? value_like(g, x) : any_value(g);
    return hlo_build_tuple(g->b, members, count);
}

static HloInstruction *next_member(Generator *g, HloInstruction *member) {
    switch (below(g, 4)) {
    case 0: return member;
    case 1: return any_update(g, member);
    case 2: return any_binary(g, member);
    default: return value_like(g, member);
    }
}

static HloComputation *any_body(Generator *outer, const HloShape *shape) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    Generator inner = {outer->b,         outer->rand,      values,
                       outer->depth + 1, outer->favourite, outer->is_large},
              *g = &inner;
    hlo_builder_begin(g->b, "body");
    HloInstruction *state = hlo_build_parameter(g->b, shape, NULL), *members[MOST_MEMBERS];
    for (int i = 0; i < shape->members.count; i++)
        g_ptr_array_add(values, hlo_build_get_tuple_element(g->b, state, i));
    add_operations(g, below(g, 5));
    members[0] =
        hlo_build_binary(g->b, HLO_OP_ADD, values->pdata[0], hlo_build_scalar(g->b, HLO_S32, 1));
    for (int i = 1; i < shape->members.count; i++)
        members[i] = next_member(g, values->pdata[i]);
    return hlo_builder_end(g->b, hlo_build_tuple(g->b, members, shape->members.count));
}

// Adds all the members to the values, but for the one that it returns.
static HloInstruction *unpack(Generator *g, HloInstruction *state) {
    for (int i = 2; i < state->shape->members.count; i++)
        g_ptr_array_add(g->values, hlo_build_get_tuple_element(g->b, state, i));
    return hlo_build_get_tuple_element(g->b, state, 1);
}

HloInstruction *any_call(Generator *g, HloInstruction *x) {
    if (g->depth == MOST_DEPTH)
        return NULL;
    HloInstruction *state = any_state(g, x);
    HloComputation *callee = any_body(g, state->shape);
    for (int times = 1 + below(g, 2); times > 0; times--)
        state = hlo_build_call(g->b, callee, HLO_OPERANDS(state));
    return unpack(g, state);
}

HloInstruction *any_loop(Generator *g, HloInstruction *x) {
    if (g->depth == MOST_DEPTH)
        return NULL;
    HloInstruction *state = any_state(g, x);
    hlo_builder_begin(g->b, "condition");
    HloInstruction *turn =
        hlo_build_get_tuple_element(g->b, hlo_build_parameter(g->b, state->shape, NULL), 0);
    HloComputation *condition = hlo_builder_end(
        g->b, hlo_build_compare(g->b, HLO_LT, turn, hlo_build_scalar(g->b, HLO_S32, below(g, 4))));
    return unpack(g, hlo_build_while(g->b, condition, any_body(g, state->shape), state));
}

HloInstruction *any_conditional(Generator *g, HloInstruction *x) {
    if (g->depth == MOST_DEPTH)
        return NULL;
    HloInstruction *state = any_state(g, x);
    int count = 1 + below(g, 3);
    HloComputation *branches[3];
    for (int i = 0; i < count; i++)
        branches[i] = any_body(g, state->shape);
    HloInstruction *choice =
        count == 2 ? value_of(g, HLO_PRED, HLO_NO_INTS) : indices_of(g, HLO_NO_INTS, count);
    return unpack(g, hlo_build_conditional(g->b, choice, branches,
                                           (HloInstruction *[]){state, state, state}, count));
}
