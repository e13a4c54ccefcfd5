#include "libgraph/semantics/update.h"

#include "libgraph/semantics/indexing.h"

enum { SMALLEST_ARRAY = 2048, LARGEST_SHARE = 8 };

static const HloShape *written_shape(const HloInstruction *update) {
    return hlo_operand(update, update->opcode == HLO_OP_SCATTER ? 2 : 1)->shape;
}

static bool writes_a_part(const HloInstruction *instruction) {
    const HloShape *shape = instruction->shape;
    if ((instruction->opcode != HLO_OP_DYNAMIC_UPDATE_SLICE &&
         instruction->opcode != HLO_OP_SCATTER) ||
        !hlo_shape_is_array(shape) || shape->elements < SMALLEST_ARRAY || shape->has_dynamic)
        return false;
    HLO_EACH (operand, instruction->operands)
        if (operand->shape->has_dynamic)
            return false;
    return written_shape(instruction)->elements <= shape->elements / LARGEST_SHARE;
}

bool hlo_is_partial_update(const HloInstruction *instruction) {
    if (instruction->opcode != HLO_OP_FUSION)
        return writes_a_part(instruction);
    const HloComputation *body = instruction->called.at[0];
    if (!writes_a_part(body->root) || body->parameters.count == 0 ||
        hlo_operand(body->root, 0) != body->parameters.at[0])
        return false;
    HLO_EACH (operand, body->root->operands)
        if (hlo_update_is_index(body->root, operand_position) &&
            operand->opcode != HLO_OP_PARAMETER && !operand->literal)
            return false;
    return true;
}

// An update, and the operands of either itself or its fusion.
typedef struct {
    const HloInstruction *instruction;
    HloLiteral *const *operands;
    bool is_fused;
} Update;

static const HloLiteral *index_at(Update update, int place) {
    const HloInstruction *index = hlo_operand(update.instruction, place);
    if (!update.is_fused)
        return update.operands[place];
    return index->literal ? index->literal : update.operands[index->parameter_number];
}

// Joins it to the last one where they touch, which needs them in order.
static void append(GArray *stretches, HloStretch next) {
    HloStretch *last =
        stretches->len ? &g_array_index(stretches, HloStretch, stretches->len - 1) : NULL;
    if (last && next.start >= last->start && next.start <= last->start + last->count)
        last->count = MAX(last->count, next.start + next.count - last->start);
    else
        g_array_append_val(stretches, next);
}

static void list_slice(Update update, GArray *stretches) {
    HloInts whole = hlo_shape_dims(update.instruction->shape);
    HloInts part = hlo_shape_dims(written_shape(update.instruction));
    int64_t corner[HLO_MAX_RANK], offset[HLO_MAX_RANK], index[HLO_MAX_RANK];
    bool is_vector = index_at(update, 2)->rank > 0; // as older modules give the start
    for (int d = 0; d < whole.count; d++) {
        corner[d] = hlo_clamped_start(index_at(update, is_vector ? 2 : 2 + d), is_vector ? d : 0,
                                      part.at[d], whole.at[d]);
        offset[d] = 0;
    }
    int outer = whole.count - 1;
    int64_t length = part.at[outer];
    while (outer > 0 && part.at[outer] == whole.at[outer])
        length *= part.at[--outer];
    do {
        for (int d = 0; d < whole.count; d++)
            index[d] = corner[d] + offset[d];
        append(stretches, (HloStretch){hlo_index_to_position(whole, index), length});
    } while (hlo_index_next((HloInts){part.at, outer}, offset));
}

static int by_start(const void *left, const void *right) {
    const HloStretch *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void list_scatter(Update update, GArray *stretches) {
    const HloInstruction *scatter = update.instruction;
    HloIndexing geometry;
    hlo_indexing_decode(&geometry, scatter);
    HloIndexedArrays arrays = {hlo_shape_dims(scatter->shape),
                               hlo_shape_dims(written_shape(scatter)), index_at(update, 1)};
    g_autoptr(GArray) written = g_array_new(false, false, sizeof(HloStretch));
    int64_t index[HLO_MAX_RANK];
    for (int64_t i = 0; i < written_shape(scatter)->elements; i++)
        if (hlo_indexing_locate(&geometry, &arrays, i, index))
            append(written, (HloStretch){hlo_index_to_position(arrays.operand, index), 1});
    g_array_sort(written, by_start);
    for (unsigned i = 0; i < written->len; i++)
        append(stretches, g_array_index(written, HloStretch, i));
}

void hlo_update_list_stretches(const HloInstruction *instruction, HloLiteral *const *operands,
                               GArray *stretches) {
    bool is_fused = instruction->opcode == HLO_OP_FUSION;
    Update update = {is_fused ? instruction->called.at[0]->root : instruction, operands, is_fused};
    g_array_set_size(stretches, 0);
    if (update.instruction->opcode == HLO_OP_SCATTER)
        list_scatter(update, stretches);
    else if (written_shape(update.instruction)->elements > 0)
        list_slice(update, stretches);
}

// Arrays are told apart by their size alone, which also covers their reshaped views.
static bool holds_size(const HloShape *shape, GHashTable *sizes) {
    HLO_EACH (member, shape->members)
        if (holds_size(member, sizes))
            return true;
    return g_hash_table_contains(sizes, &shape->elements);
}

bool *hlo_module_find_updated(const HloModule *module) {
    g_autoptr(GHashTable) sizes = g_hash_table_new(g_int64_hash, g_int64_equal);
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions)
            if (hlo_is_partial_update(instruction))
                g_hash_table_add(sizes, (void *)&instruction->shape->elements);
    bool *updated = g_new0(bool, module->instruction_count);
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions)
            updated[instruction->id] =
                g_hash_table_size(sizes) > 0 && holds_size(instruction->shape, sizes);
    return updated;
}
