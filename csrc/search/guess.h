// The tree that refinement holds for one sentence: its shape, and the passes up and down it.
#pragma once

#include <memory>
#include <vector>

#include "search/autoencoder.h"

namespace pytreerae {

// A tree without words, in reading order. Heads and siblings count from its first word, and are
// -1 where there is none. A sibling has the node's own head, and comes before it.
struct GivenTree {
  const int *heads, *slots, *siblings, *sibling_matrices, *places;
  int size;
};

// One encoding of a node: its inputs, their sum, its state, and its message to its head.
struct Encoding {
  float *x, *marks, *input, *h, *message;
  bool has_input = false, has_state = false;  // whether those follow from what lies below them
};

struct Node {
  Node *head = nullptr, *sibling = nullptr;
  std::vector<Node*> children;
  int slot = -1, sibling_matrix = 0, place = 0;
  int number = 0;  // its place in a given tree, or in the order of growth

  Encoding soft;  // of the expected word vector and the marks' probabilities
  Encoding hard;  // of the likeliest word and marks
  float *delta, *dx, *dmarks;
  bool is_wanted = false;  // whether a backward pass must reach it

  // Set when it is first seen
  float *u, *word_prior, *mark_prior;  // the decoder's state, and its outputs as logits
  bool has_u = false;
  float gain = 0;  // how much of the square of a change here reaches the root; 0 until then

  int word = 0, hard_word = -1;
  Shortlist common, rare;
  float* searched_query;  // that of the common words' list
  float searched_at = 0;  // the precision at the last search of the rare words; 0 before any
  bool is_settled = false;

  std::vector<float> memory;  // of all its rows
};

// A child is added when its mark is this likely, and is dropped only when it is clearly less so.
struct Growth {
  float above, prune_below;
};

class Guess {
 public:
  // A bare root, or the given tree. Throws if that has a cycle or not exactly one root.
  Guess(const Autoencoder& model, const GivenTree* given);

  // Heads come before their children, and siblings before the nodes that read them.
  const std::vector<Node*>& nodes() const { return order_; }

  // Brings one encoding of every node up to date, and returns the root's state.
  const float* encode(Encoding Node::* which);
  // Takes a gradient from the root's soft state to the inside of each wanted node's tanh.
  void send_down(const float* gradient);
  // From there to the inputs of these nodes.
  void find_input_gradients(const std::vector<Node*>& nodes);
  // Sets the priors of the new nodes, from this vector.
  void find_priors(const float* vector, const std::vector<Node*>& fresh);

  // Drops the subtrees whose marks have faded, and adds a node for each new mark.
  void regrow(const Growth& growth);
  // Sets each node's rank among the siblings on its side, by where its marks expect it.
  void settle_places();
  // From left to right, by the places, as a projective tree.
  std::vector<Node*> reading_order() const;

 private:
  Node* add_node(Node* head, int slot);
  void put_in_order(Node* root);
  void link_siblings(Node& head);
  // Multiplies one row of each node into another, on top of `addend(node)`, which may be null.
  template <class X, class Addend, class Y>
  void multiply(const Linear& matrix, bool transposed, const std::vector<Node*>& nodes, const X& x,
                const Addend& addend, const Y& y);

  const Autoencoder& model_;
  std::vector<std::unique_ptr<Node>> owned_;
  std::vector<Node*> order_, chosen_;
  std::vector<const float*> inputs_, addends_;
  std::vector<float*> outputs_;
  int born_ = 0;
};

}  // namespace pytreerae
