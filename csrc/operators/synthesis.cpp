#include "operators/synthesis.h"

#include "forest/messages.h"

namespace pytreerae {

void synthesize(Forest& forest, const Linear& relations, const Rows& h, const Rows& messages) {
  const int width = round_up(relations.outputs(), kernels().lanes);
  forest.sweep_up([&](const Forest::Group& group) {
    if (group.is_siblings) return;
    const RowList states(h, group.nodes, group.size);
    for (int i = 0; i < group.size; ++i) {
      prefetch_next(forest, group, i, h, messages, width);
      add_children(forest, group.nodes[i], messages, width, states[i]);
      kernels().tanh(states[i], width);
    }
    if (group.matrix == Forest::kNone) return;
    relations.multiply(group.matrix, states, nullptr, RowList(messages, group.nodes, group.size),
                       group.size);
  });
}

void synthesize_backward(Forest& forest, const Linear& relations, const Rows& h, const Rows& seeds,
                         const int* seed_rows, const Rows& da, Gradients* gradients) {
  const int width = round_up(relations.outputs(), kernels().lanes);
  const auto pass_down = [&](const Forest::Group& group) {
    if (group.is_siblings) return;
    const RowList deltas(da, group.nodes, group.size);
    if (group.matrix == Forest::kNone) {
      for (int i = 0; i < group.size; ++i) {
        const int root = group.nodes[i];
        std::copy_n(seeds[seed_rows ? seed_rows[forest.tree_of_root(root)] : root], width,
                    deltas[i]);
      }
    } else {
      const RowList group_seeds(seeds, group.nodes, seed_rows ? 0 : group.size);
      relations.multiply_transposed(group.matrix, await_heads(forest, group, da),
                                    seed_rows ? nullptr : group_seeds.rows, deltas, group.size);
    }
    for (int i = 0; i < group.size; ++i) {
      if (i + 2 < group.size) prefetch_row(h[group.nodes[i + 2]], width);
      kernels().tanh_backward(deltas[i], h[group.nodes[i]], width);
    }
  };
  const auto record = [&] {
    if (!gradients || !gradients->terms(relations)) return;
    for (const Forest::Group& group : forest.groups()) {
      if (group.is_siblings || group.matrix == Forest::kNone) continue;
      const Relatives heads(group, [&](int node) { return forest.head(node); });
      gradients->add_products(relations, group.matrix, h, group.nodes, da, heads.nodes, group.size);
    }
  };
  forest.sweep_down(pass_down, record);
}

}  // namespace pytreerae
