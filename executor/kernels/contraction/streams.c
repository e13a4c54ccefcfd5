// Contractions that use each element so seldom that packing would cost as much as they do: products
// with a vector, depthwise convolutions, outer products and batches of small matrices.
//
// Vectors lie along the result's contiguous axis if rhs is contiguous along it too, and lhs is
// contiguous or constant. Otherwise they lie along the depth.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/contraction/methods-private.h"

enum { MOST_STREAMS = 128, FEW_STREAMS = 16, MOST_STEPS = 64, PREFETCHABLE_STEPS = 16 };
enum { TERMS_WORTH_A_THREAD = 2048 };
enum { LEAST_LANES = 8, SHALLOW_DEPTH = 3, SMALL_SIDE = 16, THIN_SIDE = 8, LONG_STRETCH = 128 };

// An axis of the result, along which streams follow each other.
typedef struct {
    int64_t size;
    HloStream step;
    HloStream jump; // a step, from the end of the axes inside this one to their start
} Axis;

typedef struct {
    const HloVectorUnit *unit;
    const HloContraction *contraction;
    HloStreamProduct product; // what is the same throughout
    HloAxes steps;
    HloStream first;
    int64_t count; // of streams
    int rank;
    Axis axes[HLO_MAX_RANK + 2]; // innermost first; the last is endless, and goes nowhere
} StreamPlan;

typedef struct {
    int64_t index[HLO_MAX_RANK + 2];
    HloStream stream;
} Walk;

static inline HloStream moved(HloStream stream, HloStream step, int64_t times) {
    return (HloStream){stream.lhs + times * step.lhs, stream.rhs + times * step.rhs,
                       stream.out + times * step.out, stream.left + times * step.left};
}

static void start_walk(Walk *walk, const StreamPlan *plan, int64_t position) {
    walk->stream = plan->first;
    for (int axis = 0; axis < plan->rank; position /= plan->axes[axis++].size) {
        walk->index[axis] = position % plan->axes[axis].size;
        walk->stream = moved(walk->stream, plan->axes[axis].step, walk->index[axis]);
    }
}

// Repeats the last stream up to a multiple of HLO_STREAMS_AT_ONCE, which it returns.
static int64_t list_streams(const StreamPlan *plan, Walk *walk, HloStream *streams, int64_t count) {
    HloStream stream = walk->stream;
    for (int64_t i = 0; i < count; i++) {
        streams[i] = stream;
        int axis = 0;
        while (++walk->index[axis] == plan->axes[axis].size)
            walk->index[axis++] = 0;
        stream = moved(stream, plan->axes[axis].jump, 1);
    }
    walk->stream = stream;
    for (; count % HLO_STREAMS_AT_ONCE; count++)
        streams[count] = streams[count - 1];
    return count;
}

// Many streams take a little of a long depth at a time, so that a matrix is read in long stretches,
// and in no more of them than the processor follows.
static void compute_streams(void *data, int64_t begin, int64_t end, int worker) {
    const StreamPlan *plan = data;
    _Alignas(HLO_MOST_VECTOR_BYTES) char sums[MOST_STREAMS * HLO_MOST_VECTOR_BYTES];
    HloStream streams[MOST_STREAMS];
    int64_t steps[HLO_OUT][MOST_STEPS], total = plan->steps.size;
    int64_t at_once =
        total > MOST_STEPS && end - begin > FEW_STREAMS ? PREFETCHABLE_STEPS : MOST_STEPS;
    HloStreamProduct product = plan->product;
    product.streams = streams;
    product.sums = sums;
    product.lhs_steps = steps[HLO_LHS];
    product.rhs_steps = steps[HLO_RHS];
    Walk walk;
    start_walk(&walk, plan, begin);
    for (int64_t stream = begin; stream < end; stream += MOST_STREAMS) {
        product.count = list_streams(plan, &walk, streams, MIN(MOST_STREAMS, end - stream));
        for (int64_t first = 0; first < total; first += at_once) {
            product.steps = MIN(at_once, total - first);
            product.is_first = first == 0;
            product.is_last = first + at_once >= total;
            for (HloTensorRole side = HLO_LHS;
                 side <= HLO_RHS && (stream == begin || total > at_once); side++)
                hlo_axes_offsets(&plan->steps, side, hlo_side_bytes(plan->contraction, side), first,
                                 product.steps, steps[side]);
            plan->unit->add_streams(&product);
        }
    }
}

static bool suits_vectors(HloAxis axis, int64_t least_size) {
    return axis.size >= least_size && axis.strides[HLO_OUT] == 1 && axis.strides[HLO_RHS] == 1 &&
           (axis.strides[HLO_LHS] == 0 || axis.strides[HLO_LHS] == 1);
}

// The axes of the result whose innermost one vectors should lie along, or NULL.
static const HloAxes *axes_across(const HloContraction *contraction) {
    int64_t rows = contraction->rows.size, depth = contraction->depth.size;
    bool is_small = MAX(MAX(rows, contraction->columns.size), depth) <= SMALL_SIDE;
    if ((rows == 1 || depth <= SHALLOW_DEPTH || is_small) &&
        suits_vectors(hlo_axes_innermost(&contraction->columns), 2))
        return &contraction->columns;
    return suits_vectors(hlo_axes_innermost(&contraction->batch), LEAST_LANES) ? &contraction->batch
                                                                               : NULL;
}

// Whether vectors should lie along the depth. The few rows then read each column while it is still
// in the nearest cache, or the other way about. Adding the lanes is repaid only by a long depth,
// unless tiles would be mostly empty.
static bool suits_depth(const HloContraction *contraction) {
    int64_t rows = contraction->rows.size, columns = contraction->columns.size,
            thinner = MIN(rows, columns);
    HloTensorRole large = rows > columns ? HLO_LHS : HLO_RHS,
                  small = rows > columns ? HLO_RHS : HLO_LHS;
    int64_t least = MAX(rows, columns) > SMALL_SIDE ? 2 * SMALL_SIDE : SMALL_SIDE;
    if (thinner > 1)
        least = LONG_STRETCH;
    return hlo_axes_are_dense(&contraction->depth, large, least) &&
           (hlo_axes_are_dense(&contraction->depth, small, least)
                ? thinner <= THIN_SIDE
                : thinner <= THIN_SIDE / 2 && MAX(rows, columns) > SMALL_SIDE);
}

// Copies lhs so that it is contiguous along the depth.
static bool gather_lhs(HloContraction *contraction, HloScratch *scratch, GError **error) {
    HloAxes *groups[] = {&contraction->batch, &contraction->rows, &contraction->depth};
    int64_t dims[HLO_MAX_RANK], strides[HLO_MAX_RANK], elements = 1;
    int first = G_N_ELEMENTS(dims), bytes = (int)hlo_side_bytes(contraction, HLO_LHS);
    for (int group = G_N_ELEMENTS(groups) - 1; group >= 0; group--)
        for (int i = groups[group]->count - 1; i >= 0; i--) {
            HloAxis *axis = &groups[group]->at[i];
            dims[--first] = axis->size;
            strides[first] = axis->strides[HLO_LHS];
            axis->strides[HLO_LHS] = elements;
            elements = hlo_size_multiply(elements, axis->size);
        }
    char *copy = hlo_scratch_take(scratch, hlo_size_multiply(elements, bytes), error);
    if (!copy)
        return false;
    hlo_copy_strided(scratch->runtime, copy, NULL, contraction->data[HLO_LHS], strides + first,
                     (HloInts){dims + first, (int)G_N_ELEMENTS(dims) - first}, bytes);
    contraction->data[HLO_LHS] = copy;
    return true;
}

bool hlo_suits_streams(const HloContraction *contraction) {
    HloType sum = contraction->sum_type, out = contraction->types[HLO_OUT];
    if (!hlo_vector_unit() || !hlo_type_is_float(sum) ||
        (out != sum && (sum != HLO_F32 || !hlo_is_half_float(out))))
        return false;
    return axes_across(contraction) || suits_depth(contraction);
}

static HloStream step_along(const HloContraction *contraction, HloAxis axis) {
    return (HloStream){axis.strides[HLO_LHS] * hlo_side_bytes(contraction, HLO_LHS),
                       axis.strides[HLO_RHS] * hlo_side_bytes(contraction, HLO_RHS),
                       axis.strides[HLO_OUT] * hlo_side_bytes(contraction, HLO_OUT)};
}

static void add_outer_axis(StreamPlan *plan, int64_t size, HloStream step) {
    if (size == 1)
        return;
    Axis axis = {size, step, step};
    for (int i = 0; i < plan->rank; i++)
        axis.jump = moved(axis.jump, plan->axes[i].step, 1 - plan->axes[i].size);
    plan->axes[plan->rank++] = axis;
}

// Streams go in the order of the result; along the depth, those that share a column go together.
static void lay_out_streams(StreamPlan *plan, const HloAxes *across, HloAxis along) {
    const HloContraction *contraction = plan->contraction;
    const HloAxes *groups[] = {&contraction->batch, &contraction->columns, &contraction->rows};
    HloAxes lines;
    hlo_axes_reset(&lines);
    for (size_t group = 0; group < G_N_ELEMENTS(groups); group++)
        for (int i = 0; i < groups[group]->count - (groups[group] == across); i++)
            hlo_axes_add(&lines, groups[group]->at[i]);
    if (across)
        hlo_axes_simplify(&lines, HLO_OUT);

    int64_t lanes = plan->unit->vector_bytes / hlo_type_bytes(contraction->sum_type);
    int64_t vectors = hlo_divide_up(along.size, lanes);
    plan->first = (HloStream){.left = along.size};
    plan->count = lines.size * vectors;
    plan->rank = 0;
    add_outer_axis(plan, vectors,
                   moved((HloStream){.left = -lanes}, step_along(contraction, along), lanes));
    for (int i = lines.count - 1; i >= 0; i--)
        add_outer_axis(plan, lines.at[i].size, step_along(contraction, lines.at[i]));
    add_outer_axis(plan, INT64_MAX, (HloStream){0});
}

static void plan_job(StreamPlan *plan, const HloContraction *contraction, const HloAxes *across) {
    plan->unit = hlo_vector_unit();
    plan->contraction = contraction;
    HloAxis along = across ? hlo_axes_innermost(across) : (HloAxis){.size = 1};
    lay_out_streams(plan, across, along);
    hlo_axes_reset(&plan->steps);
    for (int i = 0; i < contraction->depth.count - !across; i++)
        hlo_axes_add(&plan->steps, contraction->depth.at[i]);
    plan->product = (HloStreamProduct){
        .form = !across                  ? HLO_ALONG_DEPTH
                : along.strides[HLO_LHS] ? HLO_VECTOR_TIMES_VECTOR
                                         : HLO_SCALAR_TIMES_VECTOR,
        .rhs_type = contraction->types[HLO_RHS],
        .out_type = contraction->types[HLO_OUT],
        .lhs = contraction->data[HLO_LHS],
        .rhs = contraction->data[HLO_RHS],
        .out = contraction->data[HLO_OUT],
        .stretch = hlo_axes_innermost(&contraction->depth).size,
    };
}

bool hlo_contract_in_streams(HloContraction *contraction, HloScratch *scratch, GError **error) {
    const HloAxes *across = axes_across(contraction);
    // Only rhs is widened as it is read, so that should be the larger.
    if (!across && contraction->rows.size > contraction->columns.size)
        hlo_swap_operands(contraction);
    if (!across && !hlo_axes_are_dense(&contraction->depth, HLO_LHS, 1) &&
        !gather_lhs(contraction, scratch, error))
        return false;
    if (!hlo_convert_operand(contraction, HLO_LHS, contraction->sum_type, scratch, error) ||
        !hlo_convert_operand(contraction, HLO_RHS, hlo_readable_type(contraction, HLO_RHS), scratch,
                             error))
        return false;
    StreamPlan plan;
    plan_job(&plan, contraction, across);
    int64_t count = plan.count, depth = contraction->depth.size;
    int64_t grain = hlo_grain_for_cost(across ? 2 * depth + 16 : depth / 4 + 16);
    int64_t share = hlo_divide_up(count, hlo_thread_count(scratch->runtime));
    if (across && hlo_size_multiply(share, depth) >= TERMS_WORTH_A_THREAD)
        grain = MAX(MIN(grain, share), hlo_even_part(share, MOST_STREAMS, 1));
    hlo_parallel_for(scratch->runtime, count, hlo_round_up(grain, HLO_STREAMS_AT_ONCE),
                     compute_streams, &plan);
    return true;
}
