// A scrollbar for content that finds out its size while it is laid out or drawn, as a text view
// does. GTK warns of a scrollbar that changes then, so this one follows a moment later.
#pragma once

#include <gtk/gtk.h>

// Beside or under the grid's first cell. It shows only while there is something to scroll.
void grid_add_scrollbar(GtkWidget *grid, GtkOrientation orientation, GtkAdjustment *axis);
