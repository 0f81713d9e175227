// Products with bfloat16 weights, built once for each instruction set.
//
// Inputs are rounded to bfloat16 too, so each product is exact in a float. They are added in the
// order of AVX-512's own instruction: step by step, and a step's second before its first.
#include "kernels/grouped/tile.h"
#include "kernels/grouped/widening.h"

namespace pytreerae::PYTREERAE_ISA {
namespace grouped {
namespace {

// To the nearest, and ties to even. The result is in the upper half.
PYTREERAE_INLINE std::uint32_t rounded(std::uint32_t bits) {
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  return (is_nan ? 0x7fc00000 : bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
}

#if defined(PYTREERAE_USE_AVX512_BF16)

struct PairDots {
  using Input = std::uint16_t;
  static constexpr int kRows = 6;
  static constexpr int kVectors = 4;

  static PYTREERAE_INLINE __m512bh weights(const unsigned char* line) {
    return read<__m512bh>(line);
  }
  static PYTREERAE_INLINE __m512bh inputs(const unsigned char* step) {
    const Words pairs = splat(read<std::int32_t>(step));
    return read<__m512bh>(&pairs);
  }
  static PYTREERAE_INLINE Floats add_dot(Floats sum, __m512bh x, __m512bh w) {
    return _mm512_dpbf16_ps(sum, x, w);
  }
};

#else

// Prepared inputs stay floats, and weights are widened as they are loaded.
struct PairDots {
  using Input = std::uint32_t;
  static constexpr int kRows = kLanes >= 8 ? 5 : kLanes == 4 ? 3 : 1;
  static constexpr int kVectors = kLanes == 16 ? 4 : kGroup / kLanes;

  struct Pairs {
    Floats first;
    Floats second;
  };

  static PYTREERAE_INLINE Pairs inputs(const unsigned char* step) {
    return {splat(read<float>(step)), splat(read<float>(step + 4))};
  }

  static PYTREERAE_INLINE Pairs weights(const unsigned char* line) {
    return {lower_bfloat16(read<Words>(line)), upper_bfloat16(read<Words>(line))};
  }
  static PYTREERAE_INLINE Floats add_dot(Floats sum, const Pairs& x, const Pairs& w) {
    return multiply_add(x.first, w.first, multiply_add(x.second, w.second, sum));
  }
};

#endif

void round_row(const float* __restrict x, int width, unsigned char* __restrict row) {
  using Input = PairDots::Input;
  constexpr int kShift = 32 - 8 * sizeof(Input);
  for (int k = 0; k < width; ++k) {
    const std::uint32_t bits = rounded(read<std::uint32_t>(x + k));
    write(row + k * sizeof(Input), static_cast<Input>(bits >> kShift));
  }
  if (width % 2) write(row + width * sizeof(Input), Input{0});
}

// `Outputs` is the block's own, or 0 if that is known only at run time.
template <int Outputs>
void narrow_outputs(const NarrowedBlock& block) {
  const int outputs = Outputs ? Outputs : block.outputs;
  const float scale = block.scale;
  const auto bits_of = [&](float weight) {
    const float scaled = scale * weight;
    return rounded(read<std::uint32_t>(&scaled));
  };
  auto* line = static_cast<unsigned char*>(block.words);
  for (std::ptrdiff_t k = 0; k < block.inputs; k += 2, line += kLineBytes) {
    const bool has_second = k + 1 < block.inputs;
    const float* first = block.values + k * block.stride;
    const float* second = has_second ? first + block.stride : first;
    const std::uint32_t mask = has_second ? ~0u : 0u;
    std::uint32_t words[kGroup];
    for (int j = 0; j < outputs; ++j)
      words[j] = bits_of(first[j]) >> 16 | (bits_of(second[j]) & mask);
    std::memcpy(line, words, 4 * outputs);
  }
}

void narrow(const NarrowedBlock& block) {
  if (block.outputs == kGroup) return narrow_outputs<kGroup>(block);
  if (block.outputs == kGroup / 2) return narrow_outputs<kGroup / 2>(block);
  narrow_outputs<0>(block);
}

struct Bfloat16Arithmetic : PairDots {
  using Sum = Floats;
  static constexpr int kStepBytes = 2 * sizeof(Input);
  static constexpr bool kCouplesSteps = false;

  static PYTREERAE_INLINE Sum start(const GroupedMatrix&, const unsigned char*, int) {
    return splat(0.0f);
  }
  static PYTREERAE_INLINE Floats finish(const Sum& sum, const GroupedMatrix&, const unsigned char*,
                                        int) {
    return sum;
  }
};

}  // namespace
}  // namespace grouped

extern const GroupedKernels kBfloat16Kernels;
const GroupedKernels kBfloat16Kernels = {
    2,
    grouped::Bfloat16Arithmetic::kStepBytes,
    grouped::round_row,
    grouped::multiply<grouped::Bfloat16Arithmetic>,
    grouped::widen<std::uint16_t>,
    grouped::narrow,
    nullptr,
};

}  // namespace pytreerae::PYTREERAE_ISA
