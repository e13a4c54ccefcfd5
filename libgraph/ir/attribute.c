// An instruction's attributes are sorted by key; unknown ones stay in the order of their arrival.
#include "libgraph/attribute.h"

#include "libgraph/base/hash.h"
#include "libgraph/ir.h"

enum { MEANING = false, NOTE = true };

const HloAttrInfo hlo_attrs[HLO_ATTR_COUNT] = {
#define HLO_ATTRIBUTE(id, name, kind, absent, role, opcodes, ...)                                  \
    {name, HLO_VALUE_##kind, absent, role, {__VA_ARGS__}},
#include "libgraph/attribute.def"
#undef HLO_ATTRIBUTE
};

static const struct {
    const char *name;
    HloAttrKey key;
} former_spellings[] = {
    {"output_window_dims", HLO_ATTR_OFFSET_DIMS},
    {"elided_window_dims", HLO_ATTR_COLLAPSED_SLICE_DIMS},
    {"gather_dims_to_operand_dims", HLO_ATTR_START_INDEX_MAP},
    {"window_bounds", HLO_ATTR_SLICE_SIZES},
    {"all_reduce_id", HLO_ATTR_CHANNEL_ID},
    {"opaque", HLO_ATTR_BACKEND_CONFIG},
};

static bool spells(const char *word, const char *name, size_t length) {
    return strlen(word) == length && memcmp(word, name, length) == 0;
}

HloAttrKey hlo_attr_from_name(const char *name, size_t length) {
    for (HloAttrKey key = 0; key < HLO_ATTR_COUNT && length > 0; key++)
        if (spells(hlo_attrs[key].name, name, length))
            return key;
    for (size_t i = 0; i < G_N_ELEMENTS(former_spellings); i++)
        if (spells(former_spellings[i].name, name, length))
            return former_spellings[i].key;
    return HLO_ATTR_UNKNOWN;
}

const char *hlo_attr_name(const HloAttribute *attribute) {
    return attribute->key == HLO_ATTR_UNKNOWN ? attribute->name : hlo_attrs[attribute->key].name;
}

// 0 for a value that is held in the attribute itself.
static size_t item_bytes(HloAttrKey key) {
    switch (hlo_attrs[key].kind) {
    case HLO_VALUE_INTS: return sizeof(int64_t);
    case HLO_VALUE_SLICE: return sizeof(HloSliceDim);
    case HLO_VALUE_PADDING: return sizeof(HloPaddingDim);
    case HLO_VALUE_WINDOW: return sizeof(HloWindowDim);
    case HLO_VALUE_DIM_LABELS: return sizeof(HloDimLabels);
    case HLO_VALUE_STRING:
    case HLO_VALUE_TEXT: return 1;
    default: return 0;
    }
}

const HloAttribute *hlo_attr_find(const HloInstruction *instruction, HloAttrKey key) {
    for (int i = 0; i < instruction->attributes.count; i++)
        if (instruction->attributes.at[i].key == key)
            return &instruction->attributes.at[i];
    return NULL;
}

const char *hlo_attr_unknown(const HloInstruction *instruction, const char *name) {
    HLO_EACH (attribute, instruction->attributes)
        if (attribute.key == HLO_ATTR_UNKNOWN && g_str_equal(attribute.name, name))
            return attribute.items;
    return NULL;
}

static const HloAttribute *find_or_empty(const HloInstruction *instruction, HloAttrKey key) {
    static const HloAttribute empty;
    const HloAttribute *attribute = hlo_attr_find(instruction, key);
    return attribute ? attribute : &empty;
}

int64_t hlo_attr_int(const HloInstruction *instruction, HloAttrKey key) {
    g_assert(hlo_attrs[key].kind <= HLO_VALUE_WORD);
    const HloAttribute *attribute = hlo_attr_find(instruction, key);
    return attribute ? attribute->integer : hlo_attrs[key].absent;
}

double hlo_attr_float(const HloInstruction *instruction, HloAttrKey key) {
    g_assert(hlo_attrs[key].kind == HLO_VALUE_FLOAT);
    return find_or_empty(instruction, key)->real;
}

HloInts hlo_attr_ints(const HloInstruction *instruction, HloAttrKey key) {
    g_assert(hlo_attrs[key].kind == HLO_VALUE_INTS);
    const HloAttribute *attribute = find_or_empty(instruction, key);
    return (HloInts){attribute->items, attribute->count};
}

const char *hlo_attr_text(const HloInstruction *instruction, HloAttrKey key) {
    g_assert(item_bytes(key) == 1);
    return find_or_empty(instruction, key)->items;
}

HloSlice hlo_attr_slice(const HloInstruction *instruction) {
    const HloAttribute *attribute = find_or_empty(instruction, HLO_ATTR_SLICE);
    return (HloSlice){attribute->items, attribute->count};
}

HloPadding hlo_attr_padding(const HloInstruction *instruction) {
    const HloAttribute *attribute = find_or_empty(instruction, HLO_ATTR_PADDING);
    return (HloPadding){attribute->items, attribute->count};
}

HloWindow hlo_attr_window(const HloInstruction *instruction) {
    const HloAttribute *attribute = find_or_empty(instruction, HLO_ATTR_WINDOW);
    return (HloWindow){attribute->items, attribute->count};
}

const HloDimLabels *hlo_attr_dim_labels(const HloInstruction *instruction) {
    return find_or_empty(instruction, HLO_ATTR_DIM_LABELS)->items;
}

void hlo_attr_set(HloInstruction *instruction, const HloAttribute *attribute) {
    HloArena *arena = instruction->parent->module->arena;
    HloAttribute copy = *attribute;
    copy.name = hlo_arena_strdup(arena, attribute->name);
    if (item_bytes(copy.key) == 1)
        copy.items = hlo_arena_strndup(arena, copy.items, copy.count);
    else if (item_bytes(copy.key) > 1)
        copy.items = copy.count
                         ? hlo_arena_copy(arena, copy.items, copy.count * item_bytes(copy.key))
                         : NULL;

    int place = 0;
    for (; place < instruction->attributes.count; place++) {
        HloAttribute *other = &instruction->attributes.at[place];
        if (other->key > copy.key)
            break;
        if (other->key == copy.key && g_strcmp0(other->name, copy.name) == 0) {
            *other = copy;
            return;
        }
    }
    HLO_APPEND(arena, instruction->attributes, copy);
    for (int i = instruction->attributes.count - 1; i > place; i--)
        instruction->attributes.at[i] = instruction->attributes.at[i - 1];
    instruction->attributes.at[place] = copy;
}

static void set_items(HloInstruction *instruction, HloAttrKey key, const void *items, int count) {
    hlo_attr_set(instruction, &(HloAttribute){.key = key, .count = count, .items = items});
}

void hlo_attr_set_int(HloInstruction *instruction, HloAttrKey key, int64_t value) {
    g_assert(hlo_attrs[key].kind <= HLO_VALUE_WORD);
    hlo_attr_set(instruction, &(HloAttribute){.key = key, .integer = value});
}

void hlo_attr_set_float(HloInstruction *instruction, HloAttrKey key, double value) {
    g_assert(hlo_attrs[key].kind == HLO_VALUE_FLOAT);
    hlo_attr_set(instruction, &(HloAttribute){.key = key, .real = (float)value});
}

void hlo_attr_set_ints(HloInstruction *instruction, HloAttrKey key, HloInts value) {
    g_assert(hlo_attrs[key].kind == HLO_VALUE_INTS);
    set_items(instruction, key, value.at, value.count);
}

void hlo_attr_set_text(HloInstruction *instruction, HloAttrKey key, const char *value) {
    g_assert(item_bytes(key) == 1);
    set_items(instruction, key, value, (int)strlen(value));
}

void hlo_attr_set_slice(HloInstruction *instruction, HloSlice slice) {
    set_items(instruction, HLO_ATTR_SLICE, slice.at, slice.count);
}

void hlo_attr_set_padding(HloInstruction *instruction, HloPadding padding) {
    set_items(instruction, HLO_ATTR_PADDING, padding.at, padding.count);
}

void hlo_attr_set_window(HloInstruction *instruction, HloWindow window) {
    set_items(instruction, HLO_ATTR_WINDOW, window.at, window.count);
}

void hlo_attr_set_dim_labels(HloInstruction *instruction, const HloDimLabels *labels) {
    set_items(instruction, HLO_ATTR_DIM_LABELS, labels, 1);
}

void hlo_attr_set_unknown(HloInstruction *instruction, const char *name, const char *text) {
    hlo_attr_set(instruction,
                 &(HloAttribute){HLO_ATTR_UNKNOWN, (int)strlen(text), name, .items = text});
}

void hlo_attr_remove(HloInstruction *instruction, HloAttrKey key) {
    int kept = 0;
    HLO_EACH (attribute, instruction->attributes)
        if (attribute.key != key)
            instruction->attributes.at[kept++] = attribute;
    instruction->attributes.count = kept;
}

static bool bears_on_meaning(const HloInstruction *instruction, const HloAttribute *attribute) {
    const HloAttrInfo *info = &hlo_attrs[attribute->key];
    if (info->is_note ||
        (attribute->key == HLO_ATTR_BACKEND_CONFIG && instruction->opcode != HLO_OP_CUSTOM_CALL))
        return false;
    return item_bytes(attribute->key) ? attribute->count > 0 : attribute->integer != info->absent;
}

// The next attribute that bears on meaning, from `*place` on, or NULL.
static const HloAttribute *next_meaningful(const HloInstruction *instruction, int *place) {
    while (*place < instruction->attributes.count) {
        const HloAttribute *attribute = &instruction->attributes.at[(*place)++];
        if (bears_on_meaning(instruction, attribute))
            return attribute;
    }
    return NULL;
}

static bool attribute_equal(const HloAttribute *a, const HloAttribute *b) {
    if (a->key != b->key || a->count != b->count || g_strcmp0(a->name, b->name) != 0)
        return false;
    size_t bytes = a->count * item_bytes(a->key);
    return bytes ? memcmp(a->items, b->items, bytes) == 0 : a->integer == b->integer;
}

bool hlo_attrs_equal(const HloInstruction *a, const HloInstruction *b) {
    for (int place_a = 0, place_b = 0;;) {
        const HloAttribute *x = next_meaningful(a, &place_a), *y = next_meaningful(b, &place_b);
        if (!x || !y)
            return x == y;
        if (!attribute_equal(x, y))
            return false;
    }
}

uint64_t hlo_attrs_hash(const HloInstruction *instruction) {
    uint64_t hash = 0;
    int place = 0;
    for (const HloAttribute *attribute; (attribute = next_meaningful(instruction, &place));) {
        size_t bytes = attribute->count * item_bytes(attribute->key);
        hash = hlo_hash_mix(hash, attribute->key);
        hash = hlo_hash_mix(hash, bytes ? hlo_hash_bytes(0, attribute->items, bytes)
                                        : (uint64_t)attribute->integer);
    }
    return hash;
}

uint64_t hlo_operation_hash(const HloInstruction *instruction) {
    uint64_t hash = hlo_hash_mix(instruction->opcode, hlo_shape_hash(instruction->shape));
    hash = hlo_hash_mix(hash, hlo_attrs_hash(instruction));
    return hlo_hash_mix(hash, instruction->literal ? hlo_literal_hash(instruction->literal)
                                                   : (uint64_t)instruction->parameter_number);
}
