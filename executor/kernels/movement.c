// Instructions that rearrange elements. Each is one or a few strided copies.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"

// Fills `result` from `operand`, starting at the element `offset` and moving by `strides`.
static bool read_strided(HloRuntime *runtime, HloLiteral *result, const HloLiteral *operand,
                         int64_t offset, const int64_t *strides) {
    if (result->elements > 0)
        hlo_copy_strided(runtime, result->data, NULL, hlo_element_address(operand, offset), strides,
                         hlo_literal_dims(result), hlo_type_bytes(result->type));
    return true;
}

static bool broadcast(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                      HloLiteral *result, GError **error) {
    HloInts places = hlo_attr_ints(kernel->instruction, HLO_ATTR_DIMENSIONS);
    int64_t strides[HLO_MAX_RANK], stride = 1;
    memset(strides, 0, result->rank * sizeof *strides);
    for (int d = operands[0]->rank - 1; d >= 0; stride *= operands[0]->dims[d--])
        if (operands[0]->dims[d] != 1)
            strides[places.at[d]] = stride;
    return read_strided(runtime, result, operands[0], 0, strides);
}

static bool transpose(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                      HloLiteral *result, GError **error) {
    hlo_copy_transposed(runtime, result->data, operands[0]->data, hlo_literal_dims(operands[0]),
                        hlo_attr_ints(kernel->instruction, HLO_ATTR_DIMENSIONS).at,
                        hlo_type_bytes(result->type));
    return true;
}

static bool reverse(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                    HloLiteral *result, GError **error) {
    int64_t strides[HLO_MAX_RANK], offset = 0;
    hlo_row_major_strides(hlo_literal_dims(result), strides);
    HloInts reversed = hlo_attr_ints(kernel->instruction, HLO_ATTR_DIMENSIONS);
    HLO_EACH (d, reversed) {
        offset += (result->dims[d] - 1) * strides[d];
        strides[d] = -strides[d];
    }
    return read_strided(runtime, result, operands[0], offset, strides);
}

static bool slice(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                  HloLiteral *result, GError **error) {
    HloSlice ranges = hlo_attr_slice(kernel->instruction);
    int64_t strides[HLO_MAX_RANK], offset = 0;
    hlo_row_major_strides(hlo_literal_dims(operands[0]), strides);
    for (int d = 0; d < result->rank; d++) {
        offset += ranges.at[d].start * strides[d];
        strides[d] *= result->dims[d] > 1 ? ranges.at[d].stride : 0;
    }
    return read_strided(runtime, result, operands[0], offset, strides);
}

// Where `window` starts in `array`, moved to lie inside it; also gives the array's strides. Older
// modules pass the starts as one vector.
static int64_t place_window(const HloLiteral *array, const HloLiteral *window,
                            HloLiteral *const *starts, int64_t *strides) {
    int64_t offset = 0, stride = 1;
    for (int d = array->rank - 1; d >= 0; stride *= array->dims[d--]) {
        int64_t start =
            starts[0]->rank == 1 ? hlo_read_index(starts[0], d) : hlo_read_index(starts[d], 0);
        offset += CLAMP(start, 0, array->dims[d] - window->dims[d]) * stride;
        strides[d] = stride;
    }
    return offset;
}

static bool dynamic_slice(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                          HloLiteral *result, GError **error) {
    int64_t strides[HLO_MAX_RANK];
    int64_t offset = place_window(operands[0], result, operands + 1, strides);
    return read_strided(runtime, result, operands[0], offset, strides);
}

static bool dynamic_update_slice(HloKernel *kernel, HloRuntime *runtime,
                                 HloLiteral *const *operands, HloLiteral *result, GError **error) {
    const HloLiteral *update = operands[1];
    int64_t strides[HLO_MAX_RANK];
    int64_t offset = place_window(result, update, operands + 2, strides);
    hlo_copy_unless_same(runtime, result, operands[0]);
    if (update->elements > 0)
        hlo_copy_strided(runtime, hlo_element_address(result, offset), strides, update->data, NULL,
                         hlo_literal_dims(update), hlo_type_bytes(result->type));
    return true;
}

static bool concatenate(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                        HloLiteral *result, GError **error) {
    int64_t along = hlo_attr_ints(kernel->instruction, HLO_ATTR_DIMENSIONS).at[0];
    int64_t strides[HLO_MAX_RANK], offset = 0;
    hlo_row_major_strides(hlo_literal_dims(result), strides);
    for (int i = 0; i < kernel->instruction->operands.count && result->elements > 0; i++) {
        hlo_copy_strided(runtime, hlo_element_address(result, offset), strides, operands[i]->data,
                         NULL, hlo_literal_dims(operands[i]), hlo_type_bytes(result->type));
        offset += operands[i]->dims[along] * strides[along];
    }
    return true;
}

// The elements of one dimension that negative padding leaves, and where the first of them lands.
typedef struct {
    int64_t first, count, place;
} Survivors;

static Survivors find_survivors(HloPaddingDim padding, int64_t size, int64_t padded_size) {
    __int128 step = (__int128)padding.interior + 1, low = padding.low;
    __int128 first = low < 0 ? (-low + step - 1) / step : 0, place = low + first * step;
    if (first >= size || place >= padded_size)
        return (Survivors){0};
    __int128 room = (padded_size - place + step - 1) / step;
    return (Survivors){(int64_t)first, (int64_t)MIN(size - first, room), (int64_t)place};
}

static bool pad(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                HloLiteral *result, GError **error) {
    const HloLiteral *operand = operands[0];
    HloPadding padding = hlo_attr_padding(kernel->instruction);
    int width = hlo_type_bytes(result->type);
    hlo_copy_repeated(runtime, result->data, operands[1]->data, result->elements, width);
    int64_t to_strides[HLO_MAX_RANK], from_strides[HLO_MAX_RANK], dims[HLO_MAX_RANK];
    hlo_row_major_strides(hlo_literal_dims(result), to_strides);
    hlo_row_major_strides(hlo_literal_dims(operand), from_strides);
    int64_t to = 0, from = 0;
    for (int d = 0; d < result->rank; d++) {
        Survivors kept = find_survivors(padding.at[d], operand->dims[d], result->dims[d]);
        if (kept.count == 0)
            return true;
        dims[d] = kept.count;
        from += kept.first * from_strides[d];
        to += kept.place * to_strides[d];
        to_strides[d] *= kept.count > 1 ? padding.at[d].interior + 1 : 0;
    }
    hlo_copy_strided(runtime, hlo_element_address(result, to), to_strides,
                     hlo_element_address(operand, from), from_strides,
                     (HloInts){dims, result->rank}, width);
    return true;
}

// Writes one period of the pattern, and repeats it.
static bool iota(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                 HloLiteral *result, GError **error) {
    if (result->elements == 0)
        return true;
    int along = (int)hlo_attr_int(kernel->instruction, HLO_ATTR_IOTA_DIMENSION);
    int64_t size = result->rank ? result->dims[along] : 1, inner = 1;
    for (int d = along + 1; d < result->rank; d++)
        inner *= result->dims[d];
    int width = hlo_type_bytes(result->type);
    for (int64_t start = 0; start < size; start += HLO_BLOCK) {
        int64_t counts[HLO_BLOCK], length = MIN(HLO_BLOCK, size - start);
        for (int64_t i = 0; i < length; i++)
            counts[i] = start + i;
        HloBlock converted;
        hlo_convert(NULL, result->type, converted.bytes, HLO_S64, counts, length);
        hlo_copy_strided(runtime, hlo_element_address(result, start * inner), NULL, converted.bytes,
                         (const int64_t[]){1, 0}, HLO_INTS(length, inner), width);
    }
    int64_t period = size * inner;
    hlo_copy_strided(runtime, hlo_element_address(result, period), NULL, result->data,
                     (const int64_t[]){0, 1}, HLO_INTS(result->elements / period - 1, period),
                     width);
    return true;
}

bool hlo_select_movement(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    static HloFillFunc *const fills[HLO_OPCODE_COUNT] = {
        [HLO_OP_BROADCAST] = broadcast,
        [HLO_OP_CONCATENATE] = concatenate,
        [HLO_OP_DYNAMIC_SLICE] = dynamic_slice,
        [HLO_OP_DYNAMIC_UPDATE_SLICE] = dynamic_update_slice,
        [HLO_OP_IOTA] = iota,
        [HLO_OP_PAD] = pad,
        [HLO_OP_REVERSE] = reverse,
        [HLO_OP_SLICE] = slice,
        [HLO_OP_TRANSPOSE] = transpose,
    };
    kernel->fill = fills[kernel->instruction->opcode];
    kernel->overwrites = kernel->fill == dynamic_update_slice;
    return true;
}
