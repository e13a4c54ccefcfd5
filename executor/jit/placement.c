// Offsets for the temporary buffers: each takes the tightest hole that is free when it is born.
#include "executor/jit/plan-private.h"

typedef struct {
    int64_t start, end;
} Hole;

typedef struct {
    GArray *holes; // in order, and none touching another
    int64_t end;
} Heap;

static int64_t take(Heap *heap, int64_t bytes) {
    Hole *holes = (Hole *)heap->holes->data, *best = NULL;
    for (unsigned i = 0; i < heap->holes->len; i++)
        if (holes[i].end - holes[i].start >= bytes &&
            (!best || holes[i].end - holes[i].start < best->end - best->start))
            best = &holes[i];
    if (!best && heap->holes->len > 0 && holes[heap->holes->len - 1].end == heap->end) {
        best = &holes[heap->holes->len - 1];
        best->end = heap->end = hlo_size_add(best->start, bytes);
    }
    if (!best) {
        int64_t start = heap->end;
        heap->end = hlo_size_add(start, bytes);
        return start;
    }
    int64_t start = best->start;
    best->start = hlo_size_add(start, bytes);
    if (best->start == best->end)
        g_array_remove_index(heap->holes, (unsigned)(best - holes));
    return start;
}

static void give_back(Heap *heap, Hole freed) {
    Hole *holes = (Hole *)heap->holes->data;
    unsigned place = 0;
    while (place < heap->holes->len && holes[place].end < freed.start)
        place++;
    while (place < heap->holes->len && holes[place].start <= freed.end) {
        freed = (Hole){MIN(freed.start, holes[place].start), MAX(freed.end, holes[place].end)};
        g_array_remove_index(heap->holes, place);
    }
    g_array_insert_val(heap->holes, place, freed);
}

static int by_birth(const void *a, const void *b) {
    return (*(Buffer *const *)a)->first - (*(Buffer *const *)b)->first;
}

static int by_death(const void *a, const void *b) {
    return (*(Buffer *const *)a)->last - (*(Buffer *const *)b)->last;
}

void plan_place_temporaries(Plan *plan) {
    g_autoptr(GPtrArray) births = g_ptr_array_new();
    HLO_EACH (buffer, plan->buffers)
        if (buffer->kind == BUFFER_TEMPORARY && !buffer->merged_into && buffer->first >= 0 &&
            buffer->bytes > 0)
            g_ptr_array_add(births, buffer);
    g_autoptr(GPtrArray) deaths = g_ptr_array_copy(births, NULL, NULL);
    g_ptr_array_sort(births, by_birth);
    g_ptr_array_sort(deaths, by_death);

    g_autoptr(GArray) holes = g_array_new(false, false, sizeof(Hole));
    Heap heap = {holes};
    for (unsigned born = 0, dead = 0; born < births->len; born++) {
        Buffer *buffer = births->pdata[born];
        for (const Buffer *old; (old = deaths->pdata[dead])->last < buffer->first; dead++)
            give_back(&heap, (Hole){old->offset,
                                    hlo_size_add(old->offset, hlo_scratch_align(old->bytes))});
        buffer->offset = take(&heap, hlo_scratch_align(buffer->bytes));
    }
    plan->temporary_bytes = heap.end;
}
