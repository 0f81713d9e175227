// What one core can do at best: its multiplying instructions on registers alone, with no loads.
// product_kernels.py builds this for the processor at hand. It prints operations a second for each
// kind.
#include <chrono>
#include <cstdio>

#if defined(__x86_64__)
// `.irp` repeats a line for each of twelve sums, which is enough to hide any latency.
#define EACH_SUM(lines) ".irp i,0,1,2,3,4,5,6,7,8,9,10,11\n" lines "\n.endr"
#define REGISTERS                                                                          \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
      "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define CLEAR "vzeroall"
#else
#define EACH_SUM(lines) ".irp i,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" lines "\n.endr"
#define REGISTERS                                                                                  \
  "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", \
      "v29", "v30", "v31"
#define CLEAR "movi v0.4s, 0\n" EACH_SUM("movi v\\i\\().4s, 0")
#endif

// `products` is how many one pass over the sums makes. Each counts as two operations.
#define MEASURE(name, products, lines)                                            \
  measure(name, products, [] {                                                    \
    asm volatile(CLEAR ::: REGISTERS);                                            \
    for (int i = 0; i < kPasses; ++i) asm volatile(EACH_SUM(lines)::: REGISTERS); \
  })

constexpr int kPasses = 200000;

template <class Passes>
void measure(const char* name, int products, const Passes& passes) {
  using Clock = std::chrono::steady_clock;
  double least = 1e9;
  for (int trial = 0; trial < 30; ++trial) {
    const auto start = Clock::now();
    passes();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (seconds < least) least = seconds;
  }
  std::printf("%s %.0f\n", name, 2.0 * products * kPasses / least);
}

int main() {
#ifdef __AVX2__
  MEASURE("avx2 float32", 12 * 8, "vfmadd231ps %%ymm14, %%ymm15, %%ymm\\i");
  // The usual three instructions for each 32 products.
  MEASURE("avx2 int8", 12 * 32,
          "vpmaddubsw %%ymm14, %%ymm15, %%ymm13\n"
          "vpmaddwd %%ymm14, %%ymm13, %%ymm13\n"
          "vpaddd %%ymm13, %%ymm\\i, %%ymm\\i");
#endif
#ifdef __AVXVNNI__
  MEASURE("avx2+vnni int8", 12 * 32, "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\i");
#endif
#ifdef __AVX512BW__
  MEASURE("avx512 float32", 12 * 16, "vfmadd231ps %%zmm14, %%zmm15, %%zmm\\i");
  MEASURE("avx512 int8", 12 * 64,
          "vpmaddubsw %%zmm14, %%zmm15, %%zmm13\n"
          "vpmaddwd %%zmm14, %%zmm13, %%zmm13\n"
          "vpaddd %%zmm13, %%zmm\\i, %%zmm\\i");
#endif
#ifdef __AVX512VNNI__
  MEASURE("avx512+vnni int8", 12 * 64, "vpdpbusd %%zmm14, %%zmm15, %%zmm\\i");
#endif
#ifdef __AVX512BF16__
  MEASURE("avx512+bf16 bfloat16", 12 * 32, "vdpbf16ps %%zmm14, %%zmm15, %%zmm\\i");
#endif
#ifdef __aarch64__
  MEASURE("baseline float32", 16 * 4, "fmla v\\i\\().4s, v0.4s, v0.4s");
#endif
#ifdef __ARM_FEATURE_DOTPROD
  MEASURE("baseline+dotprod int8", 16 * 16, "sdot v\\i\\().4s, v0.16b, v0.16b");
#endif
}
