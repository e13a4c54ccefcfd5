#include "libgraph/text/parser-private.h"

#include <errno.h>
#include <math.h>

// float := number | 'inf' | 'nan' [ '(' payload ')' ], with an optional '-'
static bool parse_float(Scanner *s, HloType type, void *data, int64_t index) {
    double value;
    scan_peek(s);
    const char *start = s->at;
    if (!scan_double(s, &value))
        return false;
    hlo_element_set_double(type, data, index, value);
    const char *payload = isnan(value) ? memchr(start, '(', s->at - start) : NULL;
    if (payload && hlo_types[type].nans == HLO_NANS_IEEE) {
        uint64_t mask = (UINT64_C(1) << hlo_types[type].mantissa_bits) - 1;
        uint64_t mantissa = g_ascii_strtoull(payload + 1, NULL, 16);
        if (mantissa == 0 || mantissa > mask)
            return scan_fail(s, payload, HLO_ERROR_INVALID, "no %s NaN has this payload",
                             hlo_type_name(type));
        hlo_element_set_bits(type, data, index,
                             (hlo_element_get_bits(type, data, index) & ~mask) | mantissa);
    }
    return true;
}

// integer := digits | '-' digits | 'true' | 'false'
static bool parse_integer(Scanner *s, HloType type, void *data, int64_t index) {
    int64_t value = 0;
    bool fits = true, negative = scan_peek(s) == '-';
    const char *start = s->at;
    if (scan_accept_word(s, "true")) {
        value = 1;
    } else if (g_ascii_isdigit(*start)) {
        errno = 0;
        value = (int64_t)g_ascii_strtoull(start, (char **)&s->at, 10);
        fits = errno != ERANGE && (uint64_t)value <= hlo_type_max_integer(type);
    } else if (negative || !scan_accept_word(s, "false")) {
        if (!scan_int64(s, &value))
            return false;
        fits = value >= hlo_type_min_integer(type) || type == HLO_U64; // XLA lets that one wrap
    }
    hlo_element_set_integer(type, data, index, value);
    return fits || scan_fail(s, start, HLO_ERROR_INVALID, "the value does not fit in %s",
                             hlo_type_name(type));
}

// element := integer | float | '(' float ',' float ')'
static bool parse_element(Scanner *s, HloLiteral *array, int64_t index) {
    HloType part = hlo_type_real_part(array->type);
    if (hlo_type_is_complex(array->type))
        return scan_expect(s, '(') && parse_float(s, part, array->data, 2 * index) &&
               scan_expect(s, ',') && parse_float(s, part, array->data, 2 * index + 1) &&
               scan_expect(s, ')');
    return (hlo_type_is_float(part) ? parse_float : parse_integer)(s, part, array->data, index);
}

// elements := element | '{' [ elements { ',' elements } ] '}'
static bool parse_elements(Scanner *s, HloLiteral *array, int dim, int64_t *next) {
    if (dim == array->rank)
        return parse_element(s, array, (*next)++);
    if (!scan_expect(s, '{'))
        return false;
    int64_t size = array->dims[dim], found = 0;
    for (; found < size && scan_peek(s) != '}'; found++) {
        if (!parse_elements(s, array, dim + 1, next))
            return false;
        scan_accept(s, ',');
    }
    if (found < size && (array->elements > 0 || found > 0))
        return scan_fail(s, s->at, HLO_ERROR_INVALID,
                         "expected %" PRId64 " items in dimension %d, found %" PRId64, size, dim,
                         found);
    return scan_expect(s, '}');
}

static bool accept_elision(Scanner *s) {
    const char *start = s->at;
    if (scan_accept(s, '{') && scan_accept_word(s, "...") && scan_accept(s, '}'))
        return true;
    s->at = start;
    return false;
}

// Before 2019 a value repeated its shape.
static bool skip_repeated_shape(Parser *p) {
    Scanner *s = &p->scan;
    const char *start = s->at;
    bool repeated = parser_at_shape(p);
    if (repeated && *s->at == '(') {
        const char *end = text_past_bracket(s->at);
        s->at = end ? end : s->end;
        repeated = scan_peek(s) == '(';
    }
    s->at = start;
    return !repeated || parse_shape_of_value(p);
}

// tuple := '(' [ literal { ',' literal } ] ')'
static bool parse_tuple(Parser *p, const HloShape *shape, HloLiteral **literal) {
    g_autoptr(HloLiteral) tuple = hlo_literal_new_tuple(NULL, shape->members.count);
    bool whole = true;
    if (!scan_expect(&p->scan, '('))
        return false;
    for (int i = 0; i < shape->members.count; i++) {
        if ((i > 0 && !scan_expect(&p->scan, ',')) ||
            !parse_literal(p, shape->members.at[i], &tuple->members.at[i]))
            return false;
        whole &= tuple->members.at[i] != NULL;
    }
    if (!scan_expect(&p->scan, ')'))
        return false;
    *literal = whole ? g_steal_pointer(&tuple) : NULL;
    return true;
}

// XLA takes one element for a whole array, and leaves the others undefined. That is as good as
// elided.
static bool parse_first_element(Scanner *s, const HloShape *shape, HloLiteral **literal) {
    g_autoptr(HloLiteral) first = hlo_literal_new(shape->type, HLO_NO_INTS);
    if (!parse_element(s, first, 0))
        return false;
    if (shape->elements == 1)
        *literal = hlo_literal_new_copy(shape->type, hlo_shape_dims(shape), first->data);
    return true;
}

// literal := [ shape ] ( '{...}' | tuple | elements | element )
bool parse_literal(Parser *p, const HloShape *shape, HloLiteral **literal) {
    Scanner *s = &p->scan;
    *literal = NULL;
    if (!skip_repeated_shape(p))
        return false;
    if (accept_elision(s))
        return true;
    if (shape->type == HLO_TUPLE)
        return parse_tuple(p, shape, literal);
    if (!hlo_shape_is_array(shape))
        return scan_fail(s, s->at, HLO_ERROR_INVALID, "a %s has no value",
                         hlo_type_name(shape->type));
    if (shape->rank > 0 && scan_peek(s) != '{')
        return parse_first_element(s, shape, literal);
    if (shape->elements > s->end - s->at)
        return scan_fail(s, s->at, HLO_ERROR_INVALID,
                         "the text ends before the %" PRId64 " elements of this value can",
                         shape->elements);
    g_autoptr(HloLiteral) array = hlo_literal_try_new(shape->type, hlo_shape_dims(shape), s->error);
    int64_t next = 0;
    if (!array || !parse_elements(s, array, 0, &next))
        return false;
    *literal = g_steal_pointer(&array);
    return true;
}

HloLiteral *hlo_literal_parse(const char *text, GError **error) {
    g_autoptr(HloArena) arena = hlo_arena_new();
    g_auto(Parser) p = parser_new(text, strlen(text), "<value>", arena, error);
    g_autoptr(HloLiteral) literal = NULL;
    const HloShape *shape = parse_shape_of_value(&p);
    if (!shape || !parse_literal(&p, shape, &literal) || !scan_expect_end(&p.scan))
        return NULL;
    if (!literal)
        scan_fail(&p.scan, text, HLO_ERROR_INVALID, "the value is elided");
    return g_steal_pointer(&literal);
}
