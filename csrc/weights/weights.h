#pragma once

#include <optional>

#include "kernels/kernels.h"
#include "weights/hot_cache.h"
#include "weights/linear.h"
#include "weights/packing_cache.h"
#include "weights/rounded_copy.h"

namespace pytreerae {

// A stack of matrices, each `outputs` by `inputs`, that compute y = scale * W x. It wraps plain
// row-major memory that the caller owns and keeps alive.
//
// Each matrix is packed on first use, once for each direction; any number of threads may read.
//
// Read-only values lie in a mapping that processes share. If they exceed `room` floats, only the
// hot matrices are packed, up to that much for each direction, and the rest are read in place.
class Weights final : public Linear {
 public:
  static constexpr std::size_t kRoom = std::size_t{4} << 20;

  Weights(float* values, bool writable, int count, int outputs, int inputs, float scale,
          std::size_t room);

  float scale() const { return scale_; }
  bool writable() const { return writable_; }
  // The floats of one matrix, as the caller holds it and when packed.
  std::size_t plain_size() const { return static_cast<std::size_t>(outputs_) * inputs_; }
  std::size_t packed_size() const { return packed_size_; }
  const float* plain(int matrix) const { return values_ + matrix * plain_size(); }

  Precision precision() const override {
    return rounded_ ? Precision::bfloat16 : Precision::float32;
  }
  void multiply(int matrix, const float* const* x, const float* const* addends, float* const* y,
                int rows) const override;
  void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                           float* const* y, int rows) const override;
  void multiply_block(int matrix, const PreparedRows& x, const Destination& to, Range rows,
                      Range columns) const override;
  // A whole number of panels in every instruction set, packed or not.
  int column_step() const override { return rounded_ ? GroupedKernels::kWidestPanel : 96; }

  // The rest changes writable weights, and may not run beside a product.

  // Whether products, both ways, are to round their factors to bfloat16. The values and their
  // gradients keep float32. A matrix that is too wide for those kernels stays as it is.
  void round_products(bool rounds);
  // The packed matrix, which products read in place of the caller's values. Whoever changes a panel
  // must keep `packed_transpose` in step, and then call `panel_changed`.
  float* packed(int matrix) { return forward(matrix); }
  // Null until a product has needed it.
  float* packed_transpose(int matrix) { return backward_.find(matrix); }
  void panel_changed(int matrix, int column);
  // Writes the packed matrices back to the caller's values.
  void store();
  // Replaces all the values.
  void assign(const float* values);

 private:
  void multiply_columns(int matrix, const float* const* x, const float* const* addends,
                        float* const* y, int rows, Range columns) const override;
  float* forward(int matrix) const;
  float* backward(int matrix) const;
  void round_all();

  float* values_;
  float scale_;
  bool writable_, in_place_;
  std::size_t packed_size_;
  mutable PackingCache forward_, backward_;
  mutable HotCache hot_forward_, hot_backward_;
  std::optional<RoundedCopy> rounded_, rounded_transpose_;
};

}  // namespace pytreerae
