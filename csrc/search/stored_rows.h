#pragma once

#include <cstddef>

#include "kernels/stored_kernels.h"

namespace pytreerae {

// A view of vectors as a user stored them: unpadded, and of any length, however large or small.
class StoredRows {
 public:
  // Only a row that is `sound` has a direction. A `damaged` one holds NaN or infinity.
  enum class State { sound, zeros, damaged };

  StoredRows(const void* numbers, StoredNumber type, int count, int width)
      : bytes_(static_cast<const unsigned char*>(numbers)),
        kernels_(stored_kernels(type)),
        count_(count),
        width_(width) {}

  int count() const { return count_; }
  int width() const { return width_; }

  // Writes a sound row at unit length, and zeros for any other.
  State direction(int row, float* unit) const;
  // Of a sound row with a query of unit length. Zeros give minus infinity, and damage gives NaN.
  float cosine(int row, const float* query) const;

 private:
  const void* at(int row) const {
    return bytes_ + static_cast<std::size_t>(row) * width_ * kernels_.number_bytes;
  }

  const unsigned char* bytes_;
  const StoredKernels& kernels_;
  int count_;
  int width_;
};

}  // namespace pytreerae
