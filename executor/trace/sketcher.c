// The observer that sketches a run. It writes a row for each step, and counts each new array's NaNs
// and infinities once.
#include "executor/trace/keeper-private.h"
#include "executor/trace/recorder.h"
#include "executor/trace/trace-private.h"
#include "libgraph/semantics/update.h"

enum { PROGRESS_WORK = 1 << 20 };

// An activation that is in the sketch.
typedef struct {
    int64_t first_step;
    int32_t frame;
} Level;

typedef struct {
    Level levels[HLO_MAX_CALL_DEPTH + 1];
    int depth;
} Stack;

typedef struct {
    Sketch *sketch;
    const bool *external;
    bool has_dynamic, write_failed;
    const HloProgress *progress;
    Stack *stacks; // by device

    // By value, a NonFinite for those that are not finite. Each new value replaces its address's
    // entry.
    GHashTable *counts;
    // Of the step that is being made:
    NonFinite read;      // in its operands
    GArray *written;     // of HloStretch, for a partial update
    HloStatistics stays; // what such an update leaves as it was

    Keeper *keeper;
    int64_t progress_due;
} Sketcher;

// ---- Counts

static NonFinite narrow(HloStatistics counts) {
    return (NonFinite){(uint32_t)CLAMP(counts.nans, 0, UINT32_MAX),
                       (uint32_t)CLAMP(counts.infinities, 0, UINT32_MAX)};
}

static void add_counts(HloStatistics *total, HloStatistics part, int sign) {
    total->nans += sign * part.nans;
    total->infinities += sign * part.infinities;
}

static HloStatistics known_counts(const Sketcher *sketcher, const HloLiteral *value) {
    uint64_t entry = g_hash_table_size(sketcher->counts) == 0
                         ? 0
                         : GPOINTER_TO_SIZE(g_hash_table_lookup(sketcher->counts, value));
    return (HloStatistics){.nans = (uint32_t)entry, .infinities = (uint32_t)(entry >> 32)};
}

static HloStatistics note_counts(Sketcher *sketcher, HloLiteral *value, HloStatistics counts) {
    NonFinite narrowed = narrow(counts);
    uint64_t entry = narrowed.nans | (uint64_t)narrowed.infinities << 32;
    if (entry)
        g_hash_table_insert(sketcher->counts, value, GSIZE_TO_POINTER(entry));
    else if (g_hash_table_size(sketcher->counts) > 0)
        g_hash_table_remove(sketcher->counts, value);
    return counts;
}

static HloStatistics count_anew(Sketcher *sketcher, HloLiteral *value) {
    HloStatistics total = hlo_count_non_finite(value, 0, value->elements);
    sketcher->keeper->work += value->elements;
    HLO_EACH (member, value->members)
        add_counts(&total, count_anew(sketcher, member), +1);
    return note_counts(sketcher, value, total);
}

static HloStatistics count_tuple(Sketcher *sketcher, HloLiteral *tuple) {
    HloStatistics total = {0};
    HLO_EACH (member, tuple->members)
        add_counts(&total, known_counts(sketcher, member), +1);
    return note_counts(sketcher, tuple, total);
}

static void count_written(Sketcher *sketcher, const HloLiteral *array, int sign) {
    for (unsigned i = 0; i < sketcher->written->len; i++) {
        HloStretch stretch = g_array_index(sketcher->written, HloStretch, i);
        add_counts(&sketcher->stays, hlo_count_non_finite(array, stretch.start, stretch.count),
                   sign);
    }
}

// Whether its arrays are the very ones that earlier steps gave.
static bool passes_on(const Sketcher *sketcher, const HloStep *step) {
    switch (step->instruction->opcode) {
    case HLO_OP_PARAMETER: return step->frame_count > 1;
    case HLO_OP_CONSTANT:
        return step->instruction->literal &&
               sketch_track(sketcher->sketch, step->device, step->instruction)->count > 0;
    case HLO_OP_CALL:
    case HLO_OP_CONDITIONAL:
    case HLO_OP_FUSION:
    case HLO_OP_GET_TUPLE_ELEMENT:
    case HLO_OP_OPT_BARRIER:
    case HLO_OP_TUPLE:
    case HLO_OP_WHILE: return true;
    default: return false;
    }
}

static bool only_moves(const HloInstruction *instruction) {
    HloOpcode opcode = instruction->opcode;
    return hlo_opcode_class(opcode) == HLO_CLASS_MOVEMENT && opcode != HLO_OP_SCATTER &&
           opcode != HLO_OP_BITCAST && opcode != HLO_OP_BITCAST_CONVERT &&
           hlo_shape_is_array(instruction->shape);
}

static bool is_clean(NonFinite counts) {
    return counts.nans == 0 && counts.infinities == 0;
}

static HloStatistics count_step(Sketcher *sketcher, const HloStep *step, HloLiteral *value) {
    if (sketcher->has_dynamic) // a value may then be padded or cut wherever it is passed on
        return count_anew(sketcher, value);
    if (step->instruction->opcode == HLO_OP_TUPLE)
        return count_tuple(sketcher, value);
    if (passes_on(sketcher, step))
        return known_counts(sketcher, value);
    if (only_moves(step->instruction) && is_clean(sketcher->read))
        return note_counts(sketcher, value, (HloStatistics){0});
    if (!hlo_is_partial_update(step->instruction))
        return count_anew(sketcher, value);
    count_written(sketcher, value, +1);
    return note_counts(sketcher, value, sketcher->stays);
}

// ---- Rows

static bool write_new_frames(Sketcher *sketcher, const HloStep *step, GError **error) {
    Stack *stack = &sketcher->stacks[step->device];
    Ledger *frames = sketcher->sketch->frames;
    for (int depth = 0; depth < step->frame_count; depth++) {
        const HloFrame *frame = &step->frames[depth];
        Level *level = &stack->levels[depth];
        if (depth < stack->depth && level->first_step == frame->first_step)
            continue;
        if (ledger_count(frames) == INT32_MAX)
            return hlo_fail(error, HLO_ERROR_LIMIT, "the run makes too many calls to be followed");
        *level = (Level){frame->first_step, (int32_t)ledger_count(frames)};
        SketchFrame *record = ledger_append(frames, error);
        if (!record)
            return false;
        *record = (SketchFrame){frame->first_step,
                                frame->iteration,
                                depth ? level[-1].frame : -1,
                                depth ? frame->caller->id : -1,
                                depth,
                                step->device};
    }
    stack->depth = step->frame_count;
    return true;
}

// Of an array that is partly NaN, a walk needs to know only where. NULL for any other.
static const HloLiteral *keep_mask(Sketcher *sketcher, const HloStep *step, const HloLiteral *value,
                                   HloStatistics counts) {
    if (counts.nans == 0 || counts.nans >= value->elements || passes_on(sketcher, step) ||
        hlo_is_partial_update(step->instruction))
        return NULL;
    return keeper_keep_mask(sketcher->keeper, value);
}

static bool write_row(Sketcher *sketcher, const HloStep *step, const HloLiteral *value,
                      HloStatistics counts, GError **error) {
    SketchRow *row = ledger_append(sketcher->sketch->rows, error);
    if (!row)
        return false;
    SketchTrack *track = sketch_track(sketcher->sketch, step->device, step->instruction);
    *row = (SketchRow){step->instruction->id,
                       sketcher->stacks[step->device].levels[step->frame_count - 1].frame,
                       track->count > 0 ? track->latest : HLO_NO_STEP, .counts = narrow(counts),
                       .mask = keep_mask(sketcher, step, value, counts)};
    if (sketch_holds_in_row(step->instruction->shape))
        memcpy(&row->scalar, value->data, hlo_type_bytes(value->type));
    track->latest = step->number;
    if (++track->count % MILESTONE_STEPS == 0) {
        if (!track->milestones)
            track->milestones = g_array_new(false, false, sizeof(int64_t));
        g_array_append_val(track->milestones, step->number);
    }
    return true;
}

// ---- The run

static bool before_step(void *data, const HloStep *step, HloLiteral *const *operands,
                        HloLiteral **substitute, GError **error) {
    Sketcher *sketcher = data;
    const HloInstruction *instruction = step->instruction;
    sketcher->read = (NonFinite){0};
    if (passes_on(sketcher, step))
        return true;
    HloStatistics read = {0};
    for (int i = 0; i < instruction->operands.count; i++)
        add_counts(&read, known_counts(sketcher, operands[i]), +1);
    sketcher->read = narrow(read);
    if (!only_moves(instruction))
        keeper_see_operands(sketcher->keeper, step, operands, sketcher->read);
    if (hlo_is_partial_update(instruction)) {
        hlo_update_list_stretches(instruction, operands, sketcher->written);
        sketcher->stays = known_counts(sketcher, operands[0]);
        if (sketcher->stays.nans > 0 || sketcher->stays.infinities > 0)
            count_written(sketcher, operands[0], -1);
    }
    return true;
}

static HloVerdict after_step(void *data, const HloStep *step, HloLiteral *value, GError **error) {
    Sketcher *sketcher = data;
    const HloInstruction *instruction = step->instruction;
    HloStatistics counts = count_step(sketcher, step, value);
    bool may_be_birth = is_clean(sketcher->read)
                            ? !is_clean(narrow(counts)) && !passes_on(sketcher, step)
                            : sketcher->read.infinities > 0 && counts.nans > 0;
    if (sketcher->external[instruction->id] ||
        (step->frame_count == 1 && hlo_instruction_is_root(instruction)))
        keeper_keep(sketcher->keeper, step->number, value);
    keeper_see_value(sketcher->keeper, step, value, may_be_birth);
    sketcher->write_failed = !write_new_frames(sketcher, step, error) ||
                             !write_row(sketcher, step, value, counts, error);
    if (sketcher->write_failed)
        return HLO_ABORT;
    sketcher->keeper->work += STEP_WORK;
    if (sketcher->keeper->work >= sketcher->progress_due) {
        sketcher->progress_due = sketcher->keeper->work + PROGRESS_WORK;
        if (!hlo_progress_update(sketcher->progress, step->number + 1, 0, error))
            return HLO_ABORT;
    }
    return sketcher->keeper->work >= sketcher->keeper->checkpoint_due ? HLO_PAUSE : HLO_GO_ON;
}

// False where the sketch could not be written; the run's own error goes in `failure`.
static bool sketch_run(HloTrace *trace, HloMachine *machine, const HloProgress *progress,
                       GError **failure) {
    Sketch *sketch = trace->sketch;
    g_autofree Stack *stacks = g_new0(Stack, sketch->device_count);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) written = g_array_new(false, false, sizeof(HloStretch));
    g_auto(Keeper) keeper;
    keeper_init(&keeper, sketch);
    Sketcher sketcher = {
        .sketch = sketch,
        .external = trace->external,
        .progress = progress,
        .stacks = stacks,
        .counts = counts,
        .written = written,
        .keeper = &keeper,
    };
    for (int id = 0; id < sketch->module->instruction_count; id++)
        sketcher.has_dynamic |= sketch->instructions[id]->shape->has_dynamic;
    HloObserver observer = {before_step, after_step, &sketcher};
    while (hlo_machine_resume(machine, &observer, failure) && !hlo_machine_result(machine))
        keeper_take_checkpoint(&keeper, machine);
    return !sketcher.write_failed;
}

HloTrace *hlo_trace_new_sketch(const HloModule *module, const GPtrArray *arguments,
                               const HloRunOptions *options, const HloProgress *progress,
                               GError **error) {
    g_autoptr(HloTrace) trace = trace_new_empty();
    if (options)
        trace->options = *options;
    trace->options.fusion_compiler = NULL;
    if (!hlo_arithmetic_rewrite(module, trace->options.arithmetic, &trace->own_module, error))
        return NULL;
    module = trace->own_module ?: module;
    g_autoptr(HloMachine) machine = hlo_machine_new(module, &trace->options, error);
    if (!machine || !hlo_machine_start(machine, arguments, error))
        return NULL;
    g_autofree bool *external = header_find_external(module);
    trace->external = hlo_arena_copy(trace->arena, external, module->instruction_count);
    trace->sketch = sketch_new(module, hlo_machine_device_count(machine), arguments);
    g_autoptr(GError) failure = NULL;
    if (!sketch_run(trace, machine, progress, &failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    trace->info = (HloTraceInfo){
        .module = module,
        .step_count = ledger_count(trace->sketch->rows),
        .device_count = trace->sketch->device_count,
        .state = trace_state_after(failure),
        .failure = failure ? hlo_arena_strdup(trace->arena, failure->message) : NULL,
        .budget = HLO_DEFAULT_TRACE_BUDGET,
        .arithmetic = trace->options.arithmetic,
    };
    if (trace->info.device_count > 1)
        trace->topology = hlo_topology_new(module, NULL);
    trace->same_edition = true;
    trace->options.supplied = trace->external;
    trace->options.cancelled = NULL;
    return g_steal_pointer(&trace);
}
