// Choosing among the sentences that refinement passes through, by encoding them again.
#pragma once

#include <limits>

#include "search/guess.h"

namespace pytreerae {

// A residual this long is not noise but pieces of other sentences, which mislead more than noise
// would. Its evidence is trusted `kCaution` times less.
constexpr double kFar = 0.35, kCaution = 3;

// As `Reading` in models/tree_rae/reading.py. It has no words if no sentence had a finite cost.
struct Reading {
  std::vector<int> words, heads, slots, cases, glued;
  double distance = 0, scale = 1;
};

// By least squares, the factor that brings a row nearest to its target.
double fitted_scale(const float* row, const float* target, int size);

// Keeps the sentence that explains the vector in the fewest nats: the cost of its words and marks,
// plus that of the distance it leaves. So a vector that no sentence encodes to does not get rare
// words piled on for the last bit of distance.
class Candidates {
 public:
  // With `any_scale`, each sentence is compared with the vector at the length that suits it.
  Candidates(const Autoencoder& model, const float* vector, bool grown, bool any_scale)
      : model_(model), vector_(vector), grown_(grown), any_scale_(any_scale) {}

  // Considers the likeliest words and marks. Returns whether they encode to the vector.
  bool offer(Guess& guess);
  const Reading& best() const { return best_; }

 private:
  double choose_marks(Node& node);
  void keep(const Guess& guess);

  const Autoencoder& model_;
  const float* vector_;
  bool grown_, any_scale_;
  std::vector<float> scratch_;
  double cost_ = std::numeric_limits<double>::infinity();
  Reading best_;
};

}  // namespace pytreerae
