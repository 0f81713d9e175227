// From stored weights to floats, for the transposed products.
#pragma once

#include "kernels/grouped/tile.h"

namespace pytreerae::PYTREERAE_ISA::grouped {

PYTREERAE_INLINE float to_float(std::int8_t number) { return number; }
PYTREERAE_INLINE float to_float(std::uint16_t bfloat16) {
  const std::uint32_t bits = std::uint32_t{bfloat16} << 16;
  return read<float>(&bits);
}

#if defined(__AVX2__)
// Compilers would vectorise these by the narrow type, for which a block's rows are too short.
PYTREERAE_INLINE Floats to_floats(const std::int8_t* numbers) {
#if defined(__AVX512F__)
  return to_floats(Words(_mm512_cvtepi8_epi32(read<__m128i>(numbers))));
#else
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(numbers));
  return to_floats(Words(_mm256_cvtepi8_epi32(bytes)));
#endif
}

PYTREERAE_INLINE Floats to_floats(const std::uint16_t* numbers) {
#if defined(__AVX512F__)
  const Integers bits = _mm512_slli_epi32(_mm512_cvtepu16_epi32(read<__m256i>(numbers)), 16);
#else
  const Integers bits = _mm256_slli_epi32(_mm256_cvtepu16_epi32(read<__m128i>(numbers)), 16);
#endif
  return read<Floats>(&bits);
}
#endif

template <class Number>
PYTREERAE_INLINE void widen_row(const Number* numbers, int width, float scale, float* values) {
  int k = 0;
#if defined(__AVX2__)
  for (; k + kLanes <= width; k += kLanes)
    write(values + k, times(to_floats(numbers + k), splat(scale)));
#endif
  for (; k < width; ++k) values[k] = to_float(numbers[k]) * scale;
}

template <class Number>
void widen(const GroupedMatrix& matrix, const WidenedBlock& block) {
  constexpr int kStepInputs = 4 / sizeof(Number);
  constexpr int kMostSteps = WidenedBlock::kMostWidth / kStepInputs + 1;
  const int width = block.width;
  const int first_step = block.first_input / kStepInputs;
  const int skipped = block.first_input % kStepInputs;
  const int steps_left = matrix.steps - first_step;
  const int steps = smaller(steps_left, (skipped + width + kStepInputs - 1) / kStepInputs);
  // The next block is usually the next inputs of the same outputs.
  const int ahead = smaller(steps, steps_left - steps) * kLineBytes;

  Number numbers[kGroup][kMostSteps * kStepInputs] = {};
  for (int first = 0; first < block.outputs; first += kGroup) {
    const int output = block.first_output + first;
    const unsigned char* line = lines_of(matrix, output) + first_step * kLineBytes;
    for (int step = 0; step < steps; ++step, line += kLineBytes) {
      prefetch(line + ahead);
      PYTREERAE_UNROLL
      for (int j = 0; j < kGroup; ++j)
        std::memcpy(&numbers[j][step * kStepInputs], line + 4 * j, 4);
    }
    for (int j = 0; j < smaller(kGroup, block.outputs - first); ++j) {
      const float scale = matrix.scales ? matrix.scales[output + j] : 1;
      widen_row(numbers[j] + skipped, width, scale, block.values + (first + j) * width);
    }
  }
}

}  // namespace pytreerae::PYTREERAE_ISA::grouped
