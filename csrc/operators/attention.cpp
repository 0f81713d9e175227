#include "operators/attention.h"

#include <vector>

#include "kernels/kernels.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// Calls `visit(query, first key, key count, softmax, scratch)`, with a task for each sentence.
template <class Visit>
void for_each_query(const Attention& in, const Visit& visit) {
  const Kernels& kernel = kernels();
  parallel_for(in.sentences, [&](int sentence) {
    const int first = in.key_starts[sentence], count = in.key_starts[sentence + 1] - first;
    thread_local std::vector<float> scratch;
    scratch.resize(2 * static_cast<std::size_t>(count));
    float* weights = scratch.data();
    for (int i = in.query_starts[sentence]; i < in.query_starts[sentence + 1]; ++i) {
      for (int j = 0; j < count; ++j) {
        weights[j] = in.scale * kernel.dot(in.queries[i], in.keys[first + j], in.width);
      }
      const float total = kernel.exp_and_sum(weights, kernel.maximum(weights, count), count);
      for (int j = 0; j < count; ++j) weights[j] /= total;
      visit(i, first, count, weights, weights + count);
    }
  });
}

}  // namespace

void attend(const Attention& in, const Rows& y) {
  const Kernels& kernel = kernels();
  for_each_query(in, [&](int i, int first, int count, const float* weights, float*) {
    std::fill_n(y[i], in.width, 0.0f);
    for (int j = 0; j < count; ++j) {
      kernel.add_scaled(y[i], in.values[first + j], weights[j], in.width);
    }
  });
}

void attend_backward(const Attention& in, const Rows& dy, const Rows& dqueries, const Rows& dkeys,
                     const Rows& dvalues) {
  const Kernels& kernel = kernels();
  for_each_query(in, [&](int i, int first, int count, const float* weights, float* dweights) {
    for (int j = 0; j < count; ++j) {
      dweights[j] = kernel.dot(dy[i], in.values[first + j], in.width);
      kernel.add_scaled(dvalues[first + j], dy[i], weights[j], in.width);
    }
    const float mean = kernel.dot(weights, dweights, count);
    for (int j = 0; j < count; ++j) {
      const float dscore = in.scale * weights[j] * (dweights[j] - mean);
      kernel.add_scaled(dqueries[i], in.keys[first + j], dscore, in.width);
      kernel.add_scaled(dkeys[first + j], in.queries[i], dscore, in.width);
    }
  });
}

}  // namespace pytreerae
