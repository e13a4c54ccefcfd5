// The window's actions on its session. viewer/commands.c says when each is possible.
#pragma once

#include "viewer/window.h"

void actions_add(ViewerWindow *window);
