#include "viewer/canvas/place.h"

#include <string.h>

enum {
    // A jump that would add more to the picture shows its target apart, among few boxes.
    MOST_REVEALED_NODES = 8,
    FEW_NODES = 15,
};

static size_t open_bytes(const Place *place) {
    return sizeof(bool) * (size_t)place->groups->all.count;
}

Place *place_new(const HloGroups *groups) {
    Place *place = g_new(Place, 1);
    *place = (Place){.groups = groups,
                     .open = g_new0(bool, groups->all.count),
                     .passing = g_ptr_array_new(),
                     .loose = g_ptr_array_new(),
                     .camera.zoom = 1};
    place_focus(place, groups->top);
    return place;
}

Place *place_copy(const Place *place) {
    Place *copy = g_memdup2(place, sizeof *place);
    copy->open = g_memdup2(place->open, open_bytes(place));
    copy->passing = g_ptr_array_copy(place->passing, NULL, NULL);
    copy->loose = g_ptr_array_copy(place->loose, NULL, NULL);
    copy->title = g_strdup(place->title);
    return copy;
}

void hlo_graph_place_free(HloGraphPlace *place) {
    if (!place)
        return;
    g_free(place->open);
    g_ptr_array_unref(place->passing);
    g_ptr_array_unref(place->loose);
    g_free(place->title);
    g_free(place);
}

HloPicture *place_make_picture(const Place *place) {
    if (place->focus)
        return hlo_picture_of_group(place->groups, place->focus, place->open);
    return hlo_picture_of_instructions(place->groups,
                                       (const HloInstruction *const *)place->loose->pdata,
                                       (int)place->loose->len, place->title);
}

static void close_all(Place *place) {
    memset(place->open, 0, open_bytes(place));
    g_ptr_array_set_size(place->passing, 0);
}

void place_focus(Place *place, const HloGroup *group) {
    close_all(place);
    place->focus = group;
    hlo_group_open_overview(group, place->open);
}

void place_show_loose(Place *place, const HloInstruction *const *instructions, int count,
                      const char *title) {
    place->focus = NULL;
    g_ptr_array_set_size(place->loose, 0);
    for (int i = 0; i < count; i++)
        g_ptr_array_add(place->loose, (void *)instructions[i]);
    g_free(place->title);
    place->title = g_strdup(title);
}

static int count_nodes(const Place *place) {
    return hlo_group_count_nodes(place->focus, place->open);
}

static void open_down_to(Place *place, const HloGroup *group) {
    for (; group != place->focus; group = group->parent)
        if (!place->open[group->id]) {
            place->open[group->id] = true;
            g_ptr_array_add(place->passing, (void *)group);
        }
}

// Closes all else, and moves the focus towards `group` until at most `most_nodes` are left.
static void make_room(Place *place, const HloGroup *group, int most_nodes) {
    close_all(place);
    open_down_to(place, group);
    while (place->focus != group && count_nodes(place) > most_nodes) {
        const HloGroup *inner = group;
        while (inner->parent != place->focus)
            inner = inner->parent;
        place->focus = inner;
    }
}

static void widen_focus(Place *place, const HloGroup *group) {
    if (!place->focus || !hlo_group_contains(place->focus, group))
        place_focus(place, place->groups->top);
}

void place_set_open(Place *place, const HloGroup *group, bool open) {
    if (open) {
        widen_focus(place, group);
        open_down_to(place, group);
        if (count_nodes(place) > HLO_GRAPH_VIEW_MOST_NODES)
            make_room(place, group, HLO_GRAPH_VIEW_MOST_NODES);
    } else {
        place->open[group->id] = false;
    }
    g_ptr_array_set_size(place->passing, 0);
}

static bool shows_inside(const Place *place, const HloGroup *group) {
    while (group && group != place->focus && place->open[group->id])
        group = group->parent;
    return group && group == place->focus;
}

bool place_reveal(Place *place, Subject subject) {
    const HloGroup *group = subject.group;
    if (subject.instruction) {
        const HloInstruction *host = hlo_groups_host(place->groups, subject.instruction);
        if (!place->focus && (g_ptr_array_find(place->loose, subject.instruction, NULL) ||
                              g_ptr_array_find(place->loose, host, NULL)))
            return false;
        group = hlo_group_of(place->groups, host);
        subject.group = group->caller == host ? group : NULL;
    }
    if (group == place->focus)
        return false;
    if (subject.group && group->parent)
        group = group->parent;
    if (shows_inside(place, group))
        return false;
    for (guint i = 0; i < place->passing->len; i++)
        place->open[((const HloGroup *)place->passing->pdata[i])->id] = false;
    g_ptr_array_set_size(place->passing, 0);
    widen_focus(place, group);
    int most_nodes =
        CLAMP(count_nodes(place) + MOST_REVEALED_NODES, FEW_NODES, HLO_GRAPH_VIEW_MOST_NODES);
    open_down_to(place, group);
    if (count_nodes(place) > most_nodes)
        make_room(place, group, FEW_NODES);
    return true;
}
