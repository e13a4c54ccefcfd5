#include "viewer/widgets/scrollbar.h"

#include <stdbool.h>

typedef struct {
    GtkWidget *scrollbar;
    GtkAdjustment *axis; // a reference
    unsigned idle;       // or 0
} Follower;

static void on_dragged(GtkAdjustment *copy, Follower *follower) {
    gtk_adjustment_set_value(follower->axis, gtk_adjustment_get_value(copy));
}

static gboolean catch_up(void *data) {
    Follower *follower = data;
    GtkAdjustment *axis = follower->axis;
    GtkAdjustment *copy = gtk_scrollbar_get_adjustment(GTK_SCROLLBAR(follower->scrollbar));
    double upper = gtk_adjustment_get_upper(axis), page = gtk_adjustment_get_page_size(axis);
    g_signal_handlers_block_by_func(copy, on_dragged, follower);
    gtk_adjustment_configure(copy, gtk_adjustment_get_value(axis), 0, upper,
                             gtk_adjustment_get_step_increment(axis), page, page);
    g_signal_handlers_unblock_by_func(copy, on_dragged, follower);
    // It keeps its room, so that nothing moves when it comes and goes.
    gtk_widget_set_opacity(follower->scrollbar, upper > page);
    follower->idle = 0;
    return G_SOURCE_REMOVE;
}

static void on_axis_changed(Follower *follower) {
    if (!follower->idle)
        follower->idle = g_idle_add_full(G_PRIORITY_HIGH_IDLE, catch_up, follower, NULL);
}

static void follower_free(void *data) {
    g_autofree Follower *follower = data;
    g_clear_handle_id(&follower->idle, g_source_remove);
    g_signal_handlers_disconnect_by_data(follower->axis, follower);
    g_object_unref(follower->axis);
}

void grid_add_scrollbar(GtkWidget *grid, GtkOrientation orientation, GtkAdjustment *axis) {
    GtkAdjustment *copy = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){gtk_scrollbar_new(orientation, copy), g_object_ref_sink(axis)};
    g_object_set_data_full(G_OBJECT(follower->scrollbar), "follower", follower, follower_free);
    g_signal_connect(copy, "value-changed", G_CALLBACK(on_dragged), follower);
    g_signal_connect_swapped(axis, "changed", G_CALLBACK(on_axis_changed), follower);
    g_signal_connect_swapped(axis, "value-changed", G_CALLBACK(on_axis_changed), follower);
    gtk_widget_add_css_class(follower->scrollbar, "slim");
    bool is_vertical = orientation == GTK_ORIENTATION_VERTICAL;
    gtk_grid_attach(GTK_GRID(grid), follower->scrollbar, is_vertical, !is_vertical, 1, 1);
}
