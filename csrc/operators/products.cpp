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

// Valid until this thread's next call.
const PreparedRows& room_for(const Linear& weights, int rows) {
  thread_local PreparedRows prepared;
  prepared.reset(weights.precision(), rows, weights.inputs());
  return prepared;
}

}  // namespace

int task_rows(const Linear& weights, int rows) {
  if (weights.precision() == Precision::float32) return kTaskRows;
  // Narrow weights are used up faster than they arrive, and widened once for each task going back.
  const int tasks = round_up(parts_of(rows, kMostTaskRows), thread_count());
  return std::max(kTaskRows / 2, parts_of(rows, std::max(1, tasks)));
}

void multiply_rows(const Linear& weights, const Rows& x, const Rows& addends, const Rows& y,
                   const std::function<void(Range)>& finish) {
  const int row_tasks = parts_of(x.count, kTaskRows);
  if (row_tasks < 2 * thread_count() && column_parts(weights, row_tasks) > 1) {
    const PreparedRows& prepared = room_for(weights, x.count);
    parallel_ranges(x.count, kTaskRows, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) prepared.set(i, x[i]);
    });
    multiply_in_parallel(weights, 0, prepared, {y, nullptr, addends});
    parallel_ranges(x.count, kTaskRows, [&](int begin, int end) { finish({begin, end}); });
    return;
  }
  parallel_ranges(x.count, task_rows(weights, x.count), [&](int begin, int end) {
    const int count = end - begin;
    if (weights.precision() == Precision::float32) {
      weights.multiply(0, RowList(x, begin, end), RowList(addends, begin, end),
                       RowList(y, begin, end), count);
    } else {
      const PreparedRows& prepared = room_for(weights, count);
      for (int i = 0; i < count; ++i) prepared.set(i, x[begin + i]);
      const auto part = [&](const Rows& all) { return Rows{all[begin], count, all.stride}; };
      weights.multiply_prepared(0, prepared, {part(y), nullptr, part(addends)});
    }
    finish({begin, end});
  });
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
