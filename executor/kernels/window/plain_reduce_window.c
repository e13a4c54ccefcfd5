// Reduce-window by sum, product, maximum or minimum: pooling, and cumulative sums and their kin.
//
// It reduces along one dimension at a time, seeing the array as [outer, size, inner]. Passes start
// from the operation's identity, but for the last, which starts from the initial value.
#include "executor/kernels/elementwise/float-private.h"
#include "executor/kernels/fold-private.h"
#include "executor/kernels/window/window-private.h"
#include "executor/runtime/threads-private.h"

#include <math.h>

enum { MOST_LANES = 1024, CHUNK = 16, SHORTEST_ROW = 64 };

// out[line, lane] = start[lane] and in[line, tap, lane] reduced over the taps. Strides are in
// elements, and lanes of `out` are contiguous. `start` may be the previous line of `out`.
typedef struct {
    void *out;
    const void *start, *in;
    int64_t lines, out_line, start_line, in_line;
    int64_t taps, in_tap;
    int64_t lanes, in_lane;
} Loops;

typedef void ReduceFunc(const Loops *loops);

// A scan's running value stays in a register, and so does a chunk of contiguous lanes.
#define DEFINE_REDUCE(name, T, combine)                                                            \
    HLO_VECTORIZED static void name(const Loops *given) {                                          \
        const Loops l = *given;                                                                    \
        if (l.lanes == 1 && l.start_line) {                                                        \
            T held = *(const T *)l.start;                                                          \
            for (int64_t line = 0; line < l.lines; line++)                                         \
                ((T *)l.out)[line * l.out_line] = held =                                           \
                    combine(held, ((const T *)l.in)[line * l.in_line]);                            \
            return;                                                                                \
        }                                                                                          \
        int64_t chunked = l.in_lane == 1 ? l.lanes - l.lanes % CHUNK : 0;                          \
        for (int64_t line = 0; line < l.lines; line++) {                                           \
            T *out = (T *)l.out + line * l.out_line;                                               \
            const T *start = (const T *)l.start + line * l.start_line,                             \
                    *in = (const T *)l.in + line * l.in_line;                                      \
            for (int64_t lane = 0; lane < chunked; lane += CHUNK) {                                \
                T held[CHUNK];                                                                     \
                memcpy(held, start + lane, sizeof held);                                           \
                for (int64_t tap = 0; tap < l.taps; tap++) {                                       \
                    HLO_SIMD                                                                       \
                    for (int i = 0; i < CHUNK; i++)                                                \
                        held[i] = combine(held[i], in[tap * l.in_tap + lane + i]);                 \
                }                                                                                  \
                memcpy(out + lane, held, sizeof held);                                             \
            }                                                                                      \
            for (int64_t tap = 0; chunked < l.lanes && tap < l.taps; tap++, start = out) {         \
                HLO_SIMD                                                                           \
                for (int64_t lane = chunked; lane < l.lanes; lane++)                               \
                    out[lane] = combine(start[lane], in[tap * l.in_tap + lane * l.in_lane]);       \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_REDUCE(sum_f32, float, HLO_SUM)
DEFINE_REDUCE(product_f32, float, HLO_PRODUCT)
DEFINE_REDUCE(max_f32, float, hlo_float_maximum)
DEFINE_REDUCE(min_f32, float, hlo_float_minimum)
DEFINE_REDUCE(sum_f64, double, HLO_SUM)
DEFINE_REDUCE(product_f64, double, HLO_PRODUCT)
DEFINE_REDUCE(max_f64, double, hlo_double_maximum)
DEFINE_REDUCE(sum_u32, uint32_t, HLO_SUM)
DEFINE_REDUCE(max_s32, int32_t, MAX)
DEFINE_REDUCE(sum_u64, uint64_t, HLO_SUM)

typedef struct {
    HloOpcode opcode;
    HloType type; // the working one
    ReduceFunc *reduce;
    double identity;
} Operation;

static const Operation operations[] = {
    {HLO_OP_ADD, HLO_F32, sum_f32, -0.0},
    {HLO_OP_MULTIPLY, HLO_F32, product_f32, 1},
    {HLO_OP_MAXIMUM, HLO_F32, max_f32, -INFINITY},
    {HLO_OP_MINIMUM, HLO_F32, min_f32, INFINITY},
    {HLO_OP_ADD, HLO_F64, sum_f64, -0.0},
    {HLO_OP_MULTIPLY, HLO_F64, product_f64, 1},
    {HLO_OP_MAXIMUM, HLO_F64, max_f64, -INFINITY},
    {HLO_OP_ADD, HLO_S32, sum_u32, 0},
    {HLO_OP_ADD, HLO_U32, sum_u32, 0},
    {HLO_OP_MAXIMUM, HLO_S32, max_s32, INT32_MIN},
    {HLO_OP_ADD, HLO_S64, sum_u64, 0},
    {HLO_OP_ADD, HLO_U64, sum_u64, 0},
};

static const Operation *operation_of(const HloInstruction *instruction) {
    if (instruction->operands.count != 2)
        return NULL;
    HloOpcode opcode = hlo_computation_sole_operation(instruction->called.at[0]);
    HloType type = hlo_working_type(hlo_operand(instruction, 0)->shape->type);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (operations[i].opcode == opcode && operations[i].type == type)
            return &operations[i];
    return NULL;
}

bool hlo_is_plain_reduce_window(const HloInstruction *instruction) {
    int passes = 0;
    HLO_EACH (window, hlo_attr_window(instruction))
        passes += !hlo_window_is_trivial(&window);
    HloType type = instruction->shape->type;
    const Operation *operation = hlo_type_is_array(type) ? operation_of(instruction) : NULL;
    if (passes == 0 || !operation)
        return false;
    // One pass in the array's own type neither regroups nor widens.
    return hlo_folds_in_any_order(operation->opcode, type) ||
           (passes == 1 && operation->type == type);
}

typedef struct {
    ReduceFunc *reduce;
    HloFold fold; // it has `fold_rows` where that may be used
    const HloWindowDim *window;
    int64_t outer, size, places, inner, bytes;
    const char *in;
    char *out;
    _Alignas(HLO_LITERAL_ALIGNMENT) char start[MOST_LANES * sizeof(double)];
} Pass;

// Long windows that are far apart are read one by one, and then only their totals are left.
static void fold_windows(const Pass *pass, const Loops *loops) {
    for (int64_t lane = 0; lane < loops->lanes; lane++) {
        double total;
        pass->fold.fold_rows(&total, (const float *)loops->in + lane * loops->in_lane, 1,
                             loops->taps);
        ((float *)loops->out)[lane] = (float)total;
    }
    pass->reduce(&(Loops){loops->out, loops->start, loops->out, .lines = 1, .taps = 1,
                          .lanes = loops->lanes, .in_lane = 1});
}

// Does `count` places in a row, which all have the same taps but for a shift. They are of one outer
// index, unless each has a single place.
static void reduce_places(const Pass *pass, int64_t outer, int64_t place, int64_t count,
                          HloLandings taps) {
    char *out = pass->out + (outer * pass->places + place) * pass->inner * pass->bytes;
    if (!taps.count) {
        hlo_copy_repeated(NULL, out, pass->start, count * pass->inner, (int)pass->bytes);
        return;
    }
    const char *in = pass->in + (outer * pass->size + taps.element) * pass->inner * pass->bytes;
    int64_t step = pass->places == 1 ? pass->size : pass->window->stride;
    int64_t shift = count == 1 ? 1 : step * pass->inner;
    Loops loops = {
        .start = pass->start, .taps = taps.count, .in_tap = taps.element_step * pass->inner};
    // With nothing inside them, the places themselves are the lanes.
    bool has_inner = pass->inner > 1;
    int64_t lanes = has_inner ? pass->inner : count;
    loops.lines = has_inner ? count : 1;
    loops.in_lane = has_inner ? 1 : shift;
    loops.in_line = shift;
    loops.out_line = pass->inner;
    bool by_windows =
        pass->fold.fold_rows && loops.in_tap == 1 && step > 1 && taps.count >= SHORTEST_ROW;
    for (int64_t first = 0; first < lanes; first += MOST_LANES) {
        loops.out = out + first * pass->bytes;
        loops.in = in + first * loops.in_lane * pass->bytes;
        loops.lanes = MIN(MOST_LANES, lanes - first);
        if (by_windows)
            fold_windows(pass, &loops);
        else
            pass->reduce(&loops);
    }
}

static void slide(void *data, int64_t begin, int64_t end, int worker) {
    const Pass *pass = data;
    const HloWindowDim *window = pass->window;
    for (int64_t count; begin < end; begin += count) {
        int64_t place = begin % pass->places;
        HloLandings taps = hlo_taps_at(window, place, pass->size);
        count = 1;
        if (pass->places == 1) {
            count = end - begin;
        } else if (taps.count == window->size && window->base_dilation == 1) {
            int64_t room = pass->size - 1 - taps.element - (taps.count - 1) * taps.element_step;
            count = MIN(room / window->stride + 1, MIN(pass->places - place, end - begin));
        }
        reduce_places(pass, begin / pass->places, place, count, taps);
    }
}

static void scan(void *data, int64_t begin, int64_t end, int worker) {
    const Pass *pass = data;
    int64_t step = hlo_window_scan_direction(pass->window, pass->size) * pass->inner;
    int64_t first = step > 0 ? 0 : pass->size - 1;
    for (int64_t outer = begin; outer < end; outer++) {
        reduce_places(pass, outer, first, 1, hlo_taps_at(pass->window, first, pass->size));
        int64_t done = (outer * pass->size + first) * pass->inner;
        if (pass->size > 1)
            pass->reduce(&(Loops){.out = pass->out + (done + step) * pass->bytes,
                                  .start = pass->out + done * pass->bytes,
                                  .in = pass->in + (done + step) * pass->bytes,
                                  .lines = pass->size - 1,
                                  .out_line = step,
                                  .start_line = step,
                                  .in_line = step,
                                  .taps = 1,
                                  .lanes = pass->inner,
                                  .in_lane = 1});
    }
}

static void run_pass(HloRuntime *runtime, Pass *pass) {
    if (hlo_window_scan_direction(pass->window, pass->size)) {
        hlo_parallel_for(runtime, pass->outer, hlo_grain_for_cost(pass->size * pass->inner), scan,
                         pass);
    } else {
        int64_t cost = MIN(pass->window->size, pass->size) * pass->inner;
        hlo_parallel_for(runtime, pass->outer * pass->places, hlo_grain_for_cost(cost), slide,
                         pass);
    }
}

bool hlo_fill_plain_reduce_window(HloKernel *kernel, HloRuntime *runtime,
                                  HloLiteral *const *operands, HloLiteral *result, GError **error) {
    const HloLiteral *array = operands[0], *initial = operands[1];
    if (!array->elements || !result->elements) {
        hlo_copy_repeated(runtime, result->data, initial->data, result->elements,
                          hlo_type_bytes(result->type));
        return true;
    }
    const Operation *operation = operation_of(kernel->instruction);
    HloType type = operation->type;
    HloWindow window = hlo_attr_window(kernel->instruction);
    int last = window.count - 1;
    while (hlo_window_is_trivial(&window.at[last]))
        last--;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    Pass pass = {operation->reduce, .outer = 1, .inner = array->elements,
                 .bytes = hlo_type_bytes(type)};
    hlo_fold_init(&pass.fold, operation->opcode, type);
    pass.in = hlo_array_as(array, type, &scratch, error);
    if (!pass.in)
        return false;
    for (int d = 0; d <= last; pass.outer *= result->dims[d++]) {
        pass.window = &window.at[d];
        pass.size = array->dims[d];
        pass.places = result->dims[d];
        pass.inner /= pass.size;
        if (hlo_window_is_trivial(pass.window))
            continue;
        int64_t bytes = hlo_size_multiply(pass.outer * pass.places, pass.inner * pass.bytes);
        pass.out = d == last && result->type == type ? result->data
                                                     : hlo_scratch_take(&scratch, bytes, error);
        if (!pass.out)
            return false;
        uint64_t start;
        if (d == last)
            hlo_convert(NULL, type, &start, initial->type, initial->data, 1);
        else
            hlo_element_set_double(type, &start, 0, operation->identity);
        hlo_copy_repeated(NULL, pass.start, &start, MOST_LANES, (int)pass.bytes);
        run_pass(runtime, &pass);
        pass.in = pass.out;
    }
    if (result->type != type)
        hlo_convert(runtime, result->type, result->data, type, pass.out, result->elements);
    return true;
}
