#pragma once

#include "forest/forest.h"
#include "kernels/kernels.h"
#include "kernels/rows.h"

namespace pytreerae {

// Adds the messages of a node's children to `sum`, in node order, as each becomes ready.
inline void add_children(const Forest& forest, int node, const Rows& messages, int width,
                         float* sum) {
  for (int k = forest.first_child(node); k != Forest::kNone; k = forest.next_child(k)) {
    forest.await_node(k);
    kernels().add_scaled(sum, messages[k], 1, width);
  }
}

// Starts to load the row of the group's next node, and its children's messages.
inline void prefetch_next(const Forest& forest, const Forest::Group& group, int i, const Rows& rows,
                          const Rows& messages, int width) {
  if (i + 1 == group.size) return;
  const int node = group.nodes[i + 1];
  prefetch_row(rows[node], width);
  for (int k = forest.first_child(node); k != Forest::kNone; k = forest.next_child(k)) {
    prefetch_row(messages[k], width);
  }
}

// The rows of the heads of a group's nodes, once they are ready.
inline RowList await_heads(const Forest& forest, const Forest::Group& group, const Rows& rows) {
  return RowList(group.size, [&](int i) {
    const int head = forest.head(group.nodes[i]);
    forest.await_node(head);
    return rows[head];
  });
}

// One related node for each node of a group.
struct Relatives {
  int nodes[kTaskRows];

  template <class Relative>
  Relatives(const Forest::Group& group, const Relative& relative) {
    for (int i = 0; i < group.size; ++i) nodes[i] = relative(group.nodes[i]);
  }
};

}  // namespace pytreerae
