// What the window shows while nothing is open: the samples, and recent files.
#include "viewer/panes/pane.h"

#include "viewer/application.h"
#include "viewer/files.h"

enum { MOST_RECENT_FILES = 5 };

typedef struct {
    Pane pane;
    GtkWidget *lists;
} Welcome;

static void add_files(GtkWidget *box, const char *heading, const GPtrArray *paths,
                      bool are_samples) {
    if (paths->len == 0)
        return;
    GtkWidget *section =
        section_add(box_add(box, box_new(GTK_ORIENTATION_VERTICAL, 6, NULL)), heading);
    for (unsigned i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
        Row row = {.title = files_name(path),
                   .subtitle = are_samples ? files_describe_sample(path) : g_path_get_dirname(path),
                   .icon = is_folder ? "folder-symbolic" : "text-x-generic-symbolic"};
        section_add_row(section, row, are_samples ? "win.open-sample" : "win.open-path",
                        g_variant_new_bytestring(path));
    }
}

static GtkWidget *build(void *data) {
    Welcome *welcome = data;
    GtkWidget *box = box_new(GTK_ORIENTATION_VERTICAL, 12, "welcome");
    GtkWidget *buttons = box_add(box, box_new(GTK_ORIENTATION_HORIZONTAL, 12, NULL));
    gtk_widget_set_halign(buttons, GTK_ALIGN_CENTER);
    widget_add_classes(box_add(buttons, text_button_new("_Open File…", "win.open")),
                       "pill suggested-action");
    widget_add_classes(box_add(buttons, text_button_new("Open Dump _Folder…", "win.open-folder")),
                       "pill");
    welcome->lists = box_add(box, box_new(GTK_ORIENTATION_HORIZONTAL, 18, NULL));
    gtk_box_set_homogeneous(GTK_BOX(welcome->lists), true);
    return g_object_new(ADW_TYPE_STATUS_PAGE, "icon-name", APPLICATION_ID, "title", "hloscope",
                        "description",
                        "Open an HLO module, a trace or a dump folder, or drop one here.", "child",
                        g_object_new(ADW_TYPE_CLAMP, "maximum-size", 880, "tightening-threshold",
                                     880, "child", box, NULL),
                        NULL);
}

static void refresh(void *data, Changes changes) {
    Welcome *welcome = data;
    g_autoptr(GPtrArray) recent = files_list_recent(MOST_RECENT_FILES);
    g_autoptr(GPtrArray) samples = files_list_samples();
    box_clear(welcome->lists);
    add_files(welcome->lists, "Samples", samples, true);
    add_files(welcome->lists, "Recent", recent, false);
}

const PaneKind welcome_pane = {sizeof(Welcome), CHANGED_PATH, build, refresh};
