// h_n = tanh(a_n + H h_head(n)). A sentence is a chain from its first step, and sentences that
// share their beginnings are one tree.
#pragma once

#include "forest/forest.h"
#include "optimiser/gradients.h"

namespace pytreerae {

// `h` holds a_n on entry.
void recur(Forest& forest, const Linear& weights, const Rows& h);

// Turns `dh`, the gradient from outside the recurrence, into that of a_n. `messages` is scratch.
void recur_backward(Forest& forest, const Linear& weights, const Rows& h, const Rows& dh,
                    const Rows& messages, Gradients& gradients);

// Records the gradient of each edge's matrix, from its head's state and its node's delta.
void record_edges(const Forest& forest, const Linear& weights, const Rows& h, const Rows& deltas,
                  Gradients& gradients);

}  // namespace pytreerae
