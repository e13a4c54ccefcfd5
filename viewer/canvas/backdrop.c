#include "viewer/canvas/backdrop.h"

#include <math.h>

void backdrop_clear(Backdrop *backdrop) {
    cairo_surface_destroy(backdrop->image);
    cairo_surface_destroy(backdrop->spare);
    *backdrop = (Backdrop){0};
}

static cairo_surface_t *new_image(HloBox viewport, int scale) {
    cairo_surface_t *image = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)viewport.width * scale, (int)viewport.height * scale);
    cairo_surface_set_device_scale(image, scale, scale);
    return image;
}

static void resize(Backdrop *backdrop, HloBox viewport, int scale) {
    if (backdrop->image &&
        cairo_image_surface_get_width(backdrop->image) == (int)viewport.width * scale &&
        cairo_image_surface_get_height(backdrop->image) == (int)viewport.height * scale)
        return;
    backdrop_clear(backdrop);
    *backdrop = (Backdrop){new_image(viewport, scale), new_image(viewport, scale)};
}

static bool same_spot(Spot a, Spot b) {
    return a.node == b.node && a.cluster == b.cluster;
}

static bool look_alike(const SceneView *a, const SceneView *b) {
    return a->theme == b->theme && a->zoom == b->zoom && same_spot(a->selected, b->selected) &&
           same_spot(a->current, b->current) && same_spot(a->hovered, b->hovered);
}

static void draw_part(const Backdrop *backdrop, cairo_t *cr, const Scene *scene, HloBox part) {
    enum { WIDEST_MARK = 24 }; // in the widget's units, since marks do not shrink with the zoom
    if (part.width <= 0 || part.height <= 0)
        return;
    SceneView view = backdrop->view;
    view.visible =
        camera_visible(&(Camera){backdrop->offset, view.zoom}, box_grow(part, WIDEST_MARK));
    cairo_save(cr);
    cairo_rectangle(cr, part.x, part.y, part.width, part.height);
    cairo_clip(cr);
    draw_set_colour(cr, view.theme->paper);
    cairo_paint(cr);
    cairo_translate(cr, backdrop->offset.x, backdrop->offset.y);
    cairo_scale(cr, view.zoom, view.zoom);
    scene_draw(scene, cr, &view);
    cairo_restore(cr);
}

static void shift(Backdrop *backdrop, const Scene *scene, HloBox all, HloPoint by) {
    cairo_surface_t *old = backdrop->image;
    backdrop->image = backdrop->spare;
    backdrop->spare = old;
    cairo_t *cr = cairo_create(backdrop->image);
    cairo_set_source_surface(cr, old, by.x, by.y);
    cairo_paint(cr);
    double width = fmin(fabs(by.x), all.width), height = fmin(fabs(by.y), all.height);
    draw_part(backdrop, cr, scene,
              (HloBox){by.x > 0 ? 0 : all.width - width, 0, width, all.height});
    draw_part(backdrop, cr, scene,
              (HloBox){0, by.y > 0 ? 0 : all.height - height, all.width, height});
    cairo_destroy(cr);
}

void backdrop_draw(Backdrop *backdrop, cairo_t *cr, const Scene *scene, const SceneView *view,
                   const Camera *camera, HloBox viewport, int scale) {
    resize(backdrop, viewport, scale);
    HloPoint offset = {round(camera->offset.x), round(camera->offset.y)};
    HloPoint moved = {offset.x - backdrop->offset.x, offset.y - backdrop->offset.y};
    if (!backdrop->is_current || !look_alike(view, &backdrop->view))
        moved = (HloPoint){viewport.width, 0};
    backdrop->view = *view;
    backdrop->offset = offset;
    backdrop->is_current = true;
    if (moved.x != 0 || moved.y != 0)
        shift(backdrop, scene, viewport, moved);
    cairo_set_source_surface(cr, backdrop->image, 0, 0);
    cairo_paint(cr);
}
