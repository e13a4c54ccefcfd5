#include "viewer/widgets/code_view.h"

#include <adwaita.h>

typedef struct {
    GtkTextView *view;
    LineChosen chosen;
    void *data;
} Chooser;

static const char *const line_tags[] = {[LINE_HEADING] = "heading",
                                        [LINE_NOTE] = "note",
                                        [LINE_LINKED] = "linked",
                                        [LINE_ADDED] = "added",
                                        [LINE_REMOVED] = "removed"};

GtkTextBuffer *code_view_buffer(GtkWidget *view) {
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
}

// GtkSourceView reads every language's header on first use, so this waits until one is needed.
static GtkSourceLanguage *find_language(const char *id) {
    static GtkSourceLanguageManager *languages;
    if (!languages) {
        gtk_source_init();
        languages = gtk_source_language_manager_get_default();
        gtk_source_language_manager_prepend_search_path(
            languages, "resource:///dev/hloscope/Viewer/languages");
    }
    return gtk_source_language_manager_get_language(languages, id);
}

static void follow_style(GtkSourceBuffer *buffer) {
    bool dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    gtk_source_buffer_set_style_scheme(buffer, gtk_source_style_scheme_manager_get_scheme(
                                                   gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "Adwaita-dark" : "Adwaita"));
}

// Translucent, so that they suit light and dark alike. Later tags win.
static void add_tags(GtkTextBuffer *buffer) {
    const char *background = "paragraph-background";
    gtk_text_buffer_create_tag(buffer, "heading", "weight", PANGO_WEIGHT_BOLD, "pixels-above-lines",
                               8, NULL);
    gtk_text_buffer_create_tag(buffer, "note", "foreground", "#858585", NULL);
    gtk_text_buffer_create_tag(buffer, "stress", "background", "rgba(230,159,0,0.35)", NULL);
    gtk_text_buffer_create_tag(buffer, "linked", background, "rgba(128,128,128,0.10)", NULL);
    gtk_text_buffer_create_tag(buffer, "added", background, "rgba(0,158,115,0.20)", NULL);
    gtk_text_buffer_create_tag(buffer, "removed", background, "rgba(213,94,0,0.20)", NULL);
    gtk_text_buffer_create_tag(buffer, "marked", background, "rgba(53,132,228,0.25)", NULL);
    gtk_text_buffer_create_tag(buffer, "span", "underline", PANGO_UNDERLINE_SINGLE, "weight",
                               PANGO_WEIGHT_BOLD, NULL);
}

static gboolean choose_cursor_line(GtkWidget *view, GVariant *arguments, void *data) {
    Chooser *chooser = data;
    GtkTextBuffer *buffer = code_view_buffer(view);
    GtkTextIter cursor;
    gtk_text_buffer_get_iter_at_mark(buffer, &cursor, gtk_text_buffer_get_insert(buffer));
    chooser->chosen(chooser->data, gtk_text_iter_get_line(&cursor));
    return true;
}

// The view's own gestures claim every click, so this looks at the events themselves.
static gboolean on_event(GtkEventController *controller, GdkEvent *event, Chooser *chooser) {
    if (gdk_event_get_event_type(event) == GDK_BUTTON_RELEASE &&
        gdk_button_event_get_button(event) == GDK_BUTTON_PRIMARY &&
        !gtk_text_buffer_get_has_selection(gtk_text_view_get_buffer(chooser->view)))
        choose_cursor_line(GTK_WIDGET(chooser->view), NULL, chooser);
    return GDK_EVENT_PROPAGATE;
}

static void add_chooser(GtkWidget *view, LineChosen chosen, void *data) {
    Chooser *chooser = g_new(Chooser, 1);
    *chooser = (Chooser){GTK_TEXT_VIEW(view), chosen, data};
    g_object_set_data_full(G_OBJECT(view), "chooser", chooser, g_free);

    GtkEventController *clicks = gtk_event_controller_legacy_new();
    gtk_event_controller_set_propagation_phase(clicks, GTK_PHASE_CAPTURE);
    g_signal_connect(clicks, "event", G_CALLBACK(on_event), chooser);
    gtk_widget_add_controller(view, clicks);

    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(keys),
        gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Return, 0),
                         gtk_callback_action_new(choose_cursor_line, chooser, NULL)));
    gtk_widget_add_controller(view, keys);
}

GtkWidget *code_view_new(const char *language, LineChosen chosen, void *data) {
    g_autoptr(GtkSourceBuffer) buffer =
        gtk_source_buffer_new_with_language(find_language(language));
    g_object_set(buffer, "highlight-matching-brackets", false, "enable-undo", false, NULL);
    add_tags(GTK_TEXT_BUFFER(buffer));
    follow_style(buffer);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(follow_style), buffer, G_CONNECT_SWAPPED);

    GtkWidget *view = gtk_source_view_new_with_buffer(buffer);
    g_object_set(view, "editable", false, "monospace", true, "accepts-tab", false, "left-margin", 8,
                 "top-margin", 6, "bottom-margin", 6, "pixels-below-lines", 2, NULL);
    add_chooser(view, chosen, data);
    return view;
}

GtkWidget *code_view_scroller_new(GtkWidget *view) {
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, "vexpand", true, NULL);
}

void code_view_set_text(GtkWidget *view, const char *text) {
    GtkTextBuffer *buffer = code_view_buffer(view);
    gtk_text_buffer_set_text(buffer, text, -1);
    GtkTextIter start;
    gtk_text_buffer_get_start_iter(buffer, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
}

static void tag_line(GtkTextBuffer *buffer, int line, const char *tag) {
    GtkTextIter start, end;
    gtk_text_buffer_get_iter_at_line(buffer, &start, line);
    gtk_text_buffer_get_iter_at_line(buffer, &end, line + 1);
    gtk_text_buffer_apply_tag_by_name(buffer, tag, &start, &end);
}

void code_view_style_line(GtkWidget *view, int line, LineStyle style) {
    if (style != LINE_PLAIN)
        tag_line(code_view_buffer(view), line, line_tags[style]);
}

static void tag_span(GtkTextBuffer *buffer, int line, int column, int end_column, const char *tag) {
    if (column < 0 || column >= end_column)
        return;
    GtkTextIter start, end;
    gtk_text_buffer_get_iter_at_line_offset(buffer, &start, line, column);
    gtk_text_buffer_get_iter_at_line_offset(buffer, &end, line, end_column);
    gtk_text_buffer_apply_tag_by_name(buffer, tag, &start, &end);
}

void code_view_stress(GtkWidget *view, int line, int column, int end_column) {
    tag_span(code_view_buffer(view), line, column, end_column, "stress");
}

static bool is_in_sight(GtkTextView *view, const GtkTextIter *place) {
    GdkRectangle sight, line;
    gtk_text_view_get_visible_rect(view, &sight);
    gtk_text_view_get_iter_location(view, place, &line);
    return line.height > 0 && line.y >= sight.y && line.y + line.height <= sight.y + sight.height;
}

// A view that has no size yet cannot tell where its middle is.
static gboolean centre_cursor(GtkWidget *view, GdkFrameClock *clock, void *unused) {
    if (gtk_widget_get_height(view) == 0)
        return gtk_widget_get_mapped(view);
    gtk_text_view_scroll_to_mark(
        GTK_TEXT_VIEW(view), gtk_text_buffer_get_insert(code_view_buffer(view)), 0, true, 0, 0.4);
    return G_SOURCE_REMOVE;
}

static GtkTextIter put_cursor_on(GtkWidget *view, int line) {
    GtkTextIter start;
    gtk_text_buffer_get_iter_at_line(code_view_buffer(view), &start, line);
    gtk_text_buffer_place_cursor(code_view_buffer(view), &start);
    return start;
}

void code_view_scroll_to_top(GtkWidget *view, int line) {
    put_cursor_on(view, line);
    gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(view),
                                 gtk_text_buffer_get_insert(code_view_buffer(view)), 0, true, 0, 0);
}

void code_view_mark(GtkWidget *view, int line, int column, int end_column) {
    GtkTextBuffer *buffer = code_view_buffer(view);
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_remove_tag_by_name(buffer, "marked", &start, &end);
    gtk_text_buffer_remove_tag_by_name(buffer, "span", &start, &end);
    if (line < 0 || line >= gtk_text_buffer_get_line_count(buffer))
        return;

    tag_line(buffer, line, "marked");
    tag_span(buffer, line, column, end_column, "span");
    start = put_cursor_on(view, line);
    if (!is_in_sight(GTK_TEXT_VIEW(view), &start))
        gtk_widget_add_tick_callback(view, centre_cursor, NULL, NULL);
}
