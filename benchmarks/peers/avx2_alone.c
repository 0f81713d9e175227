// Preloaded into a process, this makes the processor look as if it had AVX2 and nothing newer.
//
// ONNX Runtime has no setting for that, so every library is held to it in the same way: Linux
// makes CPUID fault, and the handler answers with the newer features left out. It needs x86-64,
// and `cpuid_fault` in /proc/cpuinfo.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// Of leaf 7. EBX: AVX-512 F, DQ, IFMA, PF, ER, CD, BW and VL. ECX: VBMI, VBMI2, GFNI, VNNI, BITALG
// and VPOPCNTDQ. EDX: 4VNNIW, 4FMAPS, VP2INTERSECT, FP16 and AMX.
static const unsigned newer_in_ebx = 0xdc230000;
static const unsigned newer_in_ecx = 0x00005942;
static const unsigned newer_in_edx = 0x03c0010c;

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer_cpuid(int number, siginfo_t* fault, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  const unsigned char* code = (const unsigned char*)registers[REG_RIP];
  if (fault->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2) {
    signal(number, SIG_DFL);  // a true fault, which now recurs and ends the process
    return;
  }
  const unsigned leaf = registers[REG_RAX];
  const unsigned subleaf = registers[REG_RCX];
  unsigned eax, ebx, ecx, edx;
  allow_cpuid(1);
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  allow_cpuid(0);
  if (leaf == 7 && subleaf == 0) {
    ebx &= ~newer_in_ebx;
    ecx &= ~newer_in_ecx;
    edx &= ~newer_in_edx;
  } else if (leaf == 7) {  // AVX-VNNI, BF16, AVX10 and their like
    eax = ebx = ecx = edx = 0;
  }
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void hide_newer_features(void) {
  struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
  if (sigaction(SIGSEGV, &action, NULL) != 0 || allow_cpuid(0) != 0) {
    perror("this machine cannot hide its features");
    _exit(1);
  }
}
