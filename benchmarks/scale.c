// The time and memory of each job on generated modules, as one chain and as one wide tuple. A job
// is linear if its figures grow about fourfold with the size.
//
//   scale [INSTRUCTIONS]   500,000 unless given
//   scale MODULE...        instead, the memory of each module once read, against its text
#include "executor/interpreter/machine.h"
#include "libgraph/load.h"
#include "libgraph/verify.h"
#include "tfgraph/export.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static GString *make_chain(int size) {
    GString *text =
        g_string_new("HloModule chain\nENTRY main {\n  v0 = f32[4] constant({1, 2, 3, 4})\n");
    for (int i = 1; i < size; i++)
        g_string_append_printf(text, "  v%d = f32[4] add(v%d, v0)\n", i, i - 1);
    return g_string_append(text, "}\n");
}

// Half of the instructions feed the tuple, and the other half read it.
static GString *make_tuple(int size) {
    GString *text = g_string_new("HloModule tuple\nENTRY main {\n  x = f32[] constant(1)\n");
    int width = size / 2 - 1;
    for (int i = 0; i < width; i++)
        g_string_append_printf(text, "  v%d = f32[] negate(x)\n", i);
    g_string_append(text, "  ROOT wide = (f32[]");
    for (int i = 1; i < width; i++)
        g_string_append(text, ", f32[]");
    g_string_append(text, ") tuple(v0");
    for (int i = 1; i < width; i++)
        g_string_append_printf(text, ", v%d", i);
    g_string_append(text, ")\n");
    for (int i = 0; i < width; i++)
        g_string_append_printf(text, "  g%d = f32[] get-tuple-element(wide), index=%d\n", i, i);
    return g_string_append(text, "}\n");
}

static GString *encode(const HloModule *module, HloForm form) {
    g_autofree char *omitted = NULL;
    return hlo_module_encode(module, form, HLO_PRINT_DEFAULT, &omitted);
}

static HloModule *load(GString *bytes) {
    size_t length = bytes->len;
    GError *error = NULL;
    HloModule *module =
        hlo_module_load_take(g_string_free(bytes, false), length, NULL, NULL, &error);
    g_assert_no_error(error);
    return module;
}

typedef enum { READ, WRITE, VERIFY, EXPORT, RUN } Action;

static const struct {
    const char *name;
    Action action;
    HloForm form;
} jobs[] = {
    {"read text", READ, HLO_FORM_TEXT},
    {"read .pb", READ, HLO_FORM_PROTO},
    {"read .pbtxt", READ, HLO_FORM_TEXT_PROTO},
    {"write text", WRITE, HLO_FORM_TEXT},
    {"write .pb", WRITE, HLO_FORM_PROTO},
    {"write .pbtxt", WRITE, HLO_FORM_TEXT_PROTO},
    {"verify", VERIFY},
    {"GraphDef", EXPORT},
    {"interpret", RUN},
};

// It runs in a process of its own, and leaves what it makes to the end of that.
static bool act(Action action, HloForm form, const HloModule *module, GString *input) {
    switch (action) {
    case READ: return load(input) != NULL;
    case WRITE: return encode(module, form) != NULL;
    case VERIFY: return hlo_module_verify(module, NULL);
    case EXPORT:
        hlo_graphdef_builder_add_module(hlo_graphdef_builder_new(HLO_SCOPES_NESTED), module);
        return true;
    default: return hlo_interpret(module, NULL, NULL, NULL, NULL) != NULL;
    }
}

static double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void measure(Action action, HloForm form, const HloModule *module) {
    g_autoptr(GString) input = action == READ ? encode(module, form) : NULL;
    malloc_trim(0);
    fflush(stdout);
    pid_t child = fork();
    if (child > 0) {
        waitpid(child, NULL, 0);
        return;
    }
    double memory = peak_megabytes();
    clock_t start = clock();
    if (act(action, form, module, input))
        printf(" %6.2f s %5.0f MB", (double)(clock() - start) / CLOCKS_PER_SEC,
               peak_megabytes() - memory);
    else
        printf(" %17s", "failed");
    fflush(stdout);
    _exit(0);
}

static void measure_jobs(const char *title, GString *(*make)(int size), int size) {
    g_autoptr(HloModule) quarter = load(make(size / 4));
    g_autoptr(HloModule) whole = load(make(size));
    printf("%-16s %17d %17d\n", title, quarter->instruction_count, whole->instruction_count);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        printf("  %-14.14s", jobs[i].name);
        measure(jobs[i].action, jobs[i].form, quarter);
        measure(jobs[i].action, jobs[i].form, whole);
        putchar('\n');
    }
}

static size_t bytes_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static bool measure_memory(const char *path) {
    size_t before = bytes_in_use();
    g_autoptr(GError) error = NULL;
    g_autoptr(HloModule) module = hlo_module_load(path, NULL, &error);
    if (!module || !module->text) {
        fprintf(stderr, "%s\n", error ? error->message : "expected HLO text");
        return false;
    }
    printf("%5.2f times its text, which it keeps: %s\n",
           (double)(bytes_in_use() - before) / (double)strlen(module->text), path);
    return true;
}

int main(int argc, char **argv) {
    guint64 size = 500000;
    if (argc > 1 && !g_ascii_string_to_unsigned(argv[1], 10, 16, INT_MAX, &size, NULL)) {
        for (int i = 1; i < argc; i++)
            if (!measure_memory(argv[i]))
                return 2;
        return 0;
    }
    measure_jobs("chain", make_chain, (int)size);
    measure_jobs("wide tuple", make_tuple, (int)size);
    return 0;
}
