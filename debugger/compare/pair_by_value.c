// Where a loop became a scan, or rows a matrix, no instruction has a counterpart, but the values
// still do. Each float value of the run before leaves a *signature*, a few sums that neither shape
// nor order changes, and so does each of its rows. A value of the run after is *known* where it, or
// each of its rows, has such a signature. One that is not inherits the blame of an operand that is
// not, or else takes the blame itself. The blame that reaches the result is the answer.
#include "debugger/compare/walk-private.h"

#include "debugger/compare/distance-private.h"
#include "debugger/devices/splits.h"
#include "debugger/finding/words.h"

enum { MOST_SIGNATURES = 1 << 23, MOST_ROWS = 1024, BLOCK = 512 };

// ---- Signatures

typedef struct {
    int64_t count, non_finite;
    double size; // the mean magnitude
    double mean, rms;
} Signature;

static Signature sign(const HloLiteral *array, int64_t first, int64_t count) {
    Signature signature = {count};
    double room[BLOCK];
    for (int64_t start = 0; start < count; start += BLOCK) {
        int64_t length = MIN(BLOCK, count - start);
        const double *parts = read_parts(array, first + start, length, room);
        for (int64_t i = 0; i < length; i++) {
            double part = isfinite(parts[i]) ? parts[i] : 0;
            signature.non_finite += !isfinite(parts[i]);
            signature.size += fabs(part) / (double)count;
            signature.mean += part / (double)count;
            signature.rms += part * part / (double)count;
        }
    }
    signature.rms = sqrt(signature.rms);
    return signature;
}

static int by_count_and_size(const void *left, const void *right) {
    const Signature *a = left, *b = right;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

// The rows of a vector are its elements. 0 where it has too many, or is a scalar.
static int64_t row_count(const HloLiteral *array) {
    return array->rank > 0 && array->dims[0] > 1 && array->dims[0] <= MOST_ROWS ? array->dims[0]
                                                                                : 0;
}

static Signature sign_row(const HloLiteral *array, int64_t row) {
    int64_t length = part_count(array) / array->dims[0];
    return sign(array, row * length, length);
}

// Whether the instruction makes new numbers, and does not just hand on or rearrange its operands'.
static bool computes(const HloInstruction *instruction) {
    HloOpcodeClass op_class = hlo_opcode_class(instruction->opcode);
    return !hlo_machine_enters(instruction) && op_class != HLO_CLASS_SOURCE &&
           op_class != HLO_CLASS_PLUMBING &&
           (op_class != HLO_CLASS_MOVEMENT || instruction->opcode == HLO_OP_SCATTER);
}

static bool has_signature(const HloLiteral *array) {
    return type_rounds(array->type) && array->elements > 0;
}

// ---- The run before

typedef struct {
    const HloInstruction *instruction;
    int64_t step;
    GArray *iterations;
    HloStatistics statistics;
} Blame;

typedef struct {
    const HloWalk *walk;
    HloDivergence *found;
    GArray *signatures;
    GPtrArray *blames;         // which it owns
    GHashTable *blame_of;      // by the address of an array; the step that makes one sets it anew
    const Blame *of_operands;  // of the step under way: the earliest
    const HloMachine *machine; // of the run under way
    const HloSplits *splits;
} Matcher;

// On several devices, the last one's steps stand for all.
static bool stands_for_all(const Matcher *matcher, const HloStep *step) {
    return step->device == hlo_machine_device_count(matcher->machine) - 1;
}

// The arrays of the step's value: whole, where the devices' parts make wholes.
static GPtrArray *list_wholes(const Matcher *matcher, const HloStep *step, HloLiteral *value) {
    g_autoptr(HloLiteral) whole = hlo_splits_join_live(matcher->splits, matcher->machine, step);
    return hlo_literal_arrays(whole ?: value);
}

static HloVerdict collect(void *data, const HloStep *step, HloLiteral *value, GError **error) {
    Matcher *matcher = data;
    bool is_argument = step->frame_count == 1 && step->instruction->opcode == HLO_OP_PARAMETER;
    bool counts = stands_for_all(matcher, step) && (computes(step->instruction) || is_argument);
    g_autoptr(GPtrArray) arrays =
        counts ? list_wholes(matcher, step, value) : hlo_literal_list_new();
    for (unsigned i = 0; i < arrays->len; i++) {
        const HloLiteral *array = arrays->pdata[i];
        if (!has_signature(array))
            continue;
        g_array_append_vals(matcher->signatures, (Signature[]){sign(array, 0, part_count(array))},
                            1);
        for (int64_t row = 0; row < row_count(array); row++)
            g_array_append_vals(matcher->signatures, (Signature[]){sign_row(array, row)}, 1);
    }
    matcher->found->was_cut_short = matcher->signatures->len > MOST_SIGNATURES;
    if (!hlo_progress_update(matcher->walk->progress, step->number, 0, error))
        return HLO_ABORT;
    return matcher->found->was_cut_short ? HLO_PAUSE : HLO_GO_ON;
}

// ---- The run after

static bool has_match(const GArray *signatures, Signature wanted, double tolerance) {
    const Signature *all = (const Signature *)signatures->data;
    double slack = tolerance * wanted.size;
    Signature lowest = {wanted.count, .size = wanted.size - slack};
    guint low = 0, high = signatures->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (by_count_and_size(&all[middle], &lowest) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (const Signature *known = all + low; known < all + signatures->len; known++) {
        if (known->count != wanted.count || known->size > wanted.size + slack)
            break;
        if (known->non_finite == wanted.non_finite && fabs(known->mean - wanted.mean) <= slack &&
            (known->rms == wanted.rms || fabs(known->rms - wanted.rms) <= tolerance * wanted.rms))
            return true;
    }
    return false;
}

static bool is_known(const Matcher *matcher, const HloLiteral *array) {
    // Averaging evens rounding out, so signatures agree more closely than elements do.
    double ulp = ldexp(1, -hlo_types[hlo_type_real_part(array->type)].mantissa_bits);
    double tolerance = MAX(MIN(32 * ulp, 2e-3), matcher->walk->standard.noise);
    if (has_match(matcher->signatures, sign(array, 0, part_count(array)), tolerance))
        return true;
    for (int64_t row = 0; row < row_count(array); row++)
        if (!has_match(matcher->signatures, sign_row(array, row), tolerance))
            return false;
    return row_count(array) > 0;
}

static const Blame *earliest_blame(const Matcher *matcher, const HloLiteral *value,
                                   const Blame *so_far) {
    HLO_EACH (member, value->members)
        so_far = earliest_blame(matcher, member, so_far);
    const Blame *own =
        value->type == HLO_TUPLE ? NULL : g_hash_table_lookup(matcher->blame_of, value);
    return own && (!so_far || own->step < so_far->step) ? own : so_far;
}

static bool look_at_operands(void *data, const HloStep *step, HloLiteral *const *operands,
                             HloLiteral **substitute, GError **error) {
    Matcher *matcher = data;
    matcher->of_operands = NULL;
    for (int i = 0; makes_arrays(step->instruction) && i < step->instruction->operands.count; i++)
        matcher->of_operands = earliest_blame(matcher, operands[i], matcher->of_operands);
    return hlo_progress_update(matcher->walk->progress, step->number, 0, error);
}

static const Blame *blame_for(Matcher *matcher, const HloStep *step, const HloLiteral *array) {
    if (!computes(step->instruction) || !has_signature(array))
        return matcher->of_operands;
    if (is_known(matcher, array))
        return NULL;
    if (matcher->of_operands)
        return matcher->of_operands;
    Blame *blame = g_new(Blame, 1);
    *blame =
        (Blame){step->instruction, step->number, list_iterations(step), hlo_statistics_of(array)};
    g_ptr_array_add(matcher->blames, blame);
    return blame;
}

static HloVerdict assign_blame(void *data, const HloStep *step, HloLiteral *value, GError **error) {
    Matcher *matcher = data;
    if (!makes_arrays(step->instruction) || !stands_for_all(matcher, step))
        return HLO_GO_ON;
    g_autoptr(GPtrArray) arrays = hlo_literal_list_new(),
                         wholes = list_wholes(matcher, step, value);
    hlo_literal_flatten(value, arrays);
    for (unsigned i = 0; i < arrays->len; i++)
        g_hash_table_insert(matcher->blame_of, arrays->pdata[i],
                            (void *)blame_for(matcher, step, wholes->pdata[i]));
    return HLO_GO_ON;
}

static void blame_free(void *data) {
    g_array_unref(((Blame *)data)->iterations);
    g_free(data);
}

static void report(HloDivergence *found, const Blame *blame) {
    GString *value = g_string_new(NULL);
    hlo_print_statistics(value, blame->statistics, hlo_style(false));
    found->value = g_string_free(value, false);
    found->instructions[HLO_AFTER] = blame->instruction;
    found->steps[HLO_AFTER] = blame->step;
    g_array_append_vals(found->iterations, blame->iterations->data, blame->iterations->len);
}

static HloMachine *run(Matcher *matcher, HloSide side, HloObserver observer, GError **error) {
    const HloWalkedRun *walked = &matcher->walk->runs[side];
    g_autoptr(HloMachine) machine = hlo_machine_new(walked->module, &walked->options, error);
    if (!machine)
        return NULL;
    g_autoptr(HloSplits) splits = hlo_splits_new(hlo_machine_topology(machine));
    matcher->machine = machine;
    matcher->splits = splits;
    bool ran = hlo_machine_start(machine, walked->arguments, error) &&
               hlo_machine_resume(machine, &observer, error);
    return ran ? g_steal_pointer(&machine) : NULL;
}

bool walk_by_value(const HloWalk *walk, HloDivergence *divergence, GError **error) {
    g_autoptr(GArray) signatures = g_array_new(false, false, sizeof(Signature));
    g_autoptr(GPtrArray) blames = g_ptr_array_new_with_free_func(blame_free);
    g_autoptr(GHashTable) blame_of = g_hash_table_new(NULL, NULL);
    Matcher matcher = {walk, divergence, signatures, blames, blame_of};
    g_autoptr(HloMachine) before =
        run(&matcher, HLO_BEFORE, (HloObserver){NULL, collect, &matcher}, error);
    if (!before || divergence->was_cut_short) // values that were not kept would all seem new
        return before != NULL;
    g_array_sort(signatures, by_count_and_size);
    g_autoptr(HloMachine) after =
        run(&matcher, HLO_AFTER, (HloObserver){look_at_operands, assign_blame, &matcher}, error);
    if (!after)
        return false;
    const HloLiteral *result = hlo_machine_value_on(after, hlo_machine_device_count(after) - 1,
                                                    hlo_machine_module(after)->entry->root);
    const Blame *blame = earliest_blame(&matcher, result, NULL);
    if (blame)
        report(divergence, blame);
    return true;
}
