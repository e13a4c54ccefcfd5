// Which part of a picture fills the widget.
#pragma once

#include "dumper/layout.h"

// A point of the picture is at `point * zoom + offset` in the widget.
typedef struct {
    HloPoint offset;
    double zoom;
} Camera;

HloPoint camera_to_widget(const Camera *camera, HloPoint point);
HloPoint camera_to_picture(const Camera *camera, HloPoint point);
// The part of the picture that `viewport`, a box in the widget, shows.
HloBox camera_visible(const Camera *camera, HloBox viewport);

// Puts `point` of the picture at `where` in the widget.
void camera_pin(Camera *camera, HloPoint point, HloPoint where);
// Keeps what is at `where` in the widget there.
void camera_zoom(Camera *camera, double factor, HloPoint where);
// Shows all of `bounds`, or its top where that would take a zoom below `least_zoom`.
void camera_fit(Camera *camera, HloBox bounds, HloBox viewport, double least_zoom);
// Brings the top of `box` near the middle, but leaves no more room around `bounds` than it must.
void camera_centre(Camera *camera, HloBox box, HloBox bounds, HloBox viewport);
// Scrolls as little as shows `box`, or its top where it is too large; not at all while the whole of
// `bounds` is in sight.
void camera_show(Camera *camera, HloBox box, HloBox bounds, HloBox viewport);
// Keeps some of `bounds` in sight.
void camera_confine(Camera *camera, HloBox bounds, HloBox viewport);

static inline HloPoint box_centre(HloBox box) {
    return (HloPoint){box.x + box.width / 2, box.y + box.height / 2};
}
static inline HloBox box_grow(HloBox box, double margin) {
    return (HloBox){box.x - margin, box.y - margin, box.width + 2 * margin,
                    box.height + 2 * margin};
}
static inline bool box_meets(HloBox a, HloBox b) {
    return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height &&
           b.y <= a.y + a.height;
}
static inline bool box_encloses(HloBox box, HloBox inner) {
    return box.x <= inner.x && inner.x + inner.width <= box.x + box.width && box.y <= inner.y &&
           inner.y + inner.height <= box.y + box.height;
}
static inline bool box_holds(HloBox box, HloPoint point) {
    return box_meets(box, (HloBox){point.x, point.y});
}
