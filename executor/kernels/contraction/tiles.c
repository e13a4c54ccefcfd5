// Contractions in f32, f64, bf16 and s16 on the vector unit: the loops around the tiles.
//
// Memory is far slower than multiplication, so each level of blocking exists to reuse what the
// level has loaded. A *tile* is a few rows by a few vectors of sums, which stay in registers over a
// whole stretch of the depth. A *panel* is the rhs that a tile reads; it is packed once, and stays
// in the first cache while all the rows run over it. A *slab* is a block of the result with one
// stretch of the depth, small enough for its lhs to stay in the second cache over all its panels. A
// task is the slabs of one block.
//
// While tiles work on one panel they fetch what the next will read. They find the *words* of lhs
// (an element, or a pair of 16-bit ones) through tables of offsets, so lhs is copied only where
// reading it in place would be slow.
#include "executor/kernels/contraction/methods-private.h"
#include "executor/runtime/threads-private.h"

// The sizes of a slab.
enum { MOST_ROWS = 512, SOME_ROWS = 64, FEW_ROWS = 12 };
enum { MOST_COLUMNS = 2048, USUAL_COLUMNS = 512 };
enum { MOST_STEPS = 1024, USUAL_STEPS = 256, PREFETCHABLE_STEPS = 16 };

enum { CACHE_LINE = 64, SMALL_RHS_BYTES = 16384, CACHED_RHS_BYTES = 512 << 10, FAR_STRIDE = 128 };
enum { MOST_WANTED = USUAL_STEPS * (MOST_ROWS * 4 + HLO_MOST_PANEL_BYTES) / CACHE_LINE };

typedef struct {
    const HloVectorUnit *unit;
    const HloContraction *contraction;
    HloType word_type;
    int word_elements, panel_words;
    HloResultGrid grid;
    int64_t depth; // of a slab, in elements
    bool packs_lhs, sums_in_place, fetches_rhs;
    int64_t rhs_stride; // between its steps, if tiles can read rhs in place; else 0
    int64_t lhs_bytes, worker_bytes;
    char *memory; // for each worker: a Workspace, the packed lhs and the sums
} TilePlan;

typedef struct {
    int64_t task, first; // `first` is in the depth
    HloResultBlock block;
    HloOperandBlock operands[HLO_OUT];
    int64_t rows[MOST_ROWS], columns[MOST_COLUMNS], out_rows[MOST_ROWS];
    int64_t depth[HLO_OUT][2 * MOST_STEPS];
} Slab;

typedef struct {
    _Alignas(HLO_MOST_VECTOR_BYTES) char panel[USUAL_STEPS * HLO_MOST_PANEL_BYTES];
    Slab slabs[2];
    int64_t lhs_rows[MOST_ROWS], lhs_steps[MOST_STEPS];
    const char *wanted[MOST_WANTED];
} Workspace;

static bool depth_is_dense(const TilePlan *plan, HloTensorRole side, int64_t least_steps) {
    const HloAxes *depth = &plan->contraction->depth;
    return hlo_axes_are_dense(depth, side, least_steps * plan->word_elements) &&
           (plan->word_elements == 1 || hlo_axes_innermost(depth).size % 2 == 0);
}

static bool must_pack_lhs(const TilePlan *plan) {
    const HloContraction *contraction = plan->contraction;
    if (plan->word_elements > 1)
        return !depth_is_dense(plan, HLO_LHS, 1);
    if (contraction->types[HLO_LHS] != plan->word_type)
        return true;
    // Far apart, the words of a row defeat the prefetcher and crowd into a few sets of the cache.
    return hlo_axes_are_dense(&contraction->rows, HLO_LHS, 1) &&
           hlo_axes_innermost(&contraction->depth).strides[HLO_LHS] >= FAR_STRIDE;
}

static void locate_rows(const TilePlan *plan, Slab *slab) {
    const HloContraction *contraction = plan->contraction;
    const HloResultBlock *block = &slab->block;
    int64_t sum_bytes = hlo_type_bytes(contraction->sum_type);
    hlo_axes_offsets(&contraction->rows, HLO_LHS, hlo_side_bytes(contraction, HLO_LHS),
                     block->first_row, block->rows, slab->rows);
    if (plan->sums_in_place)
        hlo_axes_offsets(&contraction->rows, HLO_OUT, sum_bytes, block->first_row, block->rows,
                         slab->out_rows);
    else
        for (int64_t i = 0; i < block->rows; i++)
            slab->out_rows[i] = i * block->columns * sum_bytes;
}

// Keeps the tables that are still right, which in a batch of small matrices is all of them.
static void locate_slab(const TilePlan *plan, Slab *slab, int64_t task, int64_t first) {
    const HloContraction *contraction = plan->contraction;
    HloResultBlock old = slab->block, block = hlo_result_block(contraction, &plan->grid, task);
    slab->task = task;
    slab->block = block;
    if (block.first_row != old.first_row || block.columns != old.columns)
        locate_rows(plan, slab);
    if (block.first_column != old.first_column)
        hlo_axes_offsets(&contraction->columns, HLO_RHS, hlo_side_bytes(contraction, HLO_RHS),
                         block.first_column, block.columns, slab->columns);
    for (HloTensorRole side = HLO_LHS; side <= HLO_RHS; side++) {
        HloOperandBlock *operand = &slab->operands[side];
        operand->data = block.data[side];
        operand->lane_count = side == HLO_LHS ? block.rows : block.columns;
        operand->depth_count = MIN(plan->depth, contraction->depth.size - first);
        if (first != slab->first)
            hlo_axes_offsets(&contraction->depth, side, hlo_side_bytes(contraction, side), first,
                             operand->depth_count, slab->depth[side]);
    }
    slab->first = first;
}

static void start_slab(const TilePlan *plan, Slab *slab) {
    const HloContraction *contraction = plan->contraction;
    slab->first = -1;
    slab->block = (HloResultBlock){.first_row = -1, .first_column = -1};
    for (HloTensorRole side = HLO_LHS; side <= HLO_RHS; side++)
        slab->operands[side] = (HloOperandBlock){
            .type = contraction->types[side],
            .word_type = plan->word_type,
            .lanes = side == HLO_LHS ? slab->rows : slab->columns,
            .depth = slab->depth[side],
            .depth_is_dense =
                !hlo_axes_are_dense(side == HLO_LHS ? &contraction->rows : &contraction->columns,
                                    side, 1) &&
                depth_is_dense(plan, side, 4),
        };
}

static HloOperandBlock some_lanes(HloOperandBlock operand, int64_t first, int64_t most) {
    operand.lanes += first;
    operand.lane_count = MIN(most, operand.lane_count - first);
    return operand;
}

static HloOperandBlock transposed(HloOperandBlock operand, bool lanes_are_dense) {
    return (HloOperandBlock){operand.type,       operand.word_type, operand.data,
                             operand.depth,      operand.lanes,     operand.depth_count,
                             operand.lane_count, lanes_are_dense};
}

// Lists the cache lines of a block, taking it to be contiguous one way or the other.
static const char **list_lines(const char **lines, const char *const *end,
                               HloOperandBlock operand) {
    if (operand.depth_is_dense)
        operand = transposed(operand, false);
    int64_t in_line = CACHE_LINE >> __builtin_ctz(hlo_type_bytes(operand.type));
    int64_t count = (uint32_t)(operand.lane_count + in_line - 1) / (uint32_t)in_line;
    if (count * operand.depth_count > end - lines)
        return lines;
    for (int64_t i = 0; i < count; i++) {
        const char *start = operand.data + operand.lanes[i * in_line];
        for (int64_t k = 0; k < operand.depth_count; k++)
            lines[k * count + i] = start + operand.depth[k];
    }
    return lines + count * operand.depth_count;
}

// Packs panel after panel, each at its full width, and notes where each lane starts.
static void pack_panels(const TilePlan *plan, char *room, HloOperandBlock operand, int64_t *lanes) {
    int64_t steps = hlo_divide_up(operand.depth_count, plan->word_elements),
            bytes = hlo_word_bytes(plan->word_type);
    for (int64_t first = 0; first < operand.lane_count; first += plan->panel_words) {
        HloOperandBlock panel = some_lanes(operand, first, plan->panel_words);
        plan->unit->pack_panel(room + first * steps * bytes, plan->unit->panel_bytes, &panel);
        for (int64_t i = 0; i < panel.lane_count; i++)
            lanes[first + i] = (first * steps + i) * bytes;
    }
}

static void count_by(int64_t *offsets, int64_t count, int64_t stride) {
    for (int64_t i = 0; i < count; i++)
        offsets[i] = i * stride;
}

// Packed, the steps of a row lie side by side, unless each word must first be put together.
static void prepare_lhs(const TilePlan *plan, const HloOperandBlock *lhs, Workspace *space,
                        HloPanelProduct *product) {
    char *room = (char *)(space + 1);
    product->lhs = plan->packs_lhs ? room : lhs->data;
    product->lhs_rows = plan->packs_lhs ? space->lhs_rows : lhs->lanes;
    product->lhs_steps = plan->packs_lhs || plan->word_elements > 1 ? space->lhs_steps : lhs->depth;
    if (plan->packs_lhs && plan->word_elements == 1) {
        HloOperandBlock by_rows =
            transposed(*lhs, hlo_axes_are_dense(&plan->contraction->rows, HLO_LHS, 4));
        pack_panels(plan, room, by_rows, space->lhs_steps);
        count_by(space->lhs_rows, product->rows, plan->unit->panel_bytes);
    } else if (plan->packs_lhs) {
        pack_panels(plan, room, *lhs, space->lhs_rows);
        count_by(space->lhs_steps, product->steps, plan->unit->panel_bytes);
    } else if (plan->word_elements > 1) {
        for (int64_t k = 0; k < product->steps; k++)
            space->lhs_steps[k] = lhs->depth[2 * k];
    }
}

// A panel is read in place if it is as good as packed, or is read too seldom to repay packing.
static void prepare_rhs(const TilePlan *plan, const HloOperandBlock *rhs, Workspace *space,
                        HloPanelProduct *product) {
    int64_t bytes = rhs->lane_count * hlo_word_bytes(plan->word_type);
    int64_t padded = (bytes + plan->unit->vector_bytes - 1) & -plan->unit->vector_bytes;
    product->columns = rhs->lane_count;
    if (plan->rhs_stride && bytes == padded &&
        (plan->rhs_stride == bytes || product->rows <= FEW_ROWS ||
         ABS(plan->rhs_stride) * product->steps <= SMALL_RHS_BYTES)) {
        product->rhs = rhs->data + rhs->lanes[0] + rhs->depth[0];
        product->rhs_stride = plan->rhs_stride;
    } else {
        product->rhs = space->panel;
        product->rhs_stride = padded;
        plan->unit->pack_panel(space->panel, padded, rhs);
    }
}

// `next` may be NULL.
static void compute_slab(const TilePlan *plan, const Slab *slab, const Slab *next,
                         Workspace *space) {
    const HloOperandBlock *lhs = &slab->operands[HLO_LHS], *rhs = &slab->operands[HLO_RHS];
    int64_t sum_bytes = hlo_word_bytes(plan->word_type);
    char *sums = plan->sums_in_place
                     ? slab->block.data[HLO_OUT] + slab->block.first_column * sum_bytes
                     : (char *)(space + 1) + plan->lhs_bytes;
    HloPanelProduct product = {
        plan->word_type, lhs->lane_count, .out_rows = slab->out_rows, .adds = slab->first > 0,
        .steps = plan->word_elements > 1 ? (lhs->depth_count + 1) / 2 : lhs->depth_count};
    prepare_lhs(plan, lhs, space, &product);
    for (int64_t column = 0; column < rhs->lane_count; column += plan->panel_words) {
        HloOperandBlock panel = some_lanes(*rhs, column, plan->panel_words);
        prepare_rhs(plan, &panel, space, &product);
        const char **lines = space->wanted, **end = lines + MOST_WANTED;
        bool is_last = column + plan->panel_words >= rhs->lane_count;
        if (plan->fetches_rhs && (next || !is_last))
            lines =
                list_lines(lines, end,
                           some_lanes(is_last ? next->operands[HLO_RHS] : *rhs,
                                      is_last ? 0 : column + plan->panel_words, plan->panel_words));
        if (plan->packs_lhs && next && is_last)
            lines = list_lines(lines, end, next->operands[HLO_LHS]);
        product.wanted = space->wanted;
        product.wanted_end = lines;
        product.out = sums + column * sum_bytes;
        plan->unit->multiply_panel(&product);
    }
    if (!plan->sums_in_place && slab->first + plan->depth >= plan->contraction->depth.size)
        hlo_result_block_store(plan->contraction, &slab->block, sums);
}

// Locates in `next` the slab that follows: further along the depth, or the start of the next task.
// False after the last slab of all.
static bool locate_next_slab(const TilePlan *plan, const Slab *slab, Slab *next) {
    int64_t task = slab->task, first = slab->first + plan->depth;
    if (first >= plan->contraction->depth.size) {
        task++;
        first = 0;
    }
    if (task == plan->grid.count)
        return false;
    locate_slab(plan, next, task, first);
    return true;
}

// Two slabs take turns: one is computed while the other is fetched. The task after the last is
// likely to be this worker's too, so its operands are fetched as well.
static void compute_tasks(void *data, int64_t begin, int64_t end, int worker) {
    const TilePlan *plan = data;
    Workspace *space = (Workspace *)(plan->memory + worker * plan->worker_bytes);
    Slab *slab = &space->slabs[0], *next = &space->slabs[1];
    start_slab(plan, slab);
    start_slab(plan, next);
    locate_slab(plan, slab, begin, 0);
    while (slab->task < end) {
        bool has_next = locate_next_slab(plan, slab, next);
        compute_slab(plan, slab, has_next ? next : NULL, space);
        if (!has_next)
            return;
        Slab *finished = slab;
        slab = next;
        next = finished;
    }
}

static bool fits_s16(HloType type) {
    return type == HLO_S16 || hlo_type_bytes(type) == 1;
}

// HLO_TYPE_COUNT where tiles cannot multiply these types.
static HloType word_type_of(const HloContraction *contraction) {
    HloType lhs = contraction->types[HLO_LHS], rhs = contraction->types[HLO_RHS],
            sum = contraction->sum_type;
    if (sum == HLO_F32 && lhs == HLO_BF16 && rhs == HLO_BF16 && hlo_cpu_has_avx512_bf16())
        return HLO_BF16;
    if (sum == HLO_U32 && fits_s16(lhs) && fits_s16(rhs))
        return HLO_S16;
    return hlo_type_is_float(sum) ? sum : HLO_TYPE_COUNT;
}

bool hlo_suits_tiles(const HloContraction *contraction) {
    return hlo_vector_unit() && word_type_of(contraction) != HLO_TYPE_COUNT;
}

typedef struct {
    int64_t rows, columns, steps;
} SlabLimits;

static SlabLimits slab_limits(const TilePlan *plan) {
    const HloContraction *contraction = plan->contraction;
    int64_t rows = contraction->rows.size, columns = contraction->columns.size;
    int64_t word_bytes = hlo_word_bytes(plan->word_type);
    int64_t most_rows = plan->unit->most_rows * (int64_t)sizeof(float) / word_bytes;
    // With few rows the time goes into reading rhs from memory. The processor fetches a flat slab
    // by itself, and a short one at least keeps its panel in the first cache.
    if (rows <= FEW_ROWS && plan->rhs_stride && columns >= USUAL_COLUMNS)
        return (SlabLimits){most_rows, MOST_COLUMNS, PREFETCHABLE_STEPS};
    if (rows <= SOME_ROWS && columns > rows)
        return (SlabLimits){most_rows, USUAL_COLUMNS, USUAL_STEPS / 2};
    // With few columns it goes into reading lhs, and a narrow panel has room for longer stretches.
    int64_t times =
        HLO_MOST_PANEL_BYTES / hlo_round_up(columns * word_bytes, HLO_MOST_VECTOR_BYTES);
    if (times > 1 && !plan->packs_lhs && depth_is_dense(plan, HLO_LHS, 1) &&
        contraction->depth.size > USUAL_STEPS)
        return (SlabLimits){most_rows / times, USUAL_COLUMNS, USUAL_STEPS * times};
    return (SlabLimits){most_rows, USUAL_COLUMNS, USUAL_STEPS};
}

static void plan_tiles(TilePlan *plan, HloRuntime *runtime) {
    const HloContraction *contraction = plan->contraction;
    int word_bytes = hlo_word_bytes(plan->word_type);
    plan->word_elements = hlo_word_elements(plan->word_type);
    plan->panel_words = plan->unit->panel_bytes / word_bytes;
    plan->packs_lhs = must_pack_lhs(plan);
    plan->sums_in_place = contraction->types[HLO_OUT] == contraction->sum_type &&
                          hlo_axes_step(&contraction->columns, HLO_OUT) == 1;
    if (contraction->types[HLO_RHS] == contraction->sum_type &&
        hlo_axes_step(&contraction->columns, HLO_RHS) == 1)
        plan->rhs_stride = hlo_axes_step(&contraction->depth, HLO_RHS) * word_bytes;

    plan->fetches_rhs = contraction->batch.size * contraction->depth.size *
                            contraction->columns.size * hlo_side_bytes(contraction, HLO_RHS) >
                        CACHED_RHS_BYTES;

    SlabLimits limits = slab_limits(plan);
    plan->grid =
        hlo_result_grid(runtime, contraction, limits.rows, limits.columns, plan->panel_words);
    plan->depth = hlo_even_part(contraction->depth.size, limits.steps * plan->word_elements,
                                PREFETCHABLE_STEPS * plan->word_elements);

    if (plan->packs_lhs)
        plan->lhs_bytes = hlo_round_up(plan->grid.rows, plan->panel_words) *
                          hlo_round_up(plan->depth, plan->panel_words) * word_bytes;
    plan->worker_bytes = (int64_t)sizeof(Workspace) + plan->lhs_bytes;
    if (!plan->sums_in_place)
        plan->worker_bytes += hlo_scratch_align(plan->grid.rows * plan->grid.columns * word_bytes);
}

bool hlo_contract_in_tiles(HloContraction *contraction, HloScratch *scratch, GError **error) {
    // Better to transpose a small result than a large rhs, which as lhs is read in place.
    if (contraction->types[HLO_RHS] == contraction->sum_type &&
        contraction->rows.size <= SOME_ROWS / 2 && contraction->columns.size >= USUAL_COLUMNS &&
        hlo_axes_are_dense(&contraction->depth, HLO_RHS, USUAL_STEPS))
        hlo_swap_operands(contraction);
    TilePlan plan = {hlo_vector_unit(), contraction, word_type_of(contraction)};
    for (HloTensorRole side = HLO_LHS; side <= HLO_RHS; side++) {
        HloType type = plan.word_type == HLO_S16 ? HLO_S16 : hlo_readable_type(contraction, side);
        if (!hlo_convert_operand(contraction, side, type, scratch, error))
            return false;
    }
    plan_tiles(&plan, scratch->runtime);
    plan.memory =
        hlo_scratch_take(scratch, hlo_thread_count(scratch->runtime) * plan.worker_bytes, error);
    if (plan.memory)
        hlo_parallel_for(scratch->runtime, plan.grid.count, plan.grid.grain, compute_tasks, &plan);
    return plan.memory != NULL;
}
