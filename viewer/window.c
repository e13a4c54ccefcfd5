#include "viewer/window.h"

#include "debugger/source/stack.h"
#include "viewer/actions.h"
#include "viewer/commands.h"
#include "viewer/files.h"
#include "viewer/panes/pane.h"
#include "viewer/session/words.h"

struct _ViewerWindow {
    AdwApplicationWindow parent;
    ViewerSession *session;
    HloGraphView *graph;
    AdwToast *toast; // while it shows
    unsigned progress_timer;
    int64_t layout_started;

    // From window.ui.
    AdwWindowTitle *title;
    AdwToastOverlay *toasts;
    GtkStack *pages, *side, *panels;
    GtkPaned *left, *centre;
    GtkWidget *workspace, *right, *left_toggle, *diff_tab, *drift_tab, *debugger_tab;
    GtkWidget *failure_bar, *failure_text, *failure_page_text;
    GtkWidget *progress, *progress_title, *progress_bar;
};

G_DEFINE_FINAL_TYPE(ViewerWindow, viewer_window, ADW_TYPE_APPLICATION_WINDOW)

ViewerSession *window_session(ViewerWindow *window) {
    return window->session;
}

HloGraphView *window_graph(ViewerWindow *window) {
    return window->graph;
}

bool window_is_settled(ViewerWindow *window) {
    return jobs_are_idle(window->session->jobs) && !hlo_graph_view_is_busy(window->graph);
}

void window_open(ViewerWindow *window, const char *path, OpenOptions options) {
    files_add_recent(path);
    session_open(window->session, path, options);
}

// ---- Progress. It shows only for work that the user would notice.

static gboolean show_progress(void *data) {
    static const double noticeable_seconds = 0.25;
    ViewerWindow *window = data;
    JobStatus status = {"Laying out", -1,
                        (double)(g_get_monotonic_time() - window->layout_started) / G_USEC_PER_SEC};
    bool is_busy =
        jobs_status(window->session->jobs, &status) || hlo_graph_view_is_busy(window->graph);
    gtk_widget_set_visible(window->progress, is_busy && status.seconds > noticeable_seconds);
    if (!is_busy) {
        g_clear_handle_id(&window->progress_timer, g_source_remove);
        return G_SOURCE_REMOVE;
    }
    label_set(window->progress_title, status.title);
    gtk_widget_set_visible(window->progress_bar, status.fraction >= 0);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(window->progress_bar), MAX(status.fraction, 0));
    return G_SOURCE_CONTINUE;
}

static void on_work_changed(ViewerWindow *window) {
    enum { MILLISECONDS = 100 };
    window->layout_started = g_get_monotonic_time();
    if (!window->progress_timer)
        window->progress_timer = g_timeout_add(MILLISECONDS, show_progress, window);
    show_progress(window);
}

static void on_stop(GSimpleAction *action, GVariant *parameter, void *data) {
    ViewerWindow *window = data;
    hlo_graph_view_cancel(window->graph);
    session_stop(window->session);
}

// ---- Panels and sidebars

static void give_focus_to_graph(GtkWidget *hidden, ViewerWindow *window) {
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(window));
    if (focus && (focus == hidden || gtk_widget_is_ancestor(focus, hidden)))
        gtk_widget_grab_focus(GTK_WIDGET(window->graph));
}

// GTK 4.8 moves the focus out of a hidden widget only at the next frame, and leaks that widget if
// it, or one around it, hides again before then.
static void yield_focus_when_hidden(ViewerWindow *window, void *widget) {
    g_signal_connect(widget, "unmap", G_CALLBACK(give_focus_to_graph), window);
}

static void show_panel(ViewerWindow *window, const char *name) {
    g_action_group_change_action_state(G_ACTION_GROUP(window), "panel", g_variant_new_string(name));
}

static void on_panel_state(GSimpleAction *action, GVariant *state, void *data) {
    ViewerWindow *window = data;
    const char *name = g_variant_get_string(state, NULL);
    if (*name)
        gtk_stack_set_visible_child_name(window->panels, name);
    gtk_widget_set_visible(GTK_WIDGET(window->panels), *name != '\0');
    g_simple_action_set_state(action, state);
}

// Choosing the open panel closes it.
static void on_panel(GSimpleAction *action, GVariant *name, void *window) {
    g_autoptr(GVariant) state = g_action_get_state(G_ACTION(action));
    show_panel(window, g_variant_equal(state, name) ? "" : g_variant_get_string(name, NULL));
}

static void on_show_panel(GSimpleAction *action, GVariant *name, void *window) {
    show_panel(window, g_variant_get_string(name, NULL));
}

static void on_side_state(GSimpleAction *action, GVariant *name, void *data) {
    ViewerWindow *window = data;
    gtk_stack_set_visible_child_name(window->side, g_variant_get_string(name, NULL));
    gtk_widget_set_visible(window->right, true);
    g_simple_action_set_state(action, name);
}

static void show_side(ViewerWindow *window, const char *name) {
    g_action_group_change_action_state(G_ACTION_GROUP(window), "side", g_variant_new_string(name));
}

static void show_finding(ViewerWindow *window) {
    show_side(window, "finding");
    HloLink focus = window->session->finding->focus.link;
    HloSourcePosition source;
    if (focus.timeline != HLO_LINK_NO_STEP && !gtk_widget_get_visible(GTK_WIDGET(window->panels)))
        show_panel(window,
                   hlo_instruction_nearest_source(focus.instruction, &source) ? "source" : "value");
}

// ---- Following the session

static void show_title(ViewerWindow *window) {
    const ViewerSession *session = window->session;
    g_autofree char *first = session->path ? files_name(session->path) : g_strdup("hloscope");
    g_autofree char *other = session->other_path ? files_name(session->other_path) : NULL;
    g_autofree char *name = g_strjoin(" → ", first, other, NULL);
    g_autofree char *subtitle = NULL;
    if (session->dump)
        subtitle = text_for_display(session->dump->pipeline->stages.at[session->stage].title);
    else if (session->document)
        subtitle = words_for_count(session->document->basis.tree->module->instruction_count,
                                   "instruction", "instructions");
    gtk_window_set_title(GTK_WINDOW(window), name);
    adw_window_title_set_title(window->title, name);
    adw_window_title_set_subtitle(window->title, subtitle ? subtitle : "");
}

static void show_page(ViewerWindow *window) {
    const ViewerSession *session = window->session;
    bool has_content = session->document || session->dump;
    const char *message = session->failure ? session->failure->message : NULL;
    label_set(has_content ? window->failure_text : window->failure_page_text, message);
    gtk_widget_set_visible(window->left_toggle, has_content);
    gtk_widget_set_visible(window->failure_bar, has_content && message);
    gtk_stack_set_visible_child_name(window->pages, has_content     ? "workspace"
                                                    : message       ? "failure"
                                                    : session->path ? "loading"
                                                                    : "welcome");
}

static void suit_panes_to_document(ViewerWindow *window) {
    const ViewerSession *session = window->session;
    bool has_changes = session->dump || (session->document && session->document->overlay);
    if (has_changes != gtk_widget_get_visible(window->diff_tab)) {
        show_panel(window, has_changes ? "diff" : "");
        show_side(window, "inspector");
    }
    gtk_widget_set_visible(window->diff_tab, has_changes);
    gtk_widget_set_visible(window->debugger_tab, !has_changes);
    if (!gtk_window_get_focus(GTK_WINDOW(window)) || !session->dump)
        gtk_widget_grab_focus(GTK_WIDGET(window->graph));
}

static void show_drift(ViewerWindow *window) {
    bool has_drift = window->session->drift != NULL;
    gtk_widget_set_visible(window->drift_tab, has_drift);
    if (has_drift)
        show_panel(window, "drift");
    else if (g_strcmp0(gtk_stack_get_visible_child_name(window->panels), "drift") == 0)
        show_panel(window, "");
}

static void show_profile(ViewerWindow *window) {
    g_action_group_change_action_state(G_ACTION_GROUP(window), "colour-by",
                                       g_variant_new_string("time"));
    show_panel(window, "costs");
}

static void on_changed(ViewerWindow *window, Changes changes) {
    commands_enable(G_ACTION_MAP(window), window->session);
    if (changes & (CHANGED_PATH | CHANGED_DUMP))
        show_title(window);
    if (changes & (CHANGED_PATH | CHANGED_DUMP | CHANGED_FAILURE))
        show_page(window);
    if (changes & CHANGED_DOCUMENT)
        suit_panes_to_document(window);
    if (changes == CHANGED_FINDING && window->session->finding)
        show_finding(window);
    if (changes & CHANGED_DRIFT)
        show_drift(window);
    if (changes & CHANGED_PROFILE && window->session->profile)
        show_profile(window);
}

static void forget_toast(ViewerWindow *window) {
    if (window->toast)
        g_signal_handlers_disconnect_by_data(window->toast, window);
    g_clear_object(&window->toast);
}

// A new note takes over the toast that shows: libadwaita 1.2 crashes when toasts come and go faster
// than they slide. Adding it again starts its time anew.
static void on_note(ViewerWindow *window, const char *note) {
    g_autofree char *text = text_for_display(note);
    g_autofree char *markup = g_markup_escape_text(text, -1);
    if (!window->toast) {
        window->toast = adw_toast_new("");
        g_signal_connect_swapped(window->toast, "dismissed", G_CALLBACK(forget_toast), window);
    }
    adw_toast_set_title(window->toast, markup);
    adw_toast_overlay_add_toast(window->toasts, g_object_ref(window->toast));
}

// GTK 4.8 leaves the focus in a menu that closes on one of its submenus, and then drops all keys.
static void keep_focus_in_sight(GtkWindow *window) {
    GtkWidget *focus = gtk_window_get_focus(window);
    GtkWidget *menu = focus ? gtk_widget_get_ancestor(focus, GTK_TYPE_POPOVER) : NULL;
    if (menu && !gtk_widget_get_visible(menu))
        gtk_window_set_focus(window, NULL);
}

static gboolean on_drop(GtkDropTarget *target, const GValue *value, double x, double y,
                        ViewerWindow *window) {
    const char *path = g_file_peek_path(g_value_get_object(value));
    if (path && window->session->document && g_str_has_suffix(path, ".npz")) {
        g_autoptr(HloSettings) settings = settings_with_arguments(window->session->settings, "args",
                                                                  (const char *[]){path, NULL});
        session_run(window->session, settings);
    } else if (path && window->session->document && window->session->document->experiment &&
               g_str_has_suffix(path, "trace.json.gz")) {
        session_load_profile(window->session, path);
    } else if (path) {
        window_open(window, path, (OpenOptions){0});
    }
    return path != NULL;
}

// ---- The object

// Any pane but the graph's.
static GtkWidget *new_outer_pane(ViewerWindow *window, const PaneKind *kind) {
    GtkWidget *pane = pane_new(kind, window->session, G_ACTION_MAP(window));
    yield_focus_when_hidden(window, pane);
    return pane;
}

static void add_panes(ViewerWindow *window) {
    const struct {
        GtkStack *stack;
        const char *name;
        const PaneKind *kind;
    } pages[] = {
        {window->pages, "welcome", &welcome_pane},  {window->side, "inspector", &inspector_pane},
        {window->side, "debugger", &debugger_pane}, {window->side, "finding", &finding_pane},
        {window->panels, "text", &text_pane},       {window->panels, "source", &source_pane},
        {window->panels, "value", &tensor_pane},    {window->panels, "memory", &memory_pane},
        {window->panels, "diff", &diff_pane},       {window->panels, "costs", &costs_pane},
        {window->panels, "drift", &drift_pane},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        gtk_stack_add_named(pages[i].stack, new_outer_pane(window, pages[i].kind), pages[i].name);
    gtk_paned_set_start_child(window->left, new_outer_pane(window, &passes_pane));
    gtk_paned_set_end_child(window->left, new_outer_pane(window, &navigator_pane));
    gtk_box_prepend(GTK_BOX(window->workspace), new_outer_pane(window, &headline_pane));
    box_add(window->workspace, new_outer_pane(window, &run_bar_pane));
    GtkWidget *graph = pane_new(&graph_pane, window->session, G_ACTION_MAP(window));
    gtk_paned_set_start_child(window->centre, graph);
    window->graph = graph_pane_view(graph);
}

static void add_actions(ViewerWindow *window) {
    static const GActionEntry entries[] = {
        {"stop", on_stop},
        {"panel", on_panel, "s", "''", on_panel_state},
        {"show-panel", on_show_panel, "s"},
        {"side", NULL, "s", "'inspector'", on_side_state},
    };
    GActionMap *map = G_ACTION_MAP(window);
    g_action_map_add_action_entries(map, entries, G_N_ELEMENTS(entries), window);
    actions_add(window);
}

// A stateful action that shows and hides a sidebar.
static void add_sidebar_action(ViewerWindow *window, const char *name, void *sidebar) {
    g_autoptr(GPropertyAction) action = g_property_action_new(name, sidebar, "visible");
    g_action_map_add_action(G_ACTION_MAP(window), G_ACTION(action));
    yield_focus_when_hidden(window, sidebar);
}

ViewerWindow *window_new(GtkApplication *application, ViewerSession *session) {
    ViewerWindow *window = g_object_new(VIEWER_TYPE_WINDOW, "application", application, NULL);
    window->session = g_object_ref(session);
    add_actions(window);
    add_sidebar_action(window, "left-sidebar", window->left);
    add_sidebar_action(window, "right-sidebar", window->right);
    add_panes(window);

    // After the panes, so that what this brings into sight is not refreshed twice.
    g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), window,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    g_signal_connect_swapped(session, "note", G_CALLBACK(on_note), window);
    g_signal_connect_swapped(session->jobs, "changed", G_CALLBACK(on_work_changed), window);
    g_signal_connect_swapped(window->graph, "notify::busy", G_CALLBACK(on_work_changed), window);
    on_changed(window, CHANGED_ALL);
    on_work_changed(window);
    return window;
}

static void dispose(GObject *object) {
    ViewerWindow *window = VIEWER_WINDOW(object);
    if (window->session) {
        session_close(window->session);
        // They hold the sidebars, and GTK may keep a window's actions past its end.
        g_action_map_remove_action(G_ACTION_MAP(window), "left-sidebar");
        g_action_map_remove_action(G_ACTION_MAP(window), "right-sidebar");
        g_signal_handlers_disconnect_by_data(window->session, window);
        g_signal_handlers_disconnect_by_data(window->session->jobs, window);
        g_signal_handlers_disconnect_by_data(window->graph, window);
    }
    g_clear_handle_id(&window->progress_timer, g_source_remove);
    forget_toast(window);
    g_clear_object(&window->session);
    G_OBJECT_CLASS(viewer_window_parent_class)->dispose(object);
}

static void viewer_window_class_init(ViewerWindowClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    gtk_widget_class_set_template_from_resource(widget_class, "/dev/hloscope/Viewer/ui/window.ui");
#define BIND(child) gtk_widget_class_bind_template_child(widget_class, ViewerWindow, child)
    BIND(title);
    BIND(toasts);
    BIND(pages);
    BIND(side);
    BIND(panels);
    BIND(left);
    BIND(centre);
    BIND(workspace);
    BIND(right);
    BIND(left_toggle);
    BIND(diff_tab);
    BIND(drift_tab);
    BIND(debugger_tab);
    BIND(failure_bar);
    BIND(failure_text);
    BIND(failure_page_text);
    BIND(progress);
    BIND(progress_title);
    BIND(progress_bar);
#undef BIND
}

static void viewer_window_init(ViewerWindow *window) {
    gtk_widget_init_template(GTK_WIDGET(window));
    g_signal_connect(window, "notify::focus-widget", G_CALLBACK(keep_focus_in_sight), NULL);
    GtkDropTarget *drop = gtk_drop_target_new(G_TYPE_FILE, GDK_ACTION_COPY);
    g_signal_connect(drop, "drop", G_CALLBACK(on_drop), window);
    gtk_widget_add_controller(GTK_WIDGET(window), GTK_EVENT_CONTROLLER(drop));
}
