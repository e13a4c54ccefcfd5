// Fourier transforms, one dimension in each *pass*. One plan serves all the lines of a pass, which
// threads share. Lines that FFTW cannot use where they lie go through aligned buffers, a *group* at
// a time. Short lines are transformed a group at a time too, each in one lane of FFTW's vectors.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"
#include "executor/kernels/fourier/lines-private.h"
#include "executor/runtime/scratch-private.h"
#include "executor/runtime/threads-private.h"

#include <fftw3.h>

enum { MOST_FFT_RANK = 3, NEIGHBOURING_LINES = 16, ELEMENTS_AT_ONCE = 1024, LANES = 4 };

typedef struct {
    HloFftwPlan *fftw;
    HloChirp *chirp; // or NULL
    int64_t lines;   // that `fftw` transforms at once
} Plan;

// One of the two arrays of a pass, seen as [outer, length, inner].
typedef struct {
    char *data;
    int64_t length;
    int element_bytes;
    HloLineStrides in_buffer;
} Side;

typedef struct {
    Plan *plan;
    HloFftType kind;
    bool is_double;
    int64_t length; // of the transform
    double factor;  // of its result
    Side in, out;
    int64_t inner;
    bool has_lanes;
    int64_t group_lines, buffer_bytes;
    char *buffers; // two for each worker
    char *rooms;   // one for each worker, if there is a chirp
} Pass;

static int64_t bytes_in_line(const Side *side) {
    return side->length * side->element_bytes;
}

static void clear_plan(Plan *plan) {
    hlo_fftw_plan_free(plan->fftw);
    hlo_chirp_free(plan->chirp);
}

static void free_plans(void *data) {
    Plan *plans = data;
    for (int i = 0; i < MOST_FFT_RANK; i++)
        clear_plan(&plans[i]);
    g_free(plans);
}

HLO_VECTORIZED static void scale(const Pass *pass, void *data, int64_t lines) {
    double factor = pass->factor;
    int64_t floats = lines * bytes_in_line(&pass->out) / (int64_t)sizeof(float),
            doubles = floats / 2;
    if (pass->is_double) {
        HLO_SIMD
        for (int64_t i = 0; i < doubles; i++)
            ((double *)data)[i] *= factor;
    } else {
        HLO_SIMD
        for (int64_t i = 0; i < floats; i++)
            ((float *)data)[i] *= (float)factor;
    }
}

// Lines are numbered by their outer and inner indices. These differ in just one of the two.
static void move_lines(const Pass *pass, const Side *side, int64_t first, int64_t count,
                       char *buffer) {
    int64_t start = first / pass->inner * side->length * pass->inner + first % pass->inner;
    char *array = side->data + start * side->element_bytes;
    // The copy's inner loop is the one along the array's memory.
    int across = pass->inner > 1, along = !across;
    int64_t sizes[2], in_array[2], in_buffer[2];
    sizes[across] = count;
    sizes[along] = side->length;
    in_array[across] = pass->inner > 1 ? 1 : side->length;
    in_array[along] = pass->inner;
    in_buffer[across] = side->in_buffer.between_lines;
    in_buffer[along] = side->in_buffer.along_line;
    HloInts dims = {sizes, 2};
    if (side == &pass->in)
        hlo_copy_strided(NULL, buffer, in_buffer, array, in_array, dims, side->element_bytes);
    else
        hlo_copy_strided(NULL, array, in_array, buffer, in_buffer, dims, side->element_bytes);
}

static bool is_aligned(char *data) {
    return fftwf_alignment_of((float *)data) == 0;
}

// Where a group lies, if the plan can use it there.
static char *usable_lines(const Pass *pass, const Side *side, int64_t first, int64_t count) {
    if (pass->inner > 1)
        return NULL;
    char *lines = side->data + first * bytes_in_line(side);
    bool fits =
        pass->has_lanes ? count == pass->group_lines : is_aligned(lines + bytes_in_line(side));
    return fits && is_aligned(lines) ? lines : NULL;
}

// Transforms one line, or with lanes a whole group, whose spare lanes hold anything.
static void run_plan(const Pass *pass, void *in, void *out, int worker) {
    const HloChirp *chirp = pass->plan->chirp;
    if (!chirp ||
        !hlo_chirp_run(chirp, in, out, pass->rooms + worker * hlo_chirp_room_bytes(chirp)))
        hlo_fftw_plan_run(pass->plan->fftw, in, out);
    if (pass->factor != 1)
        scale(pass, out, pass->plan->lines);
}

static char *line_in_buffer(const Side *side, char *buffer, int64_t line) {
    return buffer + line * side->in_buffer.between_lines * side->element_bytes;
}

static void transform_lines(void *data, int64_t begin, int64_t end, int worker) {
    const Pass *pass = data;
    char *in = pass->buffers + 2 * worker * pass->buffer_bytes, *out = in + pass->buffer_bytes;
    bool must_copy_input = pass->kind == HLO_IRFFT || pass->in.data == pass->out.data;
    for (int64_t count; begin < end; begin += count) {
        count = MIN(pass->group_lines, end - begin);
        if (pass->inner > 1)
            count = MIN(count, pass->inner - begin % pass->inner);
        char *from = must_copy_input ? NULL : usable_lines(pass, &pass->in, begin, count);
        char *to = usable_lines(pass, &pass->out, begin, count);
        if (!from)
            move_lines(pass, &pass->in, begin, count, in);
        for (int64_t i = 0; i < count; i += pass->plan->lines) {
            char *source =
                from ? from + i * bytes_in_line(&pass->in) : line_in_buffer(&pass->in, in, i);
            char *result =
                to ? to + i * bytes_in_line(&pass->out) : line_in_buffer(&pass->out, out, i);
            run_plan(pass, source, result, worker);
        }
        if (!to)
            move_lines(pass, &pass->out, begin, count, out);
    }
}

// The lengths that FFTW does in one stretch of code, which gains from lanes.
static bool suits_lanes(const Pass *pass) {
    int64_t length = pass->length;
    return length <= 16 || length == 20 || length == 32 || length == 64;
}

// With lanes, a buffer is dense and in the array's own order. Without, each line is aligned.
static void lay_out_groups(Pass *pass, int64_t lines) {
    pass->has_lanes = lines >= LANES && suits_lanes(pass);
    int64_t row = pass->inner > 1 ? pass->inner : lines; // a group stays within one
    int64_t most =
        pass->inner > 1 ? NEIGHBOURING_LINES : hlo_divide_up(ELEMENTS_AT_ONCE, pass->length);
    pass->group_lines = pass->has_lanes ? hlo_even_part(row, most, LANES) : MIN(row, most);
    // The odd cache line keeps lines whose length is a power of two out of each other's sets.
    int64_t line_bytes = HLO_LITERAL_ALIGNMENT | hlo_scratch_align(MAX(bytes_in_line(&pass->in),
                                                                       bytes_in_line(&pass->out)));
    pass->buffer_bytes = pass->group_lines * line_bytes;
    Side *sides[] = {&pass->in, &pass->out};
    for (int i = 0; i < 2; i++) {
        Side *side = sides[i];
        if (!pass->has_lanes)
            side->in_buffer = (HloLineStrides){line_bytes / side->element_bytes, 1};
        else if (pass->inner > 1)
            side->in_buffer = (HloLineStrides){1, pass->group_lines};
        else
            side->in_buffer = (HloLineStrides){side->length, 1};
    }
}

// A plan lasts from run to run, unless a dynamic batch changes the groups.
static void update_plan(const Pass *pass) {
    HloLineTransform transform = {pass->kind, pass->is_double, (int)pass->length};
    HloLines lines = {pass->has_lanes ? pass->group_lines : 1, pass->buffers,
                      pass->buffers + pass->buffer_bytes, pass->in.in_buffer, pass->out.in_buffer};
    if (pass->plan->lines == lines.count)
        return;
    clear_plan(pass->plan);
    *pass->plan = (Plan){hlo_fftw_plan_new(transform, lines),
                         pass->has_lanes ? NULL : hlo_chirp_new(transform), lines.count};
}

// Transforms along `dim`. `to` may be `from`.
static bool run_pass(HloRuntime *runtime, Pass pass, const HloLiteral *to, const HloLiteral *from,
                     int dim, GError **error) {
    pass.in = (Side){from->data, from->dims[dim], hlo_type_bytes(from->type)};
    pass.out = (Side){to->data, to->dims[dim], hlo_type_bytes(to->type)};
    pass.length = MAX(pass.in.length, pass.out.length);
    pass.inner = hlo_size_product((HloInts){to->dims + dim + 1, to->rank - dim - 1});
    int64_t lines = to->elements / pass.out.length;
    lay_out_groups(&pass, lines);
    int64_t grain = pass.group_lines * hlo_grain_for_cost(8 * pass.length * pass.group_lines);
    int workers = lines > grain ? hlo_thread_count(runtime) : 1;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    pass.buffers = hlo_scratch_take(&scratch, 2 * workers * pass.buffer_bytes, error);
    if (!pass.buffers)
        return false;
    update_plan(&pass);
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
