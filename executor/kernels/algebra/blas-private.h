// The routines of OpenBLAS and LAPACKE, for one element type at a time.
//
// The libraries load on first use: loading takes several milliseconds and starts threads, which
// most commands have no use for. They run single-threaded, and any thread may call them.
#pragma once

#include "libgraph/type.h"

enum { HLO_COLUMN_MAJOR = 102 }; // LAPACKE's `order`

// The BLAS routines have their Fortran signatures, which are the same for every type. The others
// are LAPACKE's `_work` forms, and return `info`.
typedef struct {
    const void *one;
    void (*gemm)(const char *form_a, const char *form_b, const int *m, const int *n, const int *k,
                 const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                 const void *beta, void *c, const int *ldc);
    void (*gemv)(const char *form, const int *m, const int *n, const void *alpha, const void *a,
                 const int *lda, const void *x, const int *step_x, const void *beta, void *y,
                 const int *step_y);
    void (*trsm)(const char *side, const char *uplo, const char *form, const char *diag,
                 const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                 void *b, const int *ldb);

    int (*potrf)(int order, char uplo, int n, void *a, int lda);
    int (*getrf)(int order, int m, int n, void *a, int lda, int *pivots);
    int (*geqrf)(int order, int m, int n, void *a, int lda, void *tau, void *work, int lwork);
    int (*orgqr)(int order, int m, int n, int k, void *a, int lda, const void *tau, void *work,
                 int lwork); // ungqr for complex types
    // For real types.
    int (*gesdd)(int order, char job, int m, int n, void *a, int lda, void *s, void *u, int ldu,
                 void *vt, int ldvt, void *work, int lwork, int *iwork);
    int (*syevd)(int order, char job, char uplo, int n, void *a, int lda, void *w, void *work,
                 int lwork, int *iwork, int liwork);
    // For complex types.
    int (*complex_gesdd)(int order, char job, int m, int n, void *a, int lda, void *s, void *u,
                         int ldu, void *vt, int ldvt, void *work, int lwork, void *rwork,
                         int *iwork);
    int (*heevd)(int order, char job, char uplo, int n, void *a, int lda, void *w, void *work,
                 int lwork, void *rwork, int lrwork, int *iwork, int liwork);
} HloBlas;

#pragma GCC visibility push(hidden)

// `type` is f32, f64, c64 or c128. NULL, with an error, where the libraries cannot be loaded.
const HloBlas *hlo_blas(HloType type, GError **error);
// The type that a routine's first letter stands for, or HLO_TYPE_COUNT.
HloType hlo_blas_type(char letter);

#pragma GCC visibility pop
