// The application: resources, style and keys. Each process is its own instance.
#pragma once

#include <adwaita.h>

#define APPLICATION_ID "dev.hloscope.Viewer"

// Sets the environment, so call it before any thread starts.
void application_choose_defaults(void);
// Opens the display. The application is then ready for windows.
GtkApplication *application_start(GError **error);
