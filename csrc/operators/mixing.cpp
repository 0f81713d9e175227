#include "operators/mixing.h"

#include "kernels/kernels.h"
#include "runtime/buffer.h"
#include "runtime/thread_pool.h"

namespace pytreerae {

void mix(const Mixture& mixture, const Rows& x, int width, const Rows& y) {
  const Kernels& kernel = kernels();
  parallel_ranges(y.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      for (int t = mixture.starts[i]; t < mixture.starts[i + 1]; ++t) {
        const float weight = mixture.weights ? mixture.weights[t] : 1;
        const float* source = x[mixture.sources[t]];
        if (mixture.filters) {
          kernel.add_product(y[i], source, (*mixture.filters)[mixture.taps[t]], weight, width);
        } else {
          kernel.add_scaled(y[i], source, weight, width);
        }
      }
    }
  });
}

void mix_backward(const Mixture& mixture, const Rows& x, int width, const Rows& dy, const Rows& dx,
                  const Rows& dfilters) {
  // Terms may share a source or a filter, so tasks divide the features instead of the rows.
  const int share = round_up((width + thread_count() - 1) / thread_count(), kRowPadding);
  const Kernels& kernel = kernels();
  parallel_ranges(width, share, [&](int first, int end) {
    const int size = end - first;
    for (int i = 0; i < dy.count; ++i) {
      const float* delta = dy[i] + first;
      for (int t = mixture.starts[i]; t < mixture.starts[i + 1]; ++t) {
        const float weight = mixture.weights ? mixture.weights[t] : 1;
        const int source = mixture.sources[t];
        if (mixture.filters) {
          const int tap = mixture.taps[t];
          kernel.add_product(dx[source] + first, delta, (*mixture.filters)[tap] + first, weight,
                             size);
          kernel.add_product(dfilters[tap] + first, delta, x[source] + first, weight, size);
        } else {
          kernel.add_scaled(dx[source] + first, delta, weight, size);
        }
      }
    }
  });
}

void dot_rows(const Rows& a, const int* a_rows, const Rows& b, const int* b_rows, int count,
              int width, float* out) {
  const Kernels& kernel = kernels();
  parallel_ranges(count, 8 * kTaskRows, [&](int begin, int end) {
    for (int t = begin; t < end; ++t) out[t] = kernel.dot(a[a_rows[t]], b[b_rows[t]], width);
  });
}

}  // namespace pytreerae
