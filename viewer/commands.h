// One table of what the user can do: when each action is possible, its keys, and its line in the
// shortcuts window.
#pragma once

#include "viewer/session/session.h"

#include <gtk/gtk.h>

void commands_set_keys(GtkApplication *application);
// Enables just those of the window's actions that the session allows.
void commands_enable(GActionMap *window, const ViewerSession *session);
GtkShortcutsWindow *commands_shortcuts_window_new(void);
