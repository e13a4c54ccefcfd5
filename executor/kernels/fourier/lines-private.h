// The two ways to transform one line. Either is made once, and then runs on any number of threads.
// Lines are contiguous and aligned as FFTW asks, and `out` is never `in`. Neither divides an
// inverse transform by its length.
#pragma once

#include "libgraph/attribute.h"

typedef struct {
    HloFftType kind;
    bool is_double;
    int length;
} HloLineTransform;

typedef struct HloFftwPlan HloFftwPlan;
typedef struct HloChirp HloChirp;

#pragma GCC visibility push(hidden)

// `in` and `out` only stand for the lines to come, and are not touched.
HloFftwPlan *hlo_fftw_plan_new(HloLineTransform transform, void *in, void *out);
// An inverse real transform overwrites `in`.
void hlo_fftw_plan_run(const HloFftwPlan *plan, void *in, void *out);
void hlo_fftw_plan_free(HloFftwPlan *plan);

// NULL where FFTW's own plan is about as quick.
HloChirp *hlo_chirp_new(HloLineTransform transform);
int64_t hlo_chirp_room_bytes(const HloChirp *chirp);
// False, with `out` unset, for a line that is not finite: it would spoil more of the result here
// than it does in FFTW's plan.
bool hlo_chirp_run(const HloChirp *chirp, const void *in, void *out, char *room);
void hlo_chirp_free(HloChirp *chirp);

#pragma GCC visibility pop
