#include "cli/example.h"
#include "cli/inputs.h"

typedef struct {
    char *around, *scope, *computation;
    int depth, users;
} Choice;

static void choice_clear(Choice *choice) {
    g_free(choice->around);
    g_free(choice->scope);
    g_free(choice->computation);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

static bool fail_to_find(GError **error, const char *kind, const char *name) {
    return hlo_fail(error, HLO_ERROR_INVALID,
                    "there is no %s '%s' to extract; 'hloscope find' searches the module", kind,
                    name);
}

static bool choose_part(const HloModule *module, const Choice *choice, HloPart *part,
                        GError **error) {
    if (choice->computation) {
        const HloComputation *computation =
            hlo_module_find_computation(module, choice->computation);
        if (!computation)
            return fail_to_find(error, "computation", choice->computation);
        *part = hlo_part_of_computation(computation);
        return true;
    }
    g_autoptr(HloScopeTree) tree = hlo_scope_tree_new(module, HLO_SCOPES_NESTED);
    if (choice->scope) {
        const HloScope *scope = hlo_scope_tree_find(tree, choice->scope);
        if (!scope || !scope->computation)
            return fail_to_find(error, "scope", choice->scope);
        *part = hlo_part_of_scope(scope);
        return true;
    }
    const HloInstruction *centre = hlo_module_find_instruction(module, choice->around);
    if (!centre && !(centre = hlo_scope_tree_find_instruction(tree, choice->around)))
        return fail_to_find(error, "instruction", choice->around);
    *part = hlo_part_around(centre, choice->depth, choice->users);
    return true;
}

static bool check_choice(const Choice *choice, int64_t call, GError **error) {
    if ((choice->around != NULL) + (choice->scope != NULL) + (choice->computation != NULL) != 1)
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "give one of --around, --scope and --computation");
    return (choice->depth >= 0 && choice->users >= 0 && call >= 0) ||
           hlo_fail(error, HLO_ERROR_INVALID, "--depth, --users and --call cannot be negative");
}

static Status run(Invocation *call, GError **error) {
    g_auto(Inputs) inputs = {0};
    g_auto(Choice) choice = {.depth = 2};
    g_autofree char *output = NULL;
    gint64 which_call = 0;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the module here, and OUT.npz beside it", "OUT.hlo"},
        {"around", 0, 0, G_OPTION_ARG_STRING, &choice.around,
         "An instruction and its neighbourhood", "NAME"},
        {"depth", 0, 0, G_OPTION_ARG_INT, &choice.depth, "How far to go through its operands (2)",
         "N"},
        {"users", 0, 0, G_OPTION_ARG_INT, &choice.users, "How far to go through its users (0)",
         "N"},
        {"scope", 0, 0, G_OPTION_ARG_STRING, &choice.scope, "A scope, such as layer_3/attention",
         "PATH"},
        {"computation", 0, 0, G_OPTION_ARG_STRING, &choice.computation, "A whole computation",
         "NAME"},
        {"call", 0, 0, G_OPTION_ARG_INT64, &which_call,
         "Take the values from this call or loop iteration (0)", "N"},
        {NULL},
    };
    inputs_add_options(&inputs, call);
    HloRunOptions options;
    if (!command_parse(call, entries, error) || !check_choice(&choice, which_call, error) ||
        !example_check_path(output, &inputs, error) ||
        !inputs_run_options(&inputs, &options, error))
        return STATUS_ERROR;
    g_auto(HloSnapshot) snapshot = {0};
    g_autoptr(HloModule) module = inputs_load_module(&inputs, call->operands[0], &snapshot, error);
    g_auto(HloPart) part = {0};
    if (!module || !choose_part(module, &choice, &part, error))
        return STATUS_ERROR;
    bool runs = inputs_given(&inputs) || snapshot.arguments || module->entry->parameters.count == 0;
    g_autoptr(GPtrArray) arguments =
        runs ? inputs_arguments(&inputs, module, &snapshot, error) : NULL;
    g_auto(HloExample) example = {0};
    if ((runs && !arguments) ||
        !hlo_extract(&part, arguments, which_call, &options, &example, error))
        return STATUS_ERROR;
    json_auto_t *written = example_save(&example, output, error);
    if (!written)
        return STATUS_ERROR;
    if (call->json)
        json_print(json_incref(written));
    else
        example_print(&example, output);
    return STATUS_OK;
}

const Command command_extract = {
    .name = "extract",
    .operands = "MODULE",
    .summary = "Cut out a part as a module that runs, with the real values at the cut",
    .details =
        "What the part reads from outside becomes its parameters. Given arguments, the whole\n"
        "module is run to learn their values, which go to OUT.npz.",
    .example =
        "hloscope extract model.hlo --args args.npz --around dot.12 --depth 3 -o part.hlo\n"
        "hloscope extract model.hlo --args args.npz --computation body.7 --call 37 -o turn.hlo",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
