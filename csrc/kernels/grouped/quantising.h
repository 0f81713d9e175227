// From a row of floats to bytes, with a scale and a zero of its own.
#pragma once

#include "kernels/grouped/byte_dots.h"
#include "kernels/grouped_kernels.h"

namespace pytreerae::PYTREERAE_ISA::grouped {

// The bits of the highest and lowest of zero and a row's numbers. Floats of one sign are ordered as
// their bits are, and by that order a number that is not finite is never lost.
struct Extremes {
  std::int32_t highest = 0;
  std::uint32_t lowest = 0x80000000u;
};

// To the nearest integer, and ties to even, for a size below 2^22: the sum's last bit is worth one.
PYTREERAE_INLINE std::int32_t nearest(float value) {
  const float shifted = value + 12582912.0f;
  return static_cast<std::int32_t>(read<std::uint32_t>(&shifted) - 0x4b400000u);
}

#if defined(__AVX512F__)

// Compilers would take 64 numbers at a time, and the rest one by one. Masks leave no rest.
template <class Body>
PYTREERAE_INLINE void for_each_vector(int width, const Body& body) {
  int k = 0;
  for (; k + kLanes <= width; k += kLanes) body(k, __mmask16{0xffff});
  if (k < width) body(k, static_cast<__mmask16>((1 << (width - k)) - 1));
}

PYTREERAE_INLINE Extremes extremes_of(const float* x, int width) {
  Integers highest = _mm512_setzero_si512();
  Integers lowest = _mm512_set1_epi32(INT32_MIN);
  for_each_vector(width, [&](int k, __mmask16 lanes) {
    const Integers bits = _mm512_maskz_loadu_epi32(lanes, x + k);
    highest = _mm512_max_epi32(highest, bits);
    lowest = _mm512_max_epu32(lowest, bits);
  });
  return {_mm512_reduce_max_epi32(highest), _mm512_reduce_max_epu32(lowest)};
}

PYTREERAE_INLINE void write_bytes(const float* x, int width, float factor, std::uint32_t zero,
                                  unsigned char* bytes) {
  for_each_vector(width, [&](int k, __mmask16 lanes) {
    const Floats scaled = times(_mm512_maskz_loadu_ps(lanes, x + k), splat(factor));
    const Integers levels = _mm512_add_epi32(_mm512_cvtps_epi32(scaled), _mm512_set1_epi32(zero));
    if (lanes == 0xffff) {
      write(bytes + k, _mm512_cvtusepi32_epi8(levels));
    } else {
      _mm512_mask_cvtusepi32_storeu_epi8(bytes + k, lanes, levels);
    }
  });
}

#else

PYTREERAE_INLINE Extremes extremes_of(const float* x, int width) {
  Extremes found;
  for (int k = 0; k < width; ++k) {
    const auto as_signed = read<std::int32_t>(x + k);
    const auto as_unsigned = read<std::uint32_t>(x + k);
    found.highest = as_signed > found.highest ? as_signed : found.highest;
    found.lowest = as_unsigned > found.lowest ? as_unsigned : found.lowest;
  }
  return found;
}

PYTREERAE_INLINE void write_bytes(const float* __restrict x, int width, float factor,
                                  std::uint32_t zero, unsigned char* __restrict bytes) {
  for (int k = 0; k < width; ++k) {
    const std::uint32_t level = nearest(x[k] * factor) + zero;
    bytes[k] = static_cast<unsigned char>((level < 255 ? level : 255) - ByteDots::kInputOffset);
  }
}

#endif

// The bytes span the row's numbers and zero. If any number is not finite, neither is the scale.
inline void quantise(const float* x, int width, unsigned char* row) {
  constexpr float kLeastSpan = 1e-30f;
  const Extremes extremes = extremes_of(x, width);
  const float lowest = read<float>(&extremes.lowest);
  const float span = read<float>(&extremes.highest) - lowest;
  const float factor = 255 / (span < kLeastSpan ? kLeastSpan : span);
  const std::int32_t zero = nearest(-lowest * factor) & 255;
  write_bytes(x, width, factor, zero, row);
  int end = width;
  while (end % 4) row[end++] = 0;
  write(row + end, RowScale{1 / factor, zero - ByteDots::kInputOffset});
}

}  // namespace pytreerae::PYTREERAE_ISA::grouped
