// The tagger and parser at work, with no tape. models/parser/network.py has its equations, and
// models/parser/inference.py joins its matrices as they are used here.
#pragma once

#include <vector>

#include "weights/linear.h"
#include "weights/lookup_table.h"
#include "weights/stored_table.h"

namespace pytreerae::parsing {

// y = W x + b, with a row of `biases` for each matrix.
struct AffineLayer {
  const Linear* weights;
  const LookupTable* biases;
};

// As in operators/lstm.h. Matrix 0 reads forwards, and matrix 1 backwards.
struct TwoWayLstm {
  AffineLayer input;
  const Linear* recurrent;
};

struct ParserNetwork {
  StoredTable given;            // a word past its end takes its last row
  const LookupTable* trained;   // a word past its end takes its first row
  const LookupTable* spelling;  // the rows of a word's features are summed
  std::vector<TwoWayLstm> lstms;
  // From the last states to five views of a word, before tanh: for its tag; as an arc's dependent,
  // and as its head; as a relation's dependent, and as its head.
  AffineLayer views;
  AffineLayer tags;
  AffineLayer arcs;       // from a dependent to what meets a head, and to the scores of distances
  AffineLayer relations;  // from a dependent, its head, and their product; the root's is the first
};

// Sentence s has the words [starts[s], starts[s + 1]), and may be empty.
struct Sentences {
  const int* starts;
  int count;
  const int* forms;     // for each word
  const int* words;     // for each form, its place in the vocabulary
  const int* features;  // for each form, `feature_count` rows of the spelling table
  int form_count;
  int feature_count;
};

// A number for each word. Heads count from 1 within the sentence, and the root's is 0.
struct Parses {
  int* tags;
  int* heads;
  int* relations;
};

// Runs on the calling thread. No result depends on the other sentences.
void parse_sentences(const ParserNetwork& network, const Sentences& sentences,
                     const Parses& parses);

}  // namespace pytreerae::parsing
