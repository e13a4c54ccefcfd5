// The steps that make a picture.
#pragma once

#include "dumper/picture.h"

#pragma GCC visibility push(hidden)

// Valid UTF-8 on one line, with its middle left out past a box's width. It lives in `picture`.
const char *picture_text(HloPicture *picture, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *picture_group_title(HloPicture *picture, const HloGroup *group);
// Writes the title and lines of a node, once all nodes are there.
void picture_label(HloPicture *picture, HloPictureNode *node);

// Adds the edges, and says which are far.
void picture_connect(HloPicture *picture);

// Whether `instruction` is only text in the boxes of its users.
static inline bool picture_folds(const HloPicture *picture, const HloInstruction *instruction) {
    int node = picture->node_of[instruction->id];
    return hlo_groups_host(picture->groups, instruction) != instruction &&
           (node < 0 || picture->nodes.at[node].instruction != instruction);
}

#pragma GCC visibility pop
