#include "operators/softmax.h"

#include <cmath>
#include <vector>

#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// Calls `visit(begin, end)` on each run of one class within [begin, end).
template <class Visit>
void for_each_run(const int* classes, int begin, int end, const Visit& visit) {
  for (int first = begin, last; first < end; first = last) {
    for (last = first + 1; last < end && classes[last] == classes[first];) ++last;
    visit(first, last);
  }
}

// Runs are short and their matrices cold, so small tasks balance better.
constexpr int kClassTaskRows = 16;

}  // namespace

void class_logits(const Linear& weights, const LookupTable& biases, const int* classes,
                  const Rows& x, const Rows& y) {
  parallel_ranges(x.count, kClassTaskRows, [&](int begin, int end) {
    for_each_run(classes, begin, end, [&](int first, int last) {
      const RowList rows(y, first, last);
      for (int i = first; i < last; ++i) std::copy_n(biases[classes[i]], biases.width(), y[i]);
      weights.multiply(classes[first], RowList(x, first, last), rows, rows, last - first);
    });
  });
}

void class_logits_backward(const Linear& weights, const LookupTable& biases, const int* classes,
                           const Rows& x, const Rows& dy, const Rows& dx, Gradients& gradients) {
  parallel_ranges(x.count, kClassTaskRows, [&](int begin, int end) {
    for_each_run(classes, begin, end, [&](int first, int last) {
      const RowList rows(dx, first, last);
      weights.multiply_transposed(classes[first], RowList(dy, first, last), rows, rows,
                                  last - first);
    });
  });
  for_each_run(classes, 0, x.count, [&](int first, int last) {
    const Rows inputs{x[first], last - first, x.stride}, deltas{dy[first], last - first, dy.stride};
    gradients.add_products(weights, classes[first], inputs, nullptr, deltas, nullptr, last - first);
  });
  gradients.add_rows(biases, classes, dy, nullptr, dy.count);
}

void log_softmax(const Rows& logits, const int* widths) {
  parallel_ranges(logits.count, kTaskRows, [&](int begin, int end) {
    thread_local std::vector<float> copy;
    for (int i = begin; i < end; ++i) {
      float* row = logits[i];
      const int width = widths[i];
      copy.assign(row, row + width);
      const float top = kernels().maximum(row, width);
      const float shift = top + std::log(kernels().exp_and_sum(copy.data(), top, width));
      for (int j = 0; j < width; ++j) row[j] -= shift;
    }
  });
}

void softmax_loss(const Rows& logits, const int* widths, const int* targets,
                  float* log_probabilities) {
  parallel_ranges(logits.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      float* row = logits[i];
      const int width = widths[i];
      const float top = kernels().maximum(row, width), chosen = row[targets[i]];
      const float total = kernels().exp_and_sum(row, top, width), share = 1 / total;
      log_probabilities[i] = chosen - top - std::log(total);
      for (int j = 0; j < width; ++j) row[j] *= share;
      std::fill(row + width, row + logits.stride, 0.0f);
      row[targets[i]] -= 1;
    }
  });
}

}  // namespace pytreerae
