// hloscope-viewer, which `hloscope view` starts.
#include "cli/json.h"
#include "cli/view_options.h"
#include "viewer/application.h"
#include "viewer/files.h"
#include "viewer/screenshot.h"

static HloModule *load_module(const void *inputs, const char *path, HloSnapshot *snapshot,
                              GError **error) {
    return inputs_load_module(inputs, path, snapshot, error);
}

static bool open_path(ViewerSession *session, const char *path, ViewOptions *options,
                      GError **error) {
    HloRunOptions run;
    Inputs *inputs = &options->inputs;
    if (!inputs_run_options(inputs, &run, error))
        return false;
    if ((inputs->archive != NULL) + (inputs->files != NULL) + inputs->random > 1)
        return hlo_fail(error, HLO_ERROR_INVALID, "give only one of --args, --arg and --random");
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_folder ? options->find_nan : options->bisect || options->module)
        return hlo_fail(error, HLO_ERROR_INVALID, "%s: %s", path,
                        is_folder ? "--find-nan needs a module or a trace, not a folder"
                                  : "--bisect and --module need a dump folder");
    HloArgumentSource source = {inputs->archive, (const char *const *)inputs->files,
                                .random = inputs->random, .seed = inputs->random_seed};
    g_autoptr(RunRequest) request = run_request_new(source, &run);
    session_open(
        session, path,
        (OpenOptions){
            request, options->module, options->find_nan, options->bisect, {load_module, inputs}});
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

// Jobs borrow the plugins of the options.
static void wait_for_jobs(ViewerSession *session) {
    while (!jobs_are_idle(session->jobs))
        g_main_context_iteration(NULL, true);
}

static Status run(Invocation *call, GError **error) {
    g_auto(ViewOptions) options = {0};
    if (!view_options_parse(&options, call, error))
        return STATUS_ERROR;

    application_choose_defaults();
    // The file is read while GTK starts.
    const char *path = call->operands[0];
    g_autoptr(ViewerSession) session = session_new();
    if (path && !open_path(session, path, &options, error))
        return STATUS_ERROR;
    g_set_prgname(APPLICATION_ID);
    g_autoptr(GtkApplication) application = application_start(error);
    if (!application) {
        session_close(session);
        wait_for_jobs(session);
        return STATUS_ERROR;
    }
    ViewerWindow *window = window_new(application, session);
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
    wait_for_jobs(session);
    if (ok && call->json)
        json_print(json_pack("{s:o, s:o}", "path", json_text(path), "screenshot",
                             json_text(options.screenshot)));
    return ok ? STATUS_OK : STATUS_ERROR;
}

int main(int argc, char **argv) {
    static const Command command = VIEW_COMMAND(run);
    return command_main(&command, "hloscope-viewer", argv);
}
