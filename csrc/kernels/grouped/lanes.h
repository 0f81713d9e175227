// Vectors of floats and of 32-bit words, in the instruction set being built. Eigen's packets have
// no products of bytes, so these kernels do without them.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/simd/unrolling.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(PYTREERAE_USE_DOTPROD)
#include <arm_neon.h>
#endif

#if defined(__GNUC__)
#define PYTREERAE_OUTLINE __attribute__((noinline))
#else
#define PYTREERAE_OUTLINE
#endif

namespace pytreerae::PYTREERAE_ISA::grouped {

// The value whose bytes lie at `from`, which needs no alignment.
template <class Value>
PYTREERAE_INLINE Value read(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
PYTREERAE_INLINE void write(void* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

// Starts to bring a cache line as near as L2.
PYTREERAE_INLINE void prefetch([[maybe_unused]] const void* line) {
#if defined(__GNUC__)
  __builtin_prefetch(line, 0, 2);
#elif defined(__AVX2__)
  _mm_prefetch(static_cast<const char*>(line), _MM_HINT_T1);
#endif
}

#if defined(__AVX2__)

// The name of an intrinsic for the widest vector.
#if defined(__AVX512F__)
#define PYTREERAE_WIDEST(name) _mm512_##name
using Floats = __m512;
using Integers = __m512i;
#else
#define PYTREERAE_WIDEST(name) _mm256_##name
using Floats = __m256;
using Integers = __m256i;
#endif

// GCC takes `Integers` to have 64-bit lanes, and would keep each sum twice, once in either type.
#if defined(__GNUC__)
using Words = std::int32_t __attribute__((vector_size(sizeof(Integers))));
#else
using Words = Integers;
#endif

PYTREERAE_INLINE Floats splat(float value) { return PYTREERAE_WIDEST(set1_ps)(value); }
PYTREERAE_INLINE Words splat(std::int32_t value) {
  return Words(PYTREERAE_WIDEST(set1_epi32)(value));
}
PYTREERAE_INLINE Floats add(Floats a, Floats b) { return PYTREERAE_WIDEST(add_ps)(a, b); }
PYTREERAE_INLINE Floats times(Floats a, Floats b) { return PYTREERAE_WIDEST(mul_ps)(a, b); }
PYTREERAE_INLINE Floats to_floats(Words a) { return PYTREERAE_WIDEST(cvtepi32_ps)(Integers(a)); }
#if defined(__GNUC__)
PYTREERAE_INLINE Words add(Words a, Words b) { return a + b; }
PYTREERAE_INLINE Words times(Words a, Words b) { return a * b; }
#else
PYTREERAE_INLINE Words add(Words a, Words b) { return PYTREERAE_WIDEST(add_epi32)(a, b); }
PYTREERAE_INLINE Words times(Words a, Words b) { return PYTREERAE_WIDEST(mullo_epi32)(a, b); }
#endif

#elif defined(PYTREERAE_USE_DOTPROD)

using Floats = float32x4_t;
using Words = int32x4_t;
PYTREERAE_INLINE Floats splat(float value) { return vdupq_n_f32(value); }
PYTREERAE_INLINE Words splat(std::int32_t value) { return vdupq_n_s32(value); }
PYTREERAE_INLINE Floats add(Floats a, Floats b) { return vaddq_f32(a, b); }
PYTREERAE_INLINE Words add(Words a, Words b) { return vaddq_s32(a, b); }
PYTREERAE_INLINE Floats times(Floats a, Floats b) { return vmulq_f32(a, b); }
PYTREERAE_INLINE Words times(Words a, Words b) { return vmulq_s32(a, b); }
PYTREERAE_INLINE Floats to_floats(Words a) { return vcvtq_f32_s32(a); }

#else

// Plain loops over a whole group, which the compiler may vectorise.
template <class Number>
struct Lanes {
  Number at[16];

  template <class Function>
  static PYTREERAE_INLINE Lanes of(const Function& lane) {
    Lanes result;
    for (int i = 0; i < 16; ++i) result.at[i] = lane(i);
    return result;
  }
};

using Floats = Lanes<float>;
using Words = Lanes<std::int32_t>;

template <class Number>
PYTREERAE_INLINE Lanes<Number> splat(Number value) {
  return Lanes<Number>::of([&](int) { return value; });
}

template <class Number>
PYTREERAE_INLINE Lanes<Number> add(const Lanes<Number>& a, const Lanes<Number>& b) {
  return Lanes<Number>::of([&](int i) { return a.at[i] + b.at[i]; });
}

template <class Number>
PYTREERAE_INLINE Lanes<Number> times(const Lanes<Number>& a, const Lanes<Number>& b) {
  return Lanes<Number>::of([&](int i) { return a.at[i] * b.at[i]; });
}

PYTREERAE_INLINE Floats to_floats(const Words& a) {
  return Floats::of([&](int i) { return static_cast<float>(a.at[i]); });
}

#endif

constexpr int kLanes = sizeof(Floats) / sizeof(float);

}  // namespace pytreerae::PYTREERAE_ISA::grouped
