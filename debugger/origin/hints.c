// Recognises the classic causes in a birth and what is behind it. Each rule may put the cause into
// words, and gives a remedy.
#include "debugger/origin/origin-private.h"
#include "libgraph/calls/targets.h"

enum { MOST_PRODUCTS = 4 }; // that are looked at for a cotangent of 0

static const double rounding = 1e-2; // the most that it accounts for, in any usual type

typedef struct {
    Inquiry *inquiry;
    HloOrigin *origin;
} Case;

static bool conclude(Case c, const char *diagnosis, const char *hint) {
    c.origin->diagnosis = diagnosis;
    c.origin->hint = hint;
    return true;
}

static HloOpcode opcode_of(const HloBirth *birth) {
    return birth->element.instruction->opcode;
}

static bool is_backward(const HloBirth *birth) {
    return birth->place.phase >= HLO_PHASE_BACKWARD;
}

static bool passes(const HloBirth *birth, HloOpcode opcode) {
    for (int i = 1; i < birth->path.count; i++)
        if (birth->path.at[i].instruction->opcode == opcode)
            return true;
    return false;
}

// Puts words in the place of a birth's expression and of the causes behind it. Births belong to the
// origin, which is still being made.
static void put_into_words(Case c, const HloBirth *birth, const char *reason) {
    int kept = 0;
    HLO_EACH (cause, c.origin->causes) {
        const HloBirth *effect = cause->effect;
        while (effect && effect != birth)
            effect = effect->effect;
        if (!effect)
            c.origin->causes.at[kept++] = cause;
    }
    c.origin->causes.count = kept;
    ((HloBirth *)birth)->expression = NULL;
    ((HloBirth *)birth)->reason = hlo_arena_strdup(c.inquiry->arena, reason);
}

// ---- Linear algebra

static bool calls(const HloInstruction *instruction, const char *const *names) {
    for (; instruction->opcode == HLO_OP_CUSTOM_CALL && *names; names++)
        if (strstr(hlo_call_name(instruction), *names))
            return true;
    return false;
}
#define CALLS(instruction, ...) calls(instruction, (const char *[]){__VA_ARGS__, NULL})

// JAX replaces the result of a routine whose status is not 0 by NaN.
static bool failed_factorization(Case c, const HloBirth *birth) {
    static const char jitter[] = "Add a small multiple of the identity to the matrix, or use f64. "
                                 "Rounding alone can make one that is nearly singular indefinite.";
    static const char indefinite[] = "the matrix is not positive definite";
    const HloInstruction *routine = birth->element.instruction;
    if (routine->opcode == HLO_OP_CHOLESKY)
        return conclude(c, indefinite, jitter);
    bool is_status = birth->seek == HLO_SEEK_VALUE && hlo_type_is_integer(birth->element.type);
    if (!is_status || !c.origin->birth->condition.instruction ||
        !CALLS(routine, "lapack_", "solver_"))
        return false;
    bool is_cholesky = CALLS(routine, "potrf");
    g_autofree char *reason =
        is_cholesky ? g_strdup_printf("%s: its leading %s by %s block is not", indefinite,
                                      birth->element.text, birth->element.text)
                    : g_strdup_printf("%s failed, with status %s", hlo_call_name(routine),
                                      birth->element.text);
    put_into_words(c, c.origin->birth, reason);
    return is_cholesky
               ? conclude(c, indefinite, jitter)
               : conclude(c, "the factorization failed", "Look for an infinity in the matrix.");
}

static bool singular_matrix(Case c, const HloBirth *birth) {
    return is_triangular_solve(birth->element.instruction) && birth->reason &&
           conclude(c, "the matrix is singular",
                    "Add a small multiple of the identity to it, or use `lstsq` or `pinv`.");
}

// The derivative of eigenvectors divides by the differences of the eigenvalues.
static bool repeated_eigenvalues(Case c, const HloBirth *birth) {
    if (birth->seek != HLO_SEEK_ZERO || opcode_of(birth) != HLO_OP_SUBTRACT)
        return false;
    HLO_EACH (operand, birth->operands) {
        g_auto(Lead) lead = {0};
        if (!sweep_from(c.inquiry, HLO_SEEK_VALUE, &operand, &lead) || !lead.path)
            return false;
        bool is_svd = CALLS(lead.made.step.instruction, "gesdd", "gesvd");
        if (!is_svd && !CALLS(lead.made.step.instruction, "syev", "heev", "geev", "Eigh"))
            continue;
        g_autofree char *reason =
            g_strdup_printf("the difference of two %s, which are both %s",
                            is_svd ? "singular values" : "eigenvalues", operand.text);
        put_into_words(c, birth, reason);
        return conclude(c,
                        is_svd ? "the matrix has repeated singular values"
                               : "the matrix has repeated eigenvalues",
                        "Its vectors then have no derivative. Break the tie with a little noise, "
                        "or differentiate only what depends on the values.");
    }
    return false;
}

// ---- Gradients

static bool is_masked_cotangent(const HloBirth *zero) {
    return zero && zero->seek == HLO_SEEK_ZERO && zero->condition.instruction && is_backward(zero);
}

// The zero by which this step multiplies or divides what is not finite, or NULL.
static const HloBirth *find_zero_factor(Inquiry *inquiry, const HloTraceStep *step) {
    StepArray sides[2] = {0};
    if (!find_operand(inquiry, step, 0, &sides[0].step) ||
        !find_operand(inquiry, step, 1, &sides[1].step))
        return NULL;
    g_autoptr(HloLiteral) left = fetch_array(inquiry, &sides[0]);
    g_autoptr(HloLiteral) right = fetch_array(inquiry, &sides[1]);
    for (int64_t i = 0; left && right && i < MIN(left->elements, right->elements); i++) {
        double a = hlo_statistics_element(left, i), b = hlo_statistics_element(right, i);
        if (!(a == 0 && isnan(b)) && !(b == 0 && isnan(a)))
            continue;
        g_auto(Lead) lead = {0};
        bool found = sweep(inquiry, HLO_SEEK_ZERO, &(Start){sides[b == 0], i}, 1, &lead);
        return found && lead.path ? describe_birth(inquiry, HLO_SEEK_ZERO, &lead) : NULL;
    }
    return NULL;
}

// The side that a `where` drops gets a cotangent of 0. This finds such a one on the NaN's path.
static const HloBirth *find_masked_cotangent(Case c) {
    const HloBirth *birth = c.origin->birth;
    HLO_EACH (cause, c.origin->causes)
        if (cause->effect == birth && is_masked_cotangent(cause))
            return cause;
    int products = 0;
    for (int i = 1; i < birth->path.count && products < MOST_PRODUCTS && !c.inquiry->error; i++) {
        HloOpcode opcode = birth->path.at[i].instruction->opcode;
        HloTraceStep step;
        if ((opcode != HLO_OP_MULTIPLY && opcode != HLO_OP_DIVIDE) ||
            !hlo_trace_step(c.inquiry->trace, birth->path.at[i].step, &step, &c.inquiry->error))
            continue;
        products++;
        const HloBirth *zero = describe_place(c.inquiry, &step).phase >= HLO_PHASE_BACKWARD
                                   ? find_zero_factor(c.inquiry, &step)
                                   : NULL;
        if (is_masked_cotangent(zero))
            return zero;
    }
    return NULL;
}

static bool unsafe_where(Case c, const HloBirth *birth) {
    if (birth != c.origin->birth || birth->seek != HLO_SEEK_NAN || birth->is_argument ||
        birth->place.phase == HLO_PHASE_NONE || !find_masked_cotangent(c))
        return false;
    return conclude(c, NULL,
                    "A `where` drops this value, but the backward pass still multiplies its "
                    "derivative by 0, and that is NaN. Make the input safe as well: "
                    "`where(ok, f(where(ok, x, 1)), 0)`.");
}

// What last computed a cause's element on its way to the effect.
static HloOpcode last_computed(const HloBirth *cause) {
    int i = cause->path.count - 1;
    while (i > 0 && (only_moves(cause->path.at[i].instruction) ||
                     cause->path.at[i].instruction->opcode == HLO_OP_CONVERT))
        i--;
    return cause->path.at[i].instruction->opcode;
}

// The birth of the zero that it divides by, or NULL. The causes may lack that, where the same
// instruction made the dividend.
static const HloBirth *find_zero_divisor(Case c, const HloBirth *birth) {
    HloOpcode opcode = opcode_of(birth);
    if (birth->seek > HLO_SEEK_INFINITY ||
        (opcode != HLO_OP_DIVIDE && opcode != HLO_OP_RSQRT && opcode != HLO_OP_POWER))
        return NULL;
    const HloElement *divisor = &birth->operands.at[opcode == HLO_OP_DIVIDE];
    g_auto(Lead) lead = {0};
    return divisor->number == 0 && sweep_from(c.inquiry, HLO_SEEK_ZERO, divisor, &lead) && lead.path
               ? describe_birth(c.inquiry, HLO_SEEK_ZERO, &lead)
               : NULL;
}

static bool division_by_zero(Case c, const HloBirth *birth) {
    const HloBirth *zero = find_zero_divisor(c, birth);
    if (!zero)
        return false;
    bool is_root = opcode_of(birth) != HLO_OP_DIVIDE || passes(zero, HLO_OP_SQRT);
    if (birth->element.type == HLO_F16 && is_root)
        return conclude(
            c, NULL,
            "This divides by a root that is 0. f16 holds nothing below 6e-08, so small "
            "squares are 0 in it, and so is an epsilon such as 1e-08. Compute this in f32.");
    if (is_root && birth != c.origin->birth && is_backward(c.origin->birth) &&
        (opcode_of(birth) != HLO_OP_DIVIDE || last_computed(zero) == HLO_OP_SQRT))
        return conclude(
            c, NULL,
            "The derivative of a square root, and so of a norm or a standard deviation, "
            "is infinite at 0. Add a small number under the root: "
            "`sqrt((x * x).sum() + 1e-12)`.");
    if (is_root)
        return conclude(c, NULL,
                        "This divides by a norm that is 0. Add a small number under its root: "
                        "`x / sqrt((x * x).sum() + 1e-12)`.");
    return birth == c.origin->birth &&
           (last_computed(zero) == HLO_OP_REDUCE || passes(zero, HLO_OP_SCATTER)) &&
           opcode_of(zero) != HLO_OP_EXPONENTIAL &&
           conclude(c, NULL,
                    "This divides by a sum that is 0, as a mean over an empty mask does. Guard "
                    "it: `total / maximum(count, 1)`.");
}

// ---- Probabilities

// A divisor that comes from another computation may be one.
static bool may_divide_by_a_sum(const HloInstruction *divide) {
    const HloInstruction *divisor = hlo_operand(divide, 1);
    while (divisor->opcode == HLO_OP_BROADCAST || divisor->opcode == HLO_OP_RESHAPE ||
           divisor->opcode == HLO_OP_CONVERT)
        divisor = hlo_operand(divisor, 0);
    if (divisor->opcode == HLO_OP_PARAMETER)
        return divisor->parent != divisor->parent->module->entry;
    return divisor->opcode != HLO_OP_CONSTANT && !hlo_opcode_is_elementwise(divisor->opcode);
}

// A softmax divides by a sum, where a mixture's density is one.
static bool is_normalized(const HloBirth *zero) {
    HLO_EACH (waypoint, zero->path)
        if (waypoint.instruction->opcode == HLO_OP_DIVIDE)
            return may_divide_by_a_sum(waypoint.instruction) && !passes(zero, HLO_OP_REDUCE);
    return false;
}

static bool log_of_a_probability(Case c, const HloBirth *zero) {
    if (zero->seek != HLO_SEEK_ZERO)
        return false;
    bool is_log = opcode_of(zero->effect) == HLO_OP_LOG;
    if (!is_log && !(opcode_of(zero->effect) == HLO_OP_DIVIDE && is_backward(zero->effect)))
        return false;
    bool is_complement = opcode_of(zero) == HLO_OP_SUBTRACT && zero->operands.at[0].number == 1;
    if (opcode_of(zero) == HLO_OP_LOGISTIC || is_complement ||
        (opcode_of(zero) == HLO_OP_DIVIDE && zero->operands.at[0].number == 1))
        return conclude(c, NULL,
                        "A probability has rounded to 0 or 1, and its log is infinite. Work from "
                        "the logits, with `jax.nn.log_sigmoid` or "
                        "`optax.sigmoid_binary_cross_entropy`.");
    bool is_exponential = opcode_of(zero) == HLO_OP_EXPONENTIAL;
    if ((is_exponential || opcode_of(zero) == HLO_OP_DIVIDE) && is_normalized(zero))
        return conclude(c, NULL,
                        "A probability has underflowed to 0, and its log is -inf. Use "
                        "`jax.nn.log_softmax` in place of the log of a softmax.");
    return is_exponential && conclude(c, NULL,
                                      "An exponential has underflowed to 0. Stay with logarithms, "
                                      "as `jax.nn.logsumexp` does.");
}

static bool masked_row(Case c, const HloBirth *infinity) {
    return infinity->seek == HLO_SEEK_INFINITY && infinity->effect == c.origin->birth &&
           opcode_of(infinity) == HLO_OP_CONSTANT && infinity->element.number < 0 &&
           opcode_of(infinity->effect) == HLO_OP_SUBTRACT &&
           conclude(
               c, NULL,
               "Every element of a row is masked with -inf, so its softmax is undefined. Mask "
               "with a large finite number, such as `finfo(dtype).min`, or leave one unmasked.");
}

// ---- Range

static bool overflow(Case c, const HloBirth *birth) {
    if (!birth->overflows)
        return false;
    if (opcode_of(birth) == HLO_OP_EXPONENTIAL)
        return conclude(c, NULL,
                        "An exponential overflows. Subtract the largest argument first, as "
                        "`jax.nn.softmax`, `logsumexp` and `softplus` do.");
    if (birth->element.type == HLO_F16)
        return conclude(c, NULL,
                        is_backward(birth)
                            ? "A gradient overflows f16. Lower the loss scale, or use bf16 or f32."
                            : "A value overflows f16. Compute this part in f32 or bf16.");
    if (hlo_types[birth->element.type].bits <= 8)
        return conclude(c, NULL, "Scale or clamp values to the range of so narrow a type.");
    if (opcode_of(birth) == HLO_OP_DIVIDE)
        return conclude(c, NULL, "The divisor is tiny. Bound it from below.");
    return birth->seek == HLO_SEEK_INFINITY && opcode_of(birth) != HLO_OP_CONVERT &&
           conclude(c, NULL,
                    "Values this large usually mean that an iteration has diverged. Try a smaller "
                    "step or learning rate, or clip the gradient.");
}

static bool is_past_one(double number) {
    return fabs(number) > 1 && fabs(number) < 1 + rounding;
}

// A function's argument that should be at the edge of its domain, and came out just beyond.
static bool rounded_out_of_domain(Case c, const HloBirth *birth) {
    static const char clip[] = "Rounding has taken a value just past 1. Clip it first.";
    HloOpcode opcode = opcode_of(birth);
    if (c.origin->seek != HLO_SEEK_NAN || birth->operands.count == 0)
        return false;
    double first = birth->operands.at[0].number;
    if (birth->seek == HLO_SEEK_NAN)
        return (opcode == HLO_OP_ACOS || opcode == HLO_OP_ASIN || opcode == HLO_OP_ATANH) &&
               is_past_one(first) && conclude(c, NULL, clip);
    if (birth->seek != HLO_SEEK_VALUE || !hlo_type_is_float(birth->element.type) ||
        (opcode != HLO_OP_SUBTRACT && opcode != HLO_OP_ADD) || birth->element.number >= 0 ||
        fabs(birth->element.number) >= rounding * fabs(first))
        return false;
    return conclude(c, NULL,
                    first == 1
                        ? clip
                        : "Nearly equal numbers cancel, and rounding leaves their difference "
                          "below 0. Clamp it with `maximum(x, 0)`, or for a variance "
                          "subtract the mean before squaring.");
}

// ---- Data

// JAX fills a gather with NaN where its test of the bounds fails.
static bool index_out_of_range(Case c, const HloBirth *birth) {
    const HloInstruction *select = birth->chosen_by;
    if (birth != c.origin->birth || !birth->condition.instruction ||
        select->opcode != HLO_OP_SELECT)
        return false;
    const HloInstruction *taken = hlo_operand(select, 1);
    while (taken->opcode == HLO_OP_RESHAPE || taken->opcode == HLO_OP_BITCAST)
        taken = hlo_operand(taken, 0);
    return taken->opcode == HLO_OP_GATHER &&
           conclude(c, "an index is out of range",
                    "`take` and `take_along_axis` give NaN for such an index. Check the labels or "
                    "token ids against the size of the table.");
}

static bool bad_argument(Case c, const HloBirth *birth) {
    return birth == c.origin->birth && birth->is_argument && birth->seek == HLO_SEEK_NAN &&
           conclude(c, NULL,
                    "It was there before this call. Check the data, or ask about the call that "
                    "computed this argument.");
}

void find_hint(Inquiry *inquiry, HloOrigin *origin) {
    static bool (*const rules[])(Case c, const HloBirth *birth) = {
        bad_argument,         failed_factorization,  singular_matrix,
        repeated_eigenvalues, index_out_of_range,    unsafe_where,
        masked_row,           log_of_a_probability,  overflow,
        division_by_zero,     rounded_out_of_domain,
    };
    Case c = {inquiry, origin};
    for (size_t i = 0; origin->seek != HLO_SEEK_VALUE && i < G_N_ELEMENTS(rules); i++)
        for (int k = -1; k < origin->causes.count && !inquiry->error; k++)
            if (rules[i](c, k < 0 ? origin->birth : origin->causes.at[k]))
                return;
}
