// Chooses what a sketch keeps within its room: the values that a walk back from a NaN is likely to
// ask for, masks of NaNs, and checkpoints from which a replay gives all else.
#pragma once

#include "executor/interpreter/machine.h"
#include "executor/trace/sketch-private.h"
#include "executor/trace/window-private.h"

// Work is counted in elements made.
enum { STEP_WORK = 256 };

typedef struct {
    Sketch *sketch;
    int64_t work, checkpoint_due; // the sketcher counts the first
    int64_t checkpoint_work;
    int64_t value_room, mask_room, checkpoint_room;
    bool *updated;    // see hlo_module_find_updated
    GHashTable *held; // the arrays that the sketch has paid for
    Window *recent;
    int preludes, products_wanted;
} Keeper;

#pragma GCC visibility push(hidden)

void keeper_init(Keeper *keeper, Sketch *sketch);
void keeper_clear(Keeper *keeper);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keeper, keeper_clear)

// For a step that computes. `read` counts what is not finite in its operands.
void keeper_see_operands(Keeper *keeper, const HloStep *step, HloLiteral *const *operands,
                         NonFinite read);
void keeper_see_value(Keeper *keeper, const HloStep *step, HloLiteral *value, bool may_be_birth);
// Whatever room is left.
void keeper_keep(Keeper *keeper, int64_t step, HloLiteral *value);
// One of the sketch's masks, or NULL where there is no room.
const HloLiteral *keeper_keep_mask(Keeper *keeper, const HloLiteral *value);
// If there is room. It also sets when the next is due.
void keeper_take_checkpoint(Keeper *keeper, HloMachine *machine);

#pragma GCC visibility pop
