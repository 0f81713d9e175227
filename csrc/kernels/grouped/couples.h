// Two steps at a time, for AVX2 without VNNI.
//
// There a step takes three instructions: one multiplies bytes into 16-bit sums, one widens those,
// and one adds. If the weights of two steps are small enough that no inputs could overflow the sum
// of their 16-bit sums, the two share one widening, which saves a quarter of the multiplications.
// Few neighbours are so, but nearly every step has such a partner somewhere in its group, and
// integers may be added in any order. So each group's steps are matched when the weights are
// opened.
#pragma once

#include "kernels/grouped/byte_dots.h"
#include "kernels/grouped_kernels.h"

namespace pytreerae::PYTREERAE_ISA::grouped {

#if defined(PYTREERAE_COUPLES_STEPS)

struct Couples {
  static constexpr bool kCouplesSteps = true;

  template <int Rows>
  static PYTREERAE_INLINE void add_couple(Words (&sums)[Rows][2],
                                          const unsigned char* const (&x)[Rows],
                                          const unsigned char* lines, std::ptrdiff_t first,
                                          std::ptrdiff_t second) {
    const unsigned char* first_line = lines + first * GroupedMatrix::kLineBytes;
    const unsigned char* second_line = lines + second * GroupedMatrix::kLineBytes;
    PYTREERAE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Integers first_inputs = ByteDots::inputs(x[r] + 4 * first);
      const Integers second_inputs = ByteDots::inputs(x[r] + 4 * second);
      PYTREERAE_UNROLL
      for (int v = 0; v < 2; ++v) {
        const Integers a = pair_dots(first_inputs, read<Integers>(first_line + 32 * v));
        const Integers b = pair_dots(second_inputs, read<Integers>(second_line + 32 * v));
        sums[r][v] = add(sums[r][v], join_pairs(_mm256_add_epi16(a, b)));
      }
    }
  }

  // Writes the steps that have partners, two by two; then the others; then how many have partners.
  static void order_steps(const unsigned char* lines, int steps, std::uint16_t* order) {
    // So that the time stays in proportion to the size, whatever the weights.
    constexpr int kMostTries = 64;
    for (int i = 0; i < steps; ++i) order[i] = static_cast<std::uint16_t>(i);
    int coupled = 0;
    int alone = steps;  // the steps from here on found no partner
    while (coupled + 1 < alone) {
      const Reach reach(lines + order[coupled] * GroupedMatrix::kLineBytes);
      const int end = smaller(alone, coupled + 1 + kMostTries);
      int other = coupled + 1;
      while (other < end && !reach.fits(Reach(lines + order[other] * GroupedMatrix::kLineBytes)))
        ++other;
      if (other < end) {
        swap(order[coupled + 1], order[other]);
        coupled += 2;
      } else {
        swap(order[coupled], order[--alone]);
      }
    }
    order[steps] = static_cast<std::uint16_t>(coupled);
  }

 private:
  // For each 16-bit sum of a step: the sums of its positive weights, and of its negative ones'
  // sizes.
  struct Reach {
    Integers sizes[4];

    explicit Reach(const unsigned char* line) {
      const Integers zeros = _mm256_setzero_si256();
      const Integers ones = _mm256_set1_epi8(1);
      for (int v = 0; v < 2; ++v) {
        const Integers weights = read<Integers>(line + 32 * v);
        sizes[v] = pair_dots(_mm256_max_epi8(weights, zeros), ones);
        sizes[v + 2] = pair_dots(_mm256_abs_epi8(_mm256_min_epi8(weights, zeros)), ones);
      }
    }

    bool fits(const Reach& other) const {
      Integers largest = _mm256_setzero_si256();
      for (int i = 0; i < 4; ++i)
        largest = _mm256_max_epi16(largest, _mm256_add_epi16(sizes[i], other.sizes[i]));
      const Integers most = _mm256_set1_epi16(GroupedMatrix::kMostPairSum);
      return _mm256_movemask_epi8(_mm256_cmpgt_epi16(largest, most)) == 0;
    }
  };

  static void swap(std::uint16_t& a, std::uint16_t& b) {
    const std::uint16_t kept = a;
    a = b;
    b = kept;
  }
};

#else

struct Couples {
  static constexpr bool kCouplesSteps = false;
  static constexpr std::nullptr_t order_steps = nullptr;
};

#endif

}  // namespace pytreerae::PYTREERAE_ISA::grouped
