// y_i = sum over j of softmax_j(scale * q_i . k_j) v_j, within each sentence.
#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// Sentence s has queries [query_starts[s], query_starts[s + 1]), and likewise at least one key.
struct Attention {
  Rows queries, keys, values;
  const int* query_starts;
  const int* key_starts;
  int sentences, width;
  float scale;
};

void attend(const Attention& in, const Rows& y);

// Adds to the three gradients. It works the softmax out again, which costs less than storing it.
void attend_backward(const Attention& in, const Rows& dy, const Rows& dqueries, const Rows& dkeys,
                     const Rows& dvalues);

}  // namespace pytreerae
