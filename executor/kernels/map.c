// `map` and `scan`, which apply a computation to each element or to each slice.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/lanes-private.h"

static bool map(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                HloLiteral *result, GError **error) {
    int count = kernel->instruction->operands.count;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    const void **arguments = hlo_scratch_take(&scratch, count * (int64_t)sizeof(void *), error);
    for (int i = 0; arguments && i < count; i++)
        arguments[i] = operands[i]->data;
    return arguments &&
           hlo_lanes_run(kernel->state, runtime, arguments, &result->data, result->elements, error);
}

bool hlo_select_map(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    kernel->fill = map;
    kernel->state = hlo_lanes_new(kernel->instruction->called.at[0]);
    kernel->free_state = (GDestroyNotify)hlo_lanes_free;
    return true;
}

// The part of an array at one place along a dimension.
typedef struct {
    char *data;
    int64_t dims[HLO_MAX_RANK], strides[HLO_MAX_RANK];
    int rank;
} Slice;

static Slice slice_at(const HloLiteral *array, int along, int64_t place) {
    Slice slice = {.rank = array->rank - 1};
    int64_t strides[HLO_MAX_RANK];
    hlo_row_major_strides(hlo_literal_dims(array), strides);
    slice.data = hlo_element_address(array, array->elements ? place * strides[along] : 0);
    for (int d = 0; d < slice.rank; d++) {
        slice.dims[d] = array->dims[d + (d >= along)];
        slice.strides[d] = strides[d + (d >= along)];
    }
    return slice;
}

static HloLiteral *take_slice(HloRuntime *runtime, const HloLiteral *array, Slice slice,
                              GError **error) {
    HloInts dims = {slice.dims, slice.rank};
    HloLiteral *copy = hlo_literal_try_new(array->type, dims, error);
    if (copy)
        hlo_copy_strided(runtime, copy->data, NULL, slice.data, slice.strides, dims,
                         hlo_type_bytes(array->type));
    return copy;
}

static void copy_value(HloRuntime *runtime, HloLiteral *to, const HloLiteral *from) {
    if (hlo_type_is_array(to->type))
        hlo_copy_resized(runtime, to, from);
    for (int i = 0; i < to->members.count; i++)
        copy_value(runtime, to->members.at[i], from->members.at[i]);
}

// The operands are inputs and then carries; the results are outputs and then carries.
static bool scan(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                 HloLiteral *result, GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    int along = (int)hlo_attr_ints(instruction, HLO_ATTR_DIMENSIONS).at[0];
    int carries = (int)hlo_attr_int(instruction, HLO_ATTR_NUM_CARRIES);
    int inputs = instruction->operands.count - carries;
    int outputs = (result->type == HLO_TUPLE ? result->members.count : 1) - carries;
    bool backwards = hlo_attr_int(instruction, HLO_ATTR_IS_REVERSE);
    int64_t length = operands[0]->dims[along];
    g_autoptr(HloLiteral) arguments = hlo_literal_new_tuple(operands, inputs + carries);
    for (int64_t turn = 0; turn < length; turn++) {
        int64_t place = backwards ? length - 1 - turn : turn;
        for (int i = 0; i < inputs; i++) {
            hlo_literal_unref(arguments->members.at[i]);
            arguments->members.at[i] =
                take_slice(runtime, operands[i], slice_at(operands[i], along, place), error);
            if (!arguments->members.at[i])
                return false;
        }
        g_autoptr(HloLiteral) step =
            runtime->apply(runtime, instruction->called.at[0], arguments->members.at, error);
        if (!step)
            return false;
        for (int i = 0; i < outputs; i++) {
            const HloLiteral *part = hlo_result_array(step, i);
            Slice slice = slice_at(hlo_result_array(result, i), along, place);
            hlo_copy_strided(runtime, slice.data, slice.strides, part->data, NULL,
                             hlo_literal_dims(part), hlo_type_bytes(part->type));
        }
        for (int i = 0; i < carries; i++) {
            hlo_literal_unref(arguments->members.at[inputs + i]);
            arguments->members.at[inputs + i] =
                hlo_literal_ref(hlo_result_array(step, outputs + i));
        }
    }
    for (int i = 0; i < carries; i++)
        copy_value(runtime, hlo_result_array(result, outputs + i),
                   arguments->members.at[inputs + i]);
    return true;
}

bool hlo_select_scan(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    if (kernel->instruction->called.at[0]->root->shape->has_dynamic)
        return hlo_instruction_fail(kernel->instruction, error, HLO_ERROR_UNSUPPORTED,
                                    "hloscope cannot scan with a step that gives dynamic sizes");
    kernel->fill = scan;
    return true;
}
