// An encoder of the BERT family, from token ids to a vector for each sentence.
// pytreerae/models/bert/network.py has its equations. Each thread takes about 192 tokens through
// every layer. For one query, the threads share the slices of each layer instead.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/rows.h"
#include "kernels/transformer_kernels.h"
#include "weights/linear.h"
#include "weights/stored_table.h"

namespace pytreerae {

// x = norm(x + bias + sum over slices s of second[s] f(first[s] x + first_bias[s]))
//
// Both halves of a layer have this form. A slice is some of the heads, or some of the inner
// columns. Its rows are narrow enough to stay in cache, and it needs nothing of the other slices.
// Weights in eight bits were rotated, and take inputs that are rotated likewise.
struct EncoderBlock {
  const Linear* first;
  const float* first_bias;
  const Linear* second;
  const float* bias;
  Norm norm;
};

// All its weights have one precision.
struct EncoderLayer {
  // `first` gives a slice's queries, keys and values side by side, and f is attention.
  EncoderBlock attention;
  int heads;
  EncoderBlock feed_forward;
  Activation activation;
};

// A token's row is in `table`, or if there are `codes`, is its codes times its scale.
struct TokenTable {
  StoredTable table;
  const std::int8_t* codes;
  const float* scales;
};

struct Encoder {
  TokenTable tokens;
  StoredTable positions;
  Norm norm;
  Rows relative_bias;  // as in `HeadedAttention`, for every layer
  std::vector<const EncoderLayer*> layers;
};

enum class Pooling { mean, first, max, mean_sqrt_len, weighted_mean, last };

// Sentence s is ids[starts[s] : starts[s + 1]]. It has at least one token, and a position for each.
struct Sentences {
  const int* ids;
  const int* starts;
  int count;
};

// Pooling leaves out the first `skip` tokens, but never the last. `vectors` needs no padding.
// A vector depends neither on the other sentences nor on the threads.
void encode_sentences(const Encoder& encoder, const Sentences& sentences, Pooling pooling, int skip,
                      const Rows& vectors);

}  // namespace pytreerae
