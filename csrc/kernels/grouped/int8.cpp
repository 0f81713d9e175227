// Products with int8 weights, built once for each instruction set:
//
//   y_j = (sum over k of (byte_k - zero) weight_jk) * row's scale * scale_j
//
// The sum is an exact integer, and the rest rounds alike everywhere.
#include "kernels/grouped/byte_dots.h"
#include "kernels/grouped/couples.h"
#include "kernels/grouped/tile.h"
#include "kernels/grouped/widening.h"

namespace pytreerae::PYTREERAE_ISA {
namespace grouped {
namespace {

// To the nearest integer, and ties to even, for a size below 2^22: the sum's last bit is worth one.
PYTREERAE_INLINE std::int32_t nearest(float value) {
  const float shifted = value + 12582912.0f;
  return static_cast<std::int32_t>(read<std::uint32_t>(&shifted) - 0x4b400000u);
}

// The bytes span the row's numbers and zero. If any number is not finite, neither is the scale.
void quantise(const float* __restrict x, int width, unsigned char* __restrict row) {
  // Floats of one sign are ordered as their bits are, and compilers vectorise these integers.
  std::int32_t highest_bits = 0;
  std::uint32_t lowest_bits = 0x80000000u;
  for (int k = 0; k < width; ++k) {
    const auto as_signed = read<std::int32_t>(x + k);
    const auto as_unsigned = read<std::uint32_t>(x + k);
    highest_bits = as_signed > highest_bits ? as_signed : highest_bits;
    lowest_bits = as_unsigned > lowest_bits ? as_unsigned : lowest_bits;
  }
  const float lowest = read<float>(&lowest_bits);
  const float span = read<float>(&highest_bits) - lowest;

  constexpr float kLeastSpan = 1e-30f;
  const float factor = 255 / (span < kLeastSpan ? kLeastSpan : span);
  const std::uint32_t zero = nearest(-lowest * factor) & 255;
  for (int k = 0; k < width; ++k) {
    const std::uint32_t byte = nearest(x[k] * factor) + zero;
    row[k] = static_cast<unsigned char>((byte < 255 ? byte : 255) - ByteDots::kInputOffset);
  }
  int end = width;
  while (end % 4) row[end++] = 0;
  write(row + end, RowScale{1 / factor, static_cast<std::int32_t>(zero) - ByteDots::kInputOffset});
}

struct Int8Arithmetic : ByteDots, Couples {
  using Sum = Words;
  static constexpr int kStepBytes = 4;

  static PYTREERAE_INLINE RowScale scale_of(const GroupedMatrix& matrix, const unsigned char* row) {
    return read<RowScale>(row + matrix.steps * kStepBytes);
  }

  static PYTREERAE_INLINE Sum start(const GroupedMatrix& matrix, const unsigned char* row,
                                    int column) {
    return times(splat(-scale_of(matrix, row).zero), read<Words>(matrix.sums + column));
  }

  static PYTREERAE_INLINE Floats finish(const Sum& sum, const GroupedMatrix& matrix,
                                        const unsigned char* row, int column) {
    const Floats scaled = times(to_floats(sum), splat(scale_of(matrix, row).scale));
    return times(scaled, read<Floats>(matrix.scales + column));
  }
};

}  // namespace
}  // namespace grouped

extern const GroupedKernels kInt8Kernels;
const GroupedKernels kInt8Kernels = {
    4,
    grouped::Int8Arithmetic::kStepBytes,
    grouped::quantise,
    grouped::multiply<grouped::Int8Arithmetic>,
    grouped::widen<std::int8_t>,
    nullptr,
    grouped::Couples::order_steps,
};

}  // namespace pytreerae::PYTREERAE_ISA
