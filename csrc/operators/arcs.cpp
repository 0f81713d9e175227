#include "operators/arcs.h"

#include <cmath>
#include <vector>

#include "kernels/kernels.h"
#include "runtime/thread_pool.h"

namespace pytreerae {

int Arcs::distance_column(int d, int h) const { return reach + std::clamp(h - d, -reach, reach); }

void Arcs::score(int d, int begin, int end, float* scores) const {
  const Kernels& kernel = kernels();
  for (int h = begin; h < end; ++h) {
    *scores++ = kernel.dot(dependents[d], heads[h], width) + distances[d][distance_column(d, h)];
  }
}

void arc_loss(const Arcs& arcs, const int* gold, float* losses, const Rows& ddependents,
              const Rows& dheads, const Rows& ddistances) {
  const Kernels& kernel = kernels();
  parallel_for(arcs.sentences, [&](int sentence) {
    const int begin = arcs.starts[sentence], end = arcs.starts[sentence + 1], size = end - begin;
    for (const Rows& rows : {ddependents, dheads, ddistances}) {
      std::fill(rows[begin], rows[end], 0.0f);
    }
    std::vector<float> scores(size);
    for (int d = begin; d < end; ++d) {
      arcs.score(d, begin, end, scores.data());
      const float top = kernel.maximum(scores.data(), size);
      const float gold_score = scores[gold[d] - begin];
      const float total = kernel.exp_and_sum(scores.data(), top, size);
      losses[d] = std::log(total) + (top - gold_score);
      for (int h = begin; h < end; ++h) {
        const float delta = scores[h - begin] / total - (h == gold[d]);
        kernel.add_scaled(ddependents[d], arcs.heads[h], delta, arcs.width);
        kernel.add_scaled(dheads[h], arcs.dependents[d], delta, arcs.width);
        ddistances[d][arcs.distance_column(d, h)] += delta;
      }
    }
  });
}

}  // namespace pytreerae
