#include "libgraph/error.h"

#include <string.h>

enum { BYTES_BEFORE_CARET = 70, BYTES_AFTER_CARET = 40 };

G_DEFINE_QUARK(hloscope_error, hlo_error)

bool hlo_fail(GError **error, HloErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, HLO_ERROR, code, message);
    return false;
}

// A copy that is safe to show on a terminal.
static char *printable(const char *start, const char *end) {
    char *text = g_utf8_make_valid(start, end - start);
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return text;
}

bool hlo_fail_in_text(GError **error, HloErrorCode code, const char *origin, const char *text,
                      size_t offset, const char *what) {
    const char *place = text + offset, *line_start = text;
    size_t line = 1;
    for (const char *c = text; (c = memchr(c, '\n', place - c)); line++)
        line_start = ++c;

    size_t bytes_before = place - line_start, bytes_after = strcspn(place, "\r\n");
    g_autofree char *before = printable(place - MIN(bytes_before, BYTES_BEFORE_CARET), place);
    g_autofree char *after = printable(place, place + MIN(bytes_after, BYTES_AFTER_CARET));
    const char *opening = bytes_before > BYTES_BEFORE_CARET ? "..." : "";
    const char *closing = bytes_after > BYTES_AFTER_CARET ? "..." : "";
    int indent = (int)(strlen(opening) + g_utf8_strlen(before, -1));
    return hlo_fail(error, code, "%s:%zu:%zu: %s\n  %s%s%s%s\n  %*s^", origin, line,
                    bytes_before + 1, what, opening, before, after, closing, indent, "");
}
