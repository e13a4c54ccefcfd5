// Small widgets that the panes are made of. Users' text is always plain text, never markup.
#pragma once

#include <adwaita.h>
#include <stdbool.h>

// Users' text as it may be shown: valid UTF-8, and cut with "…" where it is very long.
char *text_for_display(const char *text);

// Builds the description NAME.ui and returns its object "root", as a constructor would. After
// `name` come pairs of an id and where to store that object, and then NULL.
void *ui_load(const char *name, ...) G_GNUC_NULL_TERMINATED;

// `classes` are style classes with spaces between them, or NULL.
void widget_add_classes(GtkWidget *widget, const char *classes);
// Either may be NULL. A floating `target` is taken over.
void widget_set_action(GtkWidget *widget, const char *action, GVariant *target);

// One line, shortened to fit.
GtkWidget *label_new(const char *text, const char *classes);
// Wrapped, and selectable.
GtkWidget *paragraph_new(const char *text, const char *classes);
// NULL or "" hides the label.
void label_set(GtkWidget *label, const char *text);

GtkWidget *box_new(GtkOrientation orientation, int spacing, const char *classes);
// Appends `child` and returns it.
GtkWidget *box_add(GtkWidget *box, GtkWidget *child);
void box_clear(GtkWidget *box);

// `action` may be NULL.
GtkWidget *icon_button_new(const char *icon, const char *tooltip, const char *action);
GtkWidget *text_button_new(const char *mnemonic, const char *action);
// It scrolls `child` up and down only.
GtkWidget *scroller_new(GtkWidget *child);

// Shows `content`, or a notice in its place.
GtkWidget *placeholder_new(GtkWidget *content, const char *icon);
// A NULL `title` brings the content back.
void placeholder_set(GtkWidget *placeholder, const char *title, const char *description);
