// Many kernels differ from the interpreter in ways that do no harm, so none is judged by its own
// value. The interpreter runs the module, but takes the values of the first n kernel executions
// from XLA, which compiles each kernel alone. With none the result is right, and with all it is
// wrong. Halving finds the execution that turns it.
#include "debugger/bisect/kernel.h"

#include "debugger/compare/walk-private.h"
#include "debugger/extract.h"
#include "debugger/finding/words.h"
#include "executor/xla.h"
#include "libgraph/analysis/search.h"
#include "libgraph/calls/callbacks.h"
#include "libgraph/text.h"

#include <math.h>

enum { MOST_BYTES_REMEMBERED = 512 << 20, MOST_SOURCE_LINES = 8 };

// One instruction as a module of its own.
typedef struct {
    HloModule *module;
    HloProgram *program;
} Kernel;

typedef struct {
    HloExperiment *experiment;
    HloJudge *judge;
    Kernel *kernels; // by instruction id; made when first reached
    // What XLA gave for the first executions, which is the same in every run.
    GPtrArray *remembered;
    int64_t remembered_bytes;
    GError *untried; // why the first kernel that XLA could not take was left out

    // Of the present run.
    int64_t executions, executions_on_xla;
    HloGuiltyKernel *last; // where it is set, it gets the last execution on XLA
} Search;

static void search_clear(Search *search) {
    for (int id = 0; id < hlo_judge_module(search->judge)->instruction_count; id++) {
        hlo_program_free(search->kernels[id].program);
        hlo_module_free(search->kernels[id].module);
    }
    g_free(search->kernels);
    g_clear_error(&search->untried);
    g_ptr_array_unref(search->remembered);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

void hlo_guilty_kernel_free(HloGuiltyKernel *kernel) {
    if (!kernel)
        return;
    g_clear_pointer(&kernel->iterations, g_array_unref);
    hlo_difference_free(kernel->difference);
    g_free(kernel);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloGuiltyKernel, hlo_guilty_kernel_free)

// ---- Kernels

static bool is_kernel(const HloInstruction *instruction) {
    HloOpcode opcode = instruction->opcode;
    if (opcode == HLO_OP_BITCAST || instruction->shape->has_dynamic)
        return false;
    switch (hlo_opcode_class(opcode)) {
    case HLO_CLASS_ELEMENTWISE:
    case HLO_CLASS_MOVEMENT:
    case HLO_CLASS_REDUCTION:
    case HLO_CLASS_ALGEBRA: return true;
    default:
        return opcode == HLO_OP_FUSION || opcode == HLO_OP_MAP ||
               (opcode == HLO_OP_CUSTOM_CALL && !hlo_is_callback(instruction));
    }
}

// A kernel that XLA cannot take alone stays with the interpreter.
static bool is_on_xla(Search *search, const HloInstruction *instruction) {
    Kernel *kernel = &search->kernels[instruction->id];
    if (kernel->module || !is_kernel(instruction))
        return kernel->program != NULL;
    kernel->module = hlo_extract_instruction(instruction);
    hlo_module_set_attribute(kernel->module, "is_scheduled", "true");
    GError **problem = search->untried ? NULL : &search->untried;
    kernel->program =
        hlo_program_new(kernel->module, HLO_ENGINE_XLA, &search->experiment->run, problem);
    g_prefix_error(problem, "%s could not be tried: ", instruction->name);
    return kernel->program != NULL;
}

static HloDifference *compare_arrays(HloLiteral *got, HloLiteral *want) {
    g_autoptr(GPtrArray) gots = hlo_literal_arrays(got);
    g_autoptr(GPtrArray) wants = hlo_literal_arrays(want);
    HloStandard usual = {{NAN, NAN}, .is_strict = true}, exact = {{0, 0}};
    for (int pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < gots->len; i++) {
            HloDifference *difference =
                hlo_judge_values(pass == 0 ? usual : exact, gots->pdata[i], wants->pdata[i]);
            if (difference)
                return difference;
        }
    return NULL;
}

static void describe_execution(Search *search, const HloStep *step, const GPtrArray *arguments,
                               HloLiteral *value) {
    HloGuiltyKernel *last = search->last;
    last->instruction = step->instruction;
    last->iterations = list_iterations(step);
    g_autoptr(HloLiteral) own =
        hlo_run(search->kernels[step->instruction->id].module, HLO_ENGINE_INTERPRETER, arguments,
                &search->experiment->run, NULL);
    last->difference = own ? compare_arrays(value, own) : NULL;
}

static bool substitute_kernel(void *data, const HloStep *step, HloLiteral *const *operands,
                              HloLiteral **substitute, GError **error) {
    Search *search = data;
    const HloInstruction *instruction = step->instruction;
    if (search->executions >= search->executions_on_xla || !is_on_xla(search, instruction))
        return true;
    if (!hlo_progress_update(&search->experiment->progress, search->executions, 0, error))
        return false;
    int64_t execution = search->executions++;
    g_autoptr(GPtrArray) arguments = hlo_literal_list_new();
    for (int place = 0; place < instruction->operands.count; place++)
        hlo_literal_flatten(operands[place], arguments);

    if (execution < search->remembered->len)
        *substitute = hlo_literal_ref(search->remembered->pdata[execution]);
    else
        *substitute = hlo_program_run(search->kernels[instruction->id].program, arguments, error);
    if (!*substitute)
        return false;
    if (execution == search->remembered->len && search->remembered_bytes < MOST_BYTES_REMEMBERED) {
        g_ptr_array_add(search->remembered, hlo_literal_ref(*substitute));
        search->remembered_bytes += hlo_literal_bytes(*substitute) + (int64_t)sizeof(HloLiteral);
    }
    if (search->last && search->executions == search->executions_on_xla)
        describe_execution(search, step, arguments, *substitute);
    return true;
}

// ---- The search

// `*departure` becomes that of the result, or NULL.
static bool run_mixed(Search *search, int64_t executions_on_xla, HloDifference **departure,
                      GError **error) {
    const HloExperiment *experiment = search->experiment;
    search->executions = 0;
    search->executions_on_xla = executions_on_xla;
    HloObserver observer = {.before = substitute_kernel, .data = search};
    g_autoptr(HloLiteral) result = hlo_interpret(
        hlo_judge_module(search->judge), experiment->arguments, &experiment->run, &observer, error);
    if (!result)
        return false;
    g_autoptr(GPtrArray) results = hlo_literal_arrays(result);
    *departure = hlo_judge_accuracy(search->judge, results);
    return true;
}

// A backend's coarser arithmetic may cause a lesser departure on the way.
static bool is_as_grave(const HloDifference *departure, const HloDifference *whole) {
    if (!departure || hlo_difference_is_of_finiteness(departure))
        return departure != NULL;
    return !hlo_difference_is_of_finiteness(whole) &&
           !(departure->relative_error < whole->relative_error / 2);
}

HloGuiltyKernel *hlo_find_guilty_kernel(HloExperiment *experiment, HloJudge *judge,
                                        GError **error) {
    const HloModule *module = hlo_judge_module(judge);
    if (!hlo_xla_replays(module)) {
        hlo_fail(error, HLO_ERROR_INVALID, "the last stage is not a scheduled module");
        return NULL;
    }
    g_auto(Search) search = {experiment, judge, g_new0(Kernel, module->instruction_count),
                             hlo_literal_list_new()};
    g_autoptr(HloDifference) whole = NULL, unused = NULL;
    if (!run_mixed(&search, INT64_MAX, &whole, error))
        return NULL;
    if (!whole && search.untried) {
        g_propagate_error(error, g_steal_pointer(&search.untried));
        return NULL;
    }
    if (!whole) {
        hlo_fail(error, HLO_ERROR_INVALID,
                 "each kernel is right when this jaxlib runs it alone, so look at buffer "
                 "assignment, the runtime, or another version or device");
        return NULL;
    }
    int64_t right = 0, wrong = search.executions;
    while (wrong - right > 1) {
        int64_t middle = right + (wrong - right) / 2;
        g_autoptr(HloDifference) departure = NULL;
        if (!run_mixed(&search, middle, &departure, error))
            return NULL;
        if (is_as_grave(departure, whole))
            wrong = middle;
        else
            right = middle;
    }
    g_autoptr(HloGuiltyKernel) kernel = search.last = g_new0(HloGuiltyKernel, 1);
    if (!run_mixed(&search, wrong, &unused, error))
        return NULL;
    if (!kernel->instruction)
        hlo_fail(error, HLO_ERROR_INVALID, "the module has no kernel that could be at fault");
    return kernel->instruction ? g_steal_pointer(&kernel) : NULL;
}

// ---- In a finding

static void add_source_lines(HloFinding *finding, HloFact *list, const HloInstruction *kernel) {
    g_autoptr(GPtrArray) operations = hlo_find_source_operations(kernel);
    g_ptr_array_add(operations, (void *)kernel);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < operations->len; i++) {
        HloSourcePosition source;
        if (!hlo_instruction_source(operations->pdata[i], &source) ||
            !g_hash_table_add(seen, g_strdup_printf("%s:%d", source.file, source.line)))
            continue;
        hlo_fact_set_source(hlo_fact_record(list, NULL), source);
        if (list->items.count <= MOST_SOURCE_LINES)
            hlo_finding_add_source(finding, source, (HloLink){operations->pdata[i]});
    }
}

void hlo_finding_add_guilty_kernel(HloFinding *finding, const HloGuiltyKernel *kernel) {
    HloInts iterations = {(const int64_t *)kernel->iterations->data, (int)kernel->iterations->len};
    HloFact *record = hlo_fact_instruction(finding->facts, "kernel", kernel->instruction);
    hlo_fact_ints(record, "iteration", iterations);
    hlo_fact_difference(record, "difference", kernel->difference);

    g_autoptr(GString) title = g_string_new("The guilty kernel");
    if (iterations.count > 0) {
        g_string_append(title, ", in ");
        hlo_print_iterations(title, iterations);
    }
    hlo_finding_begin_titled(finding, "%s", title->str);
    g_autofree char *text = hlo_instruction_to_string(kernel->instruction, HLO_PRINT_BRIEF);
    hlo_finding_add(finding, HLO_BLOCK_CODE, "%s", text)->link.instruction = kernel->instruction;
    if (kernel->difference) {
        g_autofree char *change =
            hlo_difference_to_string(kernel->difference, "as written, and XLA gives", NULL);
        hlo_finding_add(finding, HLO_BLOCK_CODE, "is %s", change);
    }
    add_source_lines(finding, hlo_fact_list(record, "sources"), kernel->instruction);
    hlo_finding_add(finding, HLO_BLOCK_ASIDE,
                    "'hloscope reproducer' writes a small example for XLA's tracker.");
}
