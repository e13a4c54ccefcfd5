// Literals: the values of constants, arguments and running programs.
//
// An array is dense and row-major whatever its shape's layout says, and a dynamic dimension has its
// real size, so there is no padding. A literal is reference counted and independent of any module.
// Once shared it is immutable, and then any thread may read it.
#pragma once

#include "libgraph/shape.h"

enum { HLO_LITERAL_ALIGNMENT = 64 }; // of the data of any array of that many bytes or more

typedef struct HloLiteral HloLiteral;
struct HloLiteral {
    HloType type;
    int rank;
    const int64_t *dims;
    int64_t elements; // of an array; 0 for anything else
    void *data;       // never NULL for an array, but for a promise
    struct {
        HloLiteral **at;
        int count;
    } members; // of a tuple; each holds a reference

    int references;
    HloLiteral *owner; // what `data` belongs to, where that is not this literal
};

// An array whose elements are not yet set. NULL, with an error, where memory cannot be had.
HloLiteral *hlo_literal_try_new(HloType type, HloInts dims, GError **error);
// The same for sizes known to be affordable: it aborts as g_malloc does. HLO_TOKEN gives a token.
HloLiteral *hlo_literal_new(HloType type, HloInts dims);
HloLiteral *hlo_literal_new_copy(HloType type, HloInts dims, const void *data);
HloLiteral *hlo_literal_new_double(HloType type, double value);
HloLiteral *hlo_literal_new_integer(HloType type, int64_t value);
// Any shape, at its bounds, with every byte zero.
HloLiteral *hlo_literal_new_zeros(const HloShape *shape, GError **error);
// Takes a reference to each member. With NULL `members` the caller fills them in.
HloLiteral *hlo_literal_new_tuple(HloLiteral *const *members, int count);
// The data of `array` under another type or dimensions of no more bytes. Nothing is copied.
HloLiteral *hlo_literal_new_view(HloLiteral *array, HloType type, HloInts dims);
// An array over the caller's memory, which must outlive it.
HloLiteral *hlo_literal_new_borrowed(HloType type, HloInts dims, void *data);
// An array that has no data until it is fulfilled, which makes it a view of `array`.
HloLiteral *hlo_literal_new_promise(HloType type, HloInts dims);
void hlo_literal_fulfil(HloLiteral *promise, HloLiteral *array);

HloLiteral *hlo_literal_ref(HloLiteral *literal);
// NULL is allowed.
void hlo_literal_unref(HloLiteral *literal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloLiteral, hlo_literal_unref)
// An empty list that owns a reference to each literal added to it.
GPtrArray *hlo_literal_list_new(void);

// Whether the caller's reference is the only way to reach the data, which may then be overwritten.
bool hlo_literal_is_exclusive(const HloLiteral *literal);

// Through tuples.
int64_t hlo_literal_bytes(const HloLiteral *literal);
const HloShape *hlo_literal_shape(HloArena *arena, const HloLiteral *literal);
// Whether `literal` can be a value of `shape`: a dynamic dimension may be below its bound.
bool hlo_literal_fits(const HloLiteral *literal, const HloShape *shape);
// The same shape and the same bits, so NaN equals itself and 0 differs from -0.
bool hlo_literal_identical(const HloLiteral *a, const HloLiteral *b);
// Agrees with hlo_literal_identical.
uint64_t hlo_literal_hash(const HloLiteral *literal);

// Appends a new reference to each array of `literal`, depth first. Tokens are left out.
void hlo_literal_flatten(HloLiteral *literal, GPtrArray *arrays);
// The same, as a new list.
GPtrArray *hlo_literal_arrays(HloLiteral *literal);
// The reverse: a value of `shape`, made of the arrays from `*next` on, which it advances.
HloLiteral *hlo_literal_unflatten(const HloShape *shape, HloLiteral *const **next);

static inline HloInts hlo_literal_dims(const HloLiteral *literal) {
    return (HloInts){literal->dims, literal->rank};
}
static inline double hlo_literal_get_double(const HloLiteral *array, int64_t index) {
    return hlo_element_get_double(array->type, array->data, index);
}
static inline int64_t hlo_literal_get_integer(const HloLiteral *array, int64_t index) {
    return hlo_element_get_integer(array->type, array->data, index);
}

// Between a row-major position and an index with a number for each dimension.
int64_t hlo_index_to_position(HloInts dims, const int64_t *index);
void hlo_position_to_index(HloInts dims, int64_t position, int64_t *index);
// Advances `index` in row-major order. False, with `index` at zero again, after the last.
bool hlo_index_next(HloInts dims, int64_t *index);
// The distance in elements between neighbours along each dimension.
void hlo_row_major_strides(HloInts dims, int64_t *strides);
