// hloscope-viewer, which `hloscope view` starts.
#include "cli/json.h"
#include "cli/view_options.h"
#include "viewer/application.h"
#include "viewer/files.h"
#include "viewer/screenshot.h"

static bool open_path(ViewerSession *session, const char *path, ViewOptions *options,
                      GError **error) {
    HloRunOptions run;
    Inputs *inputs = &options->inputs;
    if (!inputs_run_options(inputs, &run, error))
        return false;
    if ((inputs->archive != NULL) + (inputs->files != NULL) + inputs->random > 1)
        return hlo_fail(error, HLO_ERROR_INVALID, "give only one of --args, --arg and --random");
    HloArgumentSource source = {inputs->archive, (const char *const *)inputs->files,
                                .random = inputs->random, .seed = inputs->random_seed};
    g_autoptr(RunRequest) request = run_request_new(source, &run);
    session_open(session, path,
                 (OpenOptions){request, options->module, options->find_nan, options->bisect,
                               inputs->bindings});
    return true;
}

static bool take_screenshot(ViewerWindow *window, const char *path, GError **error) {
    g_object_set(gtk_widget_get_settings(GTK_WIDGET(window)), "gtk-enable-animations", false, NULL);
    window_wait_until_drawn(window);
    const GError *failure = window_session(window)->failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure && window_save_screenshot(window, path, error);
}

static Status run(Invocation *call, GError **error) {
    g_auto(ViewOptions) options = {0};
    if (!view_options_parse(&options, call, error))
        return STATUS_ERROR;

    // The file is read while GTK starts.
    const char *path = call->operands[0];
    g_autoptr(ViewerSession) session = session_new();
    if (path && !open_path(session, path, &options, error))
        return STATUS_ERROR;
    // HLO's numbers are written with a point in every language.
    gtk_disable_setlocale();
    g_set_prgname("dev.hloscope.Viewer");
    if (!gtk_init_check()) {
        hlo_fail(error, HLO_ERROR_UNSUPPORTED,
                 "there is no display to open a window on.\n"
                 "'hloscope dot' and 'hloscope debug' work without one, and xvfb-run makes one.");
        return STATUS_ERROR;
    }
    g_autoptr(AdwApplication) application = application_new();
    if (!g_application_register(G_APPLICATION(application), NULL, error))
        return STATUS_ERROR;
    ViewerWindow *window = window_new(GTK_APPLICATION(application), session);
    gtk_window_present(GTK_WINDOW(window));

    bool ok = true;
    if (options.screenshot) {
        ok = take_screenshot(window, options.screenshot, error);
        gtk_window_destroy(GTK_WINDOW(window));
    } else {
        if (path && strcmp(path, "-") != 0)
            files_add_recent(path);
        g_application_run(G_APPLICATION(application), 0, NULL);
    }
    // Jobs borrow the plugins of `options`.
    while (!jobs_are_idle(session->jobs))
        g_main_context_iteration(NULL, true);
    if (ok && call->json)
        json_print(json_pack("{s:o, s:o}", "path", json_text(path), "screenshot",
                             json_text(options.screenshot)));
    return ok ? STATUS_OK : STATUS_ERROR;
}

int main(int argc, char **argv) {
    static const Command command = VIEW_COMMAND(run);
    return command_main(&command, "hloscope-viewer", argv);
}
