// Three views of one slice of a tensor: a table, a heat map and a histogram.
#pragma once

#include "viewer/tensor/digest.h"

// What the views draw. Its owner outlives them, and redraws them when it changes.
typedef struct {
    Plane plane;
    Digest *digest; // NULL until it is ready
    // A view has moved the plane's cursor.
    void (*moved)(void *owner);
    void *owner;
} Slice;

// A click moves the cursor in both of these, and the arrow keys do in the table.
GtkWidget *tensor_table_new(Slice *slice);
GtkWidget *heat_map_new(Slice *slice);
GtkWidget *histogram_new(Slice *slice);

// Redraws the table, scrolling to the cursor.
void tensor_table_update(GtkWidget *table);
