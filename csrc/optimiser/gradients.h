#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "kernels/rows.h"
#include "weights/lookup_table.h"
#include "weights/weights.h"

namespace pytreerae {

// One matrix's gradient: the sum of deltas[r] * transpose(inputs[r]).
struct MatrixTerms {
  std::vector<const float*> inputs, deltas;

  // The panel that starts at `column`, to be summed in this thread's scratch.
  OuterProducts panel(const Weights& weights, int column) const;
  void clear();
};

// A table's gradient: row ids[r] gains deltas[r].
struct TableTerms {
  std::vector<int> ids;
  std::vector<const float*> deltas;

  // In rising order.
  std::vector<int> distinct_ids(const LookupTable& table) const;
  // How many shards to deal the recorded rows to: none if there are none, or a power of two.
  int shards(const LookupTable& table) const;
  // Calls `visit(row, gradient)` on each recorded row whose id is `shard` modulo `shards`, which
  // must be a power of two.
  void for_each_row(const LookupTable& table, int shard, int shards,
                    const std::function<void(int, const float*)>& visit) const;
  void clear();
};

// The gradients of one step, recorded as the addresses of the rows that make them up.
//
// Nothing is computed until they are read or applied, and recorded rows must stay unchanged until
// then. Sums run in the order of recording, whatever the thread count.
class Gradients {
 public:
  // Only tracked parameters are recorded. They must outlive this.
  void track(const Weights& weights) { weights_[&weights].resize(weights.count()); }
  void track(const LookupTable& table) { tables_.try_emplace(&table); }

  // The gradient of `matrix` gains deltas[d] * transpose(inputs[i]) for `count` pairs (i, d),
  // taken from the two index lists. A null list counts from zero.
  void add_products(const Linear& weights, int matrix, const Rows& inputs, const int* input_rows,
                    const Rows& deltas, const int* delta_rows, int count);
  // The gradient of row ids[i] gains deltas[delta_rows[i]]. Null `ids` all mean row zero.
  void add_rows(const LookupTable& table, const int* ids, const Rows& deltas, const int* delta_rows,
                int count);
  void clear();
  bool empty() const;

  // What is recorded, for each matrix or for the table. Null if the parameter is not tracked.
  MatrixTerms* terms(const Linear& weights);
  TableTerms* terms(const LookupTable& table);

  // Adds the recorded gradient to `out`, which is shaped like the parameter.
  void read(const Weights& weights, float* out);
  void read(const LookupTable& table, float* out);

 private:
  std::unordered_map<const Linear*, std::vector<MatrixTerms>> weights_;
  std::unordered_map<const LookupTable*, TableTerms> tables_;
};

}  // namespace pytreerae
