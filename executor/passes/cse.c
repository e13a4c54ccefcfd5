// Replaces an instruction by an earlier one that does the same to the same operands.
#include "executor/passes/passes-private.h"

#include "libgraph/base/hash.h"

typedef struct {
    const Roles *roles;
    GHashTable *seen;
} Search;

static unsigned hash_instruction(const void *key) {
    const HloInstruction *instruction = key;
    uint64_t hash = hlo_operation_hash(instruction);
    HLO_EACH (operand, instruction->operands)
        hash = hlo_hash_mix(hash, operand->id);
    return (unsigned)hash;
}

static int same_instruction(const void *first, const void *second) {
    const HloInstruction *a = first, *b = second;
    for (int i = 0; a->operands.count == b->operands.count && i < a->operands.count; i++)
        if (hlo_operand(a, i) != hlo_operand(b, i))
            return false;
    return operations_equivalent(a, b);
}

static HloInstruction *find_earlier(HloInstruction *instruction, void *data) {
    Search *search = data;
    if (roles_has_effect(search->roles, instruction) || instruction->shape->type == HLO_TOKEN)
        return NULL;
    HloInstruction *earlier = g_hash_table_lookup(search->seen, instruction);
    if (!earlier)
        g_hash_table_add(search->seen, instruction);
    return earlier;
}

bool pass_cse(HloModule *module, GError **error) {
    g_auto(Roles) roles = roles_find(module);
    HLO_EACH (computation, module->computations) {
        if (!roles.is_stepped[computation->id])
            continue;
        g_autoptr(GHashTable) seen = g_hash_table_new(hash_instruction, same_instruction);
        rewrite_computation(computation, &roles, find_earlier, &(Search){&roles, seen});
    }
    return true;
}
