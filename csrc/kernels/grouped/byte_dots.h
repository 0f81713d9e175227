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

#elif defined(PYTREERAE_X86)

// SSE2 multiplies 16-bit numbers, so a step's even bytes and its odd ones are widened apart.
struct ByteDots {
  static constexpr int kInputOffset = 0;
  static constexpr int kRows = 3;
  static constexpr int kVectors = 4;

  struct Widened {
    Integers even;
    Integers odd;
  };
  static PYTREERAE_INLINE Widened weights(const unsigned char* line) {
    const Integers bytes = read<Integers>(line);
    return {_mm_srai_epi16(_mm_slli_epi16(bytes, 8), 8), _mm_srai_epi16(bytes, 8)};
  }
  static PYTREERAE_INLINE Widened inputs(const unsigned char* step) {
    const Integers bytes = _mm_set1_epi32(read<std::int32_t>(step));
    return {_mm_and_si128(bytes, _mm_set1_epi16(255)), _mm_srli_epi16(bytes, 8)};
  }
  static PYTREERAE_INLINE Words add_dot(Words sum, const Widened& x, const Widened& w) {
    return add(sum,
               add(Words(_mm_madd_epi16(x.even, w.even)), Words(_mm_madd_epi16(x.odd, w.odd))));
  }
};

#elif defined(PYTREERAE_USE_DOTPROD)

// Arm multiplies signed bytes by signed bytes.
struct ByteDots {
  static constexpr int kInputOffset = 128;
  static constexpr int kRows = 5;
  static constexpr int kVectors = 4;

  static PYTREERAE_INLINE int8x16_t weights(const unsigned char* line) {
    return read<int8x16_t>(line);
  }
  static PYTREERAE_INLINE int8x16_t inputs(const unsigned char* step) {
    return vreinterpretq_s8_s32(vdupq_n_s32(read<std::int32_t>(step)));
  }
  static PYTREERAE_INLINE Words add_dot(Words sum, int8x16_t x, int8x16_t w) {
    return {vdotq_s32(sum.lanes, x, w)};
  }
};

#elif defined(PYTREERAE_NEON)

// Without the dot product, neighbouring products are added in 16 bits, as with AVX2.
struct ByteDots {
  static constexpr int kInputOffset = 0;
  static constexpr int kRows = 4;
  static constexpr int kVectors = 4;

  struct Widened {
    int16x8_t even;
    int16x8_t odd;
  };
  static PYTREERAE_INLINE Widened weights(const unsigned char* line) {
    const int16x8_t bytes = read<int16x8_t>(line);
    return {vshrq_n_s16(vshlq_n_s16(bytes, 8), 8), vshrq_n_s16(bytes, 8)};
  }
  static PYTREERAE_INLINE Widened inputs(const unsigned char* step) {
    const int16x8_t bytes = vreinterpretq_s16_s32(vdupq_n_s32(read<std::int32_t>(step)));
    const int16x8_t mask = vdupq_n_s16(255);
    return {vandq_s16(bytes, mask), vandq_s16(vshrq_n_s16(bytes, 8), mask)};
  }
  static PYTREERAE_INLINE Words add_dot(Words sum, const Widened& x, const Widened& w) {
    return {vpadalq_s16(sum.lanes, vmlaq_s16(vmulq_s16(x.even, w.even), x.odd, w.odd))};
  }
};

#else

struct ByteDots {
  static constexpr int kInputOffset = 0;
  static constexpr int kRows = 1;
  static constexpr int kVectors = 16;

  static PYTREERAE_INLINE const unsigned char* weights(const unsigned char* word) { return word; }
  static PYTREERAE_INLINE const unsigned char* inputs(const unsigned char* step) { return step; }
  static PYTREERAE_INLINE Words add_dot(Words sum, const unsigned char* x, const unsigned char* w) {
    for (int k = 0; k < 4; ++k) sum += x[k] * static_cast<std::int8_t>(w[k]);
    return sum;
  }
};

#endif

}  // namespace pytreerae::PYTREERAE_ISA::grouped
