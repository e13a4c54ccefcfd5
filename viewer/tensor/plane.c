#include "viewer/tensor/plane.h"

void plane_set_array(Plane *plane, HloLiteral *array) {
    g_autoptr(HloLiteral) previous = plane->array;
    plane->array = hlo_literal_ref(array);
    if (previous && hlo_ints_equal(hlo_literal_dims(array), hlo_literal_dims(previous)))
        return;
    *plane = (Plane){array, NO_AXIS, NO_AXIS};
    // Dimensions of one element serve only where there are no others.
    for (int64_t least = 2; least >= 0; least -= 2)
        for (int d = array->rank - 1; d >= 0; d--) {
            int *axis = plane->column_axis == NO_AXIS ? &plane->column_axis : &plane->row_axis;
            if (*axis == NO_AXIS && d != plane->column_axis && array->dims[d] >= least)
                *axis = d;
        }
    if (plane->row_axis > plane->column_axis)
        plane_set_axis(plane, true, plane->column_axis);
}

void plane_set_axis(Plane *plane, bool rows, int dimension) {
    int *axis = rows ? &plane->row_axis : &plane->column_axis;
    int *other = rows ? &plane->column_axis : &plane->row_axis;
    if (*other == dimension)
        *other = *axis;
    *axis = dimension;
}

static int64_t extent(const Plane *plane, int axis) {
    if (!plane->array || plane->array->elements == 0)
        return 0;
    return axis == NO_AXIS ? 1 : plane->array->dims[axis];
}

int64_t plane_rows(const Plane *plane) {
    return extent(plane, plane->row_axis);
}

int64_t plane_columns(const Plane *plane) {
    return extent(plane, plane->column_axis);
}

int64_t plane_position(const Plane *plane, int64_t row, int64_t column) {
    int64_t position = 0;
    for (int d = 0; d < plane->array->rank; d++) {
        int64_t at = d == plane->row_axis      ? row
                     : d == plane->column_axis ? column
                                               : plane->index[d];
        position = position * plane->array->dims[d] + at;
    }
    return position;
}

int64_t plane_cursor_row(const Plane *plane) {
    return plane->row_axis == NO_AXIS ? 0 : plane->index[plane->row_axis];
}

int64_t plane_cursor_column(const Plane *plane) {
    return plane->column_axis == NO_AXIS ? 0 : plane->index[plane->column_axis];
}

int64_t plane_cursor_position(const Plane *plane) {
    return plane_position(plane, plane_cursor_row(plane), plane_cursor_column(plane));
}

void plane_move_cursor(Plane *plane, int64_t row, int64_t column) {
    if (plane_rows(plane) == 0)
        return;
    if (plane->row_axis != NO_AXIS)
        plane->index[plane->row_axis] = CLAMP(row, 0, plane_rows(plane) - 1);
    if (plane->column_axis != NO_AXIS)
        plane->index[plane->column_axis] = CLAMP(column, 0, plane_columns(plane) - 1);
}
