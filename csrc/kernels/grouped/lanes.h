// Vectors of floats and of 32-bit words, in the instruction set being built. Eigen's packets have
// no products of bytes, so these kernels do without them.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/simd/unrolling.h"

#if defined(__SSE2__) || defined(_M_X64)
#define PYTREERAE_X86
#include <immintrin.h>
#elif (defined(__aarch64__) && defined(__ARM_NEON)) || defined(_M_ARM64)
#define PYTREERAE_NEON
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
#elif defined(PYTREERAE_X86)
  _mm_prefetch(static_cast<const char*>(line), _MM_HINT_T1);
#endif
}

// `lower_bfloat16` and `upper_bfloat16` give the floats in the two halves of each word.
// `multiply_add` may round the product or not, so it is only for products that are exact.

#if defined(PYTREERAE_X86)

// The name of an intrinsic for the widest vector.
#if defined(__AVX512F__)
#define PYTREERAE_WIDEST(name) _mm512_##name
using Floats = __m512;
using Integers = __m512i;
#elif defined(__AVX2__)
#define PYTREERAE_WIDEST(name) _mm256_##name
using Floats = __m256;
using Integers = __m256i;
#else
#define PYTREERAE_WIDEST(name) _mm_##name
using Floats = __m128;
using Integers = __m128i;
#endif

#if defined(__GNUC__)
// GCC takes `Integers` to have 64-bit lanes, and would keep each sum twice, once in either type.
using Words = std::int32_t __attribute__((vector_size(sizeof(Integers))));
PYTREERAE_INLINE Words add(Words a, Words b) { return a + b; }
PYTREERAE_INLINE Words times(Words a, Words b) { return a * b; }
#else
using Words = Integers;
PYTREERAE_INLINE Words add(Words a, Words b) { return PYTREERAE_WIDEST(add_epi32)(a, b); }
PYTREERAE_INLINE Words times(Words a, Words b) {
#if defined(__AVX2__)
  return PYTREERAE_WIDEST(mullo_epi32)(a, b);
#else
  const Words even = _mm_mul_epu32(a, b);
  const Words odd = _mm_mul_epu32(_mm_srli_epi64(a, 32), _mm_srli_epi64(b, 32));
  return _mm_unpacklo_epi32(_mm_shuffle_epi32(even, 8), _mm_shuffle_epi32(odd, 8));
#endif
}
#endif

PYTREERAE_INLINE Floats splat(float value) { return PYTREERAE_WIDEST(set1_ps)(value); }
PYTREERAE_INLINE Words splat(std::int32_t value) {
  return Words(PYTREERAE_WIDEST(set1_epi32)(value));
}
PYTREERAE_INLINE Floats add(Floats a, Floats b) { return PYTREERAE_WIDEST(add_ps)(a, b); }
PYTREERAE_INLINE Floats times(Floats a, Floats b) { return PYTREERAE_WIDEST(mul_ps)(a, b); }
PYTREERAE_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
#if defined(__AVX2__)
  return PYTREERAE_WIDEST(fmadd_ps)(a, b, sum);
#else
  return add(times(a, b), sum);
#endif
}
PYTREERAE_INLINE Floats to_floats(Words a) { return PYTREERAE_WIDEST(cvtepi32_ps)(Integers(a)); }
PYTREERAE_INLINE Floats lower_bfloat16(Words a) {
  const Integers bits = PYTREERAE_WIDEST(slli_epi32)(Integers(a), 16);
  return read<Floats>(&bits);
}
PYTREERAE_INLINE Floats upper_bfloat16(Words a) {
  const Words mask = splat(-65536);
  return PYTREERAE_WIDEST(and_ps)(read<Floats>(&a), read<Floats>(&mask));
}

#elif defined(PYTREERAE_NEON)

// MSVC's vectors are all of one type, so these wrap them for overloading.
struct Floats {
  float32x4_t lanes;
};
struct Words {
  int32x4_t lanes;
};
PYTREERAE_INLINE Floats splat(float value) { return {vdupq_n_f32(value)}; }
PYTREERAE_INLINE Words splat(std::int32_t value) { return {vdupq_n_s32(value)}; }
PYTREERAE_INLINE Floats add(Floats a, Floats b) { return {vaddq_f32(a.lanes, b.lanes)}; }
PYTREERAE_INLINE Words add(Words a, Words b) { return {vaddq_s32(a.lanes, b.lanes)}; }
PYTREERAE_INLINE Floats times(Floats a, Floats b) { return {vmulq_f32(a.lanes, b.lanes)}; }
PYTREERAE_INLINE Words times(Words a, Words b) { return {vmulq_s32(a.lanes, b.lanes)}; }
PYTREERAE_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
  return {vfmaq_f32(sum.lanes, a.lanes, b.lanes)};
}
PYTREERAE_INLINE Floats to_floats(Words a) { return {vcvtq_f32_s32(a.lanes)}; }
PYTREERAE_INLINE Floats lower_bfloat16(Words a) {
  return {vreinterpretq_f32_s32(vshlq_n_s32(a.lanes, 16))};
}
PYTREERAE_INLINE Floats upper_bfloat16(Words a) {
  return {vreinterpretq_f32_s32(vandq_s32(a.lanes, vdupq_n_s32(-65536)))};
}

#else

// Any other processor takes one lane at a time.
using Floats = float;
using Words = std::int32_t;
template <class Number>
PYTREERAE_INLINE Number splat(Number value) {
  return value;
}
template <class Number>
PYTREERAE_INLINE Number add(Number a, Number b) {
  return a + b;
}
template <class Number>
PYTREERAE_INLINE Number times(Number a, Number b) {
  return a * b;
}
PYTREERAE_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return a * b + sum; }
PYTREERAE_INLINE Floats to_floats(Words a) { return static_cast<float>(a); }
PYTREERAE_INLINE Floats upper_bfloat16(std::uint32_t a) {
  const std::uint32_t bits = a & 0xffff0000;
  return read<float>(&bits);
}
PYTREERAE_INLINE Floats lower_bfloat16(std::uint32_t a) { return upper_bfloat16(a << 16); }

#endif

constexpr int kLanes = sizeof(Floats) / sizeof(float);

}  // namespace pytreerae::PYTREERAE_ISA::grouped
