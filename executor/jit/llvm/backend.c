// From functions to machine code. Each batch has its own LLVM context and ORC instance, so threads
// compile side by side.
#include "executor/jit/llvm/emitter-private.h"

#include "executor/kernels/cpu-private.h"

#include <dlfcn.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>

struct Code {
    LLVMOrcLLJITRef jit;
};

// Set once, by hlo_llvm_backend.
static Backend backend;
static struct {
    const char *triple, *cpu, *features;
    LLVMTargetRef target;
} host;

static LLVMTargetMachineRef new_machine(void) {
    return LLVMCreateTargetMachine(host.target, host.triple, host.cpu, host.features,
                                   LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
}

static char *function_name(Function function) {
    if (function.control)
        return g_strdup_printf("hlo.%s.%d", function.control->instruction->name,
                               function.control->time);
    return g_strconcat("hlo.", function.kernel->computation->name, NULL);
}

typedef struct {
    Emitter emitter;
    LLVMTargetMachineRef machine;
} Unit;

static Unit unit_new(FunctionList functions) {
    LLVMContextRef context = LLVMContextCreate();
    Unit unit = {{context, LLVMModuleCreateWithNameInContext("hloscope", context),
                  LLVMCreateBuilderInContext(context), .lanes = backend.lanes},
                 new_machine()};
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit.machine);
    LLVMSetModuleDataLayout(unit.emitter.module, layout);
    LLVMDisposeTargetData(layout);
    LLVMSetTarget(unit.emitter.module, host.triple);
    HLO_EACH (function, functions) {
        g_autofree char *name = function_name(function);
        if (function.control)
            emit_control_function(&unit.emitter, function.control, name);
        else
            emit_kernel_function(&unit.emitter, function.kernel, name);
    }
    return unit;
}

static void unit_clear(Unit *unit) {
    LLVMDisposeBuilder(unit->emitter.builder);
    LLVMDisposeModule(unit->emitter.module);
    LLVMContextDispose(unit->emitter.context);
    LLVMDisposeTargetMachine(unit->machine);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_clear)

static LLVMMemoryBufferRef generate(Unit *unit, LLVMCodeGenFileType form, GError **error) {
    char *message;
    LLVMMemoryBufferRef output;
    if (!LLVMTargetMachineEmitToMemoryBuffer(unit->machine, unit->emitter.module, form, &message,
                                             &output))
        return output;
    hlo_fail(error, HLO_ERROR_UNSUPPORTED, "LLVM: %s", message);
    LLVMDisposeMessage(message);
    return NULL;
}

static bool succeeded(LLVMErrorRef failure, GError **error) {
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    hlo_fail(error, HLO_ERROR_UNSUPPORTED, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static void free_code(Code *code) {
    if (code && code->jit)
        succeeded(LLVMOrcDisposeLLJIT(code->jit), NULL);
    g_free(code);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, free_code)

static bool look_up(Code *code, Function function, GError **error) {
    g_autofree char *name = function_name(function);
    LLVMOrcExecutorAddress address;
    if (!succeeded(LLVMOrcLLJITLookup(code->jit, &address, name), error))
        return false;
    if (function.control)
        function.control->control = (ControlFunc *)address;
    else
        function.kernel->function = (KernelFunc *)address;
    return true;
}

static Code *compile(FunctionList functions, GError **error) {
    g_autoptr(Code) code = g_new0(Code, 1);
    if (!succeeded(LLVMOrcCreateLLJIT(&code->jit, NULL), error))
        return NULL;
    g_auto(Unit) unit = unit_new(functions);
    LLVMMemoryBufferRef object = generate(&unit, LLVMObjectFile, error);
    if (!object || !succeeded(LLVMOrcLLJITAddObjectFile(
                                  code->jit, LLVMOrcLLJITGetMainJITDylib(code->jit), object),
                              error))
        return NULL;
    HLO_EACH (function, functions)
        if (!look_up(code, function, error))
            return NULL;
    return g_steal_pointer(&code);
}

static char *print(FunctionList functions, bool assembly, GError **error) {
    g_auto(Unit) unit = unit_new(functions);
    if (!assembly) {
        char *printed = LLVMPrintModuleToString(unit.emitter.module), *text = g_strdup(printed);
        LLVMDisposeMessage(printed);
        return text;
    }
    LLVMMemoryBufferRef output = generate(&unit, LLVMAssemblyFile, error);
    if (!output)
        return NULL;
    char *text = g_strndup(LLVMGetBufferStart(output), LLVMGetBufferSize(output));
    LLVMDisposeMemoryBuffer(output);
    return text;
}

static bool host_has(const char *feature) {
    g_auto(GStrv) features = g_strsplit(host.features, ",", 0);
    return g_strv_contains((const char *const *)features, feature);
}

static const char *keep_message(char *message) {
    const char *kept = g_intern_string(message);
    LLVMDisposeMessage(message);
    return kept;
}

// What glibc is told to hide from the library kernels is hidden from generated code too.
static void describe_host(void) {
    host.triple = keep_message(LLVMGetDefaultTargetTriple());
    host.cpu = keep_message(LLVMGetHostCPUName());
    host.features = keep_message(LLVMGetHostCPUFeatures());
    backend.lanes = !hlo_cpu_has_avx2() ? 4 : hlo_cpu_has_avx512() ? 16 : 8;
    if (host_has(backend.lanes == 4 ? "+avx2" : "+avx512f") && backend.lanes < 16) {
        host.cpu = backend.lanes == 4 ? "x86-64-v2" : "x86-64-v3";
        host.features = "";
    }
    LLVMGetTargetFromTriple(host.triple, &host.target, NULL);
}

const Backend *hlo_llvm_backend(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    // Strength reduction takes an eighth of the time, and our loops are no quicker for it.
    LLVMParseCommandLineOptions(2, (const char *[]){"hloscope", "-disable-lsr"}, NULL);
    backend = (Backend){.compile = compile, free_code, print};
    describe_host();
    // Generated code finds its helpers among the process's symbols: vector maths, and f16
    // conversions.
    dlopen("libmvec.so.1", RTLD_LAZY | RTLD_GLOBAL);
    dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_GLOBAL);
    return &backend;
}
