#include "operators/transformer_rows.h"

#include "kernels/kernels.h"
#include "runtime/buffer.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

template <class Visit>
void for_each_row(const Rows& rows, const Visit& visit) {
  parallel_ranges(rows.count, kTaskRows, [&](int begin, int end) {
    for (int r = begin; r < end; ++r) visit(r);
  });
}

}  // namespace

void layer_norm(const Norm& norm, const Rows& x, const Rows& y) {
  for_each_row(x, [&](int r) { transformer_kernels().normalise(norm, x[r], y[r]); });
}

void layer_norm_backward(const Norm& norm, const Rows& x, const Rows& dy, const Rows& dx,
                         const Rows& dgain) {
  // Each task sums the gain's gradient over its rows, and those sums are added in order.
  const int tasks = (x.count + kTaskRows - 1) / kTaskRows;
  const Buffer buffer(static_cast<std::size_t>(tasks) * x.stride);
  const Rows sums{buffer.data(), tasks, x.stride};
  for_each_row(x, [&](int r) {
    transformer_kernels().normalise_backward(norm, x[r], dy[r], dx[r], sums[r / kTaskRows]);
  });
  for (int task = 0; task < tasks; ++task)
    kernels().add_scaled(dgain[0], sums[task], 1, norm.width);
}

void activate(Activation activation, const Rows& x, int width, const Rows& y) {
  for_each_row(x, [&](int r) { transformer_kernels().activate(activation, x[r], y[r], width); });
}

void activate_backward(Activation activation, const Rows& x, int width, const Rows& dy,
                       const Rows& dx) {
  for_each_row(x, [&](int r) {
    transformer_kernels().activate_backward(activation, x[r], dy[r], dx[r], width);
  });
}

void rotate(const Rows& x, int width) {
  for_each_row(x, [&](int r) { transformer_kernels().rotate(x[r], x[r], width); });
}

}  // namespace pytreerae
