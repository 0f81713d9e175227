// sum + x0 w0 + x1 w1 + x2 w2 + x3 w3 in each lane, for unsigned bytes x and signed bytes w,
// exactly. The names are those of an `Arithmetic` in tile.h.
#pragma once

#include "kernels/grouped/lanes.h"

namespace pytreerae::PYTREERAE_ISA::grouped {

#if defined(__AVX2__)

// The sums of neighbouring products, in 16 bits, and the sums of those neighbours in 32.
PYTREERAE_INLINE Integers pair_dots(Integers x, Integers w) {
  return PYTREERAE_WIDEST(maddubs_epi16)(x, w);
}
PYTREERAE_INLINE Words join_pairs(Integers pairs) {
  return Words(PYTREERAE_WIDEST(madd_epi16)(pairs, PYTREERAE_WIDEST(set1_epi16)(1)));
}

struct ByteDots {
  // What is taken from each byte as a row is prepared.
  static constexpr int kInputOffset = 0;
#if defined(__AVX512F__)
  static constexpr int kRows = 6;
  static constexpr int kVectors = 4;
#elif defined(PYTREERAE_USE_AVX2_VNNI)
  static constexpr int kRows = 6;
  static constexpr int kVectors = 2;
#else
#define PYTREERAE_COUPLES_STEPS
  static constexpr int kRows = 4;
  static constexpr int kVectors = 2;
#endif

  static PYTREERAE_INLINE Integers weights(const unsigned char* line) {
    return read<Integers>(line);
  }
  static PYTREERAE_INLINE Integers inputs(const unsigned char* step) {
    return Integers(splat(read<std::int32_t>(step)));
  }
  static PYTREERAE_INLINE Words add_dot(Words sum, Integers x, Integers w) {
#if defined(PYTREERAE_USE_AVX512_VNNI)
    return Words(_mm512_dpbusd_epi32(Integers(sum), x, w));
#elif defined(PYTREERAE_USE_AVX2_VNNI)
    return Words(_mm256_dpbusd_avx_epi32(Integers(sum), x, w));
#else
    return add(sum, join_pairs(pair_dots(x, w)));
#endif
  }
};

#elif defined(PYTREERAE_USE_DOTPROD)

// Arm multiplies signed bytes by signed bytes.
struct ByteDots {
  static constexpr int kInputOffset = 128;
  static constexpr int kRows = 6;
  static constexpr int kVectors = 4;

  static PYTREERAE_INLINE int8x16_t weights(const unsigned char* line) {
    return read<int8x16_t>(line);
  }
  static PYTREERAE_INLINE int8x16_t inputs(const unsigned char* step) {
    return vreinterpretq_s8_s32(vdupq_n_s32(read<std::int32_t>(step)));
  }
  static PYTREERAE_INLINE Words add_dot(Words sum, int8x16_t x, int8x16_t w) {
    return vdotq_s32(sum, x, w);
  }
};

#else

struct ByteDots {
  static constexpr int kInputOffset = 0;
  static constexpr int kRows = 4;
  static constexpr int kVectors = 1;

  // For each of a step's inputs, its weights.
  struct Weights {
    Lanes<std::int16_t> of[4];
  };

  static PYTREERAE_INLINE Weights weights(const unsigned char* line) {
    Weights result;
    for (int i = 0; i < kLanes; ++i) {
      for (int k = 0; k < 4; ++k) result.of[k].at[i] = static_cast<std::int8_t>(line[4 * i + k]);
    }
    return result;
  }
  static PYTREERAE_INLINE const unsigned char* inputs(const unsigned char* step) { return step; }
  static PYTREERAE_INLINE Words add_dot(const Words& sum, const unsigned char* x,
                                        const Weights& w) {
    return Words::of([&](int i) {
      const auto first = static_cast<std::int16_t>(x[0] * w.of[0].at[i] + x[1] * w.of[1].at[i]);
      const auto second = static_cast<std::int16_t>(x[2] * w.of[2].at[i] + x[3] * w.of[3].at[i]);
      return sum.at[i] + first + second;
    });
  }
};

#endif

}  // namespace pytreerae::PYTREERAE_ISA::grouped
