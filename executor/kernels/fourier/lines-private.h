// The two ways to transform lines. Either is made once, and then runs on any number of threads.
// Data is aligned as FFTW asks, and `out` is never `in`. Neither divides an inverse transform by
// its length.
#pragma once

#include "libgraph/attribute.h"

typedef struct {
    HloFftType kind;
    bool is_double;
    int length;
} HloLineTransform;

// In elements.
typedef struct {
    int64_t between_lines, along_line;
} HloLineStrides;

// Lines that one call transforms. `in` and `out` only stand for those to come, and are not touched.
typedef struct {
    int64_t count;
    void *in, *out;
    HloLineStrides in_strides, out_strides;
} HloLines;

typedef struct HloFftwPlan HloFftwPlan;
typedef struct HloChirp HloChirp;

#pragma GCC visibility push(hidden)

HloFftwPlan *hlo_fftw_plan_new(HloLineTransform transform, HloLines lines);
// An inverse real transform overwrites `in`.
void hlo_fftw_plan_run(const HloFftwPlan *plan, void *in, void *out);
void hlo_fftw_plan_free(HloFftwPlan *plan);

// For one contiguous line. NULL where FFTW's own plan is about as quick.
HloChirp *hlo_chirp_new(HloLineTransform transform);
int64_t hlo_chirp_room_bytes(const HloChirp *chirp);
// False, with `out` unset, for a line that is not finite: it would spoil more of the result here
// than it does in FFTW's plan.
bool hlo_chirp_run(const HloChirp *chirp, const void *in, void *out, char *room);
void hlo_chirp_free(HloChirp *chirp);

#pragma GCC visibility pop
