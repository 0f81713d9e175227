// Beam search for the writer. models/writer/network.py has its equations and their names.
#pragma once

#include <vector>

#include "kernels/rows.h"
#include "weights/lookup_table.h"
#include "weights/weights.h"

namespace pytreerae {

constexpr int kUses = 3;  // keys for each word of a readout

// Word 0 starts and ends a sentence. Words below `common` have a column of `out` of their own.
struct Writer {
  const Weights &in, &recurrence, &query, &hidden, &copy, &out;
  const LookupTable &in_bias, &out_bias;
  Rows inputs;     // x of each word, padded
  Rows additions;  // what each word adds to a bag, not padded
  int common;
  float unused_weight;
};

// What the writer is told of one vector.
struct Prompt {
  const int* words;    // of the readout, each once
  const int* columns;  // of `out`, for each of those
  int count;
  Rows keys;
  const float* bag;  // of unit length
};

struct Beam {
  int width, most_words, results;
  // A hypothesis scores its log-probability, less nearness * log(1 + slack - cosine), by the cosine
  // of its words with the bag. So a word is worth most where a sentence can nearly match the bag.
  float nearness, slack;
  float reach;  // a hypothesis is dropped when its score falls this far behind
};

struct Written {
  std::vector<int> words;
  float log_probability, cosine;
};

// The best sentences, best first. None is empty, and none has three words in a row twice.
std::vector<Written> write(const Writer& writer, const Prompt& prompt, const Beam& beam);

}  // namespace pytreerae
