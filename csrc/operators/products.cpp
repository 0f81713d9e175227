#include "operators/products.h"

#include <algorithm>
#include <cstdint>

#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// Several tasks for each thread, so that they all finish at about the same time.
constexpr int kTasksPerThread = 4;
// With fewer weights than this, a task would cost more to hand over than to do.
constexpr std::int64_t kLeastWeights = 1 << 15;

int parts_of(int size, int step) { return (size + step - 1) / step; }

// How many parts the columns are cut into, if the rows are in `row_parts`.
int column_parts(const Linear& weights, int row_parts) {
  if (thread_count() == 1 || row_parts == 0) return 1;
  const int wanted = parts_of(kTasksPerThread * thread_count(), row_parts);
  const std::int64_t worthwhile =
      std::int64_t{weights.inputs()} * weights.outputs() / kLeastWeights;
  const int possible = parts_of(weights.outputs(), weights.column_step());
  return static_cast<int>(std::clamp<std::int64_t>(worthwhile, 1, std::min(wanted, possible)));
}

}  // namespace

bool cuts_columns(const Linear& weights, int rows) {
  return column_parts(weights, parts_of(rows, kTaskRows)) > 1;
}

void multiply_in_parallel(const Linear& weights, int matrix, const PreparedRows& x,
                          const Destination& to) {
  // Each part of the rows reads all the weights again, so they are large.
  constexpr int kPartRows = 2 * kTaskRows;
  const int row_parts = parts_of(x.count(), kPartRows);
  const int parts = column_parts(weights, row_parts);
  const std::int64_t steps = parts_of(weights.outputs(), weights.column_step());
  const auto column_at = [&](int part) {
    const int step = static_cast<int>(steps * part / parts);
    return std::min(weights.outputs(), step * weights.column_step());
  };
  const auto row_at = [&](int part) {
    return static_cast<int>(std::int64_t{x.count()} * part / row_parts);
  };
  parallel_for(row_parts * parts, [&](int task) {
    const Range rows{row_at(task % row_parts), row_at(task % row_parts + 1)};
    const Range columns{column_at(task / row_parts), column_at(task / row_parts + 1)};
    weights.multiply_block(matrix, x, to, rows, columns);
  });
}

}  // namespace pytreerae
