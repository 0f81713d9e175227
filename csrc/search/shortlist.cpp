#include "search/shortlist.h"

#include <cmath>
#include <vector>

#include "kernels/kernels.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// For x uniform on the unit sphere, in the limit of many dimensions: log E[exp(q . x)], and the
// factor that takes q to the mean of x under that weighting.
struct SphereMoments {
  SphereMoments(float squared_length, int dimensions) {
    const float half = dimensions / 2.0f, root = std::sqrt(half * half + squared_length);
    log_mass = root - half - half * std::log((half + root) / (2 * half));
    shrink = 1 / (half + root);
  }
  float log_mass, shrink;
};

}  // namespace

void weigh_shortlists(const Rows& queries, const Rows& table, const float* biases,
                      const Shortlists& lists, const Rows& means, int* best, bool* doubtful) {
  const Kernels& kernel = kernels();
  const int size = table.stride;
  parallel_ranges(queries.count, kTaskRows, [&](int begin, int end) {
    thread_local std::vector<float> thread_scores;
    thread_scores.resize(lists.width + 1);
    float* scores = thread_scores.data();
    for (int i = begin; i < end; ++i) {
      const float* query = queries[i];
      const int* ids = lists.ids + static_cast<std::size_t>(i) * lists.width;
      for (int j = 0; j < lists.width; ++j) {
        scores[j] = kernel.dot(query, table[ids[j]], size) + biases[ids[j]];
      }
      const float* top = std::max_element(scores, scores + lists.width);
      const SphereMoments sphere(kernel.dot(query, query, size), size);
      float& rest = scores[lists.width];
      rest = lists.unsearched_mass + sphere.log_mass;
      best[i] = ids[top - scores];
      doubtful[i] = rest > *top;

      const int terms = lists.width + (lists.open[i] != 0);
      const float total = kernel.exp_and_sum(scores, kernel.maximum(scores, terms), terms);
      std::fill_n(means[i], size, 0.0f);
      for (int j = 0; j < lists.width; ++j) {
        kernel.add_scaled(means[i], table[ids[j]], scores[j] / total, size);
      }
      if (lists.open[i]) kernel.add_scaled(means[i], query, sphere.shrink * rest / total, size);
    }
  });
}

}  // namespace pytreerae
