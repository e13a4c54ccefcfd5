// The window: it lays out the panes of one session.
#pragma once

#include "viewer/canvas/graph_view.h"
#include "viewer/session/session.h"

#include <adwaita.h>

#define VIEWER_TYPE_WINDOW (viewer_window_get_type())
G_DECLARE_FINAL_TYPE(ViewerWindow, viewer_window, VIEWER, WINDOW, AdwApplicationWindow)

// The window takes a reference to `session`, and closes it when it is destroyed.
ViewerWindow *window_new(GtkApplication *application, ViewerSession *session);
ViewerSession *window_session(ViewerWindow *window);
HloGraphView *window_graph(ViewerWindow *window);
// Opens a path in the window's session, and adds it to the recent files.
void window_open(ViewerWindow *window, const char *path, OpenOptions options);
// Whether no job or layout is under way.
bool window_is_settled(ViewerWindow *window);
