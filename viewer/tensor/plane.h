// A two-dimensional slice of an array of any rank. Nothing is copied.
#pragma once

#include "executor/trace/statistics.h"

enum { NO_AXIS = -1 };

typedef struct {
    HloLiteral *array;           // a reference, or NULL
    int row_axis, column_axis;   // NO_AXIS where the rank is too low
    int64_t index[HLO_MAX_RANK]; // fixes the other dimensions; along the axes it is the cursor
} Plane;

// Shows the last two dimensions that have several elements. Where `array` has the dimensions of the
// one before, the user's slice and cursor stay.
void plane_set_array(Plane *plane, HloLiteral *array);
// Makes `dimension` the rows or the columns, swapping them if it was the other.
void plane_set_axis(Plane *plane, bool rows, int dimension);

int64_t plane_rows(const Plane *plane);
int64_t plane_columns(const Plane *plane);
// The row-major position in the array.
int64_t plane_position(const Plane *plane, int64_t row, int64_t column);

int64_t plane_cursor_row(const Plane *plane);
int64_t plane_cursor_column(const Plane *plane);
int64_t plane_cursor_position(const Plane *plane);
// Clamps to the plane.
void plane_move_cursor(Plane *plane, int64_t row, int64_t column);
