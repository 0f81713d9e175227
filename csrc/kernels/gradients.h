#pragma once

#include <functional>
#include <vector>

#include "kernels/parameters.h"
#include "kernels/rows.h"

namespace pytreerae {

// The gradients of one step, recorded as the addresses of the rows that make them up.
//
// Nothing is computed until `update`, which takes one product for each matrix that the batch
// touched and applies AdaGrad while each panel is in cache. Recorded rows must stay unchanged
// until then. Sums run in the order of recording, whatever the thread count.
class Gradients {
 public:
  // The gradient of `matrix` gains deltas[d] * transpose(inputs[i]) for `count` pairs (i, d),
  // taken from the two index lists. A null list counts from zero.
  void add_products(Weights& weights, int matrix, const Rows& inputs, const int* input_rows,
                    const Rows& deltas, const int* delta_rows, int count);
  // The gradient of row ids[i] gains deltas[delta_rows[i]]. Null `ids` all mean row zero.
  void add_rows(LookupTable& table, const int* ids, const Rows& deltas, const int* delta_rows,
                int count);

  // Takes an AdaGrad step, at `rate_scale` times each rate, on all that was recorded, and forgets
  // it. The calling thread runs `meanwhile` before it joins in; that must leave the parameters and
  // recorded rows alone.
  void update(float rate_scale, const std::function<void()>& meanwhile = {});

  // Adds the recorded gradient to `out`, which is shaped like the parameter.
  void read(const Weights& weights, float* out) const;
  void read(const LookupTable& table, float* out) const;

  // For sending to other processes. What is taken is no longer recorded.
  int recorded_rows(const Weights& weights, int matrix) const;
  // Sums the gradient of each of `count` matrices into a row of `sums`, packed as the matrix is.
  void take_sums(const Weights& weights, const int* matrices, int count, float* sums);
  // Copies every recorded pair of rows, a matrix at a time. There must be room for just those.
  void take_products(const Weights& weights, const Rows& inputs, const Rows& deltas);
  // Appends each row's id, and its gradient with padding.
  void take_rows(const LookupTable& table, std::vector<int>& ids, std::vector<float>& sums);

 private:
  struct MatrixTerms {
    std::vector<const float*> inputs, deltas;
    void clear() {
      inputs.clear();
      deltas.clear();
    }
  };
  struct WeightsTerms {
    Weights* parameter;
    std::vector<MatrixTerms> matrices;
  };
  struct TableTerms {
    LookupTable* parameter;
    std::vector<int> ids;
    std::vector<const float*> deltas;
  };
  struct Task {
    std::size_t cost;
    bool is_table;
    int terms;  // index into `weights_` or `tables_`
    int part;   // the matrix, or the shard of rows
    int first_panel, end_panel;
  };

  static OuterProducts panel_gradient(const WeightsTerms& terms, int matrix, int column);
  template <class Visit>
  static void for_each_row_gradient(const TableTerms& terms, int shard, int shards,
                                    const Visit& visit);
  void plan_tasks();
  void clear();

  // Entries outlive a step, so that their vectors keep their capacity.
  std::vector<WeightsTerms> weights_;
  std::vector<TableTerms> tables_;
  std::vector<Task> tasks_;
};

}  // namespace pytreerae
