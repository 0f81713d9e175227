// Decoding by re-encoding: encode the guess, and correct it by what is missing.
//
// This is approximate message passing. With r = z - encode(guess), each step
//
// 1. takes r back through the encoder, which tells every node what it lacks: g_n = J_n^T r;
// 2. treats x_n + g_n / gain_n as the true word vector plus noise, of a variance that is read off
//    r, and makes x_n the mean of the words under that evidence and the decoder's prior;
// 3. does the same for the marks, and grows or prunes the tree to follow them.
//
// A deep node is faint, so it keeps to its prior until the nodes above it have been taken away.
#pragma once

#include "search/candidates.h"

namespace pytreerae {

struct Refinement {
  int steps;
  bool any_scale;  // whether the vector's length is only a first guess
  // Whether a node that is certain rests until a step makes no headway, and as in `WordBeliefs`.
  bool shortcuts;
  float word_gain;          // the mean squared length of W_v's columns
  const float* mark_gains;  // that of each of W_m's, over `word_gain`
};

// The sentence in an unpadded vector: in the given tree, or in its own, which needs marks.
Reading refine(const Autoencoder& model, const Refinement& settings, const float* vector,
               const GivenTree* given);

}  // namespace pytreerae
