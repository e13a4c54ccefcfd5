#include "executor/kernels/families-private.h"
#include "executor/kernels/indexed/windows-private.h"

enum { SHORTEST_RUN = 8 };

typedef struct {
    Windows windows;
    WindowCopy copy;
    const HloLiteral *operand, *result;
} Gather;

// For windows of one element, and for those that interleave in the result, as in `x[:, indices]`.
static void gather_across_windows(const Gather *gathering, const Run *run) {
    const Windows *windows = &gathering->windows;
    int64_t index[HLO_MAX_RANK], count = run->count;
    int64_t width = hlo_type_bytes(gathering->result->type);
    memset(index, 0, windows->window.count * sizeof *index);
    do {
        char *to = hlo_element_address(gathering->result, run->packed);
        const char *from = gathering->operand->data;
        for (int d = 0; d < windows->window.count; d++) {
            to += index[d] * windows->packed_strides[d] * width;
            from += index[d] * windows->operand_strides[d] * width;
        }
        if (width == sizeof(uint32_t))
            for (int64_t i = 0; i < count; i++)
                ((uint32_t *)to)[i] = ((const uint32_t *)from)[run->operand[i]];
        else
            for (int64_t i = 0; i < count; i++)
                hlo_copy_element(to + i * width, from + run->operand[i] * width, width);
    } while (hlo_index_next(windows->window, index));
}

static void gather_range(void *data, int64_t begin, int64_t end, int worker) {
    const Gather *gathering = data;
    Walk walk;
    windows_start_walk(&walk, &gathering->windows, begin);
    const HloLiteral operand = *gathering->operand, result = *gathering->result;
    for (Run run; begin < end; begin += run.count) {
        windows_take_run(&run, &walk, &gathering->windows, end - begin);
        if (run.packed_stride == 1 && run.count >= SHORTEST_RUN) {
            gather_across_windows(gathering, &run);
            continue;
        }
        for (int64_t i = 0; i < run.count; i++)
            copy_window(&gathering->copy,
                        hlo_element_address(&result, run.packed + i * run.packed_stride),
                        hlo_element_address(&operand, run.operand[i]));
    }
}

static bool gather(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                   HloLiteral *result, GError **error) {
    if (operands[0]->elements == 0 || result->elements == 0) {
        memset(result->data, 0, hlo_literal_bytes(result));
        return true;
    }
    Gather gathering;
    gathering.operand = operands[0];
    gathering.result = result;
    Windows *windows = &gathering.windows;
    windows_measure(windows, kernel->state, operands[0], operands[1], result);
    windows_plan_copy(&gathering.copy, windows, windows->packed_strides, windows->operand_strides,
                      result->type);
    int64_t grain = hlo_grain_for_cost(16 + windows->window_elements);
    if (windows->batch_strides[windows->batch_rank - 1].packed == 1)
        grain = MAX(grain, HLO_BLOCK);
    hlo_split_work(runtime, windows->count, grain, gather_range, &gathering);
    return true;
}

bool hlo_select_gather(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    kernel->state = g_new(HloIndexing, 1);
    kernel->free_state = g_free;
    kernel->fill = gather;
    hlo_indexing_decode(kernel->state, kernel->instruction);
    return true;
}
