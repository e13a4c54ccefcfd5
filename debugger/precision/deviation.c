// A complex number counts as its two parts.
#include "debugger/precision/deviation-private.h"

#include <math.h>

static int64_t part_count(const HloLiteral *array) {
    return array->elements * (hlo_type_is_complex(array->type) ? 2 : 1);
}

enum { BLOCK = 512 };

// Where the parts from `start` on lie as doubles: in the array itself, or else in `room`.
static const double *read_parts(const HloLiteral *array, int64_t start, int64_t count,
                                double *room) {
    HloType type = hlo_type_real_part(array->type);
    if (type == HLO_F64)
        return (const double *)array->data + start;
    if (type == HLO_F32)
        for (int64_t i = 0; i < count; i++)
            room[i] = ((const float *)array->data)[start + i];
    else
        for (int64_t i = 0; i < count; i++)
            room[i] = hlo_element_get_double(type, array->data, start + i);
    return room;
}

// The largest power of two that is not above the magnitude; 0 below the normal doubles.
static double binade(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&number, &bits, sizeof bits);
    return number;
}

static Deviation add_block(Deviation sums, const HloTypeInfo *type, const double *got,
                           const double *want, int count) {
    double least_normal = ldexp(1, 1 - type->bias), units = ldexp(1, type->mantissa_bits);
    for (int i = 0; i < count; i++) {
        double rounded = got[i], exact = want[i];
        if (!isfinite(exact) || !isfinite(rounded)) {
            isfinite(exact) ? sums.overflows++ : sums.unmeasured++;
            continue;
        }
        double error = fabs(rounded - exact),
               ulps = error / MAX(binade(exact), least_normal) * units;
        sums.count++;
        sums.squared_size += (long double)exact * exact;
        sums.squared_error += (long double)error * error;
        sums.ulps += ulps;
        sums.max_ulps = MAX(sums.max_ulps, ulps);
        // A sum may also come out as 0 by chance, which is no underflow.
        sums.underflows += rounded == 0 && exact != 0 && ulps <= 1;
    }
    return sums;
}

static void add_array(Deviation *deviation, const HloLiteral *got, const HloLiteral *want) {
    const HloTypeInfo *type = &hlo_types[hlo_type_real_part(got->type)];
    double rooms[2][BLOCK];
    for (int64_t at = 0, end = MIN(part_count(got), part_count(want)); at < end; at += BLOCK) {
        int count = (int)MIN(BLOCK, end - at);
        *deviation = add_block(*deviation, type, read_parts(got, at, count, rooms[0]),
                               read_parts(want, at, count, rooms[1]), count);
    }
}

static void add_value(Deviation *deviation, const HloLiteral *got, const HloLiteral *want) {
    if (type_rounds(got->type))
        add_array(deviation, got, want);
    for (int i = 0; i < got->members.count; i++)
        add_value(deviation, got->members.at[i], want->members.at[i]);
}

Deviation deviation_of(const HloLiteral *got, const HloLiteral *want) {
    Deviation deviation = {0};
    add_value(&deviation, got, want);
    return deviation;
}

// An error beyond the value's size, as any is in what should be 0, counts as the whole value.
double deviation_relative(Deviation deviation) {
    if (deviation.squared_size <= deviation.squared_error)
        return deviation.squared_error > 0;
    return (double)sqrtl(deviation.squared_error / deviation.squared_size);
}

HloLiteral *widen_like(HloLiteral *value, const HloLiteral *like, GError **error) {
    if (value->type == HLO_TUPLE) {
        g_autoptr(HloLiteral) tuple = hlo_literal_new_tuple(NULL, value->members.count);
        for (int i = 0; i < value->members.count; i++)
            if (!(tuple->members.at[i] =
                      widen_like(value->members.at[i], like->members.at[i], error)))
                return NULL;
        return g_steal_pointer(&tuple);
    }
    if (value->type == like->type)
        return hlo_literal_ref(value);
    HloLiteral *wide = hlo_literal_try_new(like->type, hlo_literal_dims(value), error);
    if (wide)
        read_parts(value, 0, part_count(value), wide->data);
    return wide;
}
