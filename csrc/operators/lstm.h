// An LSTM with coupled gates (Greff et al. 2017), down a forest as in recurrence.h:
//
//   [i; g; o] = a_n + H h_head(n)
//   c_n = (1 - sigmoid(i)) c_head(n) + sigmoid(i) tanh(g)        h_n = sigmoid(o) tanh(c_n)
//
// A root reads zeros. Two directions are two chains over one sentence, each with its own matrix.
#pragma once

#include "forest/forest.h"
#include "optimiser/gradients.h"

namespace pytreerae {

struct LstmStates {
  Rows gates, c, h;
};

// `gates` holds a_n on entry, and is overwritten.
void lstm(Forest& forest, const Linear& weights, const LstmStates& states);

// `dh` is the gradient from outside the recurrence, and is overwritten. `gates` becomes the
// gradient of a_n. `messages` and `dc` are scratch.
void lstm_backward(Forest& forest, const Linear& weights, const LstmStates& states, const Rows& dh,
                   const Rows& messages, const Rows& dc, Gradients& gradients);

}  // namespace pytreerae
