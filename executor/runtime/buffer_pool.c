#include "executor/runtime/buffer_pool-private.h"

// Beyond these the oldest buffers are freed. The newest always stays.
enum { MOST_BUFFERS = 512, MOST_BYTES = 256 << 20 };

// A tight fit first, and of equal ones the newest, which may still be in a cache.
static int find_buffer(const GPtrArray *pool, int64_t bytes) {
    int best = -1;
    int64_t best_bytes = hlo_size_add(hlo_size_multiply(bytes, 2), 1);
    for (int i = (int)pool->len - 1; i >= 0 && best_bytes > bytes; i--) {
        int64_t room = hlo_literal_bytes(pool->pdata[i]);
        if (room >= bytes && room < best_bytes) {
            best = i;
            best_bytes = room;
        }
    }
    return best;
}

static HloLiteral *remove_buffer(HloRuntime *runtime, int place) {
    HloLiteral *buffer = g_ptr_array_steal_index(runtime->pool, place);
    runtime->pool_bytes -= hlo_literal_bytes(buffer);
    return buffer;
}

HloLiteral *buffer_pool_take(HloRuntime *runtime, HloType type, HloInts dims, GError **error) {
    int64_t bytes = hlo_size_multiply(hlo_size_product(dims), hlo_type_bytes(type));
    int place = runtime->pool ? find_buffer(runtime->pool, bytes) : -1;
    if (place < 0)
        return hlo_literal_try_new(type, dims, error);
    g_autoptr(HloLiteral) buffer = remove_buffer(runtime, place);
    return hlo_literal_new_view(buffer, type, dims);
}

static void keep(HloRuntime *runtime, HloLiteral *array) {
    if (!runtime->pool)
        runtime->pool = hlo_literal_list_new();
    g_ptr_array_add(runtime->pool, hlo_literal_ref(array));
    runtime->pool_bytes += hlo_literal_bytes(array);
    int64_t allowed = runtime->options.max_memory > 0
                          ? MIN(runtime->options.max_memory / 8, MOST_BYTES)
                          : MOST_BYTES;
    while (runtime->pool->len > MOST_BUFFERS ||
           (runtime->pool->len > 1 && runtime->pool_bytes > allowed))
        hlo_literal_unref(remove_buffer(runtime, 0));
}

static void keep_arrays(HloRuntime *runtime, HloLiteral *value) {
    if (!hlo_literal_is_exclusive(value))
        return;
    HLO_EACH (member, value->members)
        keep_arrays(runtime, member);
    if (value->elements >= POOL_SMALLEST_ARRAY && value->data)
        keep(runtime, value->owner ? value->owner : value);
}

void buffer_pool_release(HloRuntime *runtime, HloLiteral *value) {
    if (value)
        keep_arrays(runtime, value);
    hlo_literal_unref(value);
}
