// What a run takes from and gives to the world: feeds, host transfers and random draws.
#include "executor/engine.h"
#include "tests/support/support.h"

static HloLiteral *run(const void *engine, const char *text, HloRunOptions options) {
    g_autoptr(HloModule) module = test_parse(text);
    GError *error = NULL;
    HloLiteral *result = hlo_run(module, GPOINTER_TO_INT(engine), NULL, &options, &error);
    g_assert_no_error(error);
    return result;
}

static void test_feeds_keep_their_order(const void *engine) {
    g_autoptr(GPtrArray) infeed = test_literals("s32[2] {1, 2}", "f64[] 0.5", "s32[] 7", NULL);
    g_autoptr(GPtrArray) outfeed = hlo_literal_list_new();
    g_autoptr(HloLiteral) token = run(
        engine,
        "e { t0 = token[] after-all()\n"
        "  in = ((s32[2], f32[]), token[]) infeed(t0)\n"
        "  pair = get-tuple-element(in), index=0  t1 = get-tuple-element(in), index=1\n"
        "  receiving = (s32[], u32[], token[]) recv(t1), channel_id=1, is_host_transfer=true\n"
        "  received = (s32[], token[]) recv-done(receiving), channel_id=1, is_host_transfer=true\n"
        "  x = get-tuple-element(received), index=0  t2 = get-tuple-element(received), index=1\n"
        "  sending = (s32[], u32[], token[]) send(x, t2), channel_id=2, is_host_transfer=true\n"
        "  t3 = token[] send-done(sending), channel_id=2, is_host_transfer=true\n"
        "  out = token[] outfeed(pair, t3) }",
        (HloRunOptions){.infeed = infeed, .outfeed = outfeed});
    g_assert_cmpuint(outfeed->len, ==, 3);
    assert_literal(outfeed->pdata[0], "s32[] 7");
    assert_literal(outfeed->pdata[1], "s32[2] {1, 2}");
    assert_literal(outfeed->pdata[2], "f32[] 0.5");
}

static void test_draws_follow_the_seed(const void *engine) {
    const char *text = "e { low = s32[] constant(0)  high = s32[] constant(1000000)\n"
                       "  a = s32[4] rng(low, high), distribution=rng_uniform\n"
                       "  b = s32[4] rng(low, high), distribution=rng_uniform  t = tuple(a, b) }";
    g_autoptr(HloLiteral) first = run(engine, text, (HloRunOptions){.seed = 1});
    g_autoptr(HloLiteral) again =
        run(GINT_TO_POINTER(HLO_ENGINE_INTERPRETER), text, (HloRunOptions){.seed = 1});
    g_autoptr(HloLiteral) other = run(engine, text, (HloRunOptions){.seed = 2});
    g_assert_true(hlo_literal_identical(first, again));
    g_assert_false(hlo_literal_identical(first, other));
    g_assert_false(hlo_literal_identical(first->members.at[0], first->members.at[1]));
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (HloEngine engine = HLO_ENGINE_INTERPRETER; engine <= HLO_ENGINE_JIT; engine++) {
        g_autofree char *feeds = g_strconcat("/effects/feeds/", hlo_engine_name(engine), NULL);
        g_autofree char *draws = g_strconcat("/effects/draws/", hlo_engine_name(engine), NULL);
        g_test_add_data_func(feeds, GINT_TO_POINTER(engine), test_feeds_keep_their_order);
        g_test_add_data_func(draws, GINT_TO_POINTER(engine), test_draws_follow_the_seed);
    }
    return g_test_run();
}
