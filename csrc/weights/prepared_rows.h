#pragma once

#include <cstddef>

#include "runtime/buffer.h"

namespace pytreerae {

struct GroupedKernels;

// How a matrix holds its numbers, and so how its products round their inputs.
enum class Precision { float32, bfloat16, int8 };

// For any precision but float32.
const GroupedKernels& kernels_of(Precision precision);
// Bytes from one prepared row to the next.
std::size_t prepared_stride(Precision precision, int width);

// The inputs of a product, rounded as weights of one precision need them. A row is prepared once,
// while it is in cache, and then serves any number of matrices of that precision.
class PreparedRows {
 public:
  // Makes room for `count` rows of `width` numbers, and forgets those that it held.
  void reset(Precision precision, int count, int width);
  // Prepares one row from `x`, which needs no padding. Threads may set different rows at once.
  void set(int row, const float* x) const;

  Precision precision() const { return precision_; }
  int count() const { return count_; }
  int width() const { return width_; }
  std::size_t stride() const { return stride_; }
  unsigned char* operator[](int row) const {
    return reinterpret_cast<unsigned char*>(buffer_.data()) + row * stride_;
  }

 private:
  Buffer buffer_;
  Precision precision_ = Precision::float32;
  int count_ = 0;
  int width_ = 0;
  std::size_t stride_ = 0;
};

}  // namespace pytreerae
