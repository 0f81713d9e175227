// Beam search for the recurrent translation models, whose equations are in
// models/translation/architectures.py.
#pragma once

#include <vector>

#include "kernels/rows.h"
#include "weights/lookup_table.h"
#include "weights/weights.h"

namespace pytreerae {

// A recurrence, and the attention that follows it.
struct RecurrentLayer {
  const Linear* recurrence;
  const Linear* gates;  // from the layer's input; null for the plain recurrence
  const LookupTable* gate_bias;
  const Linear* query;  // null without attention
};

// The two levels of nn/softmax.py. A choice is a shared class, or after those, a frequent word.
struct WordChoices {
  const Linear& first;  // with shortlists it must be `Weights`, whose rows can be read
  const LookupTable& first_bias;
  const Weights* second;  // null if there are no shared classes
  const LookupTable* second_bias;
  int words;

  int shared() const { return second ? second->count() : 0; }
  int frequent() const { return first.outputs() - shared(); }
};

// Word 0 starts and ends a sentence, and word 1 is the unknown one.
struct Translator {
  const LookupTable& inputs;
  const LookupTable* positions;  // added to the queries
  std::vector<RecurrentLayer> layers;
  WordChoices output;
};

// Each array of starts has an entry for each context, and one for the end.
struct TranslationContexts {
  int count;
  // What is added to the input at each position. A context's last row serves all later ones.
  Rows conditions;
  const int* condition_starts;
  Rows keys, values;
  const int* key_starts;
  // The only choices to consider, in ascending order and with word 0 among them; or null for all.
  const int *shortlists, *shortlist_starts;
  const int *shortest, *longest;  // in words
};

struct Translation {
  int context;
  std::vector<int> words;  // without the end
  double log_probability;
};

// The finished hypotheses of all contexts. Each takes a place in its context's beam for good.
std::vector<Translation> translate(const Translator& model, const TranslationContexts& contexts,
                                   int width);

}  // namespace pytreerae
