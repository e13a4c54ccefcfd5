// What the parts of the text parser share. Each function reads one rule of the grammar, which is
// written above it, and fails with the scanner's error set.
#pragma once

#include "libgraph/text.h"
#include "libgraph/text/span_table-private.h"

typedef struct {
    Scanner scan;
    HloArena *arena; // for shapes: the module's, where there is one
    HloModule *module;

    // Dumps repeat a few shapes and words, so each is understood once.
    SpanTable shapes, opcodes, attribute_keys;
    SpanTable computations;
    HloArena *keys;

    GString *string;     // the last string read
    GArray *ints;        // the last list of integers read
    GPtrArray *operands; // a stack, shared by instructions written inside others

    bool before_value; // while parse_shape_of_value runs
    bool from_2017;    // the header ends in a colon, as it did then
} Parser;

// The computation being read.
typedef struct {
    HloComputation *computation;
    SpanTable instructions;
    bool invents_parameters; // a lone instruction's operands are not defined anywhere
} Body;

static inline void body_clear(Body *body) {
    span_table_clear(&body->instructions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)

#pragma GCC visibility push(hidden)

Parser parser_new(const char *text, size_t length, const char *origin, HloArena *arena,
                  GError **error);
void parser_clear(Parser *p);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

bool parser_at_shape(Parser *p);
const HloShape *parse_shape(Parser *p);
// The same where a value follows, so that braces after a space are no layout.
const HloShape *parse_shape_of_value(Parser *p);
// Leaves `*literal` NULL for an elided value.
bool parse_literal(Parser *p, const HloShape *shape, HloLiteral **literal);

HloInstruction *parse_instruction(Parser *p, Body *body);
HloInstruction *parse_instruction_reference(Parser *p, Body *body);
// `wrapper` is the async-start around `instruction`, where the text wrote them as one.
bool parse_attributes(Parser *p, Body *body, HloInstruction *instruction, HloInstruction *wrapper);
bool parse_attribute_value(Parser *p, HloInstruction *instruction, HloAttrKey key, Span name);
// Whether it is an attribute such as `to_apply`.
bool parser_names_callees(const char *attribute);
// A computation's name, or a body written in place.
HloComputation *parse_callee(Parser *p);

bool parse_metadata(Parser *p, HloInstruction *instruction);
bool parse_stack_frame_tables(Parser *p);

#pragma GCC visibility pop
