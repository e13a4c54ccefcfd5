// Says what each group holds, from a census of its instructions and of all that they call.
#include "dumper/grouping/level-private.h"

#include <string.h>

enum { MOST_WORDS = 3 };

typedef struct {
    float opcodes[HLO_OPCODE_COUNT]; // calls multiply these past any integer
    bool takes_maximum;              // in a reduction
    const char *target;              // of the first custom call that does work
} Census;

typedef struct {
    HloArena *arena;
    Census *computations; // by id
} Describer;

// ---- Counting

static void add_census(Census *sum, const Census *part) {
    for (int i = 0; i < HLO_OPCODE_COUNT; i++)
        sum->opcodes[i] += part->opcodes[i];
    sum->takes_maximum |= part->takes_maximum;
    sum->target = sum->target ? sum->target : part->target;
}

static void count_instruction(const Describer *describer, Census *census,
                              const HloInstruction *instruction) {
    if (hlo_instruction_is_annotation(instruction))
        return;
    census->opcodes[instruction->opcode]++;
    if (!census->target && instruction->opcode == HLO_OP_CUSTOM_CALL)
        census->target = hlo_attr_text(instruction, HLO_ATTR_CUSTOM_CALL_TARGET);
    HLO_EACH (callee, instruction->called) {
        if (hlo_opcode_class(instruction->opcode) == HLO_CLASS_CONTROL)
            add_census(census, &describer->computations[callee->id]);
        else if (instruction->opcode == HLO_OP_REDUCE)
            census->takes_maximum |= callee->root->opcode == HLO_OP_MAXIMUM;
    }
}

// How much an opcode says about the code around it.
static int interest(HloOpcode opcode) {
    static const int by_class[HLO_CLASS_COUNT] = {
        [HLO_CLASS_ALGEBRA] = 7,  [HLO_CLASS_EXTERNAL] = 6,  [HLO_CLASS_COLLECTIVE] = 5,
        [HLO_CLASS_RANDOM] = 5,   [HLO_CLASS_REDUCTION] = 4, [HLO_CLASS_ELEMENTWISE] = 3,
        [HLO_CLASS_MOVEMENT] = 2, [HLO_CLASS_PLUMBING] = 1,  [HLO_CLASS_SOURCE] = 0,
        [HLO_CLASS_CONTROL] = 0,
    };
    switch (opcode) {
    case HLO_OP_WHILE: return 6;
    case HLO_OP_CONDITIONAL:
    case HLO_OP_GATHER:
    case HLO_OP_SCATTER: return 4;
    case HLO_OP_DYNAMIC_SLICE:
    case HLO_OP_DYNAMIC_UPDATE_SLICE: return 3;
    case HLO_OP_CONVERT: return 2;
    case HLO_OP_BROADCAST:
    case HLO_OP_RESHAPE:
    case HLO_OP_BITCAST:
    case HLO_OP_COPY: return 1;
    case HLO_OP_GET_TUPLE_ELEMENT: return 0;
    default: return by_class[hlo_opcode_class(opcode)];
    }
}

// The opcodes that say most, and among equals the commonest. Returns how many there are.
static int choose_opcodes(const Census *census, HloOpcode chosen[MOST_WORDS]) {
    int count = 0;
    for (HloOpcode opcode = 0; opcode < HLO_OPCODE_COUNT; opcode++) {
        if (census->opcodes[opcode] == 0)
            continue;
        int place = count;
        for (; place > 0; place--) {
            HloOpcode other = chosen[place - 1];
            int lead = interest(opcode) - interest(other);
            if (lead < 0 || (lead == 0 && census->opcodes[opcode] <= census->opcodes[other]))
                break;
            if (place < MOST_WORDS)
                chosen[place] = other;
        }
        if (place < MOST_WORDS)
            chosen[place] = opcode;
        count = MIN(count + 1, MOST_WORDS);
    }
    while (count > 1 && interest(chosen[count - 1]) < 2)
        count--;
    return count;
}

// ---- Words

static const char *keep(const Describer *describer, GString *text) {
    g_autofree char *raw = g_string_free(text, false);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return hlo_arena_strdup(describer->arena, valid);
}

static const char *opcode_word(const Census *census, HloOpcode opcode) {
    return opcode == HLO_OP_CUSTOM_CALL && census->target ? census->target
                                                          : hlo_opcode_name(opcode);
}

// Each step of Adam and its kin is a root, a few divisions and many scalings, all element-wise.
static bool looks_like_adam(const Census *census) {
    const float *has = census->opcodes;
    float roots = has[HLO_OP_SQRT];
    return roots >= 2 && has[HLO_OP_DIVIDE] >= roots && has[HLO_OP_MULTIPLY] >= 5 * roots &&
           has[HLO_OP_MULTIPLY] <= 12 * roots && has[HLO_OP_ADD] >= 3 * roots &&
           has[HLO_OP_DOT] + has[HLO_OP_SLICE] + has[HLO_OP_CONCATENATE] == 0;
}

// The familiar steps of a model that these opcodes add up to, or else the opcodes themselves.
static void append_motifs(GString *out, const Census *census) {
    const float *has = census->opcodes;
    bool softmax = census->takes_maximum && has[HLO_OP_EXPONENTIAL] > 0;
    bool attention = (softmax && has[HLO_OP_DOT] >= 2 && has[HLO_OP_LOG] == 0) ||
                     (census->target && strstr(census->target, "attn"));
    const char *motifs[] = {
        has[HLO_OP_CONVOLUTION] > 0 ? "convolution" : NULL,
        attention ? "attention" : NULL,
        has[HLO_OP_DOT] + has[HLO_OP_RAGGED_DOT] > (attention ? 6 : 0) ? "matmul" : NULL,
        softmax && !attention ? (has[HLO_OP_LOG] > 0 ? "log-softmax" : "softmax") : NULL,
        has[HLO_OP_RSQRT] > 0 && has[HLO_OP_REDUCE] > 0 ? "norm" : NULL,
        has[HLO_OP_SINE] > 0 && has[HLO_OP_COSINE] > 0 ? "sin and cos" : NULL,
        has[HLO_OP_WHILE] > 0 ? "loop" : NULL,
        looks_like_adam(census) ? "Adam-like update" : NULL,
    };
    int words = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(motifs) && words < MOST_WORDS; i++)
        if (motifs[i])
            g_string_append_printf(out, "%s%s", words++ ? ", " : "", motifs[i]);
    HloOpcode chosen[MOST_WORDS];
    int count = words ? 0 : MIN(choose_opcodes(census, chosen), 2);
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", opcode_word(census, chosen[i]));
}

static const HloGroup *largest_scope(const HloGroup *group, const HloGroup *except) {
    const HloGroup *largest = NULL;
    HLO_EACH (member, group->members)
        if (member.group && member.group->kind == HLO_GROUP_SCOPE && member.group != except &&
            (!largest || member.group->size > largest->size))
            largest = member.group;
    return largest;
}

// A part that is mostly one or two scopes takes their names.
static bool append_scopes(GString *out, const HloGroup *part) {
    const HloGroup *first = largest_scope(part, NULL), *second = largest_scope(part, first);
    if (!first || 2 * (first->size + (second ? second->size : 0)) <= part->size)
        return false;
    if (second && second->number < first->number)
        g_string_append_printf(out, "%s, %s, …", second->title, first->title);
    else if (second)
        g_string_append_printf(out, "%s, %s, …", first->title, second->title);
    else
        g_string_append_printf(out, "%s, …", first->title);
    return true;
}

// Where a repeat is cut into parts, which of its blocks `group` holds.
static void count_blocks(const HloGroup *group, int *count) {
    HLO_EACH (member, group->members) {
        if (member.group && member.group->kind == HLO_GROUP_PART)
            count_blocks(member.group, count);
        else
            ++*count;
    }
}

static const char *make_title(const Describer *describer, const HloGroup *group,
                              const Census *census, const Census *block, int first_block) {
    GString *title = g_string_new(NULL);
    if (group->kind == HLO_GROUP_REPEAT) {
        g_string_printf(title, "%d × ", group->repeats);
        append_motifs(title, block);
    } else if (group->kind == HLO_GROUP_BLOCK) {
        g_string_printf(title, "block %d", first_block);
    } else if (first_block >= 0) {
        int count = 0;
        count_blocks(group, &count);
        g_string_printf(title, "blocks %d to %d", first_block, first_block + count - 1);
    } else if (!append_scopes(title, group)) {
        append_motifs(title, census);
    }
    return keep(describer, title);
}

static void summarise(const Describer *describer, HloGroup *group, const Census *census) {
    HloOpcode chosen[MOST_WORDS];
    int count = choose_opcodes(census, chosen);
    GString *summary = g_string_new(group->kind == HLO_GROUP_REPEAT && count ? "each " : "");
    for (int i = 0; i < count; i++) {
        g_string_append(summary, i ? ", " : "");
        if (census->opcodes[chosen[i]] > 1)
            g_string_append_printf(summary, "%.0f ", census->opcodes[chosen[i]]);
        g_string_append(summary, hlo_opcode_name(chosen[i]));
    }
    group->summary = keep(describer, summary);
    group->op_class = count ? hlo_opcode_class(chosen[0]) : HLO_CLASS_PLUMBING;
    if (group->caller && group->caller->opcode != HLO_OP_FUSION &&
        group->caller->opcode != HLO_OP_CALL)
        group->op_class = hlo_opcode_class(group->caller->opcode);
}

// ---- The walk

// The repeat whose blocks are being walked.
typedef struct {
    int next, sample; // block numbers
    Census census;    // of the sample, which is the middle one
} Blocks;

static void describe(const Describer *describer, HloGroup *group, Census *census, Blocks *blocks) {
    int first_block = blocks ? blocks->next : -1;
    g_autofree Blocks *own = group->kind == HLO_GROUP_REPEAT ? g_new0(Blocks, 1) : NULL;
    if (own)
        own->sample = group->repeats / 2;
    if (group->kind != HLO_GROUP_PART)
        blocks = own;
    g_autofree Census *inner = g_new(Census, 1);
    HLO_EACH (member, group->members) {
        bool is_block = blocks && !(member.group && member.group->kind == HLO_GROUP_PART);
        if (member.group) {
            *inner = (Census){0};
            describe(describer, member.group, inner, blocks);
            add_census(census, inner);
        } else {
            count_instruction(describer, census, member.instruction);
        }
        if (!is_block || blocks->next++ != blocks->sample)
            continue;
        if (member.group)
            blocks->census = *inner;
        else
            count_instruction(describer, &blocks->census, member.instruction);
    }
    if (group->caller) {
        *census = (Census){0};
        count_instruction(describer, census, group->caller);
    }
    summarise(describer, group, own ? &own->census : census);
    if (!group->title)
        group->title = make_title(describer, group, census, own ? &own->census : NULL, first_block);
}

void groups_describe(HloGroups *groups) {
    const HloModule *module = groups->tree->module;
    g_autofree Census *computations = g_new0(Census, module->computations.count);
    Describer describer = {groups->arena, computations};
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions)
            count_instruction(&describer, &computations[computation->id], instruction);
    describe(&describer, groups->top, &(Census){0}, NULL);
}
