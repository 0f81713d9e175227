#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// For each query, the k rows of `table` with the highest `query . row + biases[row]`, best first
// and ties to the lower row. `biases` may be null; -|row|^2 / 2 ranks by Euclidean distance.
//
// Neither `table` nor `queries` is padded, and `table.stride` is their width. `ids` and `scores`
// take k entries for each query. Working memory does not grow with the table or the queries.
void top_k(const Rows& queries, const Rows& table, const float* biases, int k, int* ids,
           float* scores);

}  // namespace pytreerae
