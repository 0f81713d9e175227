#include "kernels/dense.h"

#include "runtime/thread_pool.h"

namespace pytreerae {

void look_up(const Table& table, const int* ids, const Rows& out) {
  parallel_ranges(out.count, 4 * kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) std::copy_n(table[ids[i]], table.width(), out[i]);
  });
}

void affine(const Weights& weights, const Table* bias, const Rows& x, const Rows& y,
            bool accumulate, bool squash) {
  const Rows same_bias{padded_bias(bias, weights.outputs()), x.count, 0};
  parallel_ranges(x.count, kTaskRows, [&](int begin, int end) {
    weights.multiply(0, RowList(x, begin, end), RowList(accumulate ? y : same_bias, begin, end),
                     RowList(y, begin, end), end - begin);
    for (int i = begin; squash && i < end; ++i) kernels().tanh(y[i], weights.outputs());
  });
}

void affine_backward(Weights& weights, Table* bias, const Rows& x, const Rows& squashed,
                     const Rows& dy, const Rows& dx, bool accumulate, Gradients* gradients) {
  parallel_ranges(squashed || dx ? dy.count : 0, kTaskRows, [&](int begin, int end) {
    for (int i = begin; squashed && i < end; ++i) {
      kernels().tanh_backward(dy[i], squashed[i], weights.outputs());
    }
    if (!dx) return;
    const RowList targets(dx, begin, end);
    weights.multiply_transposed(0, RowList(dy, begin, end), accumulate ? targets.rows : nullptr,
                                targets, end - begin);
  });
  if (!gradients) return;
  gradients->add_products(weights, 0, x, nullptr, dy, nullptr, dy.count);
  if (bias) gradients->add_rows(*bias, nullptr, dy, nullptr, dy.count);
}

}  // namespace pytreerae
