// Controls that choose a plane: for each dimension, whether it is the rows, the columns, or fixed
// at an index.
#pragma once

#include "viewer/tensor/views.h"

// It edits `plane`, which outlives it, and then calls `changed`.
GtkWidget *slicer_new(Plane *plane, void (*changed)(void *owner), void *owner);
// Call when the plane has a new array.
void slicer_update(GtkWidget *widget);
