// Preloaded, it makes every library of a process see no AVX-512. XLA's have no switch for that, so
// the kernel is asked to trap the `cpuid` instruction, and the answers are edited.
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { SIGNATURE_LEAF = 1, FEATURES_LEAF = 7 };

// A compiler that knows the model would assume its features, so it is told of an EPYC with AVX2.
static const unsigned zen3_signature = 0x00a00f11;
static const unsigned avx512_in_ebx = 0xdc230000, avx512_in_ecx = 0x5942, avx512_in_edx = 0x80010c;
static const unsigned avx512_bf16_and_vnni = 0x30;

static void answer_cpuid(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], "\x0f\xa2", 2) != 0) {
        signal(SIGSEGV, SIG_DFL); // a real fault, which now comes again
        return;
    }
    unsigned leaf = (unsigned)registers[REG_RAX], part = (unsigned)registers[REG_RCX], a, b, c, d;
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, part, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == SIGNATURE_LEAF) {
        a = zen3_signature;
    } else if (leaf == FEATURES_LEAF && part == 0) {
        b &= ~avx512_in_ebx;
        c &= ~avx512_in_ecx;
        d &= ~avx512_in_edx;
    } else if (leaf == FEATURES_LEAF && part == 1) {
        a &= ~avx512_bf16_and_vnni;
    }
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void trap_cpuid(void) {
    struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) != 0 || syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0) != 0) {
        perror("cannot trap cpuid");
        _exit(2);
    }
}
