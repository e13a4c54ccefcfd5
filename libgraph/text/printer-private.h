// What the parts of the text printer share.
#pragma once

#include "libgraph/text.h"

// Far quicker than g_string_append_printf, and a dump is mostly integers.
static inline void print_int(GString *out, int64_t value) {
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    g_string_append_len(out, first, digits + sizeof digits - first);
}

// What goes before item `place` of a tuple or of a list of operands. XLA counts every fifth.
static inline void print_separator(GString *out, int place) {
    if (place > 0)
        g_string_append(out, ", ");
    if (place > 0 && place % 5 == 0) {
        g_string_append(out, "/*index=");
        print_int(out, place);
        g_string_append(out, "*/");
    }
}
