#pragma once

#include "kernels/rows.h"
#include "weights/prepared_rows.h"

namespace pytreerae {

// The rows or columns from `begin` up to, but not including, `end`.
struct Range {
  int begin;
  int end;

  int size() const { return end - begin; }
};

// Where a product goes: y[r] = W x[r] + bias + residual[r].
struct Destination {
  Rows y;
  const float* bias = nullptr;  // null for none; needs no padding
  Rows residual = {};           // empty for none; may be `y`
};

// A stack of linear maps, each from `inputs` numbers to `outputs`. Any number of threads may
// multiply at once, and no product throws. Rows are padded; `addends` may be null or alias `y`.
// Each product runs on the calling thread, and no result depends on the other rows or columns.
class Linear {
 public:
  Linear(int count, int outputs, int inputs) : count_(count), outputs_(outputs), inputs_(inputs) {}
  Linear(const Linear&) = delete;
  virtual ~Linear() = default;

  int count() const { return count_; }
  int outputs() const { return outputs_; }
  int inputs() const { return inputs_; }
  virtual Precision precision() const { return Precision::float32; }

  // y[r] = W x[r] + addends[r]
  virtual void multiply(int matrix, const float* const* x, const float* const* addends,
                        float* const* y, int rows) const = 0;
  // y[r] = transpose(W) x[r] + addends[r]
  virtual void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                                   float* const* y, int rows) const = 0;

  // The product of all the rows of `x`, which were prepared for this precision.
  void multiply_prepared(int matrix, const PreparedRows& x, const Destination& to) const {
    multiply_block(matrix, x, to, {0, x.count()}, {0, outputs_});
  }
  // One block of that product. Rows and columns are numbered as in the whole. The columns must be
  // all, or be cut at multiples of `column_step`.
  virtual void multiply_block(int matrix, const PreparedRows& x, const Destination& to, Range rows,
                              Range columns) const;
  virtual int column_step() const { return outputs_; }

 protected:
  // `multiply` for some columns, where `addends` and `y` point at the first of them.
  virtual void multiply_columns(int matrix, const float* const* x, const float* const* addends,
                                float* const* y, int rows, Range) const {
    multiply(matrix, x, addends, y, rows);
  }

  int count_, outputs_, inputs_;
};

}  // namespace pytreerae
