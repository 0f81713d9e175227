#pragma once

#include "kernels/kernels.h"
#include "weights/grouped_weights.h"

namespace pytreerae {

// A bfloat16 copy of a stack of packed matrices, which its owner keeps in step with them.
class RoundedCopy {
 public:
  // It starts as zeros. Every number that it takes is first multiplied by `scale`.
  RoundedCopy(int count, int outputs, int inputs, float scale);

  const Bfloat16Weights& weights() const { return weights_; }
  // Takes a block of one matrix. The inputs start at an even one, and the outputs at a panel.
  // Threads may write different blocks at once.
  void write(int matrix, const float* packed, Range inputs, Range outputs);

 private:
  int steps_;
  std::size_t matrix_words_;
  float scale_;
  Buffer words_;
  Bfloat16Weights weights_;
};

}  // namespace pytreerae
