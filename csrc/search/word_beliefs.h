// What refinement makes of the evidence for one node's word.
#pragma once

#include "search/guess.h"

namespace pytreerae {

// Weighs a node's short lists by softmax(query . vector + prior). The common words are searched
// whenever the query has moved; the rare ones when the evidence is strong and fits no listed word.
class WordBeliefs {
 public:
  struct Verdict {
    float variance;    // what is left in the word vector
    bool is_doubtful;  // whether a word that is not listed may fit better
  };

  // With `shortcuts`, a list is kept while it serves, and a search ends at a word that fits.
  WordBeliefs(const Autoencoder& model, bool shortcuts);

  // Sets the node's word and `mean`, from its input's gradient.
  Verdict revise(Node& node, float precision, int step);
  const float* mean() const { return mean_.data(); }

 private:
  Verdict weigh(Node& node, float precision);
  bool has_moved(const Node& node) const;

  const Kernels& kernel_ = kernels();
  const Autoencoder& model_;
  const bool shortcuts_;
  const int size_;
  WordIndex::Search search_;
  std::vector<float> evidence_, query_, mean_, rows_;
  float best_score_ = 0;
};

}  // namespace pytreerae
