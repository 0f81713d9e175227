// Attention with many heads, within each sentence. Head h is columns [h * size, (h + 1) * size):
//
//   y_i = sum over j of softmax_j(scale * q_i . k_j + bias[j - i][h]) v_j
//
// A sentence's last query has the position of its last key, so one new query may read a cache.
#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// Sentence s has queries [query_starts[s], query_starts[s + 1]), and likewise at least one key.
struct HeadedAttention {
  Rows queries;
  Rows keys;
  Rows values;
  const int* query_starts;
  const int* key_starts;
  int sentences;
  int heads;
  int head_size;
  float scale;
  // Whether later keys are hidden. No sentence may then have more queries than keys.
  bool causal = false;
  // Empty, or a row for each distance from -reach to reach. Keys further off take the end rows.
  Rows bias = {};
  // Null, or the row of `keys` and `values` that holds each key.
  const int* key_rows = nullptr;
};

struct AttentionGradients {
  Rows y;
  Rows queries;
  Rows keys;
  Rows values;
  Rows bias;  // or empty
};

void attend_heads(const HeadedAttention& attention, const Rows& y);
// The same, on the calling thread.
void attend_heads_alone(const HeadedAttention& attention, const Rows& y);

// Adds to the gradients of the inputs. It works the softmax out again, and takes no `key_rows`.
void attend_heads_backward(const HeadedAttention& attention, const AttentionGradients& gradients);

}  // namespace pytreerae
