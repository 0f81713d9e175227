#include "operators/lstm.h"

#include "forest/messages.h"
#include "operators/recurrence.h"

namespace pytreerae {
namespace {

LstmCell cell_of(const Forest& forest, const LstmStates& states, int node, int size) {
  const int head = forest.head(node);
  return {states.gates[node], head == Forest::kNone ? nullptr : states.c[head], states.c[node],
          size};
}

}  // namespace

void lstm(Forest& forest, const Linear& weights, const LstmStates& states) {
  forest.sweep_down([&](const Forest::Group& group) {
    if (group.is_siblings) return;
    if (group.matrix != Forest::kNone) {
      const RowList gates(states.gates, group.nodes, group.size);
      for (int i = 0; i < group.size; ++i) prefetch_row(gates[i], weights.outputs());
      weights.multiply(group.matrix, await_heads(forest, group, states.h), gates, gates,
                       group.size);
    }
    for (int i = 0; i < group.size; ++i) {
      const int node = group.nodes[i];
      kernels().lstm_cell(cell_of(forest, states, node, weights.inputs()), states.h[node]);
    }
  });
}

void lstm_backward(Forest& forest, const Linear& weights, const LstmStates& states, const Rows& dh,
                   const Rows& messages, const Rows& dc, Gradients& gradients) {
  const int size = weights.inputs();
  forest.sweep_up([&](const Forest::Group& group) {
    if (group.is_siblings) return;
    for (int i = 0; i < group.size; ++i) {
      const int node = group.nodes[i];
      std::fill_n(dc[node], size, 0.0f);
      add_children(forest, node, messages, size, dh[node]);
      add_children(forest, node, dc, size, dc[node]);
      kernels().lstm_cell_backward(cell_of(forest, states, node, size), dh[node], dc[node]);
    }
    if (group.matrix == Forest::kNone) return;
    weights.multiply_transposed(group.matrix, RowList(states.gates, group.nodes, group.size),
                                nullptr, RowList(messages, group.nodes, group.size), group.size);
  });
  record_edges(forest, weights, states.h, states.gates, gradients);
}

}  // namespace pytreerae
