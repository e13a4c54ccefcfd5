// What follows an instruction's operands: attributes, callees, control edges and metadata.
#include "libgraph/text/parser-private.h"

// The words that name callees. A pair may be written in either order, so each has its place.
typedef struct {
    const char *name;
    int place;
    bool is_list;
} CalleeWord;

static const CalleeWord callee_words[] = {
    {"to_apply", 0},
    {"calls", 0},
    {"condition", HLO_WHILE_CONDITION},
    {"body", HLO_WHILE_BODY},
    {"select", HLO_SELECT_CALLEE},
    {"scatter", HLO_SCATTER_CALLEE},
    {"true_computation", 0},
    {"false_computation", 1},
    {"branch_computations", 0, true},
    {"called_computations", 0, true},
};

// What a word stands for is an HloAttrKey, or one of these.
enum { METADATA = HLO_ATTR_COUNT, CONTROL_PREDECESSORS, FIRST_CALLEE_WORD };

static int classify(Span name) {
    if (span_is(name, "metadata"))
        return METADATA;
    if (span_is(name, "control-predecessors"))
        return CONTROL_PREDECESSORS;
    for (int i = 0; i < (int)G_N_ELEMENTS(callee_words); i++)
        if (span_is(name, callee_words[i].name))
            return FIRST_CALLEE_WORD + i;
    return (int)hlo_attr_from_name(name.at, name.length);
}

bool parser_names_callees(const char *attribute) {
    return classify((Span){attribute, strlen(attribute)}) >= FIRST_CALLEE_WORD;
}

static int meaning_of(Parser *p, Span name) {
    const int *known = span_table_find(&p->attribute_keys, name);
    if (!known) {
        known = hlo_arena_copy(p->keys, &(int){classify(name)}, sizeof *known);
        span_table_add(&p->attribute_keys, name, known);
    }
    return *known;
}

// callees := callee | '{' [ callee { ',' callee } ] '}'
static bool parse_callees(Parser *p, HloInstruction *instruction, const CalleeWord *word) {
    Scanner *s = &p->scan;
    if (word->is_list && !scan_expect(s, '{'))
        return false;
    for (int count = 0; word->is_list ? !scan_accept(s, '}') : count == 0; count++) {
        HloComputation *callee = count == 0 || scan_expect(s, ',') ? parse_callee(p) : NULL;
        if (!callee)
            return false;
        hlo_instruction_add_called(instruction, callee);
    }
    HloComputationList *called = &instruction->called;
    if (!word->is_list && word->place == 0 && called->count == 2 &&
        instruction->opcode != HLO_OP_UNKNOWN) {
        HloComputation *written_first = called->at[0];
        called->at[0] = called->at[1];
        called->at[1] = written_first;
    }
    return true;
}

// predecessors := '{' [ name { ',' name } ] '}'
static bool parse_control_predecessors(Parser *p, Body *body, HloInstruction *instruction) {
    Scanner *s = &p->scan;
    if (!scan_expect(s, '{'))
        return false;
    for (int count = 0; !scan_accept(s, '}'); count++) {
        HloInstruction *predecessor =
            count == 0 || scan_expect(s, ',') ? parse_instruction_reference(p, body) : NULL;
        if (!predecessor)
            return false;
        hlo_instruction_add_control_edge(instruction, predecessor);
    }
    return true;
}

// The attributes of an unknown opcode may have any syntax, so all but notes stay as written.
static bool parse_foreign_attribute(Parser *p, HloInstruction *instruction, int meaning,
                                    Span name) {
    if (meaning < HLO_ATTR_COUNT && hlo_attrs[meaning].is_note)
        return parse_attribute_value(p, instruction, meaning, name);
    const char *value = p->scan.at;
    if (meaning >= FIRST_CALLEE_WORD &&
        !parse_callees(p, instruction, &callee_words[meaning - FIRST_CALLEE_WORD]))
        return false;
    p->scan.at = value;
    return parse_attribute_value(p, instruction, HLO_ATTR_UNKNOWN, name);
}

static bool belongs_to_wrapper(const HloInstruction *wrapped, HloAttrKey key, Span name) {
    return hlo_attrs[key].is_note || span_is(name, "async_execution_thread") ||
           (key == HLO_ATTR_BACKEND_CONFIG && wrapped->opcode != HLO_OP_CUSTOM_CALL);
}

// attributes := { ',' word '=' value }
bool parse_attributes(Parser *p, Body *body, HloInstruction *instruction, HloInstruction *wrapper) {
    Scanner *s = &p->scan;
    HloInstruction *outer = wrapper ? wrapper : instruction;
    while (scan_accept(s, ',')) {
        Span name = scan_word(s);
        if (name.length == 0)
            return scan_fail_expected(s, "an attribute");
        if (!scan_expect(s, '='))
            return false;
        int meaning = meaning_of(p, name);
        bool parsed;
        if (meaning == METADATA)
            parsed = parse_metadata(p, outer);
        else if (meaning == CONTROL_PREDECESSORS)
            parsed = parse_control_predecessors(p, body, outer);
        else if (instruction->opcode == HLO_OP_UNKNOWN)
            parsed = parse_foreign_attribute(p, instruction, meaning, name);
        else if (meaning >= FIRST_CALLEE_WORD)
            parsed = parse_callees(p, instruction, &callee_words[meaning - FIRST_CALLEE_WORD]);
        else if (belongs_to_wrapper(instruction, meaning, name))
            parsed = parse_attribute_value(p, outer, meaning, name);
        else
            parsed = parse_attribute_value(p, instruction, meaning, name);
        if (!parsed)
            return false;
    }
    return true;
}
