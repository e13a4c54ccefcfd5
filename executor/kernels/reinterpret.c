// Instructions that read the same bits under another shape or type. Most give views.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"

static HloLiteral *view(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                        GError **error) {
    const HloShape *shape = kernel->instruction->shape;
    return hlo_literal_new_view(operands[0], shape->type, hlo_shape_dims(shape));
}

// ---- bitcast-convert

static bool fills_its_bytes(HloType type) {
    return type != HLO_PRED && hlo_types[type].bits >= 8;
}

// Elements narrower than a byte are packed from the low bits up.
static void repack(HloType to_type, void *to, int64_t count, HloType from_type, const void *from) {
    int to_bits = hlo_types[to_type].bits, from_bits = hlo_types[from_type].bits;
    int piece_bits = MIN(MIN(to_bits, from_bits), 8), to_bytes = hlo_type_bytes(to_type);
    int from_bytes = hlo_type_bytes(from_type);
    uint8_t *bytes = memset(to, 0, count * to_bytes);
    for (int64_t bit = 0; bit < count * to_bits; bit += piece_bits) {
        int from_bit = (int)(bit % from_bits), to_bit = (int)(bit % to_bits);
        unsigned piece = ((const uint8_t *)from)[bit / from_bits * from_bytes + from_bit / 8];
        piece = piece >> from_bit % 8 & ((1U << piece_bits) - 1);
        bytes[bit / to_bits * to_bytes + to_bit / 8] |= (uint8_t)(piece << to_bit % 8);
    }
    if (!fills_its_bytes(to_type) && !hlo_type_is_float(to_type))
        hlo_convert(NULL, to_type, to, HLO_U8, to, count);
}

static bool can_be_viewed_as(HloType to, HloType from) {
    // Data is aligned only for its own type, so wider elements need a copy.
    return to == from || (fills_its_bytes(to) && hlo_types[from].bits >= hlo_types[to].bits &&
                          hlo_type_bytes(hlo_type_real_part(from)) >= hlo_type_bytes(to));
}

static void recast(HloRuntime *runtime, HloLiteral *result, void *to, HloType from_type,
                   const void *from) {
    if (result->type == from_type || (fills_its_bytes(result->type) && fills_its_bytes(from_type)))
        hlo_convert(runtime, HLO_U8, to, HLO_U8, from, hlo_literal_bytes(result));
    else
        repack(result->type, to, result->elements, from_type, from);
}

static bool copy_bits(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                      HloLiteral *result, GError **error) {
    recast(runtime, result, result->data, operands[0]->type, operands[0]->data);
    return true;
}

// ---- bitcast

// The strides that an array would have in memory under its layout.
static void layout_strides(const HloShape *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int position = 0; position < shape->rank; position++) {
        int64_t d = hlo_shape_minor_dim(shape, position);
        strides[d] = stride;
        stride *= shape->dims[d];
    }
}

// Dimensions of size 1 may be anywhere.
static bool is_stored_row_major(const HloShape *shape) {
    int64_t stored[HLO_MAX_RANK], logical[HLO_MAX_RANK];
    layout_strides(shape, stored);
    hlo_row_major_strides(hlo_shape_dims(shape), logical);
    for (int d = 0; d < shape->rank; d++)
        if (shape->dims[d] > 1 && stored[d] != logical[d])
            return false;
    return true;
}

// Lays the operand out as its shape says, and reads that memory as the result's shape says.
static bool relay(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                  HloLiteral *result, GError **error) {
    const HloShape *from = hlo_operand(kernel->instruction, 0)->shape;
    const HloShape *to = kernel->instruction->shape;
    bool lays_out = !is_stored_row_major(from), recasts = to->type != from->type;
    int64_t strides[HLO_MAX_RANK], first_bytes = hlo_scratch_align(lays_out * from->bytes);
    g_auto(HloScratch) scope = hlo_scratch_open(runtime);
    char *scratch = hlo_scratch_take(&scope, first_bytes + recasts * to->bytes, error);
    const void *memory = operands[0]->data;
    if (!scratch)
        return false;
    if (lays_out) {
        layout_strides(from, strides);
        hlo_copy_strided(runtime, scratch, strides, memory, NULL, hlo_shape_dims(from),
                         hlo_type_bytes(from->type));
        memory = scratch;
    }
    if (recasts) {
        recast(runtime, result, scratch + first_bytes, from->type, memory);
        memory = scratch + first_bytes;
    }
    layout_strides(to, strides);
    hlo_copy_strided(runtime, result->data, NULL, memory, strides, hlo_shape_dims(to),
                     hlo_type_bytes(to->type));
    return true;
}

static __int128 total_bits(const HloShape *array) {
    return (__int128)array->elements * hlo_types[array->type].bits;
}

bool hlo_select_reinterpret(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    const HloShape *to = instruction->shape, *from = hlo_operand(instruction, 0)->shape;
    if (instruction->opcode == HLO_OP_RESHAPE && kernel->is_dynamic)
        return hlo_select_resize(kernel, options, error);
    if (!hlo_shape_is_array(to) || !hlo_shape_is_array(from) || total_bits(to) != total_bits(from))
        return hlo_instruction_fail(instruction, error, HLO_ERROR_UNSUPPORTED,
                                    "hloscope can run %s only between arrays of as many bits",
                                    hlo_instruction_opcode_name(instruction));
    if (instruction->opcode == HLO_OP_BITCAST &&
        !(is_stored_row_major(to) && is_stored_row_major(from))) {
        kernel->fill = relay;
    } else if (can_be_viewed_as(to->type, from->type) && !kernel->is_dynamic) {
        kernel->make = view;
    } else {
        kernel->fill = copy_bits;
    }
    return true;
}
