// FFTW's kinds of plan, behind one type.
#include "executor/kernels/fourier/lines-private.h"

#include <fftw3.h>

G_LOCK_DEFINE_STATIC(planner); // FFTW's is not thread-safe

struct HloFftwPlan {
    HloFftType kind;
    fftwf_plan f32; // one of the two is set
    fftw_plan f64;
};

// Estimated plans are quick to make and the same each time, so results are too.
HloFftwPlan *hlo_fftw_plan_new(HloLineTransform transform, HloLines lines) {
    HloFftwPlan *plan = g_new0(HloFftwPlan, 1);
    HloFftType kind = plan->kind = transform.kind;
    fftw_iodim64 line = {transform.length, lines.in_strides.along_line,
                         lines.out_strides.along_line};
    fftw_iodim64 batch = {lines.count, lines.in_strides.between_lines,
                          lines.out_strides.between_lines};
    void *in = lines.in, *out = lines.out;
    int sign = kind == HLO_FFT ? FFTW_FORWARD : FFTW_BACKWARD;
    unsigned flags = FFTW_ESTIMATE | (kind == HLO_IRFFT ? FFTW_DESTROY_INPUT : FFTW_PRESERVE_INPUT);
    G_LOCK(planner);
    if (transform.is_double && kind == HLO_RFFT)
        plan->f64 = fftw_plan_guru64_dft_r2c(1, &line, 1, &batch, in, out, flags);
    else if (transform.is_double && kind == HLO_IRFFT)
        plan->f64 = fftw_plan_guru64_dft_c2r(1, &line, 1, &batch, in, out, flags);
    else if (transform.is_double)
        plan->f64 = fftw_plan_guru64_dft(1, &line, 1, &batch, in, out, sign, flags);
    else if (kind == HLO_RFFT)
        plan->f32 = fftwf_plan_guru64_dft_r2c(1, &line, 1, &batch, in, out, flags);
    else if (kind == HLO_IRFFT)
        plan->f32 = fftwf_plan_guru64_dft_c2r(1, &line, 1, &batch, in, out, flags);
    else
        plan->f32 = fftwf_plan_guru64_dft(1, &line, 1, &batch, in, out, sign, flags);
    G_UNLOCK(planner);
    return plan;
}

void hlo_fftw_plan_run(const HloFftwPlan *plan, void *in, void *out) {
    if (plan->kind == HLO_RFFT)
        plan->f64 ? fftw_execute_dft_r2c(plan->f64, in, out)
                  : fftwf_execute_dft_r2c(plan->f32, in, out);
    else if (plan->kind == HLO_IRFFT)
        plan->f64 ? fftw_execute_dft_c2r(plan->f64, in, out)
                  : fftwf_execute_dft_c2r(plan->f32, in, out);
    else
        plan->f64 ? fftw_execute_dft(plan->f64, in, out) : fftwf_execute_dft(plan->f32, in, out);
}

void hlo_fftw_plan_free(HloFftwPlan *plan) {
    if (!plan)
        return;
    G_LOCK(planner);
    fftwf_destroy_plan(plan->f32);
    fftw_destroy_plan(plan->f64);
    G_UNLOCK(planner);
    g_free(plan);
}
