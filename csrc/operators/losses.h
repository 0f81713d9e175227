// Losses, each with its gradient. Row i counts `weights[i]` times; each returns the weighted sum.
#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// |y - x|^2. `dx` may be null.
double squared_distance(const Rows& y, const Rows& x, int width, const float* weights,
                        const Rows& dy, const Rows& dx);

// The cross-entropy of independent bits, given their logits.
double bit_cross_entropy(const Rows& logits, const Rows& bits, int width, const float* weights,
                         const Rows& dlogits);

// Words that a whole batch is contrasted with. Row i of `vectors` belongs to ids[i].
struct Negatives {
  const int* ids;
  Rows vectors;
  Rows gradients;  // may be null
};

// The cross-entropy of choosing x[i], the vector of word ids[i], from among the negatives, by the
// logits `sharpness * y[i] . vector`. A negative that is the word itself is left out.
// `dx` may be null.
double sampled_softmax(const Rows& y, const Rows& x, const int* ids, int width,
                       const Negatives& negatives, float sharpness, const float* weights,
                       const Rows& dy, const Rows& dx);

}  // namespace pytreerae
