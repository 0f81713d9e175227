// Fixed matrices that need neither storage nor a product, and trained corrections to them.
#pragma once

#include <vector>

#include "kernels/kernels.h"
#include "weights/weights.h"

namespace pytreerae {

// Each matrix is a `Transform`. It has no more inputs than outputs, and with factors of one size,
// its columns are orthogonal and of that length.
class Transforms final : public Linear {
 public:
  // Both have `inputs` entries for each matrix, whose places are distinct and below `outputs`.
  Transforms(std::vector<int> places, std::vector<float> factors, int count, int outputs,
             int inputs);

  void multiply(int matrix, const float* const* x, const float* const* addends, float* const* y,
                int rows) const override;
  void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                           float* const* y, int rows) const override;

 private:
  Transform at(int matrix) const;

  std::vector<int> places_;
  std::vector<float> factors_;
};

// transpose(base) + up * down, where `down` has few outputs: the rank of the correction.
class Corrected final : public Linear {
 public:
  static constexpr int kMostRank = 128;

  // They must outlive this.
  Corrected(const Transforms& base, const Weights& up, const Weights& down)
      : Linear(base.count(), base.inputs(), base.outputs()), base(base), up(up), down(down) {}

  void multiply(int matrix, const float* const* x, const float* const* addends, float* const* y,
                int rows) const override;
  void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                           float* const* y, int rows) const override;

  const Transforms& base;
  const Weights &up, &down;
};

}  // namespace pytreerae
