// Select-and-scatter with any computations. One round of the taps finds the tap that each place
// selects, and a second adds to each tap's elements what the places that chose it bring.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/lanes-private.h"
#include "executor/kernels/window/window-private.h"

enum { NO_TAP = -1 };

typedef struct {
    HloLanes *select, *scatter;
} Callees;

typedef struct {
    HloRuntime *runtime;
    const Callees *callees;
    const HloLiteral *array, *source;
    HloLiteral *result;
    int bytes;
    // By place.
    char *best;
    int64_t *chosen;
    // For the box of one tap, densely.
    char *held, *offered, *answers;
    int64_t *box_chosen;
} Job;

static void free_callees(void *data) {
    Callees *callees = data;
    hlo_lanes_free(callees->select);
    hlo_lanes_free(callees->scatter);
    g_free(callees);
}

static void gather_places(const Job *job, const HloTap *tap, void *to, const void *by_place,
                          int bytes) {
    hlo_copy_strided(job->runtime, to, NULL, (const char *)by_place + tap->place * bytes,
                     tap->place_strides, tap->dims, bytes);
}

static void scatter_places(const Job *job, const HloTap *tap, void *by_place, const void *from,
                           int bytes) {
    hlo_copy_strided(job->runtime, (char *)by_place + tap->place * bytes, tap->place_strides, from,
                     NULL, tap->dims, bytes);
}

static void gather_elements(const Job *job, const HloTap *tap, void *to, const HloLiteral *array) {
    hlo_copy_strided(job->runtime, to, NULL, hlo_element_address(array, tap->element),
                     tap->element_strides, tap->dims, job->bytes);
}

static bool ask(const Job *job, HloLanes *callee, const HloTap *tap, GError **error) {
    return hlo_lanes_run(callee, job->runtime, (const void *[]){job->held, job->offered},
                         (void *[]){job->answers}, tap->elements, error);
}

static bool select_at_tap(void *data, const HloTap *tap, GError **error) {
    const Job *job = data;
    gather_places(job, tap, job->held, job->best, job->bytes);
    gather_places(job, tap, job->box_chosen, job->chosen, sizeof(int64_t));
    gather_elements(job, tap, job->offered, job->array);
    if (!ask(job, job->callees->select, tap, error))
        return false;
    for (int64_t i = 0; i < tap->elements; i++)
        if (job->box_chosen[i] == NO_TAP || !job->answers[i]) {
            job->box_chosen[i] = tap->number;
            hlo_copy_element(job->held + i * job->bytes, job->offered + i * job->bytes, job->bytes);
        }
    scatter_places(job, tap, job->best, job->held, job->bytes);
    scatter_places(job, tap, job->chosen, job->box_chosen, sizeof(int64_t));
    return true;
}

static bool scatter_at_tap(void *data, const HloTap *tap, GError **error) {
    const Job *job = data;
    gather_elements(job, tap, job->held, job->result);
    gather_places(job, tap, job->offered, job->source->data, job->bytes);
    gather_places(job, tap, job->box_chosen, job->chosen, sizeof(int64_t));
    if (!ask(job, job->callees->scatter, tap, error))
        return false;
    for (int64_t i = 0; i < tap->elements; i++)
        if (job->box_chosen[i] == tap->number)
            hlo_copy_element(job->held + i * job->bytes, job->answers + i * job->bytes, job->bytes);
    hlo_copy_strided(job->runtime, hlo_element_address(job->result, tap->element),
                     tap->element_strides, job->held, NULL, tap->dims, job->bytes);
    return true;
}

static bool fill_select_and_scatter(HloKernel *kernel, HloRuntime *runtime,
                                    HloLiteral *const *operands, HloLiteral *result,
                                    GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    if (!kernel->state) {
        Callees callees = {hlo_lanes_new(instruction->called.at[HLO_SELECT_CALLEE]),
                           hlo_lanes_new(instruction->called.at[HLO_SCATTER_CALLEE])};
        kernel->state = g_memdup2(&callees, sizeof callees);
    }
    Job job = {runtime,     kernel->state, operands[0],
               operands[1], result,        hlo_type_bytes(result->type)};
    hlo_copy_repeated(runtime, result->data, operands[2]->data, result->elements, job.bytes);
    int64_t places = job.source->elements, values = hlo_scratch_align(places * job.bytes);
    if (!result->elements || !places)
        return true;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    if (!(job.best = hlo_scratch_take(&scratch, 4 * values, error)) ||
        !(job.chosen = hlo_scratch_take(&scratch, sizeof(int64_t) * 2 * places, error)))
        return false;
    job.held = job.best + values;
    job.offered = job.held + values;
    job.answers = job.offered + values;
    job.box_chosen = job.chosen + places;
    memset(job.best, 0, values);
    for (int64_t i = 0; i < places; i++)
        job.chosen[i] = NO_TAP;
    HloWindow window = hlo_attr_window(instruction);
    HloInts dims = hlo_literal_dims(result);
    return hlo_visit_taps(runtime, window, dims, job.source->dims, select_at_tap, &job, error) &&
           hlo_visit_taps(runtime, window, dims, job.source->dims, scatter_at_tap, &job, error);
}

bool hlo_select_select_and_scatter(HloKernel *kernel, const HloRunOptions *options,
                                   GError **error) {
    kernel->fill = hlo_is_pooling_gradient(kernel->instruction) ? hlo_fill_pooling_gradient
                                                                : fill_select_and_scatter;
    kernel->free_state = free_callees;
    return true;
}
