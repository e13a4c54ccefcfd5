#include "viewer/widgets/labels.h"

char *text_for_display(const char *text) {
    enum { MOST_BYTES = 4000 };
    size_t length = strnlen(text, MOST_BYTES);
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    return g_strconcat(valid, text[length] ? "…" : "", NULL);
}

void *ui_load(const char *name, ...) {
    g_autofree char *path = g_strconcat("/dev/hloscope/Viewer/ui/", name, ".ui", NULL);
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(path);
    va_list pairs;
    va_start(pairs, name);
    for (const char *id; (id = va_arg(pairs, const char *));)
        *va_arg(pairs, void **) = gtk_builder_get_object(builder, id);
    va_end(pairs);
    GObject *root = gtk_builder_get_object(builder, "root");
    // GTK itself holds every window.
    if (!GTK_IS_WINDOW(root))
        g_object_force_floating(g_object_ref(root));
    return root;
}

void widget_add_classes(GtkWidget *widget, const char *classes) {
    g_auto(GStrv) names = g_strsplit(classes ? classes : "", " ", -1);
    for (char **name = names; *name; name++)
        gtk_widget_add_css_class(widget, *name);
}

// The target goes first, since GTK 4.8 warns of an action that lacks its own.
void widget_set_action(GtkWidget *widget, const char *action, GVariant *target) {
    gtk_actionable_set_action_target_value(GTK_ACTIONABLE(widget), target);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(widget), action);
}

// Pango would break `div.20` after its point. A long word must be free to break, or it would set
// the width of its pane.
static PangoAttrList *keep_words_whole(const char *text) {
    enum { LONGEST_WHOLE_WORD = 18 };
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(false));
    for (size_t start = 0, length; text[start]; start += length + (text[start + length] != '\0')) {
        length = strcspn(text + start, " /\n");
        if (length == 0 || length > LONGEST_WHOLE_WORD)
            continue;
        PangoAttribute *whole = pango_attr_allow_breaks_new(false);
        whole->start_index = (guint)start;
        whole->end_index = (guint)(start + length);
        pango_attr_list_insert(attributes, whole);
    }
    return attributes;
}

static GtkWidget *fill_label(GtkWidget *label, const char *text, const char *classes) {
    gtk_label_set_xalign(GTK_LABEL(label), 0);
    widget_add_classes(label, classes);
    label_set(label, text);
    return label;
}

GtkWidget *label_new(const char *text, const char *classes) {
    return fill_label(g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END,
                                   "single-line-mode", true, NULL),
                      text, classes);
}

GtkWidget *paragraph_new(const char *text, const char *classes) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "wrap", true, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                    "selectable", true, NULL);
    gtk_widget_set_focusable(label, false);
    fill_label(label, text, classes);
    g_autoptr(PangoAttrList) attributes = keep_words_whole(gtk_label_get_text(GTK_LABEL(label)));
    gtk_label_set_attributes(GTK_LABEL(label), attributes);
    return label;
}

void label_set(GtkWidget *label, const char *text) {
    g_autofree char *shown = text_for_display(text ? text : "");
    gtk_label_set_text(GTK_LABEL(label), shown);
    gtk_widget_set_visible(label, *shown != '\0');
}

GtkWidget *box_new(GtkOrientation orientation, int spacing, const char *classes) {
    GtkWidget *box = gtk_box_new(orientation, spacing);
    widget_add_classes(box, classes);
    return box;
}

GtkWidget *box_add(GtkWidget *box, GtkWidget *child) {
    gtk_box_append(GTK_BOX(box), child);
    return child;
}

void box_clear(GtkWidget *box) {
    for (GtkWidget *child; (child = gtk_widget_get_first_child(box));)
        gtk_box_remove(GTK_BOX(box), child);
}

GtkWidget *icon_button_new(const char *icon, const char *tooltip, const char *action) {
    GtkWidget *button = gtk_button_new_from_icon_name(icon);
    gtk_widget_set_tooltip_text(button, tooltip);
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    gtk_widget_add_css_class(button, "flat");
    widget_set_action(button, action, NULL);
    return button;
}

GtkWidget *text_button_new(const char *mnemonic, const char *action) {
    GtkWidget *button = gtk_button_new_with_mnemonic(mnemonic);
    widget_set_action(button, action, NULL);
    return button;
}

GtkWidget *scroller_new(GtkWidget *child) {
    GtkWidget *scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy",
                                       GTK_POLICY_NEVER, "vexpand", true, "child", child, NULL);
    GtkWidget *inner = gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(scroller));
    if (GTK_IS_VIEWPORT(inner))
        gtk_viewport_set_scroll_to_focus(GTK_VIEWPORT(inner), true);
    return scroller;
}

GtkWidget *placeholder_new(GtkWidget *content, const char *icon) {
    GtkWidget *stack =
        g_object_new(GTK_TYPE_STACK, "hhomogeneous", false, "vhomogeneous", false, NULL);
    GtkWidget *notice = g_object_new(ADW_TYPE_STATUS_PAGE, "icon-name", icon, NULL);
    widget_add_classes(notice, "compact notice");
    gtk_stack_add_named(GTK_STACK(stack), content, "content");
    gtk_stack_add_named(GTK_STACK(stack), notice, "notice");
    return stack;
}

void placeholder_set(GtkWidget *placeholder, const char *title, const char *description) {
    GtkStack *stack = GTK_STACK(placeholder);
    if (title) {
        g_autofree char *plain = text_for_display(description ? description : "");
        g_autofree char *markup = g_markup_escape_text(plain, -1);
        g_object_set(gtk_stack_get_child_by_name(stack, "notice"), "title", title, "description",
                     markup, NULL);
    }
    gtk_stack_set_visible_child_name(stack, title ? "notice" : "content");
}
