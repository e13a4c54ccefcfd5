// A complex number counts as its two parts.
#include "debugger/precision/deviation-private.h"

#include <math.h>

static int64_t part_count(const HloLiteral *array) {
    return array->elements * (hlo_type_is_complex(array->type) ? 2 : 1);
}

static double part(const HloLiteral *array, int64_t position) {
    HloType type = hlo_type_real_part(array->type);
    return type == HLO_F64   ? ((const double *)array->data)[position]
           : type == HLO_F32 ? ((const float *)array->data)[position]
                             : hlo_element_get_double(type, array->data, position);
}

static void add_array(Deviation *deviation, const HloLiteral *got, const HloLiteral *want) {
    const HloTypeInfo *type = &hlo_types[hlo_type_real_part(got->type)];
    for (int64_t i = 0; i < MIN(part_count(got), part_count(want)); i++) {
        double rounded = part(got, i), exact = part(want, i);
        if (!isfinite(exact) || !isfinite(rounded)) {
            isfinite(exact) ? deviation->overflows++ : deviation->unmeasured++;
            continue;
        }
        deviation->count++;
        deviation->squared_size += (long double)exact * exact;
        if (rounded == exact)
            continue;
        double error = fabs(rounded - exact);
        double ulps = ldexp(error, type->mantissa_bits - MAX(ilogb(exact), 1 - type->bias));
        deviation->squared_error += (long double)error * error;
        deviation->ulps += ulps;
        deviation->max_ulps = MAX(deviation->max_ulps, ulps);
        // A sum may also come out as 0 by chance, which is no underflow.
        deviation->underflows += rounded == 0 && ulps <= 1;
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
    for (int64_t i = 0; wide && i < part_count(value); i++)
        ((double *)wide->data)[i] = part(value, i);
    return wide;
}
