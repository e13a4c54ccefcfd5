// Contractions in f32 and bf16 with AVX-512: the loops around the tiles.
//
// A task is a block of the result. For each stretch of the depth, it packs a panel of rhs and runs
// all its rows over it. Tiles find the words of lhs through tables of offsets, so lhs is copied
// only where reading it in place would be slow.
#include "executor/kernels/contraction/tiles-private.h"
#include "executor/threads.h"

#ifdef __x86_64__
enum { MOST_ROWS = 512, MOST_COLUMNS = 512, MOST_STEPS = 256 };

typedef struct {
    const HloContraction *contraction;
    HloResultGrid grid;
    int64_t depth; // elements at a time
    int64_t elements_in_word;
    bool packs_lhs, sums_in_place;
    int64_t lhs_bytes, worker_bytes;
    char *memory; // for each worker: a panel, the packed lhs and the sums
} Job;

enum { PANEL_BYTES = MOST_STEPS * HLO_PANEL_COLUMNS * HLO_WORD_BYTES };

// Where the elements of a block are.
typedef struct {
    int64_t lhs_rows[MOST_ROWS], packed_rows[MOST_ROWS], out_rows[MOST_ROWS];
    int64_t rhs_columns[MOST_COLUMNS];
    int64_t depth[HLO_OUT][2 * MOST_STEPS], lhs_steps[MOST_STEPS];
} Offsets;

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

static HloOperandBlock operand_block(const Job *job, const HloResultBlock *block,
                                     const Offsets *offsets, HloSide side, int64_t depth) {
    const HloContraction *contraction = job->contraction;
    const HloAxes *lanes = side == HLO_LHS ? &contraction->rows : &contraction->columns;
    return (HloOperandBlock){
        .type = contraction->input_type,
        .data = block->data[side],
        .depth = offsets->depth[side],
        .depth_count = depth,
        .depth_is_dense =
            hlo_axes_innermost(lanes).strides[side] != 1 && depth_is_dense(job, side, 4),
    };
}

// Packed, each vector's worth of rows is a narrow panel of its own.
static void prepare_lhs(const Job *job, HloOperandBlock lhs, Offsets *offsets, char *room,
                        HloPanelProduct *product) {
    product->lhs = job->packs_lhs ? room : lhs.data;
    product->lhs_rows = job->packs_lhs ? offsets->packed_rows : offsets->lhs_rows;
    product->lhs_steps = offsets->lhs_steps;
    for (int64_t k = 0; k < product->steps; k++)
        offsets->lhs_steps[k] =
            job->packs_lhs ? k * HLO_VECTOR_BYTES : lhs.depth[k * job->elements_in_word];
    for (int64_t first = 0; job->packs_lhs && first < product->rows; first += HLO_LANES) {
        int64_t start = first * product->steps * HLO_WORD_BYTES;
        lhs.lanes = offsets->lhs_rows + first;
        lhs.lane_count = MIN(HLO_LANES, product->rows - first);
        hlo_pack_panel(room + start, &lhs);
        for (int64_t i = 0; i < lhs.lane_count; i++)
            offsets->packed_rows[first + i] = start + i * HLO_WORD_BYTES;
    }
}

// A panel is read in place if it is as good as packed, or is read too seldom to repay packing.
static void prepare_rhs(const Job *job, const HloOperandBlock *rhs, char *room,
                        HloPanelProduct *product) {
    const HloContraction *contraction = job->contraction;
    int64_t stride = hlo_axes_step(&contraction->depth, HLO_RHS);
    if (rhs->type == HLO_F32 && hlo_axes_step(&contraction->columns, HLO_RHS) == 1 && stride &&
        rhs->lane_count % HLO_LANES == 0 && (stride == rhs->lane_count || product->rows <= 12)) {
        product->rhs = rhs->data + rhs->lanes[0] + rhs->depth[0];
        product->rhs_stride = stride * HLO_WORD_BYTES;
    } else {
        product->rhs = room;
        product->rhs_stride = hlo_pack_panel(room, rhs);
    }
}

static void locate_block(const Job *job, const HloResultBlock *block, Offsets *offsets) {
    const HloContraction *contraction = job->contraction;
    int64_t bytes = hlo_type_bytes(contraction->input_type);
    hlo_axes_offsets(&contraction->rows, HLO_LHS, bytes, block->first_row, block->rows,
                     offsets->lhs_rows);
    hlo_axes_offsets(&contraction->columns, HLO_RHS, bytes, block->first_column, block->columns,
                     offsets->rhs_columns);
    if (job->sums_in_place)
        hlo_axes_offsets(&contraction->rows, HLO_OUT, sizeof(float), block->first_row, block->rows,
                         offsets->out_rows);
    else
        for (int64_t i = 0; i < block->rows; i++)
            offsets->out_rows[i] = i * block->columns * (int64_t)sizeof(float);
}

static void compute_block(const Job *job, const HloResultBlock *block, char *memory) {
    const HloContraction *contraction = job->contraction;
    char *panel = memory, *packed_lhs = panel + PANEL_BYTES;
    char *sums = job->sums_in_place ? block->data[HLO_OUT] + block->first_column * sizeof(float)
                                    : packed_lhs + job->lhs_bytes;
    Offsets offsets;
    locate_block(job, block, &offsets);
    HloPanelProduct product = {contraction->input_type, block->rows, .out_rows = offsets.out_rows};
    for (int64_t first = 0; first < contraction->depth.size; first += job->depth) {
        int64_t depth = MIN(job->depth, contraction->depth.size - first);
        for (HloSide side = HLO_LHS; side <= HLO_RHS; side++)
            hlo_axes_offsets(&contraction->depth, side, hlo_side_bytes(contraction, side), first,
                             depth, offsets.depth[side]);
        product.steps = hlo_divide_up(depth, job->elements_in_word);
        product.adds = first > 0;
        prepare_lhs(job, operand_block(job, block, &offsets, HLO_LHS, depth), &offsets, packed_lhs,
                    &product);
        HloOperandBlock rhs = operand_block(job, block, &offsets, HLO_RHS, depth);
        for (int64_t column = 0; column < block->columns; column += HLO_PANEL_COLUMNS) {
            rhs.lanes = offsets.rhs_columns + column;
            rhs.lane_count = product.columns = MIN(HLO_PANEL_COLUMNS, block->columns - column);
            product.out = sums + column * sizeof(float);
            prepare_rhs(job, &rhs, panel, &product);
            hlo_multiply_panel(&product);
        }
    }
    if (!job->sums_in_place)
        hlo_result_block_store(contraction, block, sums);
}

static void compute_blocks(void *data, int64_t begin, int64_t end, int worker) {
    const Job *job = data;
    for (int64_t task = begin; task < end; task++) {
        HloResultBlock block = hlo_result_block(job->contraction, &job->grid, task);
        compute_block(job, &block, job->memory + worker * job->worker_bytes);
    }
}

bool hlo_contract_in_tiles(HloRuntime *runtime, const HloContraction *contraction, GError **error) {
    int64_t in_word = HLO_WORD_BYTES / hlo_type_bytes(contraction->input_type);
    Job job = {
        .contraction = contraction,
        .grid = hlo_result_grid(runtime, contraction, MOST_ROWS, MOST_COLUMNS, HLO_PANEL_COLUMNS),
        .depth = hlo_even_part(contraction->depth.size, MOST_STEPS * in_word, HLO_LANES * in_word),
        .elements_in_word = in_word,
        .sums_in_place =
            contraction->out_type == HLO_F32 && hlo_axes_step(&contraction->columns, HLO_OUT) == 1,
    };
    job.packs_lhs = must_pack_lhs(&job);
    if (job.packs_lhs)
        job.lhs_bytes =
            hlo_divide_up(job.grid.rows, HLO_LANES) * job.depth / in_word * HLO_VECTOR_BYTES;
    job.worker_bytes = PANEL_BYTES + job.lhs_bytes;
    if (!job.sums_in_place)
        job.worker_bytes += job.grid.rows * job.grid.columns * (int64_t)sizeof(float);
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    job.memory = hlo_scratch_take(&scratch, hlo_thread_count(runtime) * job.worker_bytes, error);
    if (job.memory)
        hlo_parallel_for(runtime, job.grid.count, job.grid.grain, compute_blocks, &job);
    return job.memory != NULL;
}
#endif
