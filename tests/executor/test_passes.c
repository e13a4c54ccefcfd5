// What each pass does. That none changes a result is the matter of test_random_programs.c.
#include "executor/passes/pipeline.h"
#include "tests/support/support.h"

#define SUM "sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }\n"
#define ENTRY(body) "ENTRY main { " body " }"

#define STATE(type)                                                                                \
    "s = (" type "[], u32[99], u32[99]) parameter(0)  i = get-tuple-element(s), index=0 "
#define COUNTED_LOOP(type, step, limit, note, result)                                              \
    "test { " STATE(                                                                               \
        type) "n = " type "[] constant(" #limit ")  ROOT c = compare(i, n), direction=LT }\n"      \
              "body { " STATE(                                                                     \
                  type) "a = get-tuple-element(s), index=1  b = get-tuple-element(s), index=2 "    \
                        "  k = " type "[] constant(" #step                                         \
                        ")  x = xor(a, b)  ROOT t = tuple(add(i, k), x, add(x, b)) }\n" ENTRY(     \
                            "p = u32[99] parameter(0)  zero = " type "[] constant(0) "             \
                            "w = while(tuple(zero, p, p)), condition=test, body=body" note         \
                            " u = get-tuple-element(w), index=1  v = get-tuple-element(w), "       \
                            "index=2  ROOT r = " result)
#define LOOP "constant tuple while get-tuple-element get-tuple-element"

typedef struct {
    const char *name, *passes;
    const char *module;
    const char *opcodes; // of the entry afterwards, in order, without parameters
} Example;

static const Example examples[] = {
    {"inlines-nested-calls", "inline-calls",
     SUM "twice { x = f32[] parameter(0)  ROOT y = f32[] call(x, x), to_apply=sum }\n" ENTRY(
         "p = f32[] parameter(0)  ROOT r = f32[] call(p), to_apply=twice"),
     "add"},
    {"reads-through-tuples", "simplify-tuples",
     ENTRY("p = f32[] parameter(0)  t = (f32[]) tuple(p) "
           "g = f32[] get-tuple-element(t), index=0  ROOT n = f32[] negate(g)"),
     "negate"},
    {"removes-dead-code-but-not-effects", "dce",
     ENTRY("p = f32[] parameter(0)  dead = f32[] negate(p) "
           "log = f32[] custom-call(p), custom_call_target=\"log\", "
           "custom_call_has_side_effect=true  ROOT r = f32[] abs(p)"),
     "custom-call abs"},
    {"merges-twins-but-not-draws", "cse",
     ENTRY("p = f32[] parameter(0)  a = f32[] abs(p)  b = f32[] abs(p) "
           "x = f32[] rng(a, b), distribution=rng_uniform "
           "y = f32[] rng(a, b), distribution=rng_uniform  ROOT r = f32[] add(x, y)"),
     "abs rng rng add"},
    {"folds-constants", "fold-constants",
     ENTRY("a = f32[] constant(2)  b = f32[] negate(a)  ROOT c = f32[] multiply(a, b)"),
     "constant"},
    {"drops-times-one", "simplify-algebra",
     ENTRY("p = f32[] parameter(0)  one = f32[] constant(1)  m = f32[] multiply(p, one) "
           "ROOT r = f32[] abs(m)"),
     "abs"},
    {"keeps-plus-zero", "simplify-algebra",
     ENTRY("p = f32[] parameter(0)  zero = f32[] constant(0)  ROOT r = f32[] add(p, zero)"),
     "constant add"},
    {"keeps-division-by-three", "simplify-algebra",
     ENTRY("p = f32[] parameter(0)  three = f32[] constant(3)  ROOT r = f32[] divide(p, three)"),
     "constant divide"},
    {"merges-broadcasts", "simplify-movement",
     ENTRY("p = f32[3] parameter(0)  r = f32[3,1] reshape(p) "
           "b = f32[3,1] broadcast(r), dimensions={0,1}  s = f32[3] reshape(b) "
           "ROOT c = f32[3,4] broadcast(s), dimensions={0}"),
     "broadcast"},
    {"folds-a-transpose-into-a-dot", "canonicalize-products",
     ENTRY("p = f32[3,4] parameter(0)  t = f32[4,3] transpose(p), dimensions={1,0} "
           "ROOT d = f32[3,3] dot(p, t), lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
     "dot"},
    {"takes-interleaved-matrices-apart", "canonicalize-products",
     ENTRY("p = f32[8,8,5] parameter(0)  q = f32[8,5] parameter(1) "
           "ROOT d = f32[5,8] dot(p, q), lhs_batch_dims={2}, rhs_batch_dims={1}, "
           "lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
     "transpose dot"},
    {"reduces-long-windows-that-tile", "expand",
     SUM ENTRY("p = f32[3,64] parameter(0)  zero = f32[] constant(0) "
               "ROOT w = f32[3,4] reduce-window(p, zero), window={size=1x16 stride=1x16}, "
               "to_apply=sum"),
     "constant reshape reduce"},
    {"expands-only-small-dots", "expand-small-dots",
     ENTRY("p = f32[64,64] parameter(0)  q = f32[64] parameter(1) "
           "d = f32[64,64] dot(p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0} "
           "ROOT e = f32[64] dot(d, q), lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
     "dot broadcast multiply constant reduce"},
    {"splits-a-long-sum", "split-reductions",
     SUM ENTRY("p = f32[65536] parameter(0)  zero = f32[] constant(0) "
               "ROOT r = f32[] reduce(p, zero), dimensions={0}, to_apply=sum"),
     "constant constant reshape reduce reduce"},
    {"hoists-out-of-a-loop", "hoist-invariants,simplify-tuples",
     "test { s = (f32[], f32[]) parameter(0)  x = f32[] get-tuple-element(s), index=0 "
     "  ROOT c = pred[] is-finite(x) }\n"
     "body { s = (f32[], f32[]) parameter(0)  x = f32[] get-tuple-element(s), index=0 "
     "  k = f32[] get-tuple-element(s), index=1  e = f32[] exponential(k) "
     "  y = f32[] multiply(x, e)  ROOT t = (f32[], f32[]) tuple(y, k) }\n" ENTRY(
         "p = f32[] parameter(0)  t = (f32[], f32[]) tuple(p, p) "
         "w = (f32[], f32[]) while(t), condition=test, body=body "
         "ROOT r = f32[] get-tuple-element(w), index=0"),
     "exponential tuple while get-tuple-element"},
    {"unrolls-a-short-loop", "unroll-loops", COUNTED_LOOP("s32", 2, 3, "", "add(u, v)"),
     "xor add xor add add"},
    {"keeps-a-long-loop", "unroll-loops", COUNTED_LOOP("s32", 2, 100, "", "add(u, v)"),
     LOOP " add"},
    {"keeps-a-loop-whose-counter-wraps", "unroll-loops",
     COUNTED_LOOP("s8", 100, 120, "", "add(u, v)"), LOOP " add"},
    {"distrusts-a-noted-trip-count", "unroll-loops",
     COUNTED_LOOP("s32", 2, 100, ", backend_config={\"known_trip_count\":{\"n\":\"2\"}}",
                  "add(u, v)"),
     LOOP " add"},
    {"keeps-a-loop-whose-results-part", "unroll-loops",
     COUNTED_LOOP("s32", 2, 3, "", "tuple(u, v)"), LOOP " tuple"},
    {"fuses-a-roll", "fuse",
     ENTRY("p = f32[9999] parameter(0)  a = slice(p), slice={[1:9999]} "
           "b = slice(p), slice={[0:1]} "
           "c = concatenate(a, b), dimensions={0}  ROOT r = add(c, p)"),
     "fusion"},
    {"fuses-into-a-scatter", "fuse",
     SUM ENTRY(
         "p = f32[9,16] parameter(0)  i = s32[5] parameter(1)  u = f32[5,16] parameter(2) "
         "ROOT r = scatter(p, i, negate(u)), update_window_dims={1}, inserted_window_dims={0}, "
         "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum"),
     "fusion"},
    {"fuses-into-a-reduction", "fuse",
     SUM ENTRY("p = f32[8,99] parameter(0)  e = f32[8,99] exponential(p) "
               "m = f32[8,99] multiply(e, p)  zero = f32[] constant(0) "
               "ROOT r = f32[8] reduce(m, zero), dimensions={1}, to_apply=sum"),
     "fusion"},
    {"stores-what-is-dear-and-read-twice", "fuse",
     ENTRY("p = f32[99] parameter(0)  e = f32[99] exponential(p)  a = f32[99] abs(e) "
           "n = f32[99] negate(e)  ROOT t = (f32[99], f32[99]) tuple(a, n)"),
     "fusion fusion fusion tuple"},
    {"schedules-for-less-memory", "schedule",
     ENTRY("p = f32[] parameter(0)  a = f32[99] broadcast(p), dimensions={} "
           "b = f32[99] broadcast(p), dimensions={}  x = f32[1] slice(a), slice={[0:1]} "
           "y = f32[1] slice(b), slice={[0:1]}  ROOT r = f32[1] add(x, y)"),
     "broadcast slice broadcast slice add"},
};

static HloModule *optimize(const char *text, const char *passes) {
    g_autofree char *whole = g_strconcat("HloModule test\n", text, NULL);
    g_autoptr(HloModule) module = test_parse(whole);
    g_auto(GStrv) names = passes ? g_strsplit(passes, ",", 0) : NULL;
    g_autoptr(GError) error = NULL;
    HloModule *optimized = hlo_module_optimize(
        module, &(HloPipelineOptions){(const char *const *)names, .verify = true}, &error);
    g_assert_no_error(error);
    return optimized;
}

static void test_example(const void *data) {
    const Example *example = data;
    g_autoptr(HloModule) module = optimize(example->module, example->passes);
    g_autoptr(GString) opcodes = g_string_new(NULL);
    HLO_EACH (instruction, module->entry->instructions)
        if (instruction->opcode != HLO_OP_PARAMETER)
            g_string_append_printf(opcodes, "%s%s", opcodes->len ? " " : "",
                                   hlo_opcode_name(instruction->opcode));
    g_assert_cmpstr(opcodes->str, ==, example->opcodes);
}

static void test_metadata_survives(void) {
    g_autoptr(HloModule) module = optimize(
        ENTRY("p = f32[2,2] parameter(0) "
              "ROOT d = f32[2,2] dot(p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0}, "
              "metadata={op_name=\"layer/dot\" source_file=\"net.py\" source_line=7}"),
        NULL);
    const HloInstruction *fusion = module->entry->root;
    g_assert_cmpstr(fusion->metadata->op_name, ==, "layer/dot");
    HLO_EACH (inner, fusion->called.at[0]->instructions)
        if (inner->opcode != HLO_OP_PARAMETER)
            g_assert_cmpint(inner->metadata->source_line, ==, 7);
}

static void test_effects_keep_their_order(void) {
#define CALL(name)                                                                                 \
    name " = f32[] custom-call(p), custom_call_target=\"log\", custom_call_has_side_effect=true "
    g_autoptr(HloModule) module =
        optimize(ENTRY("p = f32[] parameter(0) " CALL("first") CALL("second")
                           CALL("third") "ROOT r = f32[] subtract(third, first)"),
                 NULL);
    g_autoptr(GString) order = g_string_new(NULL);
    HLO_EACH (instruction, module->entry->instructions)
        if (instruction->opcode == HLO_OP_CUSTOM_CALL)
            g_string_append_printf(order, "%s ", instruction->name);
    g_assert_cmpstr(order->str, ==, "first second third ");
}

// Two values that feed each other, as in a generator of random numbers.
static void append_rounds(GString *text, int chain) {
    g_string_append_printf(text, "a%d_0 = negate(p%d)  b%d_0 = not(p%d)\n", chain, chain, chain,
                           chain);
    for (int i = 0; i < 80; i++)
        g_string_append_printf(text, "a%d_%d = add(a%d_%d, b%d_%d)  b%d_%d = xor(a%d_%d, b%d_%d)\n",
                               chain, i + 1, chain, i, chain, i, chain, i + 1, chain, i + 1, chain,
                               i);
    g_string_append_printf(text, "bits%d = xor(a%d_80, b%d_80)\n", chain, chain, chain);
}

static void test_cuts_between_long_chains(void) {
    g_autoptr(GString) text =
        g_string_new("ENTRY main { p0 = u32[99] parameter(0)  p1 = u32[99] parameter(1)\n");
    append_rounds(text, 0);
    append_rounds(text, 1);
    g_string_append(text, "ROOT r = add(bits0, bits1) }");
    g_autoptr(HloModule) module = optimize(text->str, "fuse");
    int fusions = module->entry->instructions.count - module->entry->parameters.count;
    g_assert_cmpint(fusions, ==, 2);
}

static void test_refuses_vast_inlining(void) {
    g_autoptr(GString) text = g_string_new("HloModule vast\nf0 { ROOT x = f32[] parameter(0) }\n");
    for (int i = 1; i <= 40; i++)
        g_string_append_printf(text,
                               "f%d { x = f32[] parameter(0)  y = f32[] call(x), to_apply=f%d "
                               "ROOT z = f32[] call(y), to_apply=f%d }\n",
                               i, i - 1, i - 1);
    g_autoptr(HloModule) module = test_parse(text->str);
    g_autoptr(GError) error = NULL;
    g_assert_null(hlo_module_optimize(module, NULL, &error));
    assert_error_says(error, "the compiler's limit");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path = g_strconcat("/passes/", examples[i].name, NULL);
        g_test_add_data_func(path, &examples[i], test_example);
    }
    g_test_add_func("/passes/metadata-survives", test_metadata_survives);
    g_test_add_func("/passes/effects-keep-their-order", test_effects_keep_their_order);
    g_test_add_func("/passes/cuts-between-long-chains", test_cuts_between_long_chains);
    g_test_add_func("/passes/refuses-vast-inlining", test_refuses_vast_inlining);
    return g_test_run();
}
