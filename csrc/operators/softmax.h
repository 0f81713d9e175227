// The pieces of a class-factored softmax. A full softmax is its first level alone.
#pragma once

#include "optimiser/gradients.h"

namespace pytreerae {

// y[i] = W_c x[i] + biases[c], where c = classes[i]. Rows of one class should be adjacent.
void class_logits(const Linear& weights, const LookupTable& biases, const int* classes,
                  const Rows& x, const Rows& y);

// Adds to dx.
void class_logits_backward(const Linear& weights, const LookupTable& biases, const int* classes,
                           const Rows& x, const Rows& dy, const Rows& dx, Gradients& gradients);

// Row i has widths[i] logits, which become log-probabilities. The rest of it is left as it is.
void log_softmax(const Rows& logits, const int* widths);

// Sets the log-probability of each target, and turns each row into the gradient of its negative.
void softmax_loss(const Rows& logits, const int* widths, const int* targets,
                  float* log_probabilities);

}  // namespace pytreerae
