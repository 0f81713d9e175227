// Products with int8 weights, built once for each instruction set:
//
//   y_j = (sum over k of (byte_k - zero) weight_jk) * row's scale * scale_j
//
// The sum is an exact integer, and the rest rounds alike everywhere.
#include "kernels/grouped/byte_dots.h"
#include "kernels/grouped/couples.h"
#include "kernels/grouped/quantising.h"
#include "kernels/grouped/tile.h"
#include "kernels/grouped/widening.h"

namespace pytreerae::PYTREERAE_ISA {
namespace grouped {
namespace {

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
    grouped::Couples::order_steps,
};

}  // namespace pytreerae::PYTREERAE_ISA
