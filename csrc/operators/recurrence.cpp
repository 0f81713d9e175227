#include "operators/recurrence.h"

#include "forest/messages.h"

namespace pytreerae {

void recur(Forest& forest, const Linear& weights, const Rows& h) {
  forest.sweep_down([&](const Forest::Group& group) {
    if (group.is_siblings) return;
    const RowList states(h, group.nodes, group.size);
    if (group.matrix != Forest::kNone) {
      weights.multiply(group.matrix, await_heads(forest, group, h), states, states, group.size);
    }
    for (int i = 0; i < group.size; ++i) kernels().tanh(states[i], weights.outputs());
  });
}

void recur_backward(Forest& forest, const Linear& weights, const Rows& h, const Rows& dh,
                    const Rows& messages, Gradients& gradients) {
  const int width = round_up(weights.outputs(), kernels().lanes);
  forest.sweep_up([&](const Forest::Group& group) {
    if (group.is_siblings) return;
    const RowList deltas(dh, group.nodes, group.size);
    for (int i = 0; i < group.size; ++i) {
      add_children(forest, group.nodes[i], messages, width, deltas[i]);
      kernels().tanh_backward(deltas[i], h[group.nodes[i]], width);
    }
    if (group.matrix == Forest::kNone) return;
    weights.multiply_transposed(group.matrix, deltas, nullptr,
                                RowList(messages, group.nodes, group.size), group.size);
  });
  record_edges(forest, weights, h, dh, gradients);
}

void record_edges(const Forest& forest, const Linear& weights, const Rows& h, const Rows& deltas,
                  Gradients& gradients) {
  for (const Forest::Group& group : forest.groups()) {
    if (group.is_siblings || group.matrix == Forest::kNone) continue;
    const Relatives heads(group, [&](int node) { return forest.head(node); });
    gradients.add_products(weights, group.matrix, h, heads.nodes, deltas, group.nodes, group.size);
  }
}

}  // namespace pytreerae
