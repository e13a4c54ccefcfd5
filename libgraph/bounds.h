// The limits that readers enforce, so that the rest of the code may rely on them.
#pragma once

#include <stdint.h>

enum {
    HLO_MAX_RANK = 64,
    HLO_MAX_NESTING = 100,    // tuples in tuples, and operands or computations written in place
    HLO_MAX_CALL_DEPTH = 200, // computations calling computations
};

// The size of one shape. It leaves room to add and scale sizes in an int64_t.
#define HLO_MAX_SHAPE_BYTES (INT64_C(1) << 56)

#define HLO_MAX_FILE_BYTES INT32_MAX
