// The instructions that read or set real sizes.
#include "executor/kernels/dynamic/dynamic-private.h"
#include "executor/kernels/families-private.h"

static int64_t named_dim(const HloKernel *kernel) {
    return hlo_attr_ints(kernel->instruction, HLO_ATTR_DIMENSIONS).at[0];
}

static bool get_size(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                     HloLiteral *result, GError **error) {
    hlo_element_set_integer(result->type, result->data, 0, operands[0]->dims[named_dim(kernel)]);
    return true;
}

static bool read_size(const HloKernel *kernel, const HloLiteral *scalar, int64_t dim, int64_t *dims,
                      GError **error) {
    int64_t bound = kernel->instruction->shape->dims[dim];
    dims[dim] = hlo_read_index(scalar, 0);
    return (dims[dim] >= 0 && dims[dim] <= bound) ||
           hlo_instruction_fail(kernel->instruction, error, HLO_ERROR_INVALID,
                                "dimension %" PRId64 " is given the size %" PRId64
                                ", which is not between 0 and its bound of %" PRId64,
                                dim, dims[dim], bound);
}

// From the operands after the first, one for each dimension.
static bool read_sizes(const HloKernel *kernel, HloLiteral *const *operands, int64_t *dims,
                       GError **error) {
    for (int d = 0; d < kernel->instruction->shape->rank; d++)
        if (!read_size(kernel, operands[1 + d], d, dims, error))
            return false;
    return true;
}

static HloLiteral *set_size(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                            GError **error) {
    int64_t dims[HLO_MAX_RANK];
    memcpy(dims, operands[0]->dims, operands[0]->rank * sizeof *dims);
    return read_size(kernel, operands[1], named_dim(kernel), dims, error)
               ? hlo_resize(runtime, operands[0], (HloInts){dims, operands[0]->rank}, error)
               : NULL;
}

// Takes `array` as having the dimensions `before`, resizes those to `after`, and gives the outcome
// the dimensions `dims`.
static HloLiteral *regroup(HloRuntime *runtime, HloLiteral *array, HloInts before, HloInts after,
                           HloInts dims, GError **error) {
    g_autoptr(HloLiteral) grouped = hlo_literal_new_view(array, array->type, before);
    g_autoptr(HloLiteral) resized = hlo_resize(runtime, grouped, after, error);
    return resized ? hlo_literal_new_view(resized, array->type, dims) : NULL;
}

static HloLiteral *reshape_as_told(HloKernel *kernel, HloRuntime *runtime,
                                   HloLiteral *const *operands, GError **error) {
    int64_t sizes[HLO_MAX_RANK];
    HloInts dims = {sizes, kernel->instruction->shape->rank};
    return read_sizes(kernel, operands, sizes, error)
               ? regroup(runtime, operands[0], HLO_INTS(operands[0]->elements),
                         HLO_INTS(hlo_size_product(dims)), dims, error)
               : NULL;
}

// The dimensions from `begin` up to `end`.
typedef struct {
    int begin, end;
} Span;

static int64_t span_product(const int64_t *dims, Span span) {
    return hlo_size_product((HloInts){dims + span.begin, span.end - span.begin});
}

// Moves to the next spans of two shapes that have as many elements at their bounds. With one
// dynamic dimension in the result, there is nothing to tell apart and the spans cover everything.
static void next_spans(const HloShape *from, Span *in, const HloShape *to, Span *out) {
    bool is_last = __builtin_popcountll(out->end < 64 ? to->dynamic >> out->end : 0) <= 1;
    *in = (Span){in->end, is_last ? from->rank : MIN(in->end + 1, from->rank)};
    *out = (Span){out->end, is_last ? to->rank : out->end + 1};
    for (int64_t a, b; (a = span_product(from->dims, *in)) != (b = span_product(to->dims, *out));)
        (a < b ? in : out)->end++;
}

// In each span of the result, one dynamic dimension takes up what the operand lacks.
static HloLiteral *reshape(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                           GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    const HloShape *from = hlo_operand(instruction, 0)->shape, *to = instruction->shape;
    if (to->elements == 0)
        return hlo_literal_try_new(to->type, hlo_shape_dims(to), error);
    int64_t inferred = hlo_attr_int(instruction, HLO_ATTR_INFERRED_DIMENSION);
    int64_t real[HLO_MAX_RANK], dims[HLO_MAX_RANK], before[HLO_MAX_RANK + 1];
    int64_t after[HLO_MAX_RANK + 1];
    memcpy(real, operands[0]->dims, from->rank * sizeof *real);
    int count = 0;
    for (Span in = {0}, out = {0}; in.end < from->rank || out.end < to->rank; count++) {
        next_spans(from, &in, to, &out);
        int elastic = -1;
        for (int d = out.begin; d < out.end; d++) {
            dims[d] = to->dims[d];
            if (hlo_shape_is_dynamic_dim(to, d) && (elastic < 0 || d == inferred))
                elastic = d;
        }
        for (int d = in.begin; elastic < 0 && d < in.end; d++)
            real[d] = from->dims[d];
        before[count] = span_product(real, in);
        if (elastic >= 0)
            dims[elastic] = before[count] / (span_product(dims, out) / dims[elastic]);
        after[count] = span_product(dims, out);
    }
    g_autoptr(HloLiteral) source =
        hlo_resize(runtime, operands[0], (HloInts){real, from->rank}, error);
    return source ? regroup(runtime, source, (HloInts){before, count}, (HloInts){after, count},
                            (HloInts){dims, to->rank}, error)
                  : NULL;
}

bool hlo_select_resize(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    switch (kernel->instruction->opcode) {
    case HLO_OP_GET_DIMENSION_SIZE: kernel->fill = get_size; return true;
    case HLO_OP_SET_DIMENSION_SIZE: kernel->make = set_size; break;
    case HLO_OP_DYNAMIC_RESHAPE: kernel->make = reshape_as_told; break;
    default: kernel->make = reshape;
    }
    kernel->is_dynamic = true; // a size may fall short of a result that is written as static
    return true;
}

// ---- TensorFlow's custom calls, between a dynamic array and (padded array, sizes...)

static HloLiteral *pad_to_static(HloKernel *kernel, HloRuntime *runtime,
                                 HloLiteral *const *operands, GError **error) {
    HloLiteral *array = operands[0];
    HloLiteral *tuple = hlo_literal_new_tuple(NULL, 1 + array->rank);
    tuple->members.at[0] = hlo_literal_ref(array); // padded as it is made to fit the shape
    for (int d = 0; d < array->rank; d++)
        tuple->members.at[1 + d] = hlo_literal_new_integer(HLO_S32, array->dims[d]);
    return tuple;
}

static HloLiteral *slice_to_dynamic(HloKernel *kernel, HloRuntime *runtime,
                                    HloLiteral *const *operands, GError **error) {
    int64_t dims[HLO_MAX_RANK];
    return read_sizes(kernel, operands, dims, error)
               ? hlo_resize(runtime, operands[0], (HloInts){dims, operands[0]->rank}, error)
               : NULL;
}

static bool is_size(const HloShape *shape) {
    return shape->type == HLO_S32 && shape->rank == 0;
}

bool hlo_select_pad_to_static(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *call = kernel->instruction;
    const HloShape *array = call->operands.count == 1 ? hlo_operand(call, 0)->shape : NULL;
    bool fits = array && hlo_shape_is_array(array) &&
                call->shape->members.count == 1 + array->rank &&
                hlo_shape_compatible(call->shape->members.at[0], array);
    for (int d = 0; fits && d < array->rank; d++)
        fits = is_size(call->shape->members.at[1 + d]);
    kernel->make = pad_to_static;
    return fits || hlo_instruction_fail(call, error, HLO_ERROR_INVALID,
                                        "expected PadToStatic to take an array, and to give it "
                                        "with an s32[] for each dimension");
}

bool hlo_select_slice_to_dynamic(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *call = kernel->instruction;
    bool fits = hlo_shape_is_array(call->shape) && call->operands.count == 1 + call->shape->rank &&
                hlo_shape_compatible(hlo_operand(call, 0)->shape, call->shape);
    for (int d = 0; fits && d < call->shape->rank; d++)
        fits = is_size(hlo_operand(call, 1 + d)->shape);
    kernel->make = slice_to_dynamic;
    kernel->is_dynamic = true;
    return fits || hlo_instruction_fail(call, error, HLO_ERROR_INVALID,
                                        "expected SliceToDynamic to take an array like its result, "
                                        "and an s32[] for each dimension");
}
