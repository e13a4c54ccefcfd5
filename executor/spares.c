#include "executor/spares.h"

// Beyond these the oldest spares are freed. The newest always stays.
enum { MOST_SPARES = 512, MOST_SPARE_BYTES = 256 << 20 };

// A tight fit first, and of equal ones the newest, which may still be in a cache.
static int find_spare(const GPtrArray *spares, int64_t bytes) {
    int best = -1;
    int64_t best_bytes = hlo_size_add(hlo_size_multiply(bytes, 2), 1);
    for (int i = (int)spares->len - 1; i >= 0 && best_bytes > bytes; i--) {
        int64_t room = hlo_literal_bytes(spares->pdata[i]);
        if (room >= bytes && room < best_bytes) {
            best = i;
            best_bytes = room;
        }
    }
    return best;
}

static HloLiteral *remove_spare(HloRuntime *runtime, int place) {
    HloLiteral *spare = g_ptr_array_steal_index(runtime->spares, place);
    runtime->spare_bytes -= hlo_literal_bytes(spare);
    return spare;
}

HloLiteral *hlo_spares_take(HloRuntime *runtime, HloType type, HloInts dims, GError **error) {
    int64_t bytes = hlo_size_multiply(hlo_size_product(dims), hlo_type_bytes(type));
    int place = runtime->spares ? find_spare(runtime->spares, bytes) : -1;
    if (place < 0)
        return hlo_literal_try_new(type, dims, error);
    g_autoptr(HloLiteral) spare = remove_spare(runtime, place);
    return hlo_literal_new_view(spare, type, dims);
}

static void keep(HloRuntime *runtime, HloLiteral *array) {
    if (!runtime->spares)
        runtime->spares = hlo_literal_list_new();
    g_ptr_array_add(runtime->spares, hlo_literal_ref(array));
    runtime->spare_bytes += hlo_literal_bytes(array);
    int64_t allowed = runtime->options.max_memory > 0
                          ? MIN(runtime->options.max_memory / 8, MOST_SPARE_BYTES)
                          : MOST_SPARE_BYTES;
    while (runtime->spares->len > MOST_SPARES ||
           (runtime->spares->len > 1 && runtime->spare_bytes > allowed))
        hlo_literal_unref(remove_spare(runtime, 0));
}

static void keep_arrays(HloRuntime *runtime, HloLiteral *value) {
    if (!hlo_literal_is_exclusive(value))
        return;
    HLO_EACH (member, value->members)
        keep_arrays(runtime, member);
    if (value->elements >= HLO_SMALLEST_SPARE)
        keep(runtime, value->owner ? value->owner : value);
}

void hlo_spares_give(HloRuntime *runtime, HloLiteral *value) {
    if (value)
        keep_arrays(runtime, value);
    hlo_literal_unref(value);
}
