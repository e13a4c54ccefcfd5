#include "viewer/canvas/theme.h"

#include <adwaita.h>

static const Theme light = {.paper = 0xffffff,
                            .ink = 0x1f2328,
                            .faint_ink = 0x444c56,
                            .line = 0x8b939e,
                            .accent = 0x1c71d8,
                            .current = 0xc27400,
                            .breakpoint = 0xc01c28};
static const Theme dark = {.paper = 0x1e1e1e,
                           .ink = 0xf4f5f6,
                           .faint_ink = 0xc9cfd6,
                           .line = 0x7a828c,
                           .accent = 0x78aeed,
                           .current = 0xf8c630,
                           .breakpoint = 0xf66151};

const Theme *theme_light(void) {
    return &light;
}

const Theme *theme_current(void) {
    return adw_style_manager_get_dark(adw_style_manager_get_default()) ? &dark : &light;
}

void theme_follow(GtkWidget *widget) {
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), widget, G_CONNECT_SWAPPED);
}

HloColour theme_wash(const Theme *theme, HloColour colour, double strength) {
    return hlo_tint_over((HloTint){colour, strength}, theme->paper);
}

void draw_set_colour(cairo_t *cr, HloColour colour) {
    cairo_set_source_rgb(cr, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0,
                         (colour & 0xff) / 255.0);
}

void draw_rounded_path(cairo_t *cr, HloBox box, double radius) {
    if (radius <= 0) {
        cairo_rectangle(cr, box.x, box.y, box.width, box.height);
        return;
    }
    double left = box.x + radius, right = box.x + box.width - radius;
    double top = box.y + radius, bottom = box.y + box.height - radius;
    cairo_new_sub_path(cr);
    cairo_arc(cr, right, top, radius, -G_PI_2, 0);
    cairo_arc(cr, right, bottom, radius, 0, G_PI_2);
    cairo_arc(cr, left, bottom, radius, G_PI_2, G_PI);
    cairo_arc(cr, left, top, radius, G_PI, G_PI + G_PI_2);
    cairo_close_path(cr);
}

void draw_card(cairo_t *cr, HloBox box, double radius, HloColour fill, HloColour border) {
    draw_rounded_path(cr, box, radius);
    draw_set_colour(cr, fill);
    cairo_fill_preserve(cr);
    draw_set_colour(cr, border);
    cairo_stroke(cr);
}

PangoContext *text_context_new(GtkWidget *widget) {
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, false);
    pango_context_set_font_description(
        context, pango_context_get_font_description(gtk_widget_get_pango_context(widget)));
    return context;
}

PangoLayout *text_new(PangoContext *context, const char *text, double size, bool bold) {
    PangoLayout *layout = pango_layout_new(context);
    g_autoptr(PangoFontDescription) font = pango_font_description_new();
    pango_font_description_set_absolute_size(font, size * PANGO_SCALE);
    pango_font_description_set_weight(font, bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(layout, font);
    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    pango_layout_set_text(layout, text, -1);
    return layout;
}

HloBox text_measure(PangoLayout *text) {
    int width, height;
    pango_layout_get_pixel_size(text, &width, &height);
    return (HloBox){.width = width, .height = height};
}

void draw_text(cairo_t *cr, PangoLayout *text, HloPoint corner, HloColour colour) {
    draw_set_colour(cr, colour);
    cairo_move_to(cr, corner.x, corner.y);
    pango_cairo_show_layout(cr, text);
    cairo_new_path(cr);
}
