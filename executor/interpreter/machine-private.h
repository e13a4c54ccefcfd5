#pragma once

#include "executor/arithmetic/factors-private.h"
#include "executor/interpreter/chain-private.h"
#include "executor/interpreter/machine.h"
#include "executor/kernels/kernel-private.h"
#include "libgraph/semantics/topology.h"

// Ids of instructions.
typedef struct {
    int *at;
    int count;
} Slots;

// An instruction at its place in the order of execution, with all that a step needs at hand.
typedef struct {
    HloKernel kernel; // without a function where the machine does the work itself
    enum { RUNS_KERNEL, IS_PARAMETER, ENTERS, MEETS } role;
    int id;
    Slots operands;
    Slots expired;     // the operands whose last use this is
    unsigned expiring; // the same, as a bit for each place
    bool is_unused, has_effect;
    // While nobody watches:
    bool may_stay_scalar, may_join_chain;
    const struct Collective *reduction; // that alone reads the value; see devices/folding.c
} Operation;

// How to run one computation.
typedef struct {
    Operation *at;
    int count;
    HloLiteral **operands; // room for those of any one instruction
} Plan;

// The machine's side of an HloFrame.
typedef struct {
    Plan *plan;
    int position;        // of the next operation, or of the one that called the frame above
    HloLiteral *carried; // a loop's state while its condition runs; an async-start's operands
} Cursor;

enum { NEVER_RELEASED = INT_MAX, MAX_FRAMES = HLO_MAX_CALL_DEPTH + 1 };

// HLO has no recursion, so on each device an instruction has at most one live value.
typedef struct {
    int number;
    HloLiteral **values; // by id
    HloFrame frames[MAX_FRAMES];
    Cursor cursors[MAX_FRAMES];
    int depth;

    // See devices/devices-private.h.
    HloLiteral *given; // the value of its next step, where that has been computed already
    bool has_turn;     // in this round, and has yet to take it
    bool is_waiting;   // for other devices
} Device;

struct HloMachine {
    const HloModule *module;
    HloModule *rewritten; // the same, where the arithmetic made it a copy of the caller's
    Factors *factors;
    HloRuntime runtime;
    HloArena *arena;
    Chain *chain;     // NULL where no step may join one
    void *fusions;    // the code of the options' `fusion_compiler`, or NULL
    Plan *plans;      // by computation id; empty for one that no run reaches
    int *positions;   // in its plan
    int *last_uses;   // the position after which the value is released
    bool has_dynamic; // a value may then have to be padded on its way into or out of a callee

    HloTopology *topology;
    struct {
        Device **at;
        int count;
    } devices;
    Device *device; // whose turn it is
    GArray *messages, *disagreements;
    int64_t step_count;
    HloLiteral *result;
};

#pragma GCC visibility push(hidden)

bool machine_make_plans(HloMachine *machine, GError **error);
// Drops the frames and all their values.
void machine_reset(HloMachine *machine);
// Moves the current device on: by a step, or into or out of a computation.
HloVerdict machine_advance(HloMachine *machine, const HloObserver *observer, GError **error);
// On the current device. The callee's parameters get their values separately.
void machine_push_frame(HloMachine *machine, const HloComputation *computation,
                        const HloInstruction *caller, int64_t iteration);

#pragma GCC visibility pop
