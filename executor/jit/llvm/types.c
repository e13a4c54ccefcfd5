// Types, constants and calls.
#include "executor/jit/llvm/emitter-private.h"

LLVMTypeRef int_type(Emitter *e, int bits) {
    return LLVMIntTypeInContext(e->context, bits);
}

LLVMTypeRef pointer_type(Emitter *e) {
    return LLVMPointerTypeInContext(e->context, 0);
}

LLVMTypeRef register_type(Emitter *e, HloType type) {
    switch (type) {
    case HLO_PRED: return int_type(e, 1);
    case HLO_F16: return LLVMHalfTypeInContext(e->context);
    case HLO_BF16:
    case HLO_F32: return LLVMFloatTypeInContext(e->context);
    case HLO_F64: return LLVMDoubleTypeInContext(e->context);
    default: return int_type(e, hlo_types[type].bits);
    }
}

LLVMTypeRef memory_type(Emitter *e, HloType type) {
    return type == HLO_F32 || type == HLO_F64 ? register_type(e, type)
                                              : int_type(e, hlo_types[type].bits);
}

LLVMTypeRef with_width(LLVMTypeRef scalar, int width) {
    return width == 1 ? scalar : LLVMVectorType(scalar, width);
}

int width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef shaped_like(LLVMTypeRef scalar, LLVMValueRef like) {
    return with_width(scalar, width_of(like));
}

static LLVMTypeRef element_type(LLVMValueRef value) {
    return width_of(value) == 1 ? LLVMTypeOf(value) : LLVMGetElementType(LLVMTypeOf(value));
}

LLVMValueRef splat(Emitter *e, LLVMValueRef value, int width) {
    if (width_of(value) == width)
        return value;
    LLVMValueRef empty = LLVMGetPoison(with_width(LLVMTypeOf(value), width));
    LLVMValueRef first = LLVMBuildInsertElement(e->builder, empty, value, int64_constant(e, 0), "");
    return LLVMBuildShuffleVector(e->builder, first, empty,
                                  LLVMConstNull(with_width(int_type(e, 32), width)), "");
}

LLVMValueRef int64_constant(Emitter *e, int64_t value) {
    return LLVMConstInt(int_type(e, 64), value, true);
}

LLVMValueRef int_like(Emitter *e, LLVMValueRef like, int64_t value) {
    return splat(e, LLVMConstInt(element_type(like), value, true), width_of(like));
}

LLVMValueRef real_like(Emitter *e, LLVMValueRef like, double value) {
    return splat(e, LLVMConstReal(element_type(like), value), width_of(like));
}

LLVMValueRef take_lanes(Emitter *e, LLVMValueRef a, LLVMValueRef b, int first, int count,
                        int width) {
    if (width == 1)
        return LLVMBuildExtractElement(e->builder, a, int64_constant(e, first), "");
    g_autofree LLVMValueRef *lanes = g_new(LLVMValueRef, width);
    for (int i = 0; i < width; i++)
        lanes[i] = LLVMConstInt(int_type(e, 32), first + (i < count ? i : 0), false);
    return LLVMBuildShuffleVector(e->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(lanes, width), "");
}

LLVMValueRef pick_lanes(Emitter *e, LLVMValueRef a, HloInts picks, int64_t first, int width) {
    g_autofree LLVMValueRef *lanes = g_new(LLVMValueRef, width);
    for (int i = 0; i < width; i++)
        lanes[i] = LLVMConstInt(int_type(e, 32), i < picks.count ? picks.at[i] - first : 0, false);
    return LLVMBuildShuffleVector(e->builder, a, LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(lanes, width), "");
}

LLVMValueRef lane_numbers(LLVMTypeRef integer, int width) {
    g_autofree LLVMValueRef *numbers = g_new(LLVMValueRef, width);
    for (int i = 0; i < width; i++)
        numbers[i] = LLVMConstInt(integer, i, false);
    return LLVMConstVector(numbers, width);
}

LLVMValueRef call_intrinsic(Emitter *e, const char *name, LLVMTypeRef *types, int type_count,
                            LLVMValueRef *arguments, int count) {
    LLVMTypeRef first = LLVMTypeOf(arguments[0]);
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(e->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                    types ? types : &first, types ? type_count : 1);
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}
