// Bands: neighbouring kernels that run piece by piece, each piece through all of them, so that what
// one writes is still in the cache when the next reads it. An array that never leaves its band
// shrinks to one piece for each thread. This is how a softmax or a layer norm, which is several
// kernels, reads memory once.
#include "executor/jit/plan-private.h"

enum {
    FEWEST_PIECES = 8,
    PIECES_FOR_A_THREAD = 4,
    BYTES_IN_A_PIECE = 128 << 10,
    MOST_KERNELS = 64,
    POINTERS_IN_A_CACHE_LINE = 8,
};

// What the kernels of a band do with one buffer.
typedef struct {
    int64_t pieces; // as in LoopKernel, for all of them together
    bool is_written;
} Use;

typedef struct {
    GPtrArray *before; // small kernels that were among the band's, and need nothing of theirs
    GPtrArray *kernels;
    GHashTable *uses; // by Buffer
    int64_t pieces;
} Draft;

static void draft_clear(Draft *draft) {
    g_ptr_array_unref(draft->before);
    g_ptr_array_unref(draft->kernels);
    g_hash_table_unref(draft->uses);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static Use *use_of(const Draft *draft, const Thunk *thunk, int array) {
    return g_hash_table_lookup(draft->uses, value_buffer(thunk_array(thunk, array)));
}

static bool writes(const Thunk *thunk, int array) {
    return array >= thunk->inputs.count;
}

static bool is_independent(const Draft *draft, const Thunk *thunk) {
    for (int i = 0; i < thunk->generated->array_count; i++) {
        const Use *use = use_of(draft, thunk, i);
        if (use && (use->is_written || writes(thunk, i)))
            return false;
    }
    return true;
}

// Every kernel that touches a buffer which the band writes has to stay within its own piece of it.
static int64_t pieces_with(const Draft *draft, const Thunk *thunk) {
    int64_t pieces = draft->pieces;
    bool shares_an_array = draft->kernels->len == 0;
    for (int i = 0; i < thunk->generated->array_count; i++) {
        const Use *use = use_of(draft, thunk, i);
        shares_an_array |= use != NULL;
        if (writes(thunk, i) || (use && use->is_written))
            pieces = hlo_common_divisor(hlo_common_divisor(pieces, use ? use->pieces : 0),
                                        thunk->generated->pieces[i]);
    }
    return shares_an_array ? pieces : 1;
}

static bool draft_take(Draft *draft, Thunk *thunk) {
    if (thunk->kind != THUNK_GENERATED || draft->kernels->len + draft->before->len == MOST_KERNELS)
        return false;
    bool is_small = thunk->generated->most_parts == 1;
    if (is_small && is_independent(draft, thunk)) {
        if (draft->kernels->len > 0)
            g_ptr_array_add(draft->before, thunk);
        return draft->kernels->len > 0;
    }
    int64_t pieces = pieces_with(draft, thunk);
    if (pieces < FEWEST_PIECES)
        return false;
    draft->pieces = pieces;
    g_ptr_array_add(draft->kernels, thunk);
    for (int i = 0; i < thunk->generated->array_count; i++) {
        Use *use = use_of(draft, thunk, i);
        if (!use)
            g_hash_table_insert(draft->uses, value_buffer(thunk_array(thunk, i)),
                                use = g_new0(Use, 1));
        use->pieces = hlo_common_divisor(use->pieces, thunk->generated->pieces[i]);
        use->is_written |= writes(thunk, i);
    }
    return true;
}

// As few as keep every thread busy and a piece in the cache.
static int64_t choose_pieces(const Draft *draft, int threads) {
    int64_t bytes = 0;
    GHashTableIter next;
    const Buffer *buffer;
    const Use *use;
    g_hash_table_iter_init(&next, draft->uses);
    while (g_hash_table_iter_next(&next, (void **)&buffer, (void **)&use))
        bytes = hlo_size_add(bytes, use->pieces > 1 ? buffer->bytes : 0);
    int64_t pieces = MAX(bytes / BYTES_IN_A_PIECE, threads * PIECES_FOR_A_THREAD);
    while (pieces < draft->pieces && draft->pieces % pieces != 0)
        pieces++;
    return MIN(pieces, draft->pieces);
}

static void shrink_inner_buffers(const Draft *draft, const Band *band, int threads) {
    const Thunk *first = draft->kernels->pdata[0], *last = draft->kernels->pdata[band->count - 1];
    GHashTableIter next;
    Buffer *buffer;
    const Use *use;
    g_hash_table_iter_init(&next, draft->uses);
    while (g_hash_table_iter_next(&next, (void **)&buffer, (void **)&use)) {
        bool is_inner = buffer->kind == BUFFER_TEMPORARY && use->is_written &&
                        buffer->first >= first->time && buffer->last <= last->time;
        for (unsigned i = 0; i < draft->before->len; i++)
            for (int k = 0; k < ((Thunk *)draft->before->pdata[i])->generated->array_count; k++)
                is_inner &= value_buffer(thunk_array(draft->before->pdata[i], k)) != buffer;
        if (is_inner && threads < band->pieces) {
            buffer->piece_bytes = buffer->bytes / band->pieces;
            buffer->bytes = threads * worker_bytes(buffer) + MOST_BYTES_READ_AHEAD;
        }
    }
}

// All of a band's kernels now run at once, so none may share memory with another by its time.
static void extend_lives(Thunk *const *thunks, int count, int begin, int end) {
    for (int i = 0; i < count; i++)
        for (int k = 0; k < thunks[i]->generated->array_count; k++) {
            Buffer *buffer = value_buffer(thunk_array(thunks[i], k));
            buffer->first = MIN(buffer->first, begin);
            buffer->last = MAX(buffer->last, end);
        }
}

// `thunks` are those that the draft took, in their old order.
static void make_band(Plan *plan, const Draft *draft, Thunk **thunks, int threads) {
    int before = (int)draft->before->len, count = (int)draft->kernels->len;
    Band *band = HLO_NEW(plan->arena, Band, 1);
    *band = (Band){thunks + before, count, choose_pieces(draft, threads)};
    shrink_inner_buffers(draft, band, threads);
    extend_lives(thunks, before + count, thunks[0]->time, thunks[before + count - 1]->time);
    for (int i = 0; i < before + count; i++)
        thunks[i] = i < before ? draft->before->pdata[i] : draft->kernels->pdata[i - before];
    HLO_EACH (thunk, *band) {
        thunk->band = band;
        thunk->generated->runs_in_parts = true;
        band->most_arrays = MAX(band->most_arrays, thunk->generated->array_count);
    }
    band->most_arrays += POINTERS_IN_A_CACHE_LINE; // so that threads write to different ones
    int slots = threads * band->most_arrays;
    band->arrays = HLO_NEW(plan->arena, void *, slots);
    band->seconds = HLO_NEW(plan->arena, double, count);
}

static void find_in_sequence(Plan *plan, Sequence *sequence, int threads) {
    for (int start = 0, end = 0; start < sequence->count; start = end = MAX(end, start + 1)) {
        g_auto(Draft) draft = {g_ptr_array_new(), g_ptr_array_new(),
                               g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        while (end < sequence->count && draft_take(&draft, sequence->at[end]))
            end++;
        if (draft.kernels->len > 1)
            make_band(plan, &draft, sequence->at + start, threads);
    }
}

void plan_find_bands(Plan *plan, int threads) {
    find_in_sequence(plan, &plan->main, threads);
    HLO_EACH (thunk, plan->thunks)
        for (int i = 0; i < thunk->sequence_count; i++)
            find_in_sequence(plan, &thunk->sequences[i], threads);
}
