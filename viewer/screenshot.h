// Pictures of the window, for `--screenshot` and for tests.
#pragma once

#include "viewer/window.h"

// Runs the main loop until the window has settled and has been drawn as it then is.
void window_wait_until_drawn(ViewerWindow *window);
// Writes a PNG of a window that has been drawn.
bool window_save_screenshot(ViewerWindow *window, const char *path, GError **error);
