// Top-k, as an opcode and as the custom call `TopK`. Floats are in their total order, and of equal
// values the earlier comes first.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/sort/sort-private.h"

typedef struct {
    HloSortKey key;
    const HloLiteral *array;
    HloLiteral *values, *indices;
    int64_t length, k;
    char *memory;
} Job;

static void pick_from_rows(void *data, int64_t begin, int64_t end, int worker) {
    const Job *job = data;
    char *memory = job->memory + worker * hlo_row_order_bytes(job->length);
    for (int64_t row = begin; row < end; row++) {
        const void *values = hlo_element_address(job->array, row * job->length);
        HloRowOrder order = hlo_row_order_start(memory, job->length);
        hlo_row_order_by(&order, &job->key, values, job->k);
        hlo_permute(hlo_element_address(job->values, row * job->k), values, order.order, job->k,
                    hlo_type_bytes(job->key.type));
        memcpy(hlo_element_address(job->indices, row * job->k), order.order,
               job->k * sizeof *order.order);
    }
}

static bool fill_top_k(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                       HloLiteral *result, GError **error) {
    const HloLiteral *array = operands[0];
    Job job = {.key = {.type = array->type,
                       .descending = hlo_attr_int(kernel->instruction, HLO_ATTR_LARGEST),
                       .zeros_differ = true},
               .array = array,
               .values = result->members.at[0],
               .indices = result->members.at[1],
               .length = array->dims[array->rank - 1],
               .k = result->members.at[0]->dims[array->rank - 1]};
    if (!job.values->elements)
        return true;
    int64_t rows = job.values->elements / job.k;
    if (job.k > job.length || rows * job.length != array->elements)
        return hlo_instruction_fail(kernel->instruction, error, HLO_ERROR_INVALID,
                                    "the operand's real size is too small for the top %" PRId64,
                                    job.k);
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    int workers = rows > 1 ? hlo_thread_count(runtime) : 1;
    job.memory = hlo_scratch_take(&scratch, workers * hlo_row_order_bytes(job.length), error);
    if (job.memory)
        hlo_parallel_for(runtime, rows, hlo_grain_for_cost(4 * job.length), pick_from_rows, &job);
    return job.memory != NULL;
}

// The verifier does not know what custom calls give.
static bool has_top_k_shapes(const HloInstruction *call) {
    if (call->operands.count != 1 || call->shape->members.count != 2)
        return false;
    const HloShape *array = hlo_operand(call, 0)->shape;
    const HloShape *values = call->shape->members.at[0], *indices = call->shape->members.at[1];
    int last = array->rank - 1;
    return last >= 0 && !hlo_type_is_complex(array->type) && values->type == array->type &&
           values->rank == array->rank && values->dims[last] <= array->dims[last] &&
           hlo_ints_equal((HloInts){values->dims, last}, (HloInts){array->dims, last}) &&
           indices->type == HLO_S32 &&
           hlo_ints_equal(hlo_shape_dims(indices), hlo_shape_dims(values));
}

bool hlo_select_top_k(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *top_k = kernel->instruction;
    if (!has_top_k_shapes(top_k))
        return hlo_instruction_fail(top_k, error, HLO_ERROR_INVALID,
                                    "TopK takes one array [..., n] and gives its values and their "
                                    "s32 indices, both [..., k]");
    const HloShape *array = hlo_operand(top_k, 0)->shape;
    if (array->dims[array->rank - 1] > INT32_MAX)
        return hlo_instruction_fail(top_k, error, HLO_ERROR_LIMIT,
                                    "top-k may pick from at most %d elements", INT32_MAX);
    kernel->fill = fill_top_k;
    return true;
}
