// Bulk operations on raw arrays, which the kernels of every family build on.
#pragma once

#include "executor/kernels/kernel-private.h"
#include "executor/runtime/scratch-private.h"
#include "executor/runtime/threads-private.h"

// Compiles a function once for each level of x86-64, and picks one when the library loads. Mark
// its loops with HLO_SIMD, which promises that no iteration reads what another writes.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define HLO_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#define HLO_SIMD _Pragma("omp simd")
#else
#define HLO_VECTORIZED
#define HLO_SIMD
#endif

// A block of this many elements, of any type, is small enough for the stack and the first cache.
enum { HLO_BLOCK = 512, HLO_MAX_ELEMENT_BYTES = 16 };
typedef struct {
    _Alignas(HLO_LITERAL_ALIGNMENT) char bytes[HLO_BLOCK * HLO_MAX_ELEMENT_BYTES];
} HloBlock;

// A copy between two strided arrays, reduced to the fewest loops, to be run any number of times.
typedef struct {
    int rank, element_bytes;
    int64_t elements;
    struct {
        int64_t size, to_stride, from_stride; // strides are in bytes here
    } loops[HLO_MAX_RANK + 2];
} HloCopy;

#pragma GCC visibility push(hidden)

// In what follows, `runtime` lends its threads to large jobs; with NULL the caller does the work.

// Strides are in elements, and NULL means row-major. A source stride may be 0 or negative.
void hlo_copy_plan(HloCopy *copy, const int64_t *to_strides, const int64_t *from_strides,
                   HloInts dims, int element_bytes);
// The two arrays must not overlap.
void hlo_copy_run(HloRuntime *runtime, const HloCopy *copy, void *to, const void *from);
// Both steps at once.
void hlo_copy_strided(HloRuntime *runtime, void *to, const int64_t *to_strides, const void *from,
                      const int64_t *from_strides, HloInts dims, int element_bytes);
// Dimension d of `to` is dimension permutation[d] of `from`. Both are row-major.
void hlo_copy_transposed(HloRuntime *runtime, void *to, const void *from, HloInts from_dims,
                         const int64_t *permutation, int element_bytes);
void hlo_copy_repeated(HloRuntime *runtime, void *to, const void *element, int64_t count,
                       int element_bytes);
// Copies the elements whose indices both arrays have, and sets the rest of `to` to zero bytes.
void hlo_copy_resized(HloRuntime *runtime, HloLiteral *to, const HloLiteral *from);

// The type in which arithmetic on `type` is done, and which holds each of its values exactly: one
// of s32, u32, s64, u64, f32, f64, c64 and c128.
HloType hlo_working_type(HloType type);
// HLO's `convert`, between any two array types. `to` may be `from` where the widths are equal.
void hlo_convert(HloRuntime *runtime, HloType to_type, void *to, HloType from_type,
                 const void *from, int64_t count);

#pragma GCC visibility pop

// The elements of a simple loop that are worth handing to another thread.
enum { HLO_GRAIN = 64 * HLO_BLOCK };

// hlo_parallel_for, at no cost where the job is one range, or where `runtime` is NULL.
static inline void hlo_split_work(HloRuntime *runtime, int64_t count, int64_t grain,
                                  HloRangeFunc *work, void *data) {
    if (runtime && count > grain)
        hlo_parallel_for(runtime, count, grain, work, data);
    else if (count > 0)
        work(data, 0, count, 0);
}

static inline void *hlo_element_address(const HloLiteral *array, int64_t position) {
    return (char *)array->data + position * hlo_type_bytes(array->type);
}

// The elements of `array` as `type`: its own, or a copy in `scratch`. NULL on an error.
static inline void *hlo_array_as(const HloLiteral *array, HloType type, HloScratch *scratch,
                                 GError **error) {
    if (array->type == type)
        return array->data;
    void *copy = hlo_scratch_take(scratch, array->elements * hlo_type_bytes(type), error);
    if (copy)
        hlo_convert(scratch->runtime, type, copy, array->type, array->data, array->elements);
    return copy;
}

// memcpy, without a call for the usual sizes of an element.
static inline void hlo_copy_element(void *to, const void *from, int64_t bytes) {
    if (bytes == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (bytes == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint16_t))
        memcpy(to, from, sizeof(uint16_t));
    else
        memcpy(to, from, bytes);
}

// For a kernel that updates an operand, which the engine may have made the result already.
static inline void hlo_copy_unless_same(HloRuntime *runtime, HloLiteral *to,
                                        const HloLiteral *from) {
    if (to->data != from->data)
        hlo_convert(runtime, to->type, to->data, from->type, from->data, to->elements);
}

// An index that the program computed. One past the range of int64_t reads as INT64_MAX.
static inline int64_t hlo_read_index(const HloLiteral *array, int64_t position) {
    if (array->type == HLO_S32)
        return ((const int32_t *)array->data)[position];
    int64_t index = hlo_literal_get_integer(array, position);
    return index < 0 && array->type == HLO_U64 ? INT64_MAX : index;
}

// The arrays of an instruction that gives a tuple where it has several results, else one array.
static inline HloLiteral *hlo_result_array(HloLiteral *result, int place) {
    return result->type == HLO_TUPLE ? result->members.at[place] : result;
}

static inline int64_t hlo_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t hlo_round_up(int64_t a, int64_t unit) {
    return hlo_divide_up(a, unit) * unit;
}

// The size of the fewest equal parts of `total` that are at most `most`, a multiple of `unit`.
static inline int64_t hlo_even_part(int64_t total, int64_t most, int64_t unit) {
    return hlo_divide_up(total, hlo_divide_up(total, most) * unit) * unit;
}
