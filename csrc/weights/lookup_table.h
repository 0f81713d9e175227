#pragma once

#include <cstddef>

namespace pytreerae {

// Unpadded rows that are looked up by index: word vectors, or one bias. It wraps plain row-major
// memory that the caller owns and keeps alive.
class LookupTable {
 public:
  // With `unit_rows`, a row stands for its direction: it is kept at length one, and its
  // gradient is that of normalising on look-up.
  LookupTable(float* values, bool writable, int count, int width, bool unit_rows)
      : values_(values), count_(count), width_(width), writable_(writable), unit_rows_(unit_rows) {}

  int count() const { return count_; }
  int width() const { return width_; }
  bool writable() const { return writable_; }
  bool unit_rows() const { return unit_rows_; }

  const float* operator[](int row) const { return values_ + offset(row); }
  // Only for a writable table.
  float* operator[](int row) { return values_ + offset(row); }
  std::size_t offset(int row) const { return static_cast<std::size_t>(row) * width_; }

 private:
  float* values_;
  int count_, width_;
  bool writable_, unit_rows_;
};

// A padded copy of a bias (zeros for null), valid until this thread's next call.
float* padded_bias(const LookupTable* bias, int width);

}  // namespace pytreerae
