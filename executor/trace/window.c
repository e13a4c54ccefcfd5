#include "executor/trace/window-private.h"

struct Window {
    GQueue steps;       // oldest first
    GHashTable *values; // by step
    GHashTable *uses;   // of each array; many steps share one, and it counts once
    int64_t bytes, most_bytes;
};

Window *window_new(int64_t most_bytes) {
    Window *window = g_new0(Window, 1);
    window->most_bytes = most_bytes;
    window->values = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hlo_literal_unref);
    window->uses = g_hash_table_new(NULL, NULL);
    return window;
}

void window_free(Window *window) {
    g_queue_clear(&window->steps);
    g_hash_table_unref(window->values);
    g_hash_table_unref(window->uses);
    g_free(window);
}

static void count_use(Window *window, HloLiteral *value, int change) {
    int before = GPOINTER_TO_INT(g_hash_table_lookup(window->uses, value));
    if (before + change > 0)
        g_hash_table_insert(window->uses, value, GINT_TO_POINTER(before + change));
    else
        g_hash_table_remove(window->uses, value);
    if (before > 0 && before + change > 0)
        return;
    window->bytes += change * (value->elements * hlo_type_bytes(value->type) +
                               value->members.count * (int64_t)sizeof(HloLiteral *));
    HLO_EACH (member, value->members)
        count_use(window, member, change);
}

void window_add(Window *window, int64_t step, HloLiteral *value) {
    if (window_find(window, step))
        return;
    g_queue_push_tail(&window->steps, GSIZE_TO_POINTER(step));
    g_hash_table_insert(window->values, GSIZE_TO_POINTER(step), hlo_literal_ref(value));
    count_use(window, value, +1);
    while (window->steps.length > WINDOW_STEPS ||
           (window->bytes > window->most_bytes && window->steps.length > 1))
        hlo_literal_unref(window_take_oldest(window, &step));
}

HloLiteral *window_take_oldest(Window *window, int64_t *step) {
    if (window->steps.length == 0)
        return NULL;
    *step = (int64_t)GPOINTER_TO_SIZE(g_queue_pop_head(&window->steps));
    HloLiteral *value = window_find(window, *step);
    g_hash_table_steal(window->values, GSIZE_TO_POINTER(*step));
    count_use(window, value, -1);
    return value;
}

HloLiteral *window_find(const Window *window, int64_t step) {
    return g_hash_table_lookup(window->values, GSIZE_TO_POINTER(step));
}
