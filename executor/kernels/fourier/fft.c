// Fourier transforms, one dimension in each *pass*. One plan serves all the lines of a
// pass, which threads share. Lines that FFTW cannot use where they lie go through aligned buffers,
// a few at a time.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/fourier/lines-private.h"
#include "executor/runtime/scratch-private.h"
#include "executor/runtime/threads-private.h"

#include <fftw3.h>

enum { MOST_FFT_RANK = 3, NEIGHBOURING_LINES = 16, ELEMENTS_AT_ONCE = 1024 };

typedef struct {
    HloFftwPlan *fftw;
    HloChirp *chirp; // or NULL
} Plan;

// One of the two arrays of a pass, seen as [outer, length, inner].
typedef struct {
    char *data;
    int64_t length;
    int element_bytes;
} Side;

typedef struct {
    Plan *plan;
    HloFftType kind;
    bool is_double;
    int64_t length; // of the transform
    double factor;  // of its result
    Side in, out;
    int64_t inner;
    int64_t lines_at_once, line_bytes; // in a buffer
    char *buffers;                     // two for each worker
    char *rooms;                       // one for each worker, if there is a chirp
} Pass;

static int64_t bytes_in_line(const Side *side) {
    return side->length * side->element_bytes;
}

static void free_plans(void *data) {
    Plan *plans = data;
    for (int i = 0; i < MOST_FFT_RANK; i++) {
        hlo_fftw_plan_free(plans[i].fftw);
        hlo_chirp_free(plans[i].chirp);
    }
    g_free(plans);
}

HLO_VECTORIZED static void scale_line(const Pass *pass, void *line) {
    double factor = pass->factor;
    int64_t floats = bytes_in_line(&pass->out) / (int64_t)sizeof(float), doubles = floats / 2;
    if (pass->is_double) {
        HLO_SIMD
        for (int64_t i = 0; i < doubles; i++)
            ((double *)line)[i] *= factor;
    } else {
        HLO_SIMD
        for (int64_t i = 0; i < floats; i++)
            ((float *)line)[i] *= (float)factor;
    }
}

// Lines are numbered by their outer and inner indices. These differ in just one of the two.
static void move_lines(const Pass *pass, const Side *side, int64_t first, int64_t count,
                       char *buffer) {
    int64_t start = first / pass->inner * side->length * pass->inner + first % pass->inner;
    char *array = side->data + start * side->element_bytes;
    const int64_t in_array[] = {pass->inner > 1 ? 1 : side->length, pass->inner};
    const int64_t in_buffer[] = {pass->line_bytes / side->element_bytes, 1};
    HloInts dims = HLO_INTS(count, side->length);
    if (side == &pass->in)
        hlo_copy_strided(NULL, buffer, in_buffer, array, in_array, dims, side->element_bytes);
    else
        hlo_copy_strided(NULL, array, in_array, buffer, in_buffer, dims, side->element_bytes);
}

// Where the lines from `first` on lie, if they are contiguous and all aligned as the plan needs.
static char *usable_lines(const Pass *pass, const Side *side, int64_t first) {
    int64_t bytes = bytes_in_line(side);
    bool is_aligned = fftwf_alignment_of((float *)side->data) == 0 &&
                      fftwf_alignment_of((float *)(side->data + bytes)) == 0;
    return pass->inner == 1 && is_aligned ? side->data + first * bytes : NULL;
}

static void transform_line(const Pass *pass, void *in, void *out, int worker) {
    const HloChirp *chirp = pass->plan->chirp;
    if (!chirp ||
        !hlo_chirp_run(chirp, in, out, pass->rooms + worker * hlo_chirp_room_bytes(chirp)))
        hlo_fftw_plan_run(pass->plan->fftw, in, out);
    if (pass->factor != 1)
        scale_line(pass, out);
}

static void transform_lines(void *data, int64_t begin, int64_t end, int worker) {
    const Pass *pass = data;
    int64_t buffer_bytes = pass->lines_at_once * pass->line_bytes;
    char *in = pass->buffers + 2 * worker * buffer_bytes, *out = in + buffer_bytes;
    bool must_copy_input = pass->kind == HLO_IRFFT || pass->in.data == pass->out.data;
    for (int64_t count; begin < end; begin += count) {
        count = MIN(pass->lines_at_once, end - begin);
        if (pass->inner > 1)
            count = MIN(count, pass->inner - begin % pass->inner);
        char *from = must_copy_input ? NULL : usable_lines(pass, &pass->in, begin);
        char *to = usable_lines(pass, &pass->out, begin);
        if (!from)
            move_lines(pass, &pass->in, begin, count, in);
        for (int64_t i = 0; i < count; i++) {
            char *source = from ? from + i * bytes_in_line(&pass->in) : in + i * pass->line_bytes;
            char *result = to ? to + i * bytes_in_line(&pass->out) : out + i * pass->line_bytes;
            transform_line(pass, source, result, worker);
        }
        if (!to)
            move_lines(pass, &pass->out, begin, count, out);
    }
}

// Transforms along `dim`. `to` may be `from`.
static bool run_pass(HloRuntime *runtime, Pass pass, const HloLiteral *to, const HloLiteral *from,
                     int dim, GError **error) {
    pass.in = (Side){from->data, from->dims[dim], hlo_type_bytes(from->type)};
    pass.out = (Side){to->data, to->dims[dim], hlo_type_bytes(to->type)};
    pass.length = MAX(pass.in.length, pass.out.length);
    pass.inner = hlo_size_product((HloInts){to->dims + dim + 1, to->rank - dim - 1});
    int64_t lines = to->elements / pass.out.length;
    pass.lines_at_once =
        pass.inner > 1 ? MIN(pass.inner, NEIGHBOURING_LINES) : 1 + ELEMENTS_AT_ONCE / pass.length;
    // The odd cache line keeps lines whose length is a power of two out of each other's sets.
    pass.line_bytes = HLO_LITERAL_ALIGNMENT |
                      hlo_scratch_align(MAX(bytes_in_line(&pass.in), bytes_in_line(&pass.out)));
    int64_t buffer_bytes = pass.lines_at_once * pass.line_bytes;
    int64_t grain = pass.lines_at_once * hlo_grain_for_cost(8 * pass.length * pass.lines_at_once);
    int workers = lines > grain ? hlo_thread_count(runtime) : 1;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    pass.buffers = hlo_scratch_take(&scratch, 2 * workers * buffer_bytes, error);
    if (!pass.buffers)
        return false;
    if (!pass.plan->fftw) {
        HloLineTransform transform = {pass.kind, pass.is_double, (int)pass.length};
        pass.plan->fftw = hlo_fftw_plan_new(transform, pass.buffers, pass.buffers + buffer_bytes);
        pass.plan->chirp = hlo_chirp_new(transform);
    }
    if (pass.plan->chirp) {
        pass.rooms =
            hlo_scratch_take(&scratch, workers * hlo_chirp_room_bytes(pass.plan->chirp), error);
        if (!pass.rooms)
            return false;
    }
    hlo_parallel_for(runtime, lines, grain, transform_lines, &pass);
    return true;
}

// Only the last dimension can be real, so it comes first, but last in an inverse real transform.
static bool fill_fft(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                     HloLiteral *result, GError **error) {
    if (!result->elements)
        return true;
    HloInts lengths = hlo_attr_ints(kernel->instruction, HLO_ATTR_FFT_LENGTH);
    HloFftType kind = (HloFftType)hlo_attr_int(kernel->instruction, HLO_ATTR_FFT_TYPE);
    bool is_inverse = kind == HLO_IFFT || kind == HLO_IRFFT;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    HloLiteral between = kind == HLO_IRFFT ? *operands[0] : *result;
    if (kind == HLO_IRFFT && lengths.count > 1 &&
        !(between.data = hlo_scratch_take(&scratch, hlo_literal_bytes(&between), error)))
        return false;
    for (int i = 0; i < lengths.count; i++) {
        int dim = result->rank - (kind == HLO_IRFFT ? lengths.count - i : i + 1);
        bool is_last = i == lengths.count - 1;
        Pass pass = {(Plan *)kernel->state + i,
                     .kind = dim == result->rank - 1 ? kind
                             : is_inverse            ? HLO_IFFT
                                                     : HLO_FFT,
                     .is_double = hlo_type_real_part(result->type) == HLO_F64,
                     .factor = is_inverse && is_last ? 1 / (double)hlo_size_product(lengths) : 1};
        if (!run_pass(runtime, pass, is_last ? result : &between, i ? &between : operands[0], dim,
                      error))
            return false;
    }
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
    kernel->state = g_new0(Plan, MOST_FFT_RANK);
    kernel->free_state = free_plans;
    kernel->library = "FFTW";
    return true;
}
