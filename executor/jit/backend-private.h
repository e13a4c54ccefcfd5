// The border with LLVM. The backend is a library of its own that is loaded on first use, so that
// commands which compile nothing do not pay for LLVM.
#pragma once

#include "executor/jit/plan-private.h"

// One function to generate: a kernel, or a native loop or branch.
typedef struct {
    LoopKernel *kernel;
    Thunk *control;
} Function;

typedef struct {
    const Function *at;
    int count;
} FunctionList;

typedef struct Code Code;

typedef struct {
    int lanes; // how many f32 the host's vectors hold
    // Sets each function's pointer, which is good until the code is freed. Any thread may call.
    Code *(*compile)(FunctionList functions, bool fma, GError **error);
    void (*free_code)(Code *code);
    // The functions as LLVM IR or as assembly, for the caller to free.
    char *(*print)(FunctionList functions, bool fma, bool assembly, GError **error);
} Backend;

// The backend's one exported function.
const Backend *hlo_llvm_backend(void);

__attribute__((visibility("hidden"))) const Backend *backend_load(GError **error);
