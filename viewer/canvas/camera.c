#include "viewer/canvas/camera.h"

#include <math.h>

static const double least_zoom_of_all = 0.03, most_zoom = 4, most_fitting_zoom = 1.15;

enum { MARGIN = 24 }; // in the widget

HloPoint camera_to_widget(const Camera *camera, HloPoint point) {
    return (HloPoint){point.x * camera->zoom + camera->offset.x,
                      point.y * camera->zoom + camera->offset.y};
}

HloPoint camera_to_picture(const Camera *camera, HloPoint point) {
    return (HloPoint){(point.x - camera->offset.x) / camera->zoom,
                      (point.y - camera->offset.y) / camera->zoom};
}

HloBox camera_visible(const Camera *camera, HloBox viewport) {
    HloPoint corner = camera_to_picture(camera, (HloPoint){viewport.x, viewport.y});
    return (HloBox){corner.x, corner.y, viewport.width / camera->zoom,
                    viewport.height / camera->zoom};
}

void camera_pin(Camera *camera, HloPoint point, HloPoint where) {
    camera->offset = (HloPoint){where.x - point.x * camera->zoom, where.y - point.y * camera->zoom};
}

void camera_zoom(Camera *camera, double factor, HloPoint where) {
    HloPoint point = camera_to_picture(camera, where);
    camera->zoom = CLAMP(camera->zoom * factor, least_zoom_of_all, most_zoom);
    camera_pin(camera, point, where);
}

void camera_fit(Camera *camera, HloBox bounds, HloBox viewport, double least_zoom) {
    HloBox room = box_grow(viewport, -MARGIN);
    double zoom = fmin(room.width / fmax(bounds.width, 1), room.height / fmax(bounds.height, 1));
    camera->zoom = CLAMP(zoom, fmax(least_zoom, least_zoom_of_all), most_fitting_zoom);
    camera_pin(camera, box_centre(bounds), box_centre(room));
    camera->offset.y = fmax(camera->offset.y, room.y - bounds.y * camera->zoom);
}

// The offset nearest to `wanted` at which a stretch fills the room, or else is centred in it.
static double fill_room(double wanted, double length, double room) {
    return length + 2 * MARGIN <= room ? (room - length) / 2
                                       : CLAMP(wanted, room - length - MARGIN, MARGIN);
}

void camera_centre(Camera *camera, HloBox box, HloBox bounds, HloBox viewport) {
    camera_pin(camera, (HloPoint){box_centre(box).x, box.y},
               (HloPoint){viewport.width / 2, 0.4 * viewport.height});
    camera->offset.x = fill_room(camera->offset.x, bounds.width * camera->zoom, viewport.width);
    camera->offset.y = fill_room(camera->offset.y, bounds.height * camera->zoom, viewport.height);
}

// How far to move a stretch so that it lies in the room. Of one that is too long, the start wins.
static double shift_into(double start, double length, double room_start, double room_length) {
    return fmax(fmin(0, room_start + room_length - start - length), room_start - start);
}

void camera_show(Camera *camera, HloBox box, HloBox bounds, HloBox viewport) {
    if (box_encloses(camera_visible(camera, viewport), bounds))
        return;
    HloBox room = box_grow(viewport, -fmin(3 * MARGIN, fmin(viewport.width, viewport.height) / 8));
    HloPoint corner = camera_to_widget(camera, (HloPoint){box.x, box.y});
    double width = box.width * camera->zoom, excess = fmax(0, width - room.width);
    camera->offset.x += shift_into(corner.x + excess / 2, width - excess, room.x, room.width);
    camera->offset.y += shift_into(corner.y, box.height * camera->zoom, room.y, room.height);
}

void camera_confine(Camera *camera, HloBox bounds, HloBox viewport) {
    camera->offset.x =
        fmax(fmin(camera->offset.x, viewport.width - MARGIN), MARGIN - bounds.width * camera->zoom);
    camera->offset.y = fmax(fmin(camera->offset.y, viewport.height - MARGIN),
                            MARGIN - bounds.height * camera->zoom);
}
