#pragma once

namespace pytreerae {

// A stack of linear maps, each from `inputs` numbers to `outputs`. Any number of threads may
// multiply at once, and no product throws. Rows are padded; `addends` may be null or alias `y`.
class Linear {
 public:
  Linear(int count, int outputs, int inputs) : count_(count), outputs_(outputs), inputs_(inputs) {}
  Linear(const Linear&) = delete;
  virtual ~Linear() = default;

  int count() const { return count_; }
  int outputs() const { return outputs_; }
  int inputs() const { return inputs_; }

  // y[r] = W x[r] + addends[r]
  virtual void multiply(int matrix, const float* const* x, const float* const* addends,
                        float* const* y, int rows) const = 0;
  // y[r] = transpose(W) x[r] + addends[r]
  virtual void multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                                   float* const* y, int rows) const = 0;

 protected:
  int count_, outputs_, inputs_;
};

}  // namespace pytreerae
