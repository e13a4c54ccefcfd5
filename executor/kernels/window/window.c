#include "executor/kernels/window/window-private.h"

HloLandings hlo_landings(int64_t start, int64_t step, int64_t count, int64_t dilation) {
    if (dilation == 1)
        return (HloLandings){0, 1, count, start, step};
    int64_t divisor = hlo_common_divisor(step, dilation);
    HloLandings landings = {.period = dilation / divisor, .element_step = step / divisor};
    for (int64_t i = 0; i < MIN(count, landings.period) && !landings.count; i++)
        if ((start + i * step) % dilation == 0) {
            landings.first = i;
            landings.count = (count - 1 - i) / landings.period + 1;
            landings.element = (start + i * step) / dilation;
        }
    return landings;
}

// How many of the landings are before element `limit`.
static int64_t count_before(const HloLandings *landings, int64_t limit) {
    int64_t distance = limit - landings->element;
    if (distance > (landings->count - 1) * landings->element_step)
        return landings->count;
    return distance <= 0 ? 0 : (distance - 1) / landings->element_step + 1;
}

static HloLandings clip(HloLandings landings, int64_t size) {
    int64_t skipped = count_before(&landings, 0);
    landings.count = count_before(&landings, size) - skipped;
    if (landings.count) {
        landings.first += skipped * landings.period;
        landings.element += skipped * landings.element_step;
    }
    if (landings.count <= 1) // so that they can be multiplied by any stride
        landings.period = landings.element_step = 1;
    return landings;
}

HloLandings hlo_taps_at(const HloWindowDim *window, int64_t place, int64_t size) {
    return clip(hlo_landings(place * window->stride - window->pad_low, window->window_dilation,
                             window->size, window->base_dilation),
                size);
}

bool hlo_window_is_trivial(const HloWindowDim *window) {
    return window->size == 1 && window->stride == 1 && window->base_dilation == 1 &&
           window->pad_low == 0 && window->pad_high == 0;
}

int hlo_window_scan_direction(const HloWindowDim *window, int64_t size) {
    if (window->size < size || window->stride > 1 || window->base_dilation > 1 ||
        window->window_dilation > 1 || window->pad_low + window->pad_high != window->size - 1)
        return 0;
    if (window->pad_high == 0)
        return 1;
    return window->pad_low == 0 ? -1 : 0;
}

// The box of the tap with these indices. False if it is empty.
static bool locate_tap(HloTap *tap, int64_t *sizes, HloWindow window, const int64_t *index,
                       HloInts dims, const int64_t *places) {
    int64_t place_stride = 1, element_stride = 1;
    tap->elements = 1;
    tap->place = tap->element = 0;
    for (int d = dims.count - 1; d >= 0; d--) {
        const HloWindowDim *w = &window.at[d];
        HloLandings landings = clip(hlo_landings(index[d] * w->window_dilation - w->pad_low,
                                                 w->stride, places[d], w->base_dilation),
                                    dims.at[d]);
        if (!landings.count)
            return false;
        tap->elements *= sizes[d] = landings.count;
        tap->place += landings.first * place_stride;
        tap->place_strides[d] = landings.period * place_stride;
        tap->element += landings.element * element_stride;
        tap->element_strides[d] = landings.element_step * element_stride;
        place_stride *= places[d];
        element_stride *= dims.at[d];
    }
    return true;
}

bool hlo_visit_taps(HloRuntime *runtime, HloWindow window, HloInts dims, const int64_t *places,
                    HloTapFunc *visit, void *data, GError **error) {
    // Taps that are in the padding at every place are not even counted through.
    int64_t first[HLO_MAX_RANK], counts[HLO_MAX_RANK];
    for (int d = 0; d < dims.count; d++) {
        const HloWindowDim *w = &window.at[d];
        int64_t last = ((dims.at[d] - 1) * w->base_dilation + w->pad_low) / w->window_dilation;
        first[d] = MAX((w->pad_low - (places[d] - 1) * w->stride) / w->window_dilation, 0);
        counts[d] = MIN(last + 1, w->size) - first[d];
        if (counts[d] <= 0)
            return true;
    }
    int64_t sizes[HLO_MAX_RANK], index[HLO_MAX_RANK], counted[HLO_MAX_RANK] = {0};
    HloTap tap = {.dims = {sizes, dims.count}};
    do {
        if (!hlo_runtime_may_go_on(runtime, error))
            return false;
        for (int d = 0; d < dims.count; d++)
            index[d] = first[d] + counted[d];
        if (!locate_tap(&tap, sizes, window, index, dims, places))
            continue;
        if (!visit(data, &tap, error))
            return false;
        tap.number++;
    } while (hlo_index_next((HloInts){counts, dims.count}, counted));
    return true;
}
