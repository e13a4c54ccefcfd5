// Runs a plan's thunks.
#include "executor/jit/plan-private.h"

#include "executor/arithmetic/flush-private.h"
#include "executor/runtime/threads-private.h"
#include "libgraph/base/clock.h"

enum { BYTES_IN_A_PART = 128 << 10 };

typedef struct {
    HloRuntime *runtime;
    void *temporaries;
    Budget budget;
    bool profile;
    GError **error;
} Execution;

static int64_t *real_sizes(const Value *array) {
    return (int64_t *)((char *)value_address(array) + sizes_offset(array->shape));
}

HloLiteral *value_borrow(const Value *value) {
    const HloShape *shape = value->shape;
    if (value->storage)
        return hlo_literal_new_borrowed(
            shape->type, (HloInts){shape->dynamic ? real_sizes(value) : shape->dims, shape->rank},
            value_address(value));
    HloLiteral *tuple = hlo_literal_new_tuple(NULL, value->members.count);
    for (int i = 0; i < value->members.count; i++)
        tuple->members.at[i] = value_borrow(value->members.at[i]);
    return tuple;
}

void value_store(const Value *value, const HloLiteral *literal) {
    for (int i = 0; i < value->members.count; i++)
        value_store(value->members.at[i], literal->members.at[i]);
    if (literal->elements > 0)
        memmove(value_address(value), literal->data, hlo_literal_bytes(literal));
    if (value->shape->dynamic)
        memcpy(real_sizes(value), literal->dims, literal->rank * sizeof(int64_t));
}

static bool is_dynamic(const Value *value) {
    HLO_EACH (member, value->members)
        if (is_dynamic(member))
            return true;
    return value->shape->dynamic != 0;
}

static void borrow_operands(Thunk *thunk) {
    for (int i = 0; i < thunk->inputs.count; i++)
        thunk->operands[i] = value_borrow(thunk->inputs.at[i]);
}

void thunk_unbind(Thunk *thunk) {
    for (int i = 0; thunk->operands && i < thunk->inputs.count; i++)
        g_clear_pointer(&thunk->operands[i], hlo_literal_unref);
    g_clear_pointer(&thunk->result, hlo_literal_unref);
}

static void bind_library(Plan *plan, Thunk *thunk) {
    thunk_unbind(thunk);
    if (!thunk->operands)
        thunk->operands = HLO_NEW(plan->arena, HloLiteral *, thunk->inputs.count);
    bool fills_in_place =
        thunk->library.fill && !thunk->library.is_dynamic && !is_dynamic(thunk->output);
    HLO_EACH (input, thunk->inputs)
        fills_in_place &= !is_dynamic(input);
    if (fills_in_place) {
        borrow_operands(thunk);
        thunk->result = value_borrow(thunk->output);
    }
}

void thunk_bind(Plan *plan, Thunk *thunk) {
    if (thunk->kind == THUNK_LIBRARY)
        bind_library(plan, thunk);
    if (thunk->kind != THUNK_GENERATED)
        return;
    if (!thunk->arrays)
        thunk->arrays = HLO_NEW(plan->arena, void *, thunk->generated->array_count);
    for (int i = 0; i < thunk->generated->array_count; i++)
        thunk->arrays[i] = value_address(thunk_array(thunk, i));
}

static void copy_range(void *data, int64_t begin, int64_t end, int worker) {
    const Thunk *copy = data;
    memcpy((char *)value_address(copy->output) + begin,
           (char *)value_address(copy->inputs.at[0]) + begin, end - begin);
}

// Takes over `literal`, which may be NULL after a failure.
static bool store_conformed(Execution *e, const Value *value, HloLiteral *literal) {
    g_autoptr(HloLiteral) given = literal;
    g_autoptr(HloLiteral) conformed =
        given ? hlo_kernel_conform(given, value->shape, e->error) : NULL;
    if (conformed)
        value_store(value, conformed);
    return conformed != NULL;
}

static bool run_copy(Execution *e, Thunk *copy) {
    const Value *from = copy->inputs.at[0], *to = copy->output;
    if (from->shape->dynamic || to->shape->dynamic)
        return store_conformed(e, to, value_borrow(from));
    if (to->shape->bytes > BYTES_IN_A_PART)
        hlo_parallel_for(e->runtime, to->shape->bytes, BYTES_IN_A_PART, copy_range, copy);
    else if (to->shape->bytes > 0)
        copy_range(copy, 0, to->shape->bytes, 0);
    return true;
}

static bool run_library(Execution *e, Thunk *thunk) {
    if (thunk->result)
        return thunk->library.fill(&thunk->library, e->runtime, thunk->operands, thunk->result,
                                   e->error);
    // Sizes are known only now, or the kernel makes its own result.
    borrow_operands(thunk);
    bool stored = store_conformed(
        e, thunk->output,
        hlo_kernel_execute(&thunk->library, e->runtime, thunk->operands, 0, e->error));
    thunk_unbind(thunk);
    return stored;
}

static bool fail_over_budget(Execution *e, const Thunk *thunk) {
    if (!hlo_runtime_may_go_on(e->runtime, e->error))
        return false;
    hlo_instruction_fail(thunk->instruction, e->error, HLO_ERROR_LIMIT,
                         "the run reached the limit of %" PRId64 " steps here",
                         e->runtime->options.max_steps);
    return hlo_suggest(e->error, "max-steps", NULL);
}

static bool take_step(Execution *e, const Thunk *thunk) {
    return (--e->budget.steps_left >= 0 && !g_atomic_int_get(e->budget.cancelled)) ||
           fail_over_budget(e, thunk);
}

static int64_t read_selector(const Thunk *thunk) {
    const Value *selector = thunk->inputs.at[0];
    return hlo_element_get_integer(selector->shape->type, value_address(selector), 0);
}

static bool run_sequence(Execution *e, const Sequence *sequence);

static bool run_loop(Execution *e, const Thunk *loop) {
    while (run_sequence(e, &loop->sequences[0])) {
        if (!read_selector(loop))
            return true;
        if (!take_step(e, loop) || !run_sequence(e, &loop->sequences[1]))
            break;
    }
    return false;
}

static bool run_branch(Execution *e, const Thunk *branch) {
    int64_t choice = read_selector(branch), last = branch->sequence_count - 1;
    if (branch->inputs.at[0]->shape->type == HLO_PRED)
        choice = !choice;
    return run_sequence(e, &branch->sequences[choice >= 0 && choice < last ? choice : last]);
}

static bool run_thunk(Execution *e, Thunk *thunk) {
    if (thunk->is_native)
        return thunk->control(e->temporaries, &e->budget) || fail_over_budget(e, thunk);
    switch (thunk->kind) {
    case THUNK_GENERATED: kernel_launch(thunk->generated, e->runtime, thunk->arrays); return true;
    case THUNK_COPY: return run_copy(e, thunk);
    case THUNK_LIBRARY: return run_library(e, thunk);
    case THUNK_LOOP: return run_loop(e, thunk);
    default: return run_branch(e, thunk);
    }
}

static bool run_sequence(Execution *e, const Sequence *sequence) {
    HLO_EACH (thunk, *sequence) {
        if (!take_step(e, thunk))
            return false;
        if (thunk->band) {
            if (thunk == thunk->band->at[0])
                band_launch(thunk->band, e->runtime, e->profile);
            continue;
        }
        double start = e->profile ? hlo_clock_seconds() : 0;
        if (!run_thunk(e, thunk))
            return false;
        if (e->profile) {
            thunk->seconds += hlo_clock_seconds() - start;
            thunk->calls++;
        }
    }
    return true;
}

bool plan_execute(Plan *plan, HloRuntime *runtime, void *temporaries, bool profile,
                  GError **error) {
    static const int never = 0;
    const HloRunOptions *options = &runtime->options;
    Budget budget = {options->max_steps > 0 ? options->max_steps : INT64_MAX,
                     options->cancelled ? options->cancelled : &never};
    g_auto(FloatMode) outer = float_mode_enter(options->arithmetic);
    return run_sequence(&(Execution){runtime, temporaries, budget, profile, error}, &plan->main);
}
