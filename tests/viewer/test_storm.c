// Keys and clicks that come faster than the window can follow, with its animations on. What this
// looks for is a crash, a warning of GTK's or a report of a sanitizer's.
#include "tests/viewer/driver.h"
#include "viewer/style.h"

enum { GUSTS = 6, EVENTS_IN_A_GUST = 40 };

// All but those that open a dialog or close the window.
static const char *const keys[] = {"F5",
                                   "F6",
                                   "F7",
                                   "F8",
                                   "shift+F5",
                                   "shift+F6",
                                   "shift+F7",
                                   "shift+F8",
                                   "Up",
                                   "Down",
                                   "Left",
                                   "Right",
                                   "ctrl+Return",
                                   "BackSpace",
                                   "Escape",
                                   "plus",
                                   "minus",
                                   "ctrl+0",
                                   "alt+Left",
                                   "alt+Right",
                                   "alt+Up",
                                   "alt+Down",
                                   "alt+Home",
                                   "ctrl+n",
                                   "ctrl+p",
                                   "ctrl+b",
                                   "ctrl+j",
                                   "ctrl+f",
                                   "a",
                                   "d",
                                   "ctrl+g",
                                   "ctrl+l",
                                   "ctrl+l Return",
                                   "ctrl+r",
                                   "ctrl+period",
                                   "ctrl+shift+n",
                                   "ctrl+shift+y",
                                   "ctrl+shift+f",
                                   "ctrl+shift+s",
                                   "ctrl+Page_Down",
                                   "ctrl+Page_Up",
                                   "alt+1",
                                   "alt+2",
                                   "alt+3",
                                   "alt+4",
                                   "alt+5",
                                   "alt+6",
                                   "alt+7",
                                   "alt+8",
                                   "alt+9",
                                   "F9",
                                   "ctrl+F9"};

static void set_animations(void *are_on) {
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", are_on != NULL, NULL);
}

static ViewerWindow *open_nan_step(void) {
    return open_run(test_source_path("samples/nan_step.hlo"),
                    test_source_path("samples/nan_step.npz"));
}

static void test_held_key(void) {
    ViewerWindow *window = open_nan_step();
    set_animations(window);
    g_test_queue_destroy(set_animations, NULL);
    storm(window, "key --delay 8 --repeat 120 F8");
    assert_shows("end");
}

static void append_event(GString *script, GRand *random) {
    static const int buttons[] = {1, 1, 1, 4, 5};
    int times = g_rand_int_range(random, 1, 4);
    if (g_rand_int_range(random, 0, 4) > 0) {
        g_string_append_printf(script, " key --delay 2 --repeat %d %s", times,
                               keys[g_rand_int_range(random, 0, G_N_ELEMENTS(keys))]);
        return;
    }
    // Under the header bar and the graph's, whose buttons open menus and dialogs.
    int x = g_rand_int_range(random, 20, 1000), y = g_rand_int_range(random, 120, 800);
    g_string_append_printf(script,
                           " mousemove --window WINDOW %d %d click --delay 2 --repeat %d %d", x, y,
                           times, buttons[g_rand_int_range(random, 0, G_N_ELEMENTS(buttons))]);
}

static void blow(ViewerWindow *window, guint32 seed) {
    set_animations(window);
    g_test_queue_destroy(set_animations, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int gust = 0; gust < GUSTS; gust++) {
        g_autoptr(GString) script = g_string_new("sleep 0");
        for (int i = 0; i < EVENTS_IN_A_GUST; i++)
            append_event(script, random);
        storm(window, script->str);
    }
    press(window, "ctrl+r alt+Home");
    g_assert_true(hlo_graph_view_get_picture(window_graph(window))->focus ==
                  window_session(window)->document->groups->top);
}

static void test_run(void) {
    blow(open_nan_step(), 1);
}

static void test_dump(void) {
    blow(open_window(test_source_path("samples/guilty_pass/dump"), (OpenOptions){0}), 2);
}

// No frame is drawn meanwhile. Closing the window then finds a pane that has leaked.
static void hide_twice(ViewerWindow *window, const char *toggle) {
    GtkWidget *graph = GTK_WIDGET(window_graph(window));
    g_assert_false(gtk_widget_is_focus(graph));
    for (int i = 0; i < 3; i++)
        g_action_group_activate_action(G_ACTION_GROUP(window), toggle, NULL);
    g_assert_true(gtk_widget_is_focus(graph));
}

static void test_hidden_sidebars(void) {
    ViewerWindow *window = open_nan_step();
    press(window, "ctrl+f");
    hide_twice(window, "left-sidebar");
    click(window, "Debug");
    hide_twice(window, "right-sidebar");
}

static void test_style(void) {
    ViewerWindow *window = open_nan_step();
    press(window, "F10");
    click(window, "Style");
    click(window, "Dark");
    AdwStyleManager *styles = adw_style_manager_get_default();
    g_assert_true(adw_style_manager_get_dark(styles));
    int64_t step = window_session(window)->moment->position.step.number;
    press(window, "F5");
    g_assert_cmpint(window_session(window)->moment->position.step.number, >, step);

    adw_style_manager_set_color_scheme(styles, ADW_COLOR_SCHEME_DEFAULT);
    g_autoptr(GSimpleActionGroup) next_run = g_simple_action_group_new();
    style_start(G_ACTION_MAP(next_run));
    g_assert_true(adw_style_manager_get_dark(styles));
}

int main(int argc, char **argv) {
    driver_init(&argc, &argv);
    g_test_add_func("/storm/held-key", test_held_key);
    g_test_add_func("/storm/run", test_run);
    g_test_add_func("/storm/dump", test_dump);
    g_test_add_func("/storm/hidden-sidebars", test_hidden_sidebars);
    g_test_add_func("/storm/style", test_style);
    return driver_run();
}
