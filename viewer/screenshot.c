#include "viewer/screenshot.h"

#include "libgraph/file.h"

static void note_painted(bool *painted) {
    *painted = true;
}

static void wait_for_frame(GtkWidget *widget) {
    bool painted = false;
    GdkFrameClock *clock = gtk_widget_get_frame_clock(widget);
    gulong handler =
        g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(note_painted), &painted);
    gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    while (!painted)
        g_main_context_iteration(NULL, true);
    g_signal_handler_disconnect(clock, handler);
}

void window_wait_until_drawn(ViewerWindow *window) {
    // Drawing can start more work, and lists and texts scroll into place in the frame after.
    for (int quiet_frames = 0; quiet_frames < 2;) {
        while (!window_is_settled(window) || !gtk_widget_get_mapped(GTK_WIDGET(window)))
            g_main_context_iteration(NULL, true);
        wait_for_frame(GTK_WIDGET(window));
        quiet_frames = window_is_settled(window) ? quiet_frames + 1 : 0;
    }
}

bool window_save_screenshot(ViewerWindow *window, const char *path, GError **error) {
    GtkWidget *widget = GTK_WIDGET(window);
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                                (float)gtk_widget_get_height(widget));
    g_autoptr(GdkPaintable) paintable = gtk_widget_paintable_new(widget);
    GtkSnapshot *snapshot = gtk_snapshot_new();
    gdk_paintable_snapshot(paintable, snapshot, bounds.size.width, bounds.size.height);
    g_autoptr(GskRenderNode) node = gtk_snapshot_free_to_node(snapshot);
    if (!node)
        return hlo_fail(error, HLO_ERROR_IO, "%s: the window has not been drawn", path);
    g_autoptr(GdkTexture) texture =
        gsk_renderer_render_texture(gtk_native_get_renderer(GTK_NATIVE(window)), node, &bounds);
    g_autoptr(GBytes) png = gdk_texture_save_to_png_bytes(texture);
    return hlo_file_write(path, g_bytes_get_data(png, NULL), g_bytes_get_size(png), error);
}
