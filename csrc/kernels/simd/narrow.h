// Numbers of fewer than 32 bits. Every instruction set gives the same integers.
#pragma once

#include <cstring>

#include "kernels/kernels.h"
#include "kernels/simd/elementwise.h"

namespace pytreerae::PYTREERAE_ISA {

inline void widen(const std::uint16_t* x, float* y, int size) {
  int i = 0;
#ifdef __AVX2__
  for (; i + 8 <= size; i += 8) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(x + i));
    _mm256_storeu_ps(y + i, _mm256_cvtph_ps(halves));
  }
#endif
  for (; i < size; ++i) y[i] = static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(x[i]));
}

// The sums may wrap around on the way.
inline void sum_codes(const std::uint16_t* codes, const CodedQuery& query, std::int16_t* sums) {
  constexpr int kWords = CodedBlock::kWords;
  const std::int8_t* numbers = query.numbers;
#ifdef __AVX2__
  constexpr int kVectors = kWords / 16;
  const __m256i low = _mm256_set1_epi8(15);
  __m256i totals[kVectors];
  for (__m256i& total : totals) total = _mm256_set1_epi16(static_cast<short>(-query.centre));
  for (int quad = query.quads; quad > 0; --quad, numbers += 8, codes += kWords) {
    int pairs[2];
    std::memcpy(pairs, numbers, 4);
    std::memcpy(pairs + 1, numbers + 4, 4);
    const __m256i even = _mm256_set1_epi32(pairs[0]), odd = _mm256_set1_epi32(pairs[1]);
    PYTREERAE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const __m256i four = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes) + v);
      const __m256i high = _mm256_and_si256(_mm256_srli_epi16(four, 4), low);
      const __m256i sum = _mm256_add_epi16(_mm256_maddubs_epi16(_mm256_and_si256(four, low), even),
                                           _mm256_maddubs_epi16(high, odd));
      totals[v] = _mm256_add_epi16(totals[v], sum);
    }
  }
  for (int v = 0; v < kVectors; ++v) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums) + v, totals[v]);
  }
#else
  std::uint16_t totals[kWords];
  for (std::uint16_t& total : totals) total = static_cast<std::uint16_t>(-query.centre);
  for (int quad = query.quads; quad > 0; --quad, numbers += 8, codes += kWords) {
    const std::int16_t a = numbers[0], b = numbers[4], c = numbers[1], d = numbers[5];
    for (int word = 0; word < kWords; ++word) {
      const std::uint16_t four = codes[word];
      totals[word] += static_cast<std::uint16_t>((four & 15) * a + (four >> 4 & 15) * b +
                                                 (four >> 8 & 15) * c + (four >> 12) * d);
    }
  }
  std::memcpy(sums, totals, sizeof totals);
#endif
}

inline float score_codes(const CodedBlock& block, const CodedQuery& query, float* out) {
  alignas(64) std::int16_t sums[CodedBlock::kWords];
  alignas(64) float widened[CodedBlock::kWords];
  sum_codes(block.codes, query, sums);
  for (int word = 0; word < CodedBlock::kWords; ++word) widened[word] = sums[word];
  const Vector scale = splat(query.scale), shift = splat(query.shift);
  Vector best = splat(-INFINITY);
  for (int i = 0; i < CodedBlock::kWords; i += kLanes) {
    const Vector scores =
        simd::pmadd(load(widened + i), scale, simd::padd(load(block.biases + i), shift));
    store(out + i, scores);
    best = simd::pmax(best, scores);
  }
  return simd::predux_max(best);
}

}  // namespace pytreerae::PYTREERAE_ISA
