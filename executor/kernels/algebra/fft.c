// Fourier transforms on FFTW. Each signal of the batch is copied through aligned buffers, so one
// plan serves them all, and FFTW is free to overwrite its input.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/scratch.h"
#include "executor/threads.h"

#include <fftw3.h>

enum { MOST_FFT_RANK = 3 };

G_LOCK_DEFINE_STATIC(planner); // FFTW's is not thread-safe

// One of the two is set.
typedef struct {
    fftwf_plan f32;
    fftw_plan f64;
} Plan;

typedef struct {
    const Plan *plan;
    HloFftType kind;
    const char *in;
    char *out, *buffers;
    int64_t in_bytes, out_bytes, length; // of one signal
    int64_t worker_bytes;
} Job;

static void free_plan(void *data) {
    Plan *plan = data;
    G_LOCK(planner);
    fftwf_destroy_plan(plan->f32);
    fftw_destroy_plan(plan->f64);
    G_UNLOCK(planner);
    g_free(plan);
}

// Estimated plans are quick to make and the same each time, so results are too.
static Plan *make_plan(HloFftType kind, bool is_double, HloInts lengths, void *in, void *out) {
    int n[MOST_FFT_RANK], rank = lengths.count;
    for (int i = 0; i < rank; i++)
        n[i] = (int)lengths.at[i];
    int sign = kind == HLO_FFT ? FFTW_FORWARD : FFTW_BACKWARD;
    unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    Plan *plan = g_new0(Plan, 1);
    G_LOCK(planner);
    if (is_double)
        plan->f64 = kind == HLO_RFFT    ? fftw_plan_dft_r2c(rank, n, in, out, flags)
                    : kind == HLO_IRFFT ? fftw_plan_dft_c2r(rank, n, in, out, flags)
                                        : fftw_plan_dft(rank, n, in, out, sign, flags);
    else
        plan->f32 = kind == HLO_RFFT    ? fftwf_plan_dft_r2c(rank, n, in, out, flags)
                    : kind == HLO_IRFFT ? fftwf_plan_dft_c2r(rank, n, in, out, flags)
                                        : fftwf_plan_dft(rank, n, in, out, sign, flags);
    G_UNLOCK(planner);
    return plan;
}

static void execute(const Plan *plan, HloFftType kind, void *in, void *out) {
    if (kind == HLO_RFFT)
        plan->f64 ? fftw_execute_dft_r2c(plan->f64, in, out)
                  : fftwf_execute_dft_r2c(plan->f32, in, out);
    else if (kind == HLO_IRFFT)
        plan->f64 ? fftw_execute_dft_c2r(plan->f64, in, out)
                  : fftwf_execute_dft_c2r(plan->f32, in, out);
    else
        plan->f64 ? fftw_execute_dft(plan->f64, in, out) : fftwf_execute_dft(plan->f32, in, out);
}

// FFTW leaves an inverse transform scaled by its length.
HLO_VECTORIZED static void store_normalized(const Job *job, void *to, const void *from) {
    double factor = 1 / (double)job->length;
    int64_t floats = job->out_bytes / (int64_t)sizeof(float), doubles = floats / 2;
    if (job->plan->f64) {
        HLO_SIMD
        for (int64_t i = 0; i < doubles; i++)
            ((double *)to)[i] = ((const double *)from)[i] * factor;
    } else {
        HLO_SIMD
        for (int64_t i = 0; i < floats; i++)
            ((float *)to)[i] = ((const float *)from)[i] * (float)factor;
    }
}

static void transform_signals(void *data, int64_t begin, int64_t end, int worker) {
    const Job *job = data;
    char *in = job->buffers + worker * job->worker_bytes;
    char *out = in + hlo_scratch_align(job->in_bytes);
    for (int64_t i = begin; i < end; i++) {
        memcpy(in, job->in + i * job->in_bytes, job->in_bytes);
        execute(job->plan, job->kind, in, out);
        if (job->kind == HLO_IFFT || job->kind == HLO_IRFFT)
            store_normalized(job, job->out + i * job->out_bytes, out);
        else
            memcpy(job->out + i * job->out_bytes, out, job->out_bytes);
    }
}

static bool fill_fft(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                     HloLiteral *result, GError **error) {
    const HloLiteral *signals = operands[0];
    HloInts lengths = hlo_attr_ints(kernel->instruction, HLO_ATTR_FFT_LENGTH);
    if (!result->elements)
        return true;
    int64_t count = hlo_size_product((HloInts){signals->dims, signals->rank - lengths.count});
    Job job = {.kind = hlo_attr_int(kernel->instruction, HLO_ATTR_FFT_TYPE),
               .in = signals->data,
               .out = result->data,
               .in_bytes = hlo_literal_bytes(signals) / count,
               .out_bytes = hlo_literal_bytes(result) / count,
               .length = hlo_size_product(lengths)};
    job.worker_bytes = hlo_scratch_align(job.in_bytes) + hlo_scratch_align(job.out_bytes);
    int workers = count > 1 ? hlo_thread_count(runtime) : 1;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    job.buffers = hlo_scratch_take(&scratch, hlo_size_multiply(workers, job.worker_bytes), error);
    if (!job.buffers)
        return false;
    if (!kernel->state)
        kernel->state = make_plan(job.kind, hlo_type_real_part(result->type) == HLO_F64, lengths,
                                  job.buffers, job.buffers + hlo_scratch_align(job.in_bytes));
    job.plan = kernel->state;
    hlo_parallel_for(runtime, count, hlo_grain_for_cost(8 * job.length), transform_signals, &job);
    return true;
}

bool hlo_select_fft(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *fft = kernel->instruction;
    HloInts lengths = hlo_attr_ints(fft, HLO_ATTR_FFT_LENGTH);
    if ((fft->shape->dynamic | hlo_operand(fft, 0)->shape->dynamic) >>
        (fft->shape->rank - lengths.count))
        return hlo_instruction_fail(fft, error, HLO_ERROR_UNSUPPORTED,
                                    "hloscope cannot transform a dynamic dimension");
    HLO_EACH (length, lengths)
        if (length > INT_MAX)
            return hlo_instruction_fail(fft, error, HLO_ERROR_LIMIT,
                                        "an FFT may be at most %d long", INT_MAX);
    kernel->fill = fill_fft;
    kernel->free_state = free_plan;
    kernel->library = "FFTW";
    return true;
}
