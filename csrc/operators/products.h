// One product, shared among the threads.
#pragma once

#include <functional>

#include "weights/linear.h"

namespace pytreerae {

// How many of `rows` one task should take through these weights, and the most that can be.
int task_rows(const Linear& weights, int rows);
constexpr int kMostTaskRows = 4 * kTaskRows;

// y = W x + addends, with the first matrix. Few rows are shared out by columns.
// Each range of rows is then passed to `finish`, on some thread.
void multiply_rows(const Linear& weights, const Rows& x, const Rows& addends, const Rows& y,
                   const std::function<void(Range)>& finish);

// `Linear::multiply_prepared`, to the bit, on every thread.
void multiply_in_parallel(const Linear& weights, int matrix, const PreparedRows& x,
                          const Destination& to);

}  // namespace pytreerae
