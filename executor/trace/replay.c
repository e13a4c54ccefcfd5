// The value of any step: from the file, or by running again from the nearest checkpoint.
//
// A trace from a machine of another edition has its steps in another order, and checkpoints that
// mean nothing to ours. Its replay starts at the arguments, and a Follower pairs the steps.
#include "executor/trace/trace-private.h"
#include "executor/trace/window-private.h"
#include "libgraph/semantics/update.h"

enum { WINDOW_BYTES = 64 << 20 };

struct Replay {
    Follower follower;
    HloMachine *machine;
    bool paused; // the machine is inside the run, and can go on
    Window *window;
    bool *unwanted; // by id: the window takes its value only where that is the target

    int64_t target;
    const HloProgress *progress;
};

static bool check_shape(const HloTrace *trace, const HloTraceStep *step, HloLiteral **value,
                        GError **error) {
    if (!*value || hlo_literal_fits(*value, step->instruction->shape))
        return true;
    g_clear_pointer(value, hlo_literal_unref);
    return database_fail_damaged(trace->database, error, "a value does not fit its instruction");
}

bool trace_stored_value(HloTrace *trace, const HloTraceStep *step, HloLiteral **value,
                        GError **error) {
    if (trace->sketch)
        return sketch_kept_value(trace->sketch, step, value, error);
    *value = NULL;
    const HloShape *shape = step->instruction->shape;
    {
        g_auto(Query) row =
            query_begin(trace->database, "SELECT data FROM steps WHERE step = ? AND data NOT NULL",
                        HLO_INTS(step->number));
        if (query_next(&row)) {
            int64_t bytes;
            const void *data = query_blob(&row, 0, &bytes);
            if (bytes > 0 && bytes == shape->elements * hlo_type_bytes(shape->type))
                *value = hlo_literal_new_copy(shape->type, hlo_shape_dims(shape), data);
            if (*value && digest_hash_of(trace->database, *value) == step->hash)
                return true;
            g_clear_pointer(value, hlo_literal_unref);
            return database_fail_damaged(trace->database, error, "a value does not match its hash");
        }
        if (!query_check(&row, error))
            return false;
    }
    return tensors_load(trace->database, step->hash, value, error) &&
           check_shape(trace, step, value, error);
}

// The trace's number for a step that is about to give its value.
static bool follower_locate(const Follower *follower, const HloStep *step, int64_t *number,
                            GError **error) {
    *number = step->number;
    return !follower->next ||
           hlo_trace_next_step(follower->trace, step->instruction,
                               follower->next[step->instruction->id], number, error);
}

bool follower_supply(void *data, const HloStep *step, HloLiteral *const *operands,
                     HloLiteral **substitute, GError **error) {
    Follower *follower = data;
    HloTrace *trace = follower->trace;
    if (!trace->external[step->instruction->id])
        return true;
    int64_t number;
    HloTraceStep recorded;
    if (!follower_locate(follower, step, &number, error))
        return false;
    if (number != HLO_NO_STEP && (!hlo_trace_step(trace, number, &recorded, error) ||
                                  !trace_stored_value(trace, &recorded, substitute, error)))
        return false;
    if (!*substitute)
        return hlo_instruction_fail(step->instruction, error, HLO_ERROR_INVALID,
                                    "the trace lacks this value, which cannot be recomputed");
    if (follower->next)
        follower->next[step->instruction->id] = number + 1;
    return true;
}

static bool before_step(void *data, const HloStep *step, HloLiteral *const *operands,
                        HloLiteral **substitute, GError **error) {
    return follower_supply(&((Replay *)data)->follower, step, operands, substitute, error);
}

static HloVerdict after_step(void *data, const HloStep *step, HloLiteral *value, GError **error) {
    Replay *replay = data;
    Follower *follower = &replay->follower;
    int id = step->instruction->id;
    if (!hlo_progress_update(replay->progress, MIN(step->number, replay->target),
                             replay->target + 1, error))
        return HLO_ABORT;
    if (follower->trace->external[id]) // which is stored, and so never the target
        return HLO_GO_ON;
    int64_t number;
    if (!follower_locate(follower, step, &number, error))
        return HLO_ABORT;
    if (number == HLO_NO_STEP)
        return HLO_GO_ON;
    if (follower->next)
        follower->next[id] = number + 1;
    // An array that the window holds cannot be overwritten, so it takes only what it will keep.
    if (number == replay->target ||
        (number > replay->target - WINDOW_STEPS && !replay->unwanted[id]))
        window_add(replay->window, number, value);
    return number == replay->target ? HLO_PAUSE : HLO_GO_ON;
}

// A sketch has every lone element, and its walks read no tuple that is only passed on.
static bool *find_unwanted(const HloTrace *trace) {
    bool *unwanted = hlo_module_find_updated(trace->info.module);
    for (int id = 0; trace->sketch && id < trace->info.module->instruction_count; id++) {
        const HloInstruction *instruction = trace->sketch->instructions[id];
        bool passes_on = instruction->opcode == HLO_OP_TUPLE ||
                         instruction->opcode == HLO_OP_PARAMETER || hlo_machine_enters(instruction);
        unwanted[id] |= sketch_holds_in_row(instruction->shape) ||
                        (instruction->shape->type == HLO_TUPLE && passes_on);
    }
    return unwanted;
}

static Replay *replay_new(HloTrace *trace, GError **error) {
    const HloModule *module = trace->info.module;
    HloRunOptions options = trace->options;
    if (!trace->same_edition) // we might lack steps that the trace has
        options.fusion_compiler = NULL;
    HloMachine *machine = hlo_machine_new(module, &options, error);
    if (!machine)
        return NULL;
    Replay *replay = g_new0(Replay, 1);
    replay->follower.trace = trace;
    replay->follower.next = trace->same_edition ? NULL : g_new0(int64_t, module->instruction_count);
    replay->machine = machine;
    replay->window = window_new(WINDOW_BYTES);
    replay->unwanted = find_unwanted(trace);
    return replay;
}

void replay_free(Replay *replay) {
    if (!replay)
        return;
    hlo_machine_free(replay->machine);
    window_free(replay->window);
    g_free(replay->unwanted);
    g_free(replay->follower.next);
    g_free(replay);
}

static bool restart(Replay *replay, GError **error) {
    HloTrace *trace = replay->follower.trace;
    if (replay->follower.next)
        memset(replay->follower.next, 0, trace->info.module->instruction_count * sizeof(int64_t));
    g_autoptr(GPtrArray) arguments = hlo_trace_arguments(trace, error);
    return arguments && hlo_machine_start(replay->machine, arguments, error);
}

static bool restore(Replay *replay, int64_t checkpoint, GError **error) {
    const Sketch *sketch = replay->follower.trace->sketch;
    if (sketch)
        return hlo_machine_restore(replay->machine,
                                   sketch_find_checkpoint(sketch, checkpoint).state, error);
    Database *database = replay->follower.trace->database;
    int64_t hash = 0;
    g_autoptr(HloLiteral) state = NULL;
    if (!database_integer(database, "SELECT hash FROM checkpoints WHERE step = ?",
                          HLO_INTS(checkpoint), &hash, error) ||
        !tensors_load(database, hash, &state, error))
        return false;
    return (state && hlo_machine_restore(replay->machine, state, NULL) &&
            hlo_machine_step_count(replay->machine) == checkpoint) ||
           database_fail_damaged(database, error, "a checkpoint does not fit the module");
}

// Puts the machine as close before the step as it can be had.
static bool rewind_to(Replay *replay, const HloTraceStep *step, GError **error) {
    HloTrace *trace = replay->follower.trace;
    if (replay->follower.next)
        return (replay->paused && replay->follower.next[step->instruction->id] <= step->number) ||
               restart(replay, error);
    int64_t checkpoint = 0, at = hlo_machine_step_count(replay->machine);
    if (trace->sketch)
        checkpoint = sketch_find_checkpoint(trace->sketch, step->number).step;
    else if (!database_integer(trace->database, "SELECT max(step) FROM checkpoints WHERE step <= ?",
                               HLO_INTS(step->number), &checkpoint, error))
        return false;
    if (replay->paused && at >= checkpoint && at <= step->number)
        return true;
    return checkpoint > 0 ? restore(replay, checkpoint, error) : restart(replay, error);
}

static HloLiteral *recompute(HloTrace *trace, const HloTraceStep *step, const HloProgress *progress,
                             GError **error) {
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&trace->slow_lock);
    if (!trace->replay)
        trace->replay = replay_new(trace, error);
    if (!trace->replay)
        return NULL;
    Replay *replay = trace->replay;
    if (!window_find(replay->window, step->number)) {
        replay->target = step->number;
        replay->progress = progress;
        HloObserver observer = {before_step, after_step, replay};
        replay->paused =
            rewind_to(replay, step, error) && hlo_machine_resume(replay->machine, &observer, error);
        if (!replay->paused)
            return NULL;
    }
    HloLiteral *value = window_find(replay->window, step->number);
    if (value && hlo_literal_fits(value, step->instruction->shape))
        return hlo_literal_ref(value);
    hlo_fail(error, HLO_ERROR_INVALID,
             "%s: step %" PRId64 " cannot be recomputed, because the run goes another way here",
             trace->sketch ? trace->info.module->name : trace->database->name, step->number);
    return NULL;
}

HloLiteral *hlo_trace_value(HloTrace *trace, int64_t number, bool *differs,
                            const HloProgress *progress, GError **error) {
    if (differs)
        *differs = false;
    HloTraceStep step;
    HloLiteral *value = NULL;
    if (!hlo_trace_step(trace, number, &step, error) ||
        !trace_stored_value(trace, &step, &value, error) || value)
        return value;
    if (trace->external[step.instruction->id]) {
        database_fail_damaged(trace->database, error,
                              "a value that cannot be recomputed is missing");
        return NULL;
    }
    value = step.instruction->literal ? hlo_literal_ref(step.instruction->literal)
                                      : recompute(trace, &step, progress, error);
    if (value && differs && !trace->sketch)
        *differs = digest_hash_of(trace->database, value) != step.hash;
    return value;
}
