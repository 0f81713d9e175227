// An encoder of the BERT family, from token ids to a vector for each sentence.
// pytreerae/models/bert/network.py has its equations.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/rows.h"
#include "kernels/transformer_kernels.h"
#include "weights/linear.h"
#include "weights/stored_table.h"

namespace pytreerae {

// y = W x + bias. Weights in eight bits were rotated, and take inputs that are rotated likewise.
struct Projection {
  const Linear* weights;
  const float* bias;
};

// All its weights have one precision.
struct EncoderLayer {
  Projection attention;  // gives the queries, keys and values, side by side
  Projection output;
  Norm attention_norm;
  Projection up;
  Activation activation;
  Projection down;
  Norm final_norm;
  int heads;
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
