#include "debugger/compare/distance-private.h"

#include "executor/trace/statistics.h"

#include <math.h>

enum { BLOCK = 512, BINADES = 2048 };

const double *read_parts(const HloLiteral *array, int64_t start, int64_t count, double *room) {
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

// ---- The scale of an array

static int binade_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (int)(bits >> 52) & (BINADES - 1);
}

// The typical magnitude is the power of two above the lower quartile of those that are not 0.
Yardstick yardstick_new(const HloLiteral *centre, const HloLiteral *alternative) {
    Yardstick yardstick = {centre, alternative};
    if (!type_rounds(centre->type))
        return yardstick;
    int64_t counts[BINADES] = {0}, total = 0, end = part_count(centre);
    double room[BLOCK];
    for (int64_t start = 0; start < end; start += BLOCK) {
        int64_t count = MIN(BLOCK, end - start);
        const double *parts = read_parts(centre, start, count, room);
        for (int64_t i = 0; i < count; i++) {
            if (parts[i] == 0 || !isfinite(parts[i]))
                continue;
            counts[binade_of(parts[i])]++;
            total++;
            yardstick.largest = MAX(yardstick.largest, fabs(parts[i]));
        }
    }
    int quartile = 0;
    for (int64_t seen = counts[0]; 4 * seen < total; seen += counts[quartile])
        quartile++;
    double least_normal = ldexp(1, 1 - hlo_types[hlo_type_real_part(centre->type)].bias);
    yardstick.typical = MAX(MIN(ldexp(1, quartile - 1022), yardstick.largest), least_normal);
    return yardstick;
}

// ---- Errors, a block at a time

typedef struct {
    int64_t start, count;
    double errors[BLOCK];
    double sizes[BLOCK]; // the magnitude of each element's counterpart; 0 where that is not finite
} Block;

static void compare_floats(Block *block, const HloLiteral *array, const HloLiteral *counterpart,
                           bool only_where_nearer) {
    double rooms[2][BLOCK];
    const double *got = read_parts(array, block->start, block->count, rooms[0]);
    const double *want = read_parts(counterpart, block->start, block->count, rooms[1]);
    for (int64_t i = 0; i < block->count; i++) {
        double error = hlo_error_between(got[i], want[i]);
        if (only_where_nearer && error >= block->errors[i] && isfinite(got[i]))
            continue;
        block->errors[i] = error;
        if (!only_where_nearer || block->sizes[i] == 0)
            block->sizes[i] = isfinite(want[i]) ? fabs(want[i]) : 0;
    }
}

static void compare_integers(Block *block, const HloLiteral *array, Yardstick yardstick) {
    for (int64_t i = 0; i < block->count; i++) {
        int64_t at = block->start + i, got = hlo_literal_get_integer(array, at);
        bool agrees =
            got == hlo_literal_get_integer(yardstick.centre, at) ||
            (yardstick.alternative && got == hlo_literal_get_integer(yardstick.alternative, at));
        double gap =
            hlo_literal_get_double(array, at) - hlo_literal_get_double(yardstick.centre, at);
        block->errors[i] = agrees ? 0 : fmax(1, fabs(gap));
        block->sizes[i] = 0;
    }
}

// Moves on from a block that starts as zero. False at the end.
static bool next_block(Block *block, Yardstick yardstick, const HloLiteral *array) {
    block->start += block->count;
    block->count = MIN(BLOCK, part_count(array) - block->start);
    if (!type_rounds(array->type)) {
        compare_integers(block, array, yardstick);
    } else {
        compare_floats(block, array, yardstick.centre, false);
        if (yardstick.alternative)
            compare_floats(block, array, yardstick.alternative, true);
    }
    return block->count > 0;
}

Outliers outliers_from(Yardstick yardstick, const HloLiteral *array, HloTolerance tolerance) {
    if (!type_rounds(array->type))
        tolerance = (HloTolerance){0};
    int parts = hlo_type_is_complex(array->type) ? 2 : 1;
    Outliers outliers = {.first = -1};
    for (Block block = {0}; next_block(&block, yardstick, array);)
        for (int64_t i = 0; i < block.count; i += parts) {
            double error =
                parts == 2 ? hypot(block.errors[i], block.errors[i + 1]) : block.errors[i];
            double size = parts == 2 ? hypot(block.sizes[i], block.sizes[i + 1]) : block.sizes[i];
            if (isfinite(error) && !(error > tolerance.atol + tolerance.rtol * size))
                continue;
            if (outliers.count++ == 0)
                outliers.first = (block.start + i) / parts;
            outliers.largest_error = MAX(outliers.largest_error, error);
        }
    return outliers;
}

Distance distance_from(Yardstick yardstick, const HloLiteral *array) {
    if (!type_rounds(array->type)) {
        int64_t count = outliers_from(yardstick, array, (HloTolerance){0}).count;
        double share = (double)count / (double)MAX(array->elements, 1);
        return (Distance){share, share};
    }
    // In these units no square of a size overflows.
    double unit = 1 / MAX(yardstick.largest, yardstick.typical), errors = 0, sizes = 0;
    Distance distance = {0};
    for (Block block = {0}; next_block(&block, yardstick, array);)
        for (int64_t i = 0; i < block.count; i++) {
            double error = block.errors[i], size = block.sizes[i];
            if (isinf(error)) {
                distance.unlike++;
                continue;
            }
            errors += (error * unit) * (error * unit);
            sizes += (size * unit) * (size * unit);
            distance.element = MAX(distance.element, error / (size + yardstick.typical));
        }
    distance.norm = sqrt(errors / MAX(sizes, 1));
    return distance;
}
