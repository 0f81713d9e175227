// Exact search by cosine among stored rows, which are read in place, on every thread.
//
// A row of zeros is near nothing. A cosine's bits depend on its two rows alone, and not on the
// other rows or the threads. Working memory grows with the queries, and not with the table.
#pragma once

#include <cstdint>
#include <vector>

#include "search/stored_rows.h"

namespace pytreerae {

// The best `k` rows so far for each query, as heaps with the worst first. Ties go to the lower row.
// Before the first table, every score is minus infinity.
struct BestRows {
  std::int64_t* rows;
  float* scores;
  int k;
};

// Weighs the rows of `table`, whose numbers start at `first_row`.
// Returns the place in `table` of its first damaged row, or -1.
int keep_nearest(const StoredRows& queries, const StoredRows& table, std::int64_t first_row,
                 const BestRows& best);

struct NearRow {
  int row;
  float cosine;
};

// For each of `firsts`, those of `seconds` whose cosine with it reaches the threshold, in order.
// If they `are_same` rows, each is compared only with those after it. Damaged rows are passed over.
std::vector<std::vector<NearRow>> near_rows(const StoredRows& firsts, const StoredRows& seconds,
                                            bool are_same, float threshold);

}  // namespace pytreerae
