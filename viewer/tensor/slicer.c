#include "viewer/tensor/slicer.h"

#include "libgraph/text.h"
#include "viewer/widgets/labels.h"

typedef struct {
    GtkWidget *row, *size, *rows, *columns, *index;
} Controls;

typedef struct {
    Plane *plane;
    void (*changed)(void *owner);
    void *owner;
    GtkWidget *box, *shape;
    Controls dimensions[HLO_MAX_RANK]; // made as they are needed
    bool is_updating;
} Slicer;

static void show_dimension(const Plane *plane, const Controls *controls, int d) {
    g_autofree char *size = g_strdup_printf("%d: %" PRId64, d, plane->array->dims[d]);
    label_set(controls->size, size);
    g_object_set(controls->rows, "active", d == plane->row_axis, NULL);
    g_object_set(controls->columns, "active", d == plane->column_axis, NULL);
    gtk_widget_set_sensitive(controls->index, d != plane->row_axis && d != plane->column_axis);
    gtk_spin_button_set_range(GTK_SPIN_BUTTON(controls->index), 0,
                              (double)MAX(0, plane->array->dims[d] - 1));
    gtk_spin_button_set_value(GTK_SPIN_BUTTON(controls->index), (double)plane->index[d]);
}

static void on_edited(GtkWidget *control, Slicer *slicer) {
    if (slicer->is_updating)
        return;
    for (int d = 0; d < slicer->plane->array->rank; d++) {
        const Controls *controls = &slicer->dimensions[d];
        if (control == controls->index)
            slicer->plane->index[d] = (int64_t)gtk_spin_button_get_value(GTK_SPIN_BUTTON(control));
        else if (control == controls->rows || control == controls->columns)
            plane_set_axis(slicer->plane, control == controls->rows, d);
    }
    slicer_update(slicer->box);
    slicer->changed(slicer->owner);
}

static GtkWidget *add_axis_button(Slicer *slicer, GtkWidget *box, const char *label,
                                  const char *tooltip) {
    GtkWidget *button =
        g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", label, "tooltip-text", tooltip, NULL);
    g_signal_connect(button, "toggled", G_CALLBACK(on_edited), slicer);
    return box_add(box, button);
}

static Controls add_controls(Slicer *slicer) {
    Controls controls = {box_add(slicer->box, box_new(GTK_ORIENTATION_HORIZONTAL, 6, NULL))};
    controls.size = box_add(controls.row, label_new(NULL, "numeric dim-label"));
    gtk_widget_set_hexpand(controls.size, true);
    GtkWidget *axes = box_add(controls.row, box_new(GTK_ORIENTATION_HORIZONTAL, 0, "linked"));
    controls.rows = add_axis_button(slicer, axes, "↓", "Show as Rows");
    controls.columns = add_axis_button(slicer, axes, "→", "Show as Columns");
    controls.index = box_add(controls.row, gtk_spin_button_new_with_range(0, 1, 1));
    gtk_editable_set_width_chars(GTK_EDITABLE(controls.index), 4);
    g_signal_connect(controls.index, "value-changed", G_CALLBACK(on_edited), slicer);
    return controls;
}

GtkWidget *slicer_new(Plane *plane, void (*changed)(void *owner), void *owner) {
    Slicer *slicer = g_new(Slicer, 1);
    *slicer = (Slicer){plane, changed, owner, box_new(GTK_ORIENTATION_VERTICAL, 4, "slicer")};
    slicer->shape = box_add(slicer->box, label_new(NULL, "monospace"));
    g_object_set_data_full(G_OBJECT(slicer->box), "slicer", slicer, g_free);
    return slicer->box;
}

void slicer_update(GtkWidget *widget) {
    Slicer *slicer = g_object_get_data(G_OBJECT(widget), "slicer");
    const HloLiteral *array = slicer->plane->array;
    g_autofree char *shape = hlo_literal_shape_to_string(array);
    label_set(slicer->shape, shape);
    slicer->is_updating = true;
    for (int d = 0; d < HLO_MAX_RANK; d++) {
        Controls *controls = &slicer->dimensions[d];
        bool is_needed = array->rank >= 2 && d < array->rank;
        if (is_needed && !controls->row)
            *controls = add_controls(slicer);
        if (is_needed)
            show_dimension(slicer->plane, controls, d);
        if (controls->row)
            gtk_widget_set_visible(controls->row, is_needed);
    }
    slicer->is_updating = false;
}
