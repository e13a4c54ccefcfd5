// A literal is one allocation: the struct, then its dimensions or members, then its data.
#include "libgraph/literal.h"

#include "libgraph/base/hash.h"

#include <sys/mman.h>
#include <sys/single_threaded.h>

enum { HUGE_PAGE = 2 << 20 };

static HloLiteral *allocate(HloType type, HloInts dims, size_t trailing_bytes) {
    size_t dims_bytes = dims.count * sizeof(int64_t);
    HloLiteral *literal = g_try_malloc(sizeof *literal + dims_bytes + trailing_bytes);
    if (!literal)
        return NULL;
    int64_t *own_dims = (int64_t *)(literal + 1);
    for (int d = 0; d < dims.count; d++)
        own_dims[d] = dims.at[d];
    *literal = (HloLiteral){
        .type = type,
        .rank = dims.count,
        .dims = own_dims,
        .elements = hlo_type_is_array(type) ? hlo_size_product(dims) : 0,
        .data = own_dims + dims.count,
        .references = 1,
    };
    return literal;
}

static HloLiteral *or_abort(HloLiteral *literal) {
    if (!literal)
        g_error("out of memory");
    return literal;
}

// A large array then takes far fewer page faults to fill, and fewer TLB misses to read.
static void ask_for_huge_pages(char *data, int64_t bytes) {
    int64_t skipped = (int64_t)(-(uintptr_t)data % HUGE_PAGE);
    if (bytes >= skipped + HUGE_PAGE)
        madvise(data + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

HloLiteral *hlo_literal_try_new(HloType type, HloInts dims, GError **error) {
    int64_t bytes = hlo_size_multiply(hlo_size_product(dims), hlo_type_bytes(type));
    size_t alignment = bytes >= HLO_LITERAL_ALIGNMENT ? HLO_LITERAL_ALIGNMENT : 16;
    HloLiteral *literal =
        bytes <= HLO_MAX_SHAPE_BYTES ? allocate(type, dims, bytes + alignment) : NULL;
    if (!literal) {
        hlo_fail(error, HLO_ERROR_LIMIT, "no memory for an array of %" PRId64 " bytes", bytes);
        return NULL;
    }
    literal->data = (char *)literal->data + (-(uintptr_t)literal->data & (alignment - 1));
    ask_for_huge_pages(literal->data, bytes);
    return literal;
}

HloLiteral *hlo_literal_new(HloType type, HloInts dims) {
    return or_abort(hlo_literal_try_new(type, dims, NULL));
}

HloLiteral *hlo_literal_new_copy(HloType type, HloInts dims, const void *data) {
    HloLiteral *literal = hlo_literal_new(type, dims);
    if (literal->elements)
        memcpy(literal->data, data, hlo_literal_bytes(literal));
    return literal;
}

HloLiteral *hlo_literal_new_double(HloType type, double value) {
    HloLiteral *literal = hlo_literal_new(type, HLO_NO_INTS);
    hlo_element_set_double(type, literal->data, 0, value);
    return literal;
}

HloLiteral *hlo_literal_new_integer(HloType type, int64_t value) {
    HloLiteral *literal = hlo_literal_new(type, HLO_NO_INTS);
    hlo_element_set_integer(type, literal->data, 0, value);
    return literal;
}

HloLiteral *hlo_literal_new_zeros(const HloShape *shape, GError **error) {
    if (shape->type != HLO_TUPLE) {
        HloLiteral *array = hlo_literal_try_new(shape->type, hlo_shape_dims(shape), error);
        if (array)
            memset(array->data, 0, shape->bytes);
        return array;
    }
    g_autoptr(HloLiteral) tuple = hlo_literal_new_tuple(NULL, shape->members.count);
    for (int i = 0; i < shape->members.count; i++) {
        tuple->members.at[i] = hlo_literal_new_zeros(shape->members.at[i], error);
        if (!tuple->members.at[i])
            return NULL;
    }
    return g_steal_pointer(&tuple);
}

HloLiteral *hlo_literal_new_tuple(HloLiteral *const *members, int count) {
    HloLiteral *tuple = or_abort(allocate(HLO_TUPLE, HLO_NO_INTS, count * sizeof *members));
    tuple->members.at = g_steal_pointer(&tuple->data);
    tuple->members.count = count;
    for (int i = 0; i < count; i++)
        tuple->members.at[i] = members ? hlo_literal_ref(members[i]) : NULL;
    return tuple;
}

HloLiteral *hlo_literal_new_promise(HloType type, HloInts dims) {
    HloLiteral *promise = or_abort(allocate(type, dims, 0));
    promise->data = NULL;
    return promise;
}

void hlo_literal_fulfil(HloLiteral *promise, HloLiteral *array) {
    promise->data = array->data;
    promise->owner = hlo_literal_ref(array->owner ? array->owner : array);
}

HloLiteral *hlo_literal_new_view(HloLiteral *array, HloType type, HloInts dims) {
    HloLiteral *view = hlo_literal_new_promise(type, dims);
    hlo_literal_fulfil(view, array);
    return view;
}

// Memory that is not ours is marked by a literal that names itself as its owner.
static bool is_borrowed(const HloLiteral *literal) {
    return literal->owner == literal;
}

HloLiteral *hlo_literal_new_borrowed(HloType type, HloInts dims, void *data) {
    HloLiteral *literal = or_abort(allocate(type, dims, 0));
    literal->data = data;
    literal->owner = literal;
    return literal;
}

// Atomic counting would be a third of the time of a scalar loop.
static int count_references(HloLiteral *literal, int change) {
    return __libc_single_threaded ? literal->references += change
                                  : g_atomic_int_add(&literal->references, change) + change;
}

HloLiteral *hlo_literal_ref(HloLiteral *literal) {
    count_references(literal, 1);
    return literal;
}

void hlo_literal_unref(HloLiteral *literal) {
    if (!literal || count_references(literal, -1) > 0)
        return;
    HLO_EACH (member, literal->members)
        hlo_literal_unref(member);
    if (!is_borrowed(literal))
        hlo_literal_unref(literal->owner);
    g_free(literal);
}

GPtrArray *hlo_literal_list_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)hlo_literal_unref);
}

bool hlo_literal_is_exclusive(const HloLiteral *literal) {
    return g_atomic_int_get(&literal->references) == 1 && !is_borrowed(literal) &&
           (!literal->owner || hlo_literal_is_exclusive(literal->owner));
}

static int64_t own_bytes(const HloLiteral *literal) {
    return literal->elements * hlo_type_bytes(literal->type);
}

int64_t hlo_literal_bytes(const HloLiteral *literal) {
    int64_t bytes = own_bytes(literal);
    HLO_EACH (member, literal->members)
        bytes += hlo_literal_bytes(member);
    return bytes;
}

const HloShape *hlo_literal_shape(HloArena *arena, const HloLiteral *literal) {
    if (literal->type != HLO_TUPLE)
        return hlo_shape_array(arena, literal->type, hlo_literal_dims(literal));
    g_autofree const HloShape **members = g_new(const HloShape *, literal->members.count);
    for (int i = 0; i < literal->members.count; i++)
        members[i] = hlo_literal_shape(arena, literal->members.at[i]);
    return hlo_shape_tuple(arena, members, literal->members.count);
}

static bool dim_fits(int64_t size, const HloShape *shape, int d) {
    if (!hlo_shape_is_dynamic_dim(shape, d))
        return size == shape->dims[d];
    return size <= shape->dims[d] || shape->unbounded >> d & 1;
}

bool hlo_literal_fits(const HloLiteral *literal, const HloShape *shape) {
    if (literal->type != shape->type || literal->rank != shape->rank ||
        literal->members.count != shape->members.count)
        return false;
    for (int d = 0; d < shape->rank; d++)
        if (!dim_fits(literal->dims[d], shape, d))
            return false;
    for (int i = 0; i < shape->members.count; i++)
        if (!hlo_literal_fits(literal->members.at[i], shape->members.at[i]))
            return false;
    return true;
}

bool hlo_literal_identical(const HloLiteral *a, const HloLiteral *b) {
    if (a->type != b->type || a->members.count != b->members.count ||
        !hlo_ints_equal(hlo_literal_dims(a), hlo_literal_dims(b)))
        return false;
    for (int i = 0; i < a->members.count; i++)
        if (!hlo_literal_identical(a->members.at[i], b->members.at[i]))
            return false;
    return a->elements == 0 || memcmp(a->data, b->data, own_bytes(a)) == 0;
}

uint64_t hlo_literal_hash(const HloLiteral *literal) {
    uint64_t hash = hlo_types[literal->type].proto_number;
    HLO_EACH (size, hlo_literal_dims(literal))
        hash = hlo_hash_mix(hash, size);
    HLO_EACH (member, literal->members)
        hash = hlo_hash_mix(hash, hlo_literal_hash(member));
    return hlo_hash_mix(hash, hlo_hash_bytes(0, literal->data, own_bytes(literal)));
}

void hlo_literal_flatten(HloLiteral *literal, GPtrArray *arrays) {
    if (hlo_type_is_array(literal->type))
        g_ptr_array_add(arrays, hlo_literal_ref(literal));
    HLO_EACH (member, literal->members)
        hlo_literal_flatten(member, arrays);
}

GPtrArray *hlo_literal_arrays(HloLiteral *literal) {
    GPtrArray *arrays = hlo_literal_list_new();
    hlo_literal_flatten(literal, arrays);
    return arrays;
}

HloLiteral *hlo_literal_unflatten(const HloShape *shape, HloLiteral *const **next) {
    if (hlo_shape_is_array(shape))
        return hlo_literal_ref(*(*next)++);
    if (shape->type != HLO_TUPLE)
        return hlo_literal_new(shape->type, HLO_NO_INTS);
    HloLiteral *tuple = hlo_literal_new_tuple(NULL, shape->members.count);
    for (int i = 0; i < shape->members.count; i++)
        tuple->members.at[i] = hlo_literal_unflatten(shape->members.at[i], next);
    return tuple;
}

int64_t hlo_index_to_position(HloInts dims, const int64_t *index) {
    int64_t position = 0;
    for (int d = 0; d < dims.count; d++)
        position = position * dims.at[d] + index[d];
    return position;
}

void hlo_position_to_index(HloInts dims, int64_t position, int64_t *index) {
    for (int d = dims.count - 1; d >= 0; d--) {
        index[d] = position % dims.at[d];
        position /= dims.at[d];
    }
}

bool hlo_index_next(HloInts dims, int64_t *index) {
    for (int d = dims.count - 1; d >= 0; d--) {
        if (++index[d] < dims.at[d])
            return true;
        index[d] = 0;
    }
    return false;
}

void hlo_row_major_strides(HloInts dims, int64_t *strides) {
    int64_t stride = 1;
    for (int d = dims.count - 1; d >= 0; d--) {
        strides[d] = stride;
        stride *= dims.at[d];
    }
}
