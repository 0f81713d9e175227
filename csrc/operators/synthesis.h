// Leaves to root: h_n = tanh(a_n + sum over children k of W_r(k) h_k).
#pragma once

#include "forest/forest.h"
#include "optimiser/gradients.h"

namespace pytreerae {

// `h` holds each node's own input a_n on entry. `messages` is scratch of the same shape.
void synthesize(Forest& forest, const Linear& relations, const Rows& h, const Rows& messages);

// Sets da_n. The gradient from outside the tree is seeds[seed_rows[t]] at the root of tree t, or,
// when `seed_rows` is null, seeds[n] at every node. `gradients` may be null.
void synthesize_backward(Forest& forest, const Linear& relations, const Rows& h, const Rows& seeds,
                         const int* seed_rows, const Rows& da, Gradients* gradients);

}  // namespace pytreerae
