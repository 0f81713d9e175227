#include "operators/pooling.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "kernels/kernels.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

std::pair<int, int> run_of(const int* starts, int tree, std::int64_t cell, int size) {
  const int first = starts[tree], count = starts[tree + 1] - first;
  const int begin = first + static_cast<int>(cell * count / size);
  return {begin, std::max(begin + 1, first + static_cast<int>((cell + 1) * count / size))};
}

}  // namespace

void pool_distances(const Rows& nodes, int width, const int* starts, const int* pairs, int size,
                    const Rows& grids) {
  const Kernels& kernel = kernels();
  std::vector<float> squares(nodes.count);
  parallel_ranges(nodes.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) squares[i] = kernel.dot(nodes[i], nodes[i], width);
  });
  parallel_for(grids.count, [&](int pair) {
    for (int cell = 0; cell < size * size; ++cell) {
      const auto [top, bottom] = run_of(starts, pairs[2 * pair], cell / size, size);
      const auto [left, right] = run_of(starts, pairs[2 * pair + 1], cell % size, size);
      float least = std::numeric_limits<float>::infinity();
      for (int i = top; i < bottom; ++i) {
        for (int j = left; j < right; ++j) {
          least =
              std::min(least, squares[i] + squares[j] - 2 * kernel.dot(nodes[i], nodes[j], width));
        }
      }
      grids[pair][cell] = std::sqrt(std::max(least, 0.0f));
    }
  });
}

}  // namespace pytreerae
