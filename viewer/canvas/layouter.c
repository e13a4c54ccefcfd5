#include "viewer/canvas/layouter.h"

#include "dumper/layout.h"

enum { MOST_ANSWERS = 256 };

struct Layouter {
    LayouterDone *done;
    void *data;
    GHashTable *answers; // by request
    GSubprocess *child;  // or NULL, as are the next two
    GCancellable *cancellable;
    GBytes *request;
};

Layouter *layouter_new(LayouterDone *done, void *data) {
    Layouter *layouter = g_new(Layouter, 1);
    *layouter = (Layouter){
        done, data,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free)};
    return layouter;
}

void layouter_free(Layouter *layouter) {
    layouter_cancel(layouter);
    g_hash_table_unref(layouter->answers);
    g_free(layouter);
}

static void forget_child(Layouter *layouter) {
    g_clear_object(&layouter->child);
    g_clear_object(&layouter->cancellable);
    g_clear_pointer(&layouter->request, g_bytes_unref);
}

void layouter_cancel(Layouter *layouter) {
    if (layouter->child) {
        g_cancellable_cancel(layouter->cancellable);
        g_subprocess_force_exit(layouter->child);
    }
    forget_child(layouter);
}

static void child_answered(GObject *child, GAsyncResult *result, void *data) {
    g_autoptr(GError) error = NULL;
    g_autofree char *answer = NULL, *complaint = NULL;
    g_subprocess_communicate_utf8_finish(G_SUBPROCESS(child), result, &answer, &complaint, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return; // and the layouter may be gone
    Layouter *layouter = data;
    if (!error && !*answer)
        hlo_fail(&error, HLO_ERROR_UNSUPPORTED, "Graphviz failed: %s", g_strchomp(complaint));
    if (g_hash_table_size(layouter->answers) == MOST_ANSWERS)
        g_hash_table_remove_all(layouter->answers);
    if (!error)
        g_hash_table_insert(layouter->answers, g_bytes_ref(layouter->request), g_strdup(answer));
    forget_child(layouter);
    layouter->done(error ? NULL : answer, error, layouter->data);
}

void layouter_start(Layouter *layouter, GBytes *request) {
    layouter_cancel(layouter);
    g_autoptr(GError) error = NULL;
    const char *answer = g_hash_table_lookup(layouter->answers, request);
    if (!answer)
        layouter->child =
            g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                 G_SUBPROCESS_FLAGS_STDERR_PIPE,
                             &error, HLO_LAYOUT_COMMAND, NULL);
    if (!layouter->child) {
        layouter->done(answer, error, layouter->data);
        return;
    }
    layouter->request = g_bytes_ref(request);
    layouter->cancellable = g_cancellable_new();
    g_autofree char *text = g_strndup(g_bytes_get_data(request, NULL), g_bytes_get_size(request));
    g_subprocess_communicate_utf8_async(layouter->child, text, layouter->cancellable,
                                        child_answered, layouter);
}
