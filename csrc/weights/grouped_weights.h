// Frozen matrices of int8 or bfloat16 numbers, in the layout of kernels/grouped_kernels.h. They
// wrap memory that the caller owns and keeps alive, and read it in place, so processes can share
// it.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/grouped_kernels.h"
#include "weights/linear.h"

namespace pytreerae {

// A product rounds each row of its input to the precision of the weights. A transposed product
// carries gradients, whose small numbers matter, so it runs in float32.
class GroupedWeights : public Linear {
 public:
  // So that a prepared row fits on the stack, and a sum of int8 products in 32 bits.
  static constexpr int kMostInputs = 16384;

  Precision precision() const override { return precision_; }
  void multiply(int matrix, const float* const* x, const float* const* addends, float* const* y,
                int rows) const override;
  void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                           float* const* y, int rows) const override;
  void multiply_block(int matrix, const PreparedRows& x, const Destination& to, Range rows,
                      Range columns) const override;
  int column_step() const override { return GroupedKernels::kWidestPanel; }

 protected:
  GroupedWeights(Precision precision, const void* values, int count, int outputs, int inputs);
  virtual GroupedMatrix at(int matrix) const;
  int padded_outputs() const { return round_up(outputs_, GroupedMatrix::kGroup); }

 private:
  Precision precision_;
  const GroupedKernels& kernels_;
  const unsigned char* lines_;
  int steps_;
};

class Bfloat16Weights final : public GroupedWeights {
 public:
  Bfloat16Weights(const std::uint16_t* values, int count, int outputs, int inputs)
      : GroupedWeights(Precision::bfloat16, values, count, outputs, inputs) {}
};

class Int8Weights final : public GroupedWeights {
 public:
  // `scales` has one for each output of each matrix, and is copied.
  // Throws if a pair of weights is too large for the layout.
  Int8Weights(const std::int8_t* values, const float* scales, int count, int outputs, int inputs);

 private:
  GroupedMatrix at(int matrix) const override;

  std::vector<float> scales_;
  std::vector<std::int32_t> sums_;
  std::vector<std::uint16_t> orders_;
};

}  // namespace pytreerae
