// The application: resources, style and keys. Each process is its own instance.
#pragma once

#include <adwaita.h>

AdwApplication *application_new(void);
