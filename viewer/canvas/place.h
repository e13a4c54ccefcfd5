// Where the user is in a module: what is shown, what is selected, and how it is framed.
#pragma once

#include "viewer/canvas/camera.h"
#include "viewer/canvas/graph_view.h"

// A closed call sets both.
typedef struct {
    const HloInstruction *instruction;
    const HloGroup *group;
} Subject;

struct HloGraphPlace {
    const HloGroups *groups;
    const HloGroup *focus; // NULL while `loose` is shown
    bool *open;            // by group id
    GPtrArray *passing;    // the groups that were opened only to reveal something
    GPtrArray *loose;      // instructions
    char *title;           // of those
    Subject selection;
    Camera camera;
};

typedef HloGraphPlace Place;

// The overview of the whole module.
Place *place_new(const HloGroups *groups);
Place *place_copy(const Place *place);
HloPicture *place_make_picture(const Place *place);

void place_focus(Place *place, const HloGroup *group);
void place_show_loose(Place *place, const HloInstruction *const *instructions, int count,
                      const char *title);
// To make room, these two close other groups or move the focus inwards.
void place_set_open(Place *place, const HloGroup *group, bool open);
// Gives `subject` a box of its own, and closes what the last call opened. False if it has one.
bool place_reveal(Place *place, Subject subject);
