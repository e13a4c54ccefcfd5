// FFTW's eight kinds of plan, behind one type.
#include "executor/kernels/fourier/lines-private.h"

#include <fftw3.h>

G_LOCK_DEFINE_STATIC(planner); // FFTW's is not thread-safe

struct HloFftwPlan {
    HloFftType kind;
    fftwf_plan f32; // one of the two is set
    fftw_plan f64;
};

// Estimated plans are quick to make and the same each time, so results are too.
HloFftwPlan *hlo_fftw_plan_new(HloLineTransform transform, void *in, void *out) {
    HloFftwPlan *plan = g_new0(HloFftwPlan, 1);
    HloFftType kind = plan->kind = transform.kind;
    int n = transform.length, sign = kind == HLO_FFT ? FFTW_FORWARD : FFTW_BACKWARD;
    unsigned flags = FFTW_ESTIMATE | (kind == HLO_IRFFT ? FFTW_DESTROY_INPUT : FFTW_PRESERVE_INPUT);
    G_LOCK(planner);
    if (transform.is_double && kind == HLO_RFFT)
        plan->f64 = fftw_plan_dft_r2c_1d(n, in, out, flags);
    else if (transform.is_double && kind == HLO_IRFFT)
        plan->f64 = fftw_plan_dft_c2r_1d(n, in, out, flags);
    else if (transform.is_double)
        plan->f64 = fftw_plan_dft_1d(n, in, out, sign, flags);
    else if (kind == HLO_RFFT)
        plan->f32 = fftwf_plan_dft_r2c_1d(n, in, out, flags);
    else if (kind == HLO_IRFFT)
        plan->f32 = fftwf_plan_dft_c2r_1d(n, in, out, flags);
    else
        plan->f32 = fftwf_plan_dft_1d(n, in, out, sign, flags);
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
