// Trainable values. Both kinds wrap plain row-major memory that the caller owns and keeps alive.
#pragma once

#include <atomic>
#include <vector>

#include "kernels/busiest.h"
#include "kernels/kernels.h"
#include "runtime/buffer.h"

namespace pytreerae {

// AdaGrad's settings. A rate of zero freezes the parameter: no gradient is recorded for it.
struct Learning {
  float rate = 0;
  float epsilon = 1e-8f;
  bool writable = true;  // false for values in a read-only mapping
};

// A stack of matrices, each `outputs` by `inputs`, that compute y = scale * W x.
//
// Each matrix is packed on first use, once for each direction; any number of threads may read.
// Training changes only the packed copies, and `store` writes them back.
//
// Read-only values lie in a mapping that processes share. If they exceed `room` floats, only the
// busiest matrices are packed, up to that much for each direction, and the rest are read in place.
class Weights {
 public:
  static constexpr std::size_t kRoom = std::size_t{4} << 20;

  Weights(float* values, int count, int outputs, int inputs, float scale, Learning learning,
          std::size_t room);

  int count() const { return count_; }
  int outputs() const { return outputs_; }
  int inputs() const { return inputs_; }
  float scale() const { return scale_; }
  bool trainable() const { return learning_.rate > 0; }
  bool writable() const { return learning_.writable; }

  // y[r] = scale * W x[r] + addends[r]
  void multiply(int matrix, const float* const* x, const float* const* addends, float* const* y,
                int rows) const;
  // y[r] = scale * transpose(W) x[r] + addends[r]
  void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                           float* const* y, int rows) const;

  // One AdaGrad step on one panel. `gradient` does not yet include `scale`.
  void update_panel(int matrix, const OuterProducts& gradient, float rate_scale);
  // The same on a whole matrix, whose gradient is packed as the matrix is.
  void update_matrix(int matrix, const float* gradient, float rate_scale);
  void store() const;

  // The state of training, `packed_size()` floats to a matrix. After changing a matrix's values,
  // call `mark_changed`. Neither may run beside any other use of the weights.
  std::size_t packed_size() const { return forward_.size; }
  float* packed_values() const;
  float* packed_squares() const { return squares_.data(); }
  void mark_changed(int matrix);
  float epsilon() const { return learning_.epsilon; }

  // The same state in the plain layout, which no instruction set changes. `squares` is null for
  // frozen weights.
  void save(float* values, float* squares) const;
  void restore(const float* values, const float* squares);

 private:
  // While a matrix is being packed, its state is the `fork_depth` of the process that packs it.
  using State = int;
  static constexpr State kUnpacked = 0, kPacked = -1;
  struct Copy {
    Copy(int count, int depth, int width, std::size_t room);
    float* matrix(int index) const { return values.data() + index * size; }

    int depth, width;
    std::size_t size;
    Buffer values;
    mutable std::vector<std::atomic<State>> states;
    mutable Busiest busiest;
  };

  Matrix forward(int matrix) const;
  Matrix backward(int matrix) const;
  float* plain(int matrix) const;
  void pack(const float* plain, float* packed) const;
  void pack_transposed(const float* plain, float* packed) const;
  void unpack(const float* packed, float* plain) const;
  template <class Pack>
  static Matrix packed(const Copy& copy, int matrix, const Pack& pack);

  float* values_;
  int count_, outputs_, inputs_;
  float scale_;
  Learning learning_;
  bool in_place_;
  Copy forward_, backward_;
  Buffer squares_;
};

// Unpadded rows that are looked up by index and updated in place: word vectors, or one bias.
class LookupTable {
 public:
  // With `unit_rows`, a row stands for its direction: it is kept at length one, and its
  // gradient is that of normalising on look-up.
  LookupTable(float* values, int count, int width, bool unit_rows, Learning learning);

  int count() const { return count_; }
  int width() const { return width_; }
  bool trainable() const { return learning_.rate > 0; }
  bool writable() const { return learning_.writable; }
  float* operator[](int row) const { return values_ + static_cast<std::size_t>(row) * width_; }

  bool unit_rows() const { return unit_rows_; }
  float* squares() const { return squares_.data(); }
  float epsilon() const { return learning_.epsilon; }

  // Removes the part of a row's gradient that `unit_rows` makes void.
  void project(int row, float* gradient) const;
  void update_row(int row, const float* gradient, float rate_scale);

 private:
  float* values_;
  int count_, width_;
  bool unit_rows_;
  Learning learning_;
  Buffer squares_;
};

// A padded copy of a bias (zeros for null), valid until this thread's next call.
float* padded_bias(const LookupTable* bias, int width);

}  // namespace pytreerae
