#include "executor/engine.h"

#include "executor/admit.h"
#include "executor/passes/pipeline.h"
#include "libgraph/cost.h"

const char *hlo_engine_name(HloEngine engine) {
    return engine == HLO_ENGINE_JIT ? "jit" : "interp";
}

bool hlo_engine_from_name(const char *name, HloEngine *engine, GError **error) {
    *engine = g_str_equal(name, "jit") ? HLO_ENGINE_JIT : HLO_ENGINE_INTERPRETER;
    return g_str_equal(name, hlo_engine_name(*engine)) ||
           hlo_fail(error, HLO_ERROR_INVALID,
                    "there is no engine '%s'; the engines are interp and jit", name);
}

// Rough costs in seconds, from the programs of docs/performance.md.
static const double START_JIT = 0.05, COMPILE_INSTRUCTION = 1.5e-4;
static const double INTERPRET_STEP = 8e-8, INTERPRET_BYTE = 2e-10;
static const double UNKNOWN_TRIP_COUNT = 1000;

static double times_called(const HloInstruction *caller) {
    if (caller->opcode != HLO_OP_WHILE)
        return 1;
    int64_t trips = hlo_loop_trip_count(caller);
    return trips >= 0 ? (double)trips : UNKNOWN_TRIP_COUNT;
}

// Library kernels take as long on both engines, so only what fusion saves is counted.
HloEngine hlo_engine_choose(const HloModule *module, int runs) {
    g_autofree double *saved = g_new0(double, module->computations.count);
    HLO_EACH (computation, module->computations)
        HLO_EACH (instruction, computation->instructions) {
            bool fuses = hlo_opcode_is_elementwise(instruction->opcode) ||
                         instruction->opcode == HLO_OP_BROADCAST;
            saved[computation->id] +=
                INTERPRET_STEP + (fuses ? INTERPRET_BYTE * (double)instruction->shape->bytes : 0);
            for (int i = 0; hlo_machine_enters(instruction) && i < instruction->called.count; i++)
                saved[computation->id] +=
                    times_called(instruction) * saved[instruction->called.at[i]->id];
        }
    double compilation = START_JIT + COMPILE_INSTRUCTION * module->instruction_count;
    return runs * saved[module->entry->id] > compilation ? HLO_ENGINE_JIT : HLO_ENGINE_INTERPRETER;
}

HloLiteral *hlo_run(const HloModule *module, HloEngine engine, const GPtrArray *arguments,
                    const HloRunOptions *options, GError **error) {
    if (engine == HLO_ENGINE_INTERPRETER)
        return hlo_interpret(module, arguments, options, NULL, error);
    g_autoptr(HloExecutable) executable = hlo_executable_new(module, options, error);
    return executable ? hlo_executable_run(executable, arguments, error) : NULL;
}

HloMachine *hlo_machine_new_compiled(const HloModule *module, const HloRunOptions *options,
                                     HloModule **optimized, GError **error) {
    HloRunOptions chosen = options ? *options : (HloRunOptions){0};
    chosen.compile_fusions = true;
    *optimized =
        hlo_admit(module, &chosen, error) ? hlo_module_optimize(module, NULL, error) : NULL;
    return *optimized ? hlo_machine_new(*optimized, &chosen, error) : NULL;
}
