#pragma once

#include "executor/jit/backend-private.h"
#include "executor/jit/jit.h"

struct HloExecutable {
    HloModule *module;
    HloRuntime runtime;
    Plan *plan;
    GPtrArray *code;
    GHashTable *applied; // a machine for each computation that a library kernel has applied
    HloLiteral *temporaries;
    HloLiteral *result; // the last, to be written again once the caller has released it
    bool is_bound;      // the thunks know the present addresses
    bool profile;
};

// An array of Function, with each kernel once.
__attribute__((visibility("hidden"))) GArray *plan_list_functions(const Plan *plan);
