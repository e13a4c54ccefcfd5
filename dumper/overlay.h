// The two sides of a diff as one graph, for pictures.
#pragma once

#include "dumper/diff.h"
#include "dumper/picture.h"

// `module` is the module after, with what was removed put back beside it. A control edge leads from
// such an instruction to each that used to read it. It is tidy, but not fit to run.
//
// A diff without edits has its moves marked, and its copies and dead code as added or
// removed. It borrows the diff's modules.
typedef struct {
    HloModule *module;
    HloMarks *marks;                           // by id in `module`, as is the next
    const HloInstruction **origins[HLO_SIDES]; // what it shows of each side, or NULL
    const HloInstruction **shown[HLO_SIDES];   // by id on that side: what shows it, or NULL
    HloScopeTree *tree;
    HloGroups *groups;
} HloOverlay;

HloOverlay *hlo_overlay_new(const HloDiff *diff);
void hlo_overlay_free(HloOverlay *overlay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloOverlay, hlo_overlay_free)

// The first `most` marked instructions and their neighbours, painted. It borrows the overlay.
HloPicture *hlo_overlay_picture(const HloOverlay *overlay, int most, const char *title);
// Writes that picture of a diff in the format that the name's ending asks for.
bool hlo_diff_save_picture(const HloDiff *diff, const char *title, const char *path,
                           GError **error);
