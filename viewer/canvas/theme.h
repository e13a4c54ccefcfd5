// The canvas's colours in the light and the dark style, and the drawing that its parts share.
#pragma once

#include "dumper/layout.h"
#include "dumper/paint.h"

#include <gtk/gtk.h>

typedef struct {
    HloColour paper, ink, faint_ink, line, accent, current, breakpoint;
} Theme;

const Theme *theme_light(void);
// That of the application's style.
const Theme *theme_current(void);
// Redraws `widget` when that changes.
void theme_follow(GtkWidget *widget);
// `strength` of `colour` on the theme's paper.
HloColour theme_wash(const Theme *theme, HloColour colour, double strength);

void draw_set_colour(cairo_t *cr, HloColour colour);
void draw_rounded_path(cairo_t *cr, HloBox box, double radius);
// Fills and outlines a rounded box.
void draw_card(cairo_t *cr, HloBox box, double radius, HloColour fill, HloColour border);

// For text whose measures hold at any zoom, in the font family of `widget`. The caller releases it.
PangoContext *text_context_new(GtkWidget *widget);
PangoLayout *text_new(PangoContext *context, const char *text, double size, bool bold);
// Only the width and height are set.
HloBox text_measure(PangoLayout *text);
void draw_text(cairo_t *cr, PangoLayout *text, HloPoint corner, HloColour colour);
