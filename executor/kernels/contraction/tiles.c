// Contractions in f32 and bf16 with AVX-512: the loops around the tiles.
//
// A task is a block of the result, and a *slab* is a block with one stretch of the depth. For each
// panel of a slab's rhs, the panel is packed and all the rows run over it, while the tiles fetch
// what the next panel will read. Tiles find the words of lhs through tables of offsets, so lhs is
// copied only where reading it in place would be slow.
#include "executor/kernels/contraction/tiles-private.h"
#include "executor/threads.h"

#ifdef __x86_64__
enum { MOST_ROWS = 512, MOST_COLUMNS = 512, MOST_STEPS = 256, CACHE_LINE = 64 };

typedef struct {
    const HloContraction *contraction;
    HloResultGrid grid;
    int64_t depth; // of a slab, in elements
    int64_t elements_in_word;
    bool packs_lhs, sums_in_place;
    int64_t lhs_bytes, worker_bytes;
    char *memory; // for each worker: a Workshop, the packed lhs and the sums
} Job;

typedef struct {
    int64_t task, first; // `first` is in the depth
    HloResultBlock block;
    HloOperandBlock operands[HLO_OUT];
    int64_t lanes[HLO_OUT][MAX(MOST_ROWS, MOST_COLUMNS)], depth[HLO_OUT][2 * MOST_STEPS];
} Slab;

typedef struct {
    _Alignas(HLO_VECTOR_BYTES) char panel[MOST_STEPS * HLO_PANEL_VECTORS * HLO_VECTOR_BYTES];
    Slab slabs[2];
    int64_t packed_rows[MOST_ROWS], out_rows[MOST_ROWS], lhs_steps[MOST_STEPS];
    const char *wanted[2 * MOST_STEPS * (MOST_ROWS + HLO_PANEL_COLUMNS) / HLO_LANES];
} Workshop;

bool hlo_suits_tiles(const HloContraction *contraction) {
    return contraction->sum_type == HLO_F32 && hlo_cpu_has_avx512();
}

static bool depth_is_dense(const Job *job, HloSide side, int64_t least_steps) {
    HloAxis inner = hlo_axes_innermost(&job->contraction->depth);
    return inner.strides[side] == 1 && inner.size % job->elements_in_word == 0 &&
           inner.size >= least_steps * job->elements_in_word;
}

static bool must_pack_lhs(const Job *job) {
    if (job->elements_in_word > 1)
        return !depth_is_dense(job, HLO_LHS, 1);
    // Far apart, the words of a row defeat the prefetcher and crowd into a few sets of the cache.
    const HloContraction *contraction = job->contraction;
    return hlo_axes_innermost(&contraction->depth).strides[HLO_LHS] >= 128 &&
           hlo_axes_innermost(&contraction->rows).strides[HLO_LHS] == 1;
}

static void locate_slab(const Job *job, Slab *slab, int64_t task, int64_t first) {
    const HloContraction *contraction = job->contraction;
    slab->task = task;
    slab->first = first;
    slab->block = hlo_result_block(contraction, &job->grid, task);
    for (HloSide side = HLO_LHS; side <= HLO_RHS; side++) {
        const HloAxes *axes = side == HLO_LHS ? &contraction->rows : &contraction->columns;
        HloOperandBlock *operand = &slab->operands[side];
        *operand = (HloOperandBlock){
            .type = contraction->input_type,
            .data = slab->block.data[side],
            .lanes = slab->lanes[side],
            .depth = slab->depth[side],
            .lane_count = side == HLO_LHS ? slab->block.rows : slab->block.columns,
            .depth_count = MIN(job->depth, contraction->depth.size - first),
            .depth_is_dense =
                hlo_axes_innermost(axes).strides[side] != 1 && depth_is_dense(job, side, 4),
        };
        int64_t bytes = hlo_side_bytes(contraction, side);
        hlo_axes_offsets(axes, side, bytes,
                         side == HLO_LHS ? slab->block.first_row : slab->block.first_column,
                         operand->lane_count, slab->lanes[side]);
        hlo_axes_offsets(&contraction->depth, side, bytes, first, operand->depth_count,
                         slab->depth[side]);
    }
}

static HloOperandBlock some_lanes(HloOperandBlock operand, int64_t first, int64_t most) {
    operand.lanes += first;
    operand.lane_count = MIN(most, operand.lane_count - first);
    return operand;
}

// Lists the cache lines of a block, taking it to be contiguous one way or the other.
HLO_AVX512 static const char **list_lines(const char **lines, HloOperandBlock operand) {
    int64_t in_line = CACHE_LINE / hlo_type_bytes(operand.type);
    bool by_depth = operand.depth_is_dense;
    const int64_t *outer = by_depth ? operand.lanes : operand.depth;
    const int64_t *inner = by_depth ? operand.depth : operand.lanes;
    int64_t outer_count = by_depth ? operand.lane_count : operand.depth_count;
    int64_t count = hlo_divide_up(by_depth ? operand.depth_count : operand.lane_count, in_line);
    for (int64_t first = 0; first < count; first += 8) {
        int64_t starts[8] = {0}, length = MIN(8, count - first);
        for (int64_t j = 0; j < length; j++)
            starts[j] = (intptr_t)operand.data + inner[(first + j) * in_line];
        __m512i vector = _mm512_loadu_si512(starts);
        for (int64_t i = 0; i < outer_count; i++, lines += length)
            _mm512_storeu_si512(lines, vector + outer[i]);
    }
    return lines;
}

// Packed, each vector's worth of rows is a narrow panel of its own.
static void prepare_lhs(const Job *job, const HloOperandBlock *lhs, Workshop *shop,
                        HloPanelProduct *product) {
    char *room = (char *)(shop + 1);
    product->lhs = job->packs_lhs ? room : lhs->data;
    product->lhs_rows = job->packs_lhs ? shop->packed_rows : lhs->lanes;
    product->lhs_steps = job->packs_lhs || lhs->type == HLO_BF16 ? shop->lhs_steps : lhs->depth;
    for (int64_t k = 0; product->lhs_steps == shop->lhs_steps && k < product->steps; k++)
        shop->lhs_steps[k] = job->packs_lhs ? k * HLO_VECTOR_BYTES : lhs->depth[2 * k];
    for (int64_t first = 0; job->packs_lhs && first < product->rows; first += HLO_LANES) {
        HloOperandBlock rows = some_lanes(*lhs, first, HLO_LANES);
        int64_t start = first * product->steps * HLO_WORD_BYTES;
        hlo_pack_panel(room + start, &rows);
        for (int64_t i = 0; i < rows.lane_count; i++)
            shop->packed_rows[first + i] = start + i * HLO_WORD_BYTES;
    }
}

// A panel is read in place if it is as good as packed, or is read too seldom to repay packing.
static void prepare_rhs(const Job *job, const HloOperandBlock *rhs, Workshop *shop,
                        HloPanelProduct *product) {
    const HloContraction *contraction = job->contraction;
    int64_t stride = hlo_axes_step(&contraction->depth, HLO_RHS);
    product->columns = rhs->lane_count;
    if (rhs->type == HLO_F32 && hlo_axes_step(&contraction->columns, HLO_RHS) == 1 && stride &&
        rhs->lane_count % HLO_LANES == 0 && (stride == rhs->lane_count || product->rows <= 12)) {
        product->rhs = rhs->data + rhs->lanes[0] + rhs->depth[0];
        product->rhs_stride = stride * HLO_WORD_BYTES;
    } else {
        product->rhs = shop->panel;
        product->rhs_stride = hlo_pack_panel(shop->panel, rhs);
    }
}

// Returns where the block's sums start.
static char *prepare_out(const Job *job, const HloResultBlock *block, Workshop *shop,
                         HloPanelProduct *product) {
    const HloContraction *contraction = job->contraction;
    product->out_type = job->sums_in_place ? contraction->out_type : HLO_F32;
    product->out_rows = shop->out_rows;
    int64_t bytes = hlo_type_bytes(product->out_type);
    if (job->sums_in_place) {
        hlo_axes_offsets(&contraction->rows, HLO_OUT, bytes, block->first_row, block->rows,
                         shop->out_rows);
        return block->data[HLO_OUT] + block->first_column * bytes;
    }
    for (int64_t i = 0; i < block->rows; i++)
        shop->out_rows[i] = i * block->columns * bytes;
    return (char *)(shop + 1) + job->lhs_bytes;
}

// `next` may be NULL.
static void compute_slab(const Job *job, const Slab *slab, const Slab *next, Workshop *shop) {
    const HloOperandBlock *lhs = &slab->operands[HLO_LHS], *rhs = &slab->operands[HLO_RHS];
    HloPanelProduct product = {lhs->type, lhs->lane_count, .adds = slab->first > 0,
                               .steps = hlo_divide_up(lhs->depth_count, job->elements_in_word)};
    char *sums = prepare_out(job, &slab->block, shop, &product);
    prepare_lhs(job, lhs, shop, &product);
    for (int64_t column = 0; column < rhs->lane_count; column += HLO_PANEL_COLUMNS) {
        HloOperandBlock panel = some_lanes(*rhs, column, HLO_PANEL_COLUMNS);
        prepare_rhs(job, &panel, shop, &product);
        const char **lines = shop->wanted;
        if (column + HLO_PANEL_COLUMNS < rhs->lane_count) {
            lines =
                list_lines(lines, some_lanes(*rhs, column + HLO_PANEL_COLUMNS, HLO_PANEL_COLUMNS));
        } else if (next) {
            lines = list_lines(lines, some_lanes(next->operands[HLO_RHS], 0, HLO_PANEL_COLUMNS));
            if (job->packs_lhs)
                lines = list_lines(lines, next->operands[HLO_LHS]);
        }
        product.wanted = shop->wanted;
        product.wanted_end = lines;
        product.out = sums + column * hlo_type_bytes(product.out_type);
        hlo_multiply_panel(&product);
    }
    if (!job->sums_in_place && slab->first + job->depth >= job->contraction->depth.size)
        hlo_result_block_store(job->contraction, &slab->block, sums);
}

// The task after the last is likely to be this worker's too, so its operands are fetched as well.
static void compute_tasks(void *data, int64_t begin, int64_t end, int worker) {
    const Job *job = data;
    Workshop *shop = (Workshop *)(job->memory + worker * job->worker_bytes);
    Slab *slab = &shop->slabs[0];
    locate_slab(job, slab, begin, 0);
    while (slab && slab->task < end) {
        bool ends_task = slab->first + job->depth >= job->contraction->depth.size;
        Slab *next =
            slab->task + ends_task < job->grid.count ? &shop->slabs[slab == shop->slabs] : NULL;
        if (next)
            locate_slab(job, next, slab->task + ends_task,
                        ends_task ? 0 : slab->first + job->depth);
        compute_slab(job, slab, next, shop);
        slab = next;
    }
}

bool hlo_contract_in_tiles(HloRuntime *runtime, const HloContraction *contraction, GError **error) {
    int64_t in_word = HLO_WORD_BYTES / hlo_type_bytes(contraction->input_type);
    Job job = {
        .contraction = contraction,
        .grid = hlo_result_grid(runtime, contraction, MOST_ROWS, MOST_COLUMNS, HLO_PANEL_COLUMNS),
        .depth = hlo_even_part(contraction->depth.size, MOST_STEPS * in_word, HLO_LANES * in_word),
        .elements_in_word = in_word,
    };
    bool rounds_once =
        contraction->out_type == contraction->input_type && job.depth >= contraction->depth.size;
    job.sums_in_place = (contraction->out_type == HLO_F32 || rounds_once) &&
                        hlo_axes_step(&contraction->columns, HLO_OUT) == 1;
    job.packs_lhs = must_pack_lhs(&job);
    if (job.packs_lhs)
        job.lhs_bytes =
            hlo_divide_up(job.grid.rows, HLO_LANES) * job.depth / in_word * HLO_VECTOR_BYTES;
    job.worker_bytes = (int64_t)sizeof(Workshop) + job.lhs_bytes;
    if (!job.sums_in_place)
        job.worker_bytes += job.grid.rows * job.grid.columns * (int64_t)sizeof(float);
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    job.memory = hlo_scratch_take(&scratch, hlo_thread_count(runtime) * job.worker_bytes, error);
    if (job.memory)
        hlo_parallel_for(runtime, job.grid.count, job.grid.grain, compute_tasks, &job);
    return job.memory != NULL;
}
#endif
