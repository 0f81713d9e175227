// Root to leaves: u_n = tanh(D_r(n) u_head(n) + alpha W_sib u_sibling(n) + b).
// alpha is the scale of the sibling weights.
#pragma once

#include "forest/forest.h"
#include "optimiser/gradients.h"
#include "weights/transforms.h"

namespace pytreerae {

// The root of tree t starts from tops[top_rows[t]].
void decompose(Forest& forest, const Linear& relations, const Linear& siblings,
               const LookupTable& bias, const Rows& tops, const int* top_rows, const Rows& u);

// `du` holds the gradient that reaches each u_n from outside the tree. On return, a root's row
// holds the whole gradient of its vector. `messages` and `sibling_messages` are scratch.
void decompose_backward(Forest& forest, const Linear& relations, const Linear& siblings,
                        const LookupTable& bias, const Rows& u, const Rows& du,
                        const Rows& messages, const Rows& sibling_messages, Gradients& gradients);

// After `decompose_backward` with these relations, records the gradients of their two factors.
// `narrow` and `dnarrow` are scratch, as wide as the rank.
void record_correction(const Forest& forest, const Corrected& relations, const Rows& u,
                       const Rows& du, const Rows& narrow, const Rows& dnarrow,
                       Gradients& gradients);

}  // namespace pytreerae
