// A fusion as loops: the form between HLO and LLVM IR.
//
// A kernel is one or more nests. A nest has at most three loops, over rows, over vectors of
// columns, and over the steps of a reduction. Its body is a graph of nodes with no control flow, in
// which data movement has become index arithmetic. Each node knows which loops it varies with, so
// it is computed in the outermost loop that can hold it, and as a scalar unless its lanes differ.
#pragma once

#include "libgraph/ir.h"

typedef enum {
    VARIES_ROW = 1 << 0,
    VARIES_COLUMN = 1 << 1, // counts whole vectors
    VARIES_STEP = 1 << 2,
    VARIES_LANE = 1 << 3,
    VARIES_RUNNING = 1 << 4,  // reads an accumulator inside its loop
    VARIES_FINISHED = 1 << 5, // reads one after its loop
} Varies;

typedef enum {
    // Indices. Where a guard is false they may hold anything.
    NODE_VARIABLE,  // the loop counter or lane number that `varies` names
    NODE_SUM,       // value + the operands times their scales
    NODE_QUOTIENT,  // operand / value
    NODE_REMAINDER, // operand % value
    NODE_TRUSTED,   // an integer element that a guard keeps in [0, value]
    NODE_CLAMP,     // an integer element, brought into [0, value]

    // Elements of `type`.
    NODE_WITHIN,      // whether an index is in [0, value)
    NODE_FROM_INDEX,  // an index as an s32 or s64
    NODE_CONSTANT,    // `value` holds its bits
    NODE_LOAD,        // (offset, [guard]) from array `value`
    NODE_OPERATION,   // an element-wise `opcode`; for a compare, `value` holds its direction
    NODE_ACCUMULATOR, // number `value`, so far
    NODE_TOTAL, // the same at the end, with its lanes combined by `opcode` if they are partial
    NODE_STORE, // (offset, element, [guard]) to array `value`
} NodeKind;

typedef enum {
    ACCESS_SCALAR,
    ACCESS_CONTIGUOUS, // the offset is that of the first lane
    ACCESS_SHUFFLED,   // the offset is the lowest lane's, and `picks` has each one's distance
    ACCESS_SCATTERED,  // each lane has its own
} Access;

enum { COMPARE_TOTAL_ORDER = 8 }; // added to a direction

// A shuffled load may read this far past its last lane, though never past its array.
enum { MOST_BYTES_READ_AHEAD = 4096 };

// Equal nodes of a nest are one object, and each comes after its operands.
typedef struct Node Node;
struct Node {
    NodeKind kind;
    HloType type;
    HloOpcode opcode;
    Access access;
    int64_t value;
    struct {
        const Node *const *at;
        int count;
    } operands;
    const int64_t *scales;
    unsigned varies;
    int64_t low, high; // of an index
    HloInts picks;
    int64_t pieces; // of a load or store, as in LoopKernel
    int id;
};

typedef struct {
    const Node *initial, *next;
    HloType type;
} Accumulator;

typedef enum {
    FOLD_NONE,    // rows { columns { stores } }
    FOLD_STEPS,   // rows { columns { steps { accumulate } stores } }
    FOLD_COLUMNS, // rows { steps { columns { accumulate } } stores }
} Fold;

typedef struct {
    int64_t rows, columns, steps;
    int lanes;   // of f32 in one of the machine's registers
    int width;   // lanes in a vector
    int vectors; // in each turn of the loop over columns
    Fold fold;
    struct {
        const Node **at;
        int count, capacity;
    } nodes; // those that the stores need
    struct {
        Accumulator *at;
        int count, capacity;
    } accumulators;
    const Node *tail; // the guard against lanes past the last column, or NULL
    // Of a scatter: where in the result a row goes, and whether it does (NULL for always).
    const Node *target, *lands;
    int id_count;
    bool has_wide_indices; // some may not fit in 32 bits
    bool works_in_pairs;   // a vector holds its even columns and then its odd ones
    double cycles;         // a rough estimate
} Nest;

typedef void KernelFunc(void *const *arrays, int64_t part, int64_t part_count);

// Its arrays are the fusion's operands and then its results.
typedef struct {
    const HloComputation *computation;
    struct {
        Nest *at;
        int count, capacity;
    } nests;
    int64_t *array_elements; // by operand
    int array_count;
    // By array: cut in this many equal pieces, or in any number that divides it, each part of the
    // kernel touches just the piece of its own number.
    int64_t *pieces;
    int updated;          // the operand whose elements the result must start with, or -1
    bool *may_overwrite;  // by operand: the first result may be in its memory
    bool scatters;        // each part goes through all the rows, and takes those that land in it
    int most_parts;       // into which it is worth splitting among threads
    bool runs_in_parts;   // or else its function ignores `part` and `part_count`
    KernelFunc *function; // once compiled
} LoopKernel;

static inline bool node_is_index(const Node *node) {
    return node->kind <= NODE_CLAMP;
}

// A shuffled load is done one register at a time.
typedef struct {
    HloInts picks;
    int64_t lowest, span; // of those distances
} Shuffle;

static inline int lanes_in_a_register(HloType type, int lanes) {
    return hlo_type_bytes(type) == 8 ? lanes / 2 : lanes;
}

static inline Shuffle shuffle_part(HloInts picks, int first, int count) {
    first = first < picks.count ? first : 0; // lanes past the last column may hold anything
    Shuffle part = {{picks.at + first, MIN(count, picks.count - first)}, INT64_MAX};
    int64_t highest = 0;
    HLO_EACH (distance, part.picks) {
        part.lowest = MIN(part.lowest, distance);
        highest = MAX(highest, distance);
    }
    part.span = highest - part.lowest + 1;
    return part;
}

// The turns of the loop over columns.
static inline int64_t nest_vector_count(const Nest *nest) {
    return (nest->columns + nest->width * nest->vectors - 1) / (nest->width * nest->vectors);
}

// Threads share a nest's rows, or else its columns.
static inline bool nest_splits_rows(const Nest *nest) {
    return nest->fold == FOLD_COLUMNS || nest->rows >= 32 || nest->rows >= nest_vector_count(nest);
}

#pragma GCC visibility push(hidden)

// `fusion` passes is_generated_fusion. `lanes` is how many f32 the machine's vectors hold.
LoopKernel *lower_fusion(HloArena *arena, const HloInstruction *fusion, int lanes);

// The same through a table of the kernels so far.
GHashTable *kernel_table_new(void);
LoopKernel *kernel_table_get(GHashTable *table, HloArena *arena, const HloInstruction *fusion,
                             int lanes);

#pragma GCC visibility pop
