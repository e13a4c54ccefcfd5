// What the session knows of each instruction, as the graph's marks.
#pragma once

#include "viewer/session/session.h"

// By instruction id. The session has a document. The caller frees the array.
HloMarks *graph_marks_new(const ViewerSession *session);
