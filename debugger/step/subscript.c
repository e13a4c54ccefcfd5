#include "debugger/step/subscript.h"

// A strided part of one array of a value, or a tuple within it.
typedef struct {
    HloLiteral *literal;
    int array; // the number of arrays before `literal` in the whole value
    int rank;
    int64_t start, dims[HLO_MAX_RANK], strides[HLO_MAX_RANK];
} View;

static void look_at(View *view, HloLiteral *literal) {
    view->literal = literal;
    view->rank = literal->rank;
    for (int d = 0; d < literal->rank; d++)
        view->dims[d] = literal->dims[d];
    hlo_row_major_strides(hlo_literal_dims(literal), view->strides);
}

static int count_arrays(HloLiteral *literal) {
    g_autoptr(GPtrArray) arrays = hlo_literal_arrays(literal);
    return (int)arrays->len;
}

// An empty `text` leaves `*number` as it is.
static bool parse_number(char *text, int64_t *number, GError **error) {
    return !*g_strstrip(text) ||
           g_ascii_string_to_signed(text, 10, INT64_MIN / 2, INT64_MAX / 2, number, NULL) ||
           hlo_fail(error, HLO_ERROR_INVALID, "'%s' is not an index", text);
}

static bool parse_index(char *text, int64_t size, int64_t *index, GError **error) {
    if (!*g_strstrip(text))
        return hlo_fail(error, HLO_ERROR_INVALID, "an index is missing");
    if (!parse_number(text, index, error))
        return false;
    if (*index < -size || *index >= size)
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "index %" PRId64 " is out of range for a size of %" PRId64, *index, size);
    *index += *index < 0 ? size : 0;
    return true;
}

static void keep_dimension(View *view, int64_t size, int64_t stride) {
    view->dims[view->rank] = size;
    view->strides[view->rank++] = stride;
}

// Applies "i" or "start:stop:step" to a dimension, and adds what is left of it to `view`.
static bool apply_item(View *view, const char *item, int64_t size, int64_t stride, GError **error) {
    g_auto(GStrv) parts = g_strsplit(*item ? item : " ", ":", 3);
    int64_t start = 0, step = 1;
    if (!parts[1]) {
        if (!parse_index(parts[0], size, &start, error))
            return false;
        view->start += start * stride;
        return true;
    }
    if (parts[2] && !parse_number(parts[2], &step, error))
        return false;
    if (step == 0)
        return hlo_fail(error, HLO_ERROR_INVALID, "a slice's step cannot be 0");
    start = step > 0 ? 0 : size;
    int64_t stop = step > 0 ? size : -size - 1, low = step > 0 ? 0 : -1;
    if (!parse_number(parts[0], &start, error) || !parse_number(parts[1], &stop, error))
        return false;
    start = CLAMP(start < 0 ? start + size : start, low, size + low);
    stop = CLAMP(stop < 0 ? stop + size : stop, low, size + low);
    int64_t distance = step > 0 ? stop - start : start - stop;
    int64_t count = distance > 0 ? 1 + (distance - 1) / ABS(step) : 0;
    view->start += count ? start * stride : 0;
    keep_dimension(view, count, count > 1 ? step * stride : 0);
    return true;
}

static bool apply_to_array(View *view, char *inside, GError **error) {
    g_auto(GStrv) items = g_strsplit(inside, ",", -1);
    int named = 0, ellipses = 0;
    for (char **item = items; *item; item++)
        g_str_equal(g_strstrip(*item), "...") ? ellipses++ : named++;
    if (ellipses > 1)
        return hlo_fail(error, HLO_ERROR_INVALID, "only one '...' can be given");
    if (named > view->rank)
        return hlo_fail(error, HLO_ERROR_INVALID, "too many indices for an array of rank %d",
                        view->rank);
    View whole = *view;
    view->rank = 0;
    int d = 0;
    for (char **item = items; *item; item++) {
        if (g_str_equal(*item, "...")) {
            for (int end = d + whole.rank - named; d < end; d++)
                keep_dimension(view, whole.dims[d], whole.strides[d]);
        } else if (apply_item(view, *item, whole.dims[d], whole.strides[d], error)) {
            d++;
        } else {
            return false;
        }
    }
    for (; d < whole.rank; d++)
        keep_dimension(view, whole.dims[d], whole.strides[d]);
    return true;
}

static bool apply_to_tuple(View *view, char *inside, GError **error) {
    HloLiteral *tuple = view->literal;
    int64_t index = 0;
    if (!parse_index(inside, tuple->members.count, &index, error)) {
        g_prefix_error(error, "a tuple takes one index, as in x[1][0, :]: ");
        return false;
    }
    for (int i = 0; i < index; i++)
        view->array += count_arrays(tuple->members.at[i]);
    look_at(view, tuple->members.at[index]);
    return true;
}

static bool apply(View *view, HloLiteral *value, const char *subscripts, GError **error) {
    *view = (View){0};
    look_at(view, value);
    for (const char *at = subscripts; *(at += strspn(at, " \t"));) {
        const char *end = strchr(at, ']');
        if (*at != '[' || !end)
            return hlo_fail(error, HLO_ERROR_INVALID, "expected indices in brackets at '%s'", at);
        g_autofree char *inside = g_strndup(at + 1, end - at - 1);
        if (!(view->literal->type == HLO_TUPLE ? apply_to_tuple : apply_to_array)(view, inside,
                                                                                  error))
            return false;
        at = end + 1;
    }
    return true;
}

HloLiteral *hlo_literal_subscript(HloLiteral *value, const char *subscripts, GError **error) {
    View view;
    if (!apply(&view, value, subscripts, error))
        return NULL;
    const HloLiteral *whole = view.literal;
    if (!hlo_type_is_array(whole->type) || !strchr(subscripts, '['))
        return hlo_literal_ref(view.literal);
    HloInts dims = {view.dims, view.rank};
    HloLiteral *part = hlo_literal_try_new(whole->type, dims, error);
    int64_t index[HLO_MAX_RANK] = {0}, bytes = hlo_type_bytes(whole->type);
    for (int64_t i = 0; part && i < part->elements; i++, hlo_index_next(dims, index)) {
        int64_t position = view.start;
        for (int d = 0; d < view.rank; d++)
            position += index[d] * view.strides[d];
        memcpy((char *)part->data + i * bytes, (const char *)whole->data + position * bytes, bytes);
    }
    return part;
}

bool hlo_literal_locate(HloLiteral *value, const char *subscripts, int *array, int64_t *position,
                        GError **error) {
    View view;
    if (!apply(&view, value, subscripts, error))
        return false;
    if (!hlo_type_is_array(view.literal->type) ||
        hlo_size_product((HloInts){view.dims, view.rank}) != 1)
        return hlo_fail(error, HLO_ERROR_INVALID, "give the indices of one element, as in x[0, 3]");
    *array = view.array;
    *position = view.start;
    return true;
}
