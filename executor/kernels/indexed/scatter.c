#include "executor/kernels/elementwise/float-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/indexed/windows-private.h"
#include "executor/kernels/lanes-private.h"

// Combines contiguous windows of `length` elements, as the usual combiners do.
typedef void CombineFunc(void *result, const void *updates, const Run *run, int64_t length);

#define DEFINE_COMBINE(name, T, combine)                                                           \
    HLO_VECTORIZED static void name(void *result, const void *updates, const Run *run,             \
                                    int64_t length) {                                              \
        const T *update = (const T *)updates + run->packed;                                        \
        int64_t count = run->count, stride = run->packed_stride;                                   \
        for (int64_t i = 0; length == 1 && i < count; i++) {                                       \
            T *old = (T *)result + run->operand[i];                                                \
            if (!run->has_moved[i])                                                                \
                *old = combine(*old, update[i * stride]);                                          \
        }                                                                                          \
        for (int64_t i = 0; length > 1 && i < count; i++) {                                        \
            T *old = (T *)result + run->operand[i];                                                \
            if (run->has_moved[i])                                                                 \
                continue;                                                                          \
            HLO_SIMD                                                                               \
            for (int64_t j = 0; j < length; j++)                                                   \
                old[j] = combine(old[j], update[i * stride + j]);                                  \
        }                                                                                          \
    }

DEFINE_COMBINE(add_f32, float, HLO_SUM)
DEFINE_COMBINE(add_f64, double, HLO_SUM)
DEFINE_COMBINE(add_u32, uint32_t, HLO_SUM)
DEFINE_COMBINE(add_u64, uint64_t, HLO_SUM)
DEFINE_COMBINE(max_f32, float, hlo_float_maximum)
DEFINE_COMBINE(min_f32, float, hlo_float_minimum)
DEFINE_COMBINE(max_s32, int32_t, MAX)
DEFINE_COMBINE(min_s32, int32_t, MIN)

static CombineFunc *usual_combiner(const HloComputation *combiner) {
    static const struct {
        HloOpcode opcode;
        HloType type;
        CombineFunc *combine;
    } usual[] = {
        {HLO_OP_ADD, HLO_F32, add_f32},     {HLO_OP_ADD, HLO_F64, add_f64},
        {HLO_OP_ADD, HLO_S32, add_u32},     {HLO_OP_ADD, HLO_U32, add_u32},
        {HLO_OP_ADD, HLO_S64, add_u64},     {HLO_OP_ADD, HLO_U64, add_u64},
        {HLO_OP_MAXIMUM, HLO_F32, max_f32}, {HLO_OP_MAXIMUM, HLO_S32, max_s32},
        {HLO_OP_MINIMUM, HLO_F32, min_f32}, {HLO_OP_MINIMUM, HLO_S32, min_s32},
    };
    HloOpcode opcode = hlo_computation_sole_operation(combiner);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (usual[i].opcode == opcode && usual[i].type == combiner->root->shape->type)
            return usual[i].combine;
    return NULL;
}

typedef struct {
    HloIndexing indexing;
    int count;          // of operands that are updated
    HloLanes *lanes;    // NULL where an update simply replaces
    CombineFunc *usual; // may be NULL
    void **windows;     // the combiner's arguments: the old windows, then those of the updates
} Scatter;

static void replace_windows(const WindowCopy *copy, const Run *run, HloLiteral result,
                            HloLiteral updates) {
    for (int64_t i = 0; i < run->count; i++)
        if (!run->has_moved[i])
            copy_window(copy, hlo_element_address(&result, run->operand[i]),
                        hlo_element_address(&updates, run->packed + i * run->packed_stride));
}

// A scatter that cannot fail, as a job over stretches of the result.
typedef struct {
    const Windows *windows;
    const WindowCopy *copy;
    CombineFunc *combine; // NULL where an update replaces
    const HloLiteral *result, *updates;
} PlainScatter;

// Each thread goes through all the windows, and takes those that start in its stretch.
static void scatter_range(void *data, int64_t begin, int64_t end, int worker) {
    const PlainScatter *job = data;
    bool is_shared = end - begin < job->result->elements;
    Walk walk;
    windows_start_walk(&walk, job->windows, 0);
    Run run;
    for (int64_t left = job->windows->count; left > 0; left -= run.count) {
        windows_take_run(&run, &walk, job->windows, left);
        for (int64_t i = 0; is_shared && i < run.count; i++)
            run.has_moved[i] |= run.operand[i] < begin || run.operand[i] >= end;
        if (job->combine)
            job->combine(job->result->data, job->updates->data, &run,
                         job->windows->window_elements);
        else
            replace_windows(job->copy, &run, *job->result, *job->updates);
    }
}

// Windows must be long enough to repay the walk, and any two must coincide or be apart.
static bool suits_threads(const Windows *windows) {
    enum { SHORTEST_WINDOW = 16 };
    for (int i = 0; i < windows->start_count; i++)
        if (windows->starts[i].highest > 0 && windows->starts[i].stride < windows->window_elements)
            return false;
    return windows_are_contiguous(windows) && windows->window_elements >= SHORTEST_WINDOW &&
           windows->count * windows->window_elements >= 2 * HLO_GRAIN;
}

static void scatter_plainly(HloRuntime *runtime, PlainScatter job) {
    int64_t elements = job.result->elements;
    int threads = suits_threads(job.windows) ? hlo_thread_count(runtime) : 1;
    hlo_split_work(runtime, elements, hlo_divide_up(elements, threads), scatter_range, &job);
}

static bool combine_in_place(Scatter *scatter, HloRuntime *runtime, const Windows *windows,
                             HloLiteral *result, int64_t offset, HloLiteral *const *updates,
                             int64_t update_offset, GError **error) {
    for (int i = 0; i < scatter->count; i++) {
        scatter->windows[i] = hlo_element_address(hlo_result_array(result, i), offset);
        scatter->windows[scatter->count + i] = hlo_element_address(updates[i], update_offset);
    }
    return hlo_lanes_run(scatter->lanes, runtime, (const void **)scatter->windows, scatter->windows,
                         windows->window_elements, error);
}

static bool combine_copies(Scatter *scatter, HloRuntime *runtime, const Windows *windows,
                           HloLiteral *result, int64_t offset, HloLiteral *const *updates,
                           int64_t update_offset, GError **error) {
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    for (int i = 0; i < 2 * scatter->count; i++) {
        bool is_old = i < scatter->count;
        HloLiteral *array = is_old ? hlo_result_array(result, i) : updates[i - scatter->count];
        int width = hlo_type_bytes(array->type);
        scatter->windows[i] = hlo_scratch_take(&scratch, windows->window_elements * width, error);
        if (!scatter->windows[i])
            return false;
        hlo_copy_strided(runtime, scatter->windows[i], NULL,
                         hlo_element_address(array, is_old ? offset : update_offset),
                         is_old ? windows->operand_strides : windows->packed_strides,
                         windows->window, width);
    }
    if (!hlo_lanes_run(scatter->lanes, runtime, (const void **)scatter->windows, scatter->windows,
                       windows->window_elements, error))
        return false;
    for (int i = 0; i < scatter->count; i++) {
        HloLiteral *array = hlo_result_array(result, i);
        hlo_copy_strided(runtime, hlo_element_address(array, offset), windows->operand_strides,
                         scatter->windows[i], NULL, windows->window, hlo_type_bytes(array->type));
    }
    return true;
}

static bool fill_scatter(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                         HloLiteral *result, GError **error) {
    Scatter *scatter = kernel->state;
    HloLiteral *const *updates = operands + scatter->count + 1;
    for (int i = 0; i < scatter->count; i++)
        hlo_copy_unless_same(runtime, hlo_result_array(result, i), operands[i]);
    if (operands[0]->elements == 0 || updates[0]->elements == 0)
        return true;
    Windows windows;
    windows_measure(&windows, &scatter->indexing, operands[0], operands[scatter->count],
                    updates[0]);
    WindowCopy copy;
    windows_plan_copy(&copy, &windows, windows.operand_strides, windows.packed_strides,
                      updates[0]->type);
    if (!scatter->lanes || (scatter->usual && copy.bytes)) {
        scatter_plainly(runtime, (PlainScatter){&windows, &copy, scatter->usual,
                                                hlo_result_array(result, 0), updates[0]});
        return true;
    }
    __auto_type combine = copy.bytes ? combine_in_place : combine_copies;
    Walk walk;
    windows_start_walk(&walk, &windows, 0);
    Run run;
    for (int64_t left = windows.count; left > 0; left -= run.count) {
        windows_take_run(&run, &walk, &windows, left);
        for (int64_t i = 0; i < run.count; i++)
            if (!run.has_moved[i] && !combine(scatter, runtime, &windows, result, run.operand[i],
                                              updates, run.packed + i * run.packed_stride, error))
                return false;
    }
    return true;
}

static void free_scatter(void *state) {
    Scatter *scatter = state;
    hlo_lanes_free(scatter->lanes);
    g_free(scatter->windows);
    g_free(scatter);
}

bool hlo_select_scatter(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloComputation *combiner = kernel->instruction->called.at[0];
    Scatter *scatter = kernel->state = g_new0(Scatter, 1);
    kernel->free_state = free_scatter;
    kernel->fill = fill_scatter;
    kernel->overwrites = hlo_shape_is_array(kernel->instruction->shape);
    hlo_indexing_decode(&scatter->indexing, kernel->instruction);
    scatter->count = kernel->instruction->operands.count / 2;
    if (combiner->root != combiner->parameters.at[1] || combiner->instructions.count > 2) {
        scatter->lanes = hlo_lanes_new(combiner);
        scatter->usual = usual_combiner(combiner);
        scatter->windows = g_new(void *, 2 * scatter->count);
    }
    return true;
}
