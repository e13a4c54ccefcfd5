// The pixels of a scene as the widget last showed it. Panning shifts them, and draws only the
// strips that come into view.
#pragma once

#include "viewer/canvas/camera.h"
#include "viewer/canvas/scene.h"

// All zero is empty.
typedef struct {
    cairo_surface_t *image, *spare;
    SceneView view;
    HloPoint offset;
    bool is_current; // unset it when the scene or its paint changes
} Backdrop;

// Fills `viewport` of `cr`, which has `scale` pixels to a unit.
void backdrop_draw(Backdrop *backdrop, cairo_t *cr, const Scene *scene, const SceneView *view,
                   const Camera *camera, HloBox viewport, int scale);
void backdrop_clear(Backdrop *backdrop);
