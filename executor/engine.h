// Running a module on either engine.
#pragma once

#include "executor/interpreter/machine.h"
#include "executor/jit/jit.h"

typedef enum { HLO_ENGINE_INTERPRETER, HLO_ENGINE_JIT } HloEngine;

// "interp" or "jit".
const char *hlo_engine_name(HloEngine engine);
bool hlo_engine_from_name(const char *name, HloEngine *engine, GError **error);

// The engine that is likely to give the results of `runs` runs sooner, compilation included. The
// module must verify.
HloEngine hlo_engine_choose(const HloModule *module, int runs);

// One whole run. `arguments` is as for hlo_machine_start, and `options` may be NULL.
HloLiteral *hlo_run(const HloModule *module, HloEngine engine, const GPtrArray *arguments,
                    const HloRunOptions *options, GError **error);

// The JIT's program in a form that can be observed: a machine for the optimized module, on which
// each fusion is one step of generated code. `*optimized` is the caller's, to free after the
// machine.
HloMachine *hlo_machine_new_compiled(const HloModule *module, const HloRunOptions *options,
                                     HloModule **optimized, GError **error);
