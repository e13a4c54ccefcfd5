// A computation's *fingerprint* covers what its root computes, and no names, order or layouts that
// do not count. A stage with the fingerprint of the one before has its results. In any other, a
// costly step is looked up by its operation and the bits of its operands, which most passes leave
// alone even where they rewrite all that leads there.
#include "debugger/bisect/memo-private.h"

#include "libgraph/base/hash.h"
#include "libgraph/calls/targets.h"
#include "libgraph/semantics/topology.h"
#include "libgraph/text.h"
#include "libgraph/verify.h"

enum { MOST_BYTES_KEPT = 1 << 30 };

struct Memo {
    HloExperiment *experiment;
    uint64_t fingerprint; // of the latest stage, whose results these are
    GPtrArray *results;
    GHashTable *earlier, *latest; // values by key: of the stage before, and of the one that runs

    // Of the stage that runs.
    uint64_t *operations; // by instruction id
    uint64_t *keys;       // likewise: of the step that is being computed, or 0
    int64_t bytes_kept;
};

static GHashTable *values_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hlo_literal_unref);
}

Memo *memo_new(HloExperiment *experiment) {
    Memo *memo = g_new(Memo, 1);
    *memo = (Memo){experiment, .earlier = values_new(), .latest = values_new()};
    return memo;
}

void memo_free(Memo *memo) {
    g_clear_pointer(&memo->results, g_ptr_array_unref);
    g_hash_table_unref(memo->earlier);
    g_hash_table_unref(memo->latest);
    g_free(memo);
}

// ---- Fingerprints

static uint64_t mix_layout(uint64_t hash, const HloShape *shape) {
    g_autoptr(GString) text = g_string_new(NULL);
    hlo_print_shape(text, shape, HLO_PRINT_DEFAULT);
    return hlo_hash_bytes(hash, text->str, text->len);
}

// Of an instruction apart from its operands.
static uint64_t hash_operation(const HloInstruction *instruction, const uint64_t *fingerprints) {
    uint64_t hash = hlo_operation_hash(instruction);
    HLO_EACH (callee, instruction->called)
        hash = hlo_hash_mix(hash, fingerprints[callee->id]);
    if (instruction->opcode != HLO_OP_BITCAST && instruction->opcode != HLO_OP_CUSTOM_CALL)
        return hash;
    HLO_EACH (operand, instruction->operands)
        hash = mix_layout(hash, operand->shape);
    return mix_layout(hash, instruction->shape);
}

// Fills `operations`, and returns the entry's fingerprint.
static uint64_t take_fingerprints(const HloModule *module, uint64_t *operations) {
    g_autofree uint64_t *fingerprints = g_new(uint64_t, module->computations.count);
    g_autofree uint64_t *values = g_new(uint64_t, module->instruction_count);
    HLO_EACH (computation, module->computations) {
        HLO_EACH (instruction, computation->instructions) {
            uint64_t hash = operations[instruction->id] = hash_operation(instruction, fingerprints);
            HLO_EACH (operand, instruction->operands)
                hash = hlo_hash_mix(hash, values[operand->id]);
            values[instruction->id] = hash;
        }
        fingerprints[computation->id] = values[computation->root->id];
    }
    return fingerprints[module->entry->id];
}

static bool depends_only_on_operands(const HloInstruction *instruction) {
    bool is_elided = instruction->opcode == HLO_OP_CONSTANT && !instruction->literal;
    bool is_foreign = instruction->opcode == HLO_OP_CUSTOM_CALL && hlo_call_is_foreign(instruction);
    return !is_elided && !is_foreign && instruction->opcode != HLO_OP_RNG &&
           !hlo_instruction_has_side_effect(instruction);
}

// Which multiply-adds are contracted depends on more than an instruction's operands.
static bool can_remember(const Memo *memo, const HloModule *module) {
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions)
            if (!depends_only_on_operands(instruction))
                return false;
    return memo->experiment->run.arithmetic == HLO_ARITHMETIC_AS_WRITTEN &&
           hlo_module_device_count(module) == 1 && hlo_module_verify_runnable(module, NULL) &&
           hlo_module_verify_attributes(module, NULL, NULL);
}

// ---- Costly steps

static bool is_costly(const HloStep *step) {
    if (hlo_step_is_in_loop(step))
        return false;
    HloOpcode opcode = hlo_opcode_like(step->instruction);
    return opcode == HLO_OP_WHILE || opcode == HLO_OP_SORT ||
           hlo_opcode_class(opcode) == HLO_CLASS_ALGEBRA;
}

static bool recall(void *data, const HloStep *step, HloLiteral *const *operands,
                   HloLiteral **substitute, GError **error) {
    Memo *memo = data;
    if (!is_costly(step))
        return true;
    uint64_t key = memo->operations[step->instruction->id];
    for (int place = 0; place < step->instruction->operands.count; place++)
        key = hlo_hash_mix(key, hlo_literal_hash(operands[place]));
    memo->keys[step->instruction->id] = key;
    HloLiteral *known = g_hash_table_lookup(memo->earlier, GSIZE_TO_POINTER(key));
    if (known)
        *substitute = hlo_literal_ref(known);
    return true;
}

static HloVerdict remember(void *data, const HloStep *step, HloLiteral *value, GError **error) {
    Memo *memo = data;
    uint64_t key = memo->keys[step->instruction->id];
    memo->keys[step->instruction->id] = 0;
    if (key != 0 && memo->bytes_kept + hlo_literal_bytes(value) <= MOST_BYTES_KEPT) {
        memo->bytes_kept += hlo_literal_bytes(value);
        g_hash_table_insert(memo->latest, GSIZE_TO_POINTER(key), hlo_literal_ref(value));
    }
    return HLO_GO_ON;
}

static GPtrArray *interpret(Memo *memo, const HloModule *module, GError **error) {
    g_autofree uint64_t *keys = memo->keys = g_new0(uint64_t, module->instruction_count);
    g_hash_table_unref(memo->earlier);
    memo->earlier = memo->latest;
    memo->latest = values_new();
    memo->bytes_kept = 0;
    g_autoptr(HloLiteral) result =
        hlo_interpret(module, memo->experiment->arguments, &memo->experiment->run,
                      &(HloObserver){recall, remember, memo}, error);
    if (!result)
        return NULL;
    return hlo_literal_arrays(result);
}

HloJudge *memo_judge_stage(Memo *memo, const HloModule *module, GError **error) {
    HloExperiment *experiment = memo->experiment;
    if (!can_remember(memo, module))
        return hlo_judge_new_from_run(experiment, module, error);
    g_autofree uint64_t *operations = memo->operations = g_new(uint64_t, module->instruction_count);
    uint64_t fingerprint = take_fingerprints(module, operations);
    if (!memo->results || fingerprint != memo->fingerprint) {
        g_clear_pointer(&memo->results, g_ptr_array_unref);
        memo->fingerprint = fingerprint;
        memo->results =
            experiment->engine == HLO_ENGINE_INTERPRETER
                ? interpret(memo, module, error)
                : hlo_experiment_run(experiment, module, HLO_ARITHMETIC_AS_WRITTEN, error);
    }
    return memo->results ? hlo_judge_new(experiment, module, memo->results) : NULL;
}
