#include "search/nearest.h"

#include <limits>
#include <vector>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// A task holds this many panels of queries, and takes them through the table a block at a time,
// so that it reads the table from memory once.
constexpr int kMostPanels = 8;
constexpr int kBlockFloats = 32 * 1024;
constexpr int kWidestPanel = 48;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The best rows so far for one panel of queries, as sorted lists in the caller's output.
struct Leaders {
  int queries, k;
  int* ids;
  float* scores;
  float floors[kWidestPanel];

  void start() {
    std::fill_n(ids, queries * k, 0);
    std::fill_n(scores, queries * k, -kInfinity);
    for (int q = 0; q < kWidestPanel; ++q) floors[q] = q < queries ? -kInfinity : kInfinity;
  }

  static void offer(void* context, int row, const float* row_scores) {
    Leaders& self = *static_cast<Leaders*>(context);
    for (int q = 0; q < self.queries; ++q) {
      if (!(row_scores[q] > self.floors[q])) continue;
      int* ids = self.ids + q * self.k;
      float* scores = self.scores + q * self.k;
      int rank = self.k - 1;
      for (; rank > 0 && scores[rank - 1] < row_scores[q]; --rank) {
        scores[rank] = scores[rank - 1];
        ids[rank] = ids[rank - 1];
      }
      scores[rank] = row_scores[q];
      ids[rank] = row;
      self.floors[q] = scores[self.k - 1];
    }
  }
};

}  // namespace

void top_k(const Rows& queries, const Rows& table, const float* biases, int k, int* ids,
           float* scores) {
  const int width = table.stride, panel_width = kernels().panel_width;
  const int task_panels =
      std::clamp(panel_count(queries.count) / (4 * thread_count()), 1, kMostPanels);
  parallel_ranges(queries.count, task_panels * panel_width, [&](int begin, int end) {
    thread_local Buffer buffer;
    const std::size_t size = packed_size(width, end - begin);
    buffer.reserve(size);
    float* packed = buffer.data();
    std::fill_n(packed, size, 0.0f);
    for_each_packed(width, end - begin,
                    [&](int i, int q, std::size_t at) { packed[at] = queries[begin + q][i]; });

    Leaders leaders[kMostPanels];
    const int panels = panel_count(end - begin);
    for (int p = 0; p < panels; ++p) {
      const int first = begin + p * panel_width;
      const std::size_t at = static_cast<std::size_t>(first) * k;
      leaders[p] = {std::min(panel_width, end - first), k, ids + at, scores + at, {}};
      leaders[p].start();
    }
    const int block = round_up(std::max(1, kBlockFloats / width), kTaskRows);
    for (int first = 0; first < table.count; first += block) {
      for (int p = 0; p < panels; ++p) {
        const Matrix panel{packed + p * panel_width * width, width, leaders[p].queries};
        kernels().scan(panel, table.data, biases, first, std::min(table.count, first + block),
                       leaders[p].floors, {Leaders::offer, &leaders[p]});
      }
    }
  });
}

}  // namespace pytreerae
