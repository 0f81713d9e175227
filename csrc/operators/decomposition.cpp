#include "operators/decomposition.h"

#include "forest/messages.h"

namespace pytreerae {

void decompose(Forest& forest, const Linear& relations, const Linear& siblings,
               const LookupTable& bias, const Rows& tops, const int* top_rows, const Rows& u) {
  const int width = round_up(relations.outputs(), kernels().lanes);
  float* const b = padded_bias(&bias, relations.outputs());
  forest.sweep_down([&](const Forest::Group& group) {
    const RowList states(u, group.nodes, group.size);
    if (group.is_siblings) {
      const RowList lefts(group.size, [&](int i) {
        const int sibling = forest.sibling(group.nodes[i]);
        forest.await_node(sibling);
        return u[sibling];
      });
      siblings.multiply(group.matrix, lefts, RowList(group.size, [&](int) { return b; }), states,
                        group.size);
    } else if (group.matrix == Forest::kNone) {
      for (int i = 0; i < group.size; ++i) {
        std::copy_n(tops[top_rows[forest.tree_of_root(group.nodes[i])]], width, states[i]);
      }
    } else {
      // A sibling link has left its term, with the bias, in the node's own row.
      const RowList addends(group.size, [&](int i) {
        if (forest.sibling(group.nodes[i]) == Forest::kNone) return b;
        forest.await_sibling_link(group.nodes[i]);
        return states[i];
      });
      relations.multiply(group.matrix, await_heads(forest, group, u), addends, states, group.size);
      for (int i = 0; i < group.size; ++i) kernels().tanh(states[i], width);
    }
  });
}

void decompose_backward(Forest& forest, const Linear& relations, const Linear& siblings,
                        const LookupTable& bias, const Rows& u, const Rows& du,
                        const Rows& messages, const Rows& sibling_messages, Gradients& gradients) {
  const int width = round_up(relations.outputs(), kernels().lanes);
  const auto pass_up = [&](const Forest::Group& group) {
    const RowList deltas(du, group.nodes, group.size);
    if (group.is_siblings) {
      for (int i = 0; i < group.size; ++i) forest.await_node(group.nodes[i]);
      siblings.multiply_transposed(group.matrix, deltas, nullptr,
                                   RowList(sibling_messages, group.nodes, group.size), group.size);
      return;
    }
    for (int i = 0; i < group.size; ++i) {
      const int node = group.nodes[i], follower = forest.follower(node);
      prefetch_row(u[node], width);
      prefetch_next(forest, group, i, du, messages, width);
      add_children(forest, node, messages, width, deltas[i]);
      if (follower != Forest::kNone) {
        forest.await_sibling_link(follower);
        kernels().add_scaled(deltas[i], sibling_messages[follower], 1, width);
      }
      if (group.matrix != Forest::kNone) kernels().tanh_backward(deltas[i], u[node], width);
    }
    if (group.matrix == Forest::kNone) return;
    relations.multiply_transposed(group.matrix, deltas, nullptr,
                                  RowList(messages, group.nodes, group.size), group.size);
  };
  const auto record = [&] {
    for (const Forest::Group& group : forest.groups()) {
      if (group.matrix == Forest::kNone) continue;
      const Relatives sources(group, [&](int node) {
        return group.is_siblings ? forest.sibling(node) : forest.head(node);
      });
      gradients.add_products(group.is_siblings ? siblings : relations, group.matrix, u,
                             sources.nodes, du, group.nodes, group.size);
      if (!group.is_siblings) gradients.add_rows(bias, nullptr, du, group.nodes, group.size);
    }
  };
  forest.sweep_up(pass_up, record);
}

void record_correction(const Forest& forest, const Corrected& relations, const Rows& u,
                       const Rows& du, const Rows& narrow, const Rows& dnarrow,
                       Gradients& gradients) {
  const auto& groups = forest.groups();
  const auto is_edges = [](const Forest::Group& group) {
    return !group.is_siblings && group.matrix != Forest::kNone;
  };
  const auto heads_of = [&](const Forest::Group& group) {
    return Relatives(group, [&](int node) { return forest.head(node); });
  };
  const auto multiply = [&](int index) {
    const Forest::Group& group = groups[index];
    if (!is_edges(group)) return;
    const auto of_group = [&](const Rows& rows) { return RowList(rows, group.nodes, group.size); };
    relations.down.multiply(group.matrix, RowList(u, heads_of(group).nodes, group.size), nullptr,
                            of_group(narrow), group.size);
    relations.up.multiply_transposed(group.matrix, of_group(du), nullptr, of_group(dnarrow),
                                     group.size);
  };
  parallel_for(static_cast<int>(groups.size()), multiply, [&] {
    for (const Forest::Group& group : groups) {
      if (!is_edges(group)) continue;
      gradients.add_products(relations.up, group.matrix, narrow, group.nodes, du, group.nodes,
                             group.size);
      gradients.add_products(relations.down, group.matrix, u, heads_of(group).nodes, dnarrow,
                             group.nodes, group.size);
    }
  });
}

}  // namespace pytreerae
