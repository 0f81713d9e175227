// What refinement reads of the tree autoencoder. models/tree_rae/network.py has its equations.
#pragma once

#include <vector>

#include "search/word_index.h"
#include "weights/linear.h"

namespace pytreerae {

// The columns of a node's marks, as in models/tree_rae/marks.py.
struct MarkColumns {
  static constexpr int kPlaces = 12, kCases = 4;
  int slots;

  int places() const { return slots; }
  int cases() const { return places() + kPlaces; }
  int glue() const { return cases() + kCases; }
  int width() const { return glue() + 1; }
};

struct Autoencoder {
  const WordIndex& words;
  const Linear &word_in, &relations_up, &relations_down, &siblings, &word_out;
  const Linear *mark_in, *mark_out;                             // null in a model without marks
  std::vector<float> up_bias, down_bias, word_bias, mark_bias;  // padded
  // For each slot: its relation, and its rank among like siblings, negative on the left.
  std::vector<int> slot_relations, slot_offsets;
  bool linear_output;
  float sharpness;
  int common_words;
  float rare_mass;  // the log of the summed exp(prior) of the others

  int hidden() const { return relations_up.outputs(); }
  int word_size() const { return word_in.inputs(); }
  MarkColumns marks() const { return {relations_up.count()}; }
  int mark_width() const { return mark_in ? marks().width() : 0; }
};

}  // namespace pytreerae
