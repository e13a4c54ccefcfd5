#include "viewer/application.h"

#include "viewer/commands.h"

// From the compiled viewer/data/viewer.gresource.xml. Calling it keeps the linker from dropping it.
GResource *viewer_get_resource(void);

static void on_startup(GtkApplication *application) {
    commands_set_keys(application);
    gtk_window_set_default_icon_name(g_application_get_application_id(G_APPLICATION(application)));
    g_autoptr(GPropertyAction) scheme =
        g_property_action_new("colour-scheme", adw_style_manager_get_default(), "color-scheme");
    g_action_map_add_action(G_ACTION_MAP(application), G_ACTION(scheme));
}

static void on_activate(GtkApplication *application) {
    gtk_window_present(gtk_application_get_active_window(application));
}

AdwApplication *application_new(void) {
    viewer_get_resource();
    AdwApplication *application =
        adw_application_new("dev.hloscope.Viewer", G_APPLICATION_NON_UNIQUE);
    g_signal_connect(application, "startup", G_CALLBACK(on_startup), NULL);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), NULL);
    return application;
}
