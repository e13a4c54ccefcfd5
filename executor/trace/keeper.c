#include "executor/trace/keeper-private.h"

#include "executor/trace/recorder.h"
#include "libgraph/semantics/update.h"

enum {
    VALUE_ROOM = HLO_DEFAULT_TRACE_BUDGET / 4,
    MASK_ROOM = HLO_DEFAULT_TRACE_BUDGET / 8,
    CHECKPOINT_ROOM = HLO_DEFAULT_TRACE_BUDGET / 4,
    RECENT_BYTES = HLO_DEFAULT_TRACE_BUDGET / 16,
    SMALL_VALUE_BYTES = 32 << 10,
    LITERAL_BYTES = 192, // about what keeping a value takes, beside its data
    MOST_PRELUDES = 3,
    PRODUCTS_AFTER_A_BIRTH = 8,
    HEAVY_STEP_WORK = 8 * STEP_WORK,
    CHECKPOINT_WORK = 1 << 22,
    LONG_REPLAY_WORK = 4 * CHECKPOINT_WORK,
};

// ---- Room

// What holding the value would add to the sketch's memory.
static int64_t price_of(const Keeper *keeper, const HloLiteral *value) {
    if (g_hash_table_contains(keeper->held, value))
        return 0;
    int64_t bytes = LITERAL_BYTES + (value->owner ? price_of(keeper, value->owner)
                                                  : value->elements * hlo_type_bytes(value->type));
    HLO_EACH (member, value->members)
        bytes += price_of(keeper, member);
    return bytes;
}

static void hold(Keeper *keeper, HloLiteral *value) {
    if (!g_hash_table_add(keeper->held, value))
        return;
    if (value->owner)
        hold(keeper, value->owner);
    HLO_EACH (member, value->members)
        hold(keeper, member);
}

void keeper_init(Keeper *keeper, Sketch *sketch) {
    *keeper = (Keeper){
        .sketch = sketch,
        .checkpoint_due = CHECKPOINT_WORK,
        .value_room = VALUE_ROOM,
        .mask_room = MASK_ROOM,
        .checkpoint_room = CHECKPOINT_ROOM,
        .updated = hlo_module_find_updated(sketch->module),
        .held = g_hash_table_new(NULL, NULL),
        .recent = window_new(RECENT_BYTES),
    };
    for (unsigned i = 0; i < sketch->arguments->len; i++) {
        hold(keeper, sketch->arguments->pdata[i]);
        // A run with larger arguments has more to keep, and may take more.
        keeper->value_room += hlo_literal_bytes(sketch->arguments->pdata[i]) / 2;
        keeper->mask_room += hlo_literal_bytes(sketch->arguments->pdata[i]) / 2;
    }
}

void keeper_clear(Keeper *keeper) {
    g_free(keeper->updated);
    g_hash_table_unref(keeper->held);
    window_free(keeper->recent);
}

void keeper_keep(Keeper *keeper, int64_t step, HloLiteral *value) {
    g_hash_table_insert(keeper->sketch->values, GSIZE_TO_POINTER(step), hlo_literal_ref(value));
}

static void keep_if_room(Keeper *keeper, int64_t step, HloLiteral *value) {
    int64_t price = LITERAL_BYTES + price_of(keeper, value);
    if (price > keeper->value_room)
        return;
    keeper->value_room -= price;
    hold(keeper, value);
    keeper_keep(keeper, step, value);
}

// To hold an array that is updated in place would make the run copy it.
static bool may_keep(const Keeper *keeper, const HloInstruction *instruction) {
    return keeper->value_room > 0 && !keeper->updated[instruction->id] &&
           !sketch_holds_in_row(instruction->shape);
}

// ---- Preludes. A birth is explained by the steps just before it, and shows only once they are
// over. So where a replay would be long, and steps are few, recent values stay at hand.

static bool wants_recent(const Keeper *keeper, const HloStep *step) {
    return keeper->preludes < MOST_PRELUDES && keeper->work >= step->number * HEAVY_STEP_WORK &&
           keeper->work - keeper->checkpoint_work >= LONG_REPLAY_WORK;
}

static void note_recent(Keeper *keeper, int64_t step, HloLiteral *value) {
    if (g_hash_table_contains(keeper->held, value))
        keep_if_room(keeper, step, value);
    else if (hlo_literal_bytes(value) <= RECENT_BYTES)
        window_add(keeper->recent, step, value);
}

static void keep_prelude(Keeper *keeper) {
    int64_t step;
    HloLiteral *value = window_take_oldest(keeper->recent, &step);
    if (!value)
        return;
    keeper->preludes++;
    keeper->products_wanted = PRODUCTS_AFTER_A_BIRTH;
    for (; value; value = window_take_oldest(keeper->recent, &step)) {
        keep_if_room(keeper, step, value);
        hlo_literal_unref(value);
    }
}

// ---- Steps

// How many, from the first. A walk reads a select's predicate to choose, and all the operands where
// an infinity may make a NaN. A hint looks for a 0 in the first products that a NaN goes through.
static int count_telling_operands(Keeper *keeper, const HloInstruction *instruction,
                                  NonFinite read) {
    HloOpcode opcode = instruction->opcode;
    if (read.nans == 0 && read.infinities == 0)
        return 0;
    if (opcode == HLO_OP_SELECT)
        return 1;
    bool is_early_product =
        (opcode == HLO_OP_MULTIPLY || opcode == HLO_OP_DIVIDE) && keeper->products_wanted > 0;
    keeper->products_wanted -= is_early_product;
    return read.infinities > 0 || is_early_product ? instruction->operands.count : 0;
}

void keeper_see_operands(Keeper *keeper, const HloStep *step, HloLiteral *const *operands,
                         NonFinite read) {
    int telling = count_telling_operands(keeper, step->instruction, read);
    int count = wants_recent(keeper, step) ? step->instruction->operands.count : telling;
    for (int i = 0; i < count; i++) {
        const HloInstruction *operand = hlo_operand(step->instruction, i);
        if (!may_keep(keeper, operand))
            continue;
        int64_t made = sketch_track(keeper->sketch, step->device, operand)->latest;
        if (i < telling)
            keep_if_room(keeper, made, operands[i]);
        else
            note_recent(keeper, made, operands[i]);
    }
}

void keeper_see_value(Keeper *keeper, const HloStep *step, HloLiteral *value, bool may_be_birth) {
    const HloInstruction *instruction = step->instruction;
    if (may_be_birth && instruction->opcode != HLO_OP_CONSTANT)
        keep_prelude(keeper);
    bool is_small = value->type != HLO_TUPLE && instruction->shape->bytes <= SMALL_VALUE_BYTES;
    if (!(may_be_birth || is_small) || !may_keep(keeper, instruction))
        return;
    if (may_be_birth || !hlo_step_is_in_loop(step))
        keep_if_room(keeper, step->number, value);
    else if (wants_recent(keeper, step))
        note_recent(keeper, step->number, value);
}

const HloLiteral *keeper_keep_mask(Keeper *keeper, const HloLiteral *value) {
    if (value->elements > keeper->mask_room)
        return NULL;
    g_autoptr(HloLiteral) mask = hlo_nan_mask(value);
    const HloLiteral *known = g_hash_table_lookup(keeper->sketch->masks, mask);
    if (known)
        return known;
    keeper->mask_room -= LITERAL_BYTES + mask->elements;
    g_hash_table_add(keeper->sketch->masks, mask);
    return g_steal_pointer(&mask);
}

// Holding a state makes the run copy what it would have overwritten, so a large one is taken
// seldom. Checkpoints also thin out as their room fills.
void keeper_take_checkpoint(Keeper *keeper, HloMachine *machine) {
    g_autoptr(HloLiteral) state = hlo_machine_save(machine);
    int64_t price = price_of(keeper, state);
    if (price <= keeper->checkpoint_room) {
        keeper->checkpoint_room -= price;
        keeper->checkpoint_work = keeper->work;
        hold(keeper, state);
        SketchCheckpoint checkpoint = {hlo_machine_step_count(machine), g_steal_pointer(&state)};
        g_array_append_val(keeper->sketch->checkpoints, checkpoint);
    }
    double left = MAX((double)keeper->checkpoint_room / CHECKPOINT_ROOM, 0.01);
    keeper->checkpoint_due =
        keeper->work + (int64_t)((double)MAX(CHECKPOINT_WORK, price) / (left * left));
}
