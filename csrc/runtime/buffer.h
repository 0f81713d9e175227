#pragma once

#include <cstddef>
#include <memory>

namespace pytreerae {

// Rows of activations are padded with zeros to a multiple of this many floats: one cache line,
// and a whole number of vectors in every instruction set.
constexpr int kRowPadding = 16;

constexpr int round_up(int value, int step) { return (value + step - 1) / step * step; }

// The floats from one row to the next. Rows a multiple of eight cache lines apart would crowd
// into a few sets of the cache, so those get one line more.
constexpr int padded(int width) {
  const int size = round_up(width, kRowPadding);
  return size % (8 * kRowPadding) ? size : size + kRowPadding;
}

// Cache-aligned floats that start as zeros. Pages cost no memory until they are touched.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { reserve(size); }

  // Makes room for `size` floats. Growing discards the contents.
  void reserve(std::size_t size);
  float* data() const { return data_; }

 private:
  struct Free {
    void operator()(void* block) const;
  };
  std::unique_ptr<void, Free> block_;
  float* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace pytreerae
