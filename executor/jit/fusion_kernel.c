// One generated fusion as a kernel of the interpreter. This is how a compiled program is traced,
// stepped and compared: the same code runs on the same values, but each is an array of its own.
#include "executor/jit/executable-private.h"

#include "executor/passes/fusible-private.h"

typedef struct {
    HloArena *arena;
    const Backend *backend;
    LoopKernel *loops;
    Code *code;
    void **arrays;
} Compiled;

static void free_compiled(void *data) {
    Compiled *compiled = data;
    compiled->backend->free_code(compiled->code);
    hlo_arena_free(compiled->arena);
}

static Compiled *compile(const HloInstruction *fusion, bool fma, GError **error) {
    const Backend *backend = backend_load(error);
    if (!backend)
        return NULL;
    g_autoptr(HloArena) arena = hlo_arena_new();
    Compiled *compiled = HLO_NEW(arena, Compiled, 1);
    compiled->backend = backend;
    compiled->loops = lower_fusion(arena, fusion, backend->lanes);
    compiled->arrays = HLO_NEW(arena, void *, compiled->loops->array_count);
    if (!(compiled->code =
              backend->compile((FunctionList){&(Function){compiled->loops}, 1}, fma, error)))
        return NULL;
    compiled->arena = g_steal_pointer(&arena);
    return compiled;
}

static bool fill(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                 HloLiteral *result, GError **error) {
    const HloInstruction *fusion = kernel->instruction;
    if (!kernel->state && !(kernel->state = compile(fusion, runtime->options.fma, error)))
        return false;
    Compiled *compiled = kernel->state;
    void **next = compiled->arrays;
    for (int i = 0; i < fusion->operands.count; i++) {
        if (!hlo_literal_fits(operands[i], fusion->called.at[0]->parameters.at[i]->shape))
            return hlo_instruction_fail(fusion, error, HLO_ERROR_INVALID,
                                        "operand %d is smaller than its static shape", i);
        *next++ = operands[i]->data;
    }
    HLO_EACH (member, result->members)
        *next++ = member->data;
    if (result->type != HLO_TUPLE)
        *next = result->data;
    int updated = compiled->loops->updated;
    if (updated >= 0 && result->data != operands[updated]->data)
        memcpy(result->data, operands[updated]->data, fusion->shape->bytes);
    kernel_launch(compiled->loops, runtime, compiled->arrays);
    return true;
}

bool hlo_jit_generates(const HloInstruction *fusion) {
    return is_generated_fusion(fusion);
}

void hlo_jit_select_fusion(HloKernel *kernel, const HloInstruction *fusion) {
    *kernel = (HloKernel){fusion, fill, .library = "LLVM", .free_state = free_compiled};
    // An update whose array nothing else in the fusion reads may work in place.
    const HloInstruction *root = fusion->called.at[0]->root;
    if (root->opcode != HLO_OP_DYNAMIC_UPDATE_SLICE)
        return;
    const HloInstruction *updated = hlo_operand(root, 0);
    if (updated->users.count == 1 && hlo_operand(root, 1) != updated &&
        updated->parameter_number < 32)
        kernel->overwrites = 1U << updated->parameter_number;
}
