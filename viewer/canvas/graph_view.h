// The graph: a widget that draws one picture of a module and lets the user pan, zoom, select, and
// open and close groups. A child process does the layout, and no thread touches the module.
//
// Signals:
//   selected ()            the user changed the selection; the functions here do not emit it
//   activated ()           the user double-clicked or pressed Enter on the selected instruction
//   context-menu (x, y)    doubles; the box there has been selected
//   navigating ()          a jump is about to leave this place: the time to save it for "back"
//   place-changed ()       the focus or the title changed
//   drawn ()               a new picture is on the screen
//   failed (message)       the layout failed
// The boolean property `busy` is true while a layout is under way.
//
// Keys: arrows move the selection along edges and rows, Shift+arrows pan, Enter opens or closes,
// Ctrl+Enter focuses on a group, Backspace closes the group around the selection or leaves the
// focus, + and - zoom, 0 fits, Escape cancels a layout or clears the selection.
#pragma once

#include "dumper/paint.h"

#include <gtk/gtk.h>

#define HLO_TYPE_GRAPH_VIEW hlo_graph_view_get_type()
G_DECLARE_FINAL_TYPE(HloGraphView, hlo_graph_view, HLO, GRAPH_VIEW, GtkWidget)

// That open groups may come to. It is below what a picture can hold, since a layout's time grows
// faster than its size.
enum { HLO_GRAPH_VIEW_MOST_NODES = 150 };

// Shows the overview of a module and forgets all else but the colouring. The view borrows both
// until the next call. NULL `groups` clears it; `costs` may be NULL.
void hlo_graph_view_set_module(HloGraphView *self, const HloGroups *groups, const HloCosts *costs);
bool hlo_graph_view_is_busy(HloGraphView *self);
// Stops a layout and goes back to the picture on the screen.
void hlo_graph_view_cancel(HloGraphView *self);

// ---- Selection. Selecting opens groups and scrolls as far as is needed to show the box.

// NULL clears the selection.
void hlo_graph_view_select(HloGraphView *self, const HloInstruction *instruction);
void hlo_graph_view_select_group(HloGraphView *self, const HloGroup *group);
// Either may be NULL. A closed call is both an instruction and a group.
const HloInstruction *hlo_graph_view_get_instruction(HloGraphView *self);
const HloGroup *hlo_graph_view_get_group(HloGraphView *self);

// ---- What is shown

// Shows only the inside of `group`.
void hlo_graph_view_focus(HloGraphView *self, const HloGroup *group);
// For breadcrumbs. NULL while loose instructions are shown, which have only a title.
const HloGroup *hlo_graph_view_get_focus(HloGraphView *self);
const char *hlo_graph_view_get_title(HloGraphView *self);
void hlo_graph_view_set_open(HloGraphView *self, const HloGroup *group, bool open);
void hlo_graph_view_show_overview(HloGraphView *self);
void hlo_graph_view_show_around(HloGraphView *self, const HloInstruction *centre, int depth);
// Just these, such as the paths between two instructions.
void hlo_graph_view_show_instructions(HloGraphView *self, const HloInstruction *const *instructions,
                                      int count, const char *title);

// All that "back" restores. It is good until the next hlo_graph_view_set_module.
typedef struct HloGraphPlace HloGraphPlace;
HloGraphPlace *hlo_graph_view_save_place(HloGraphView *self);
// Does not emit `navigating`.
void hlo_graph_view_restore_place(HloGraphView *self, const HloGraphPlace *place);
void hlo_graph_place_free(HloGraphPlace *place);

// ---- Marks and colours

// The instruction that a run stands at, or NULL. The view follows it.
void hlo_graph_view_set_current(HloGraphView *self, const HloInstruction *instruction);
// Takes over `marks`, which are by instruction id.
void hlo_graph_view_set_marks(HloGraphView *self, HloMarks *marks);
// Borrows `seconds`, which is as in HloPaint, until the next call or the next module.
void hlo_graph_view_set_seconds(HloGraphView *self, const double *seconds);
void hlo_graph_view_set_colouring(HloGraphView *self, HloColouring colouring);

// ---- The camera

void hlo_graph_view_zoom(HloGraphView *self, double factor);
void hlo_graph_view_zoom_to_fit(HloGraphView *self);
// Moves the picture by this many pixels.
void hlo_graph_view_pan(HloGraphView *self, double dx, double dy);
// What is on the screen, painted, or NULL.
const HloPicture *hlo_graph_view_get_picture(HloGraphView *self);
// The middle of the box that stands for `instruction`, in the widget. False where none does.
bool hlo_graph_view_locate(HloGraphView *self, const HloInstruction *instruction, double *x,
                           double *y);

// Writes the whole picture as the name's ending asks: .svg, .png or .pdf.
bool hlo_graph_view_export(HloGraphView *self, const char *path, GError **error);
