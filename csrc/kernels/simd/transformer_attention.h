// Attention for one head. Each lane holds a query, so the softmax runs down the keys, with no sums
// across lanes, and keys and values are read where they lie.
#pragma once

#include <cmath>

#include "kernels/simd/transformer_math.h"
#include "kernels/simd/transformer_tiles.h"

namespace pytreerae::PYTREERAE_ISA {

static_assert(kPanelWidth <= Head::kMostQueries);

// Up to a panel of queries, and their softmax. Its matrices have a column for each query.
class QueryBlock {
 public:
  QueryBlock(const Head& head, int first)
      : head_(head),
        first_(first),
        count_(smaller(kPanelWidth, head.query_count - first)),
        width_(whole_vectors(count_)),
        transposed_(head.scratch),
        weights_(transposed_ + head.size * width_) {
    transpose_head(head, head.queries + first, count_, transposed_);
    score_keys(head, head.keys, transposed_, width_, head.scale, weights_);
    for (int i = 0; i < width_; i += kLanes) softmax(i);
  }

  void forward(float* const* y) const {
    Combination sum = for_queries(weights_, head_.values, y);
    sum.shares = shares_;
    combine(head_, sum);
  }

  void backward(const HeadGradients& gradients) const {
    float* dscores = weights_ + head_.key_count * width_;
    transpose_head(head_, gradients.y + first_, count_, transposed_);
    score_keys(head_, head_.values, transposed_, width_, 1, dscores);
    for (int i = 0; i < width_; i += kLanes) softmax_backward(i, dscores, gradients.diagonals);
    combine(head_, for_queries(dscores, head_.keys, gradients.queries));
    combine(head_, for_keys(dscores, head_.queries, gradients.keys));
    combine(head_, for_keys(weights_, gradients.y, gradients.values));
  }

 private:
  // For one vector of queries. Key j's part in query i is then weights_[j][i] * shares_[i].
  void softmax(int i) {
    const int keys = head_.key_count;
    const std::ptrdiff_t width = width_;
    float* column = weights_ + i;
    if (head_.diagonals) {
      const float* biases = head_.diagonals + diagonal(i);
      for (int j = 0; j < keys; ++j) {
        store(column + j * width, simd::padd(load(column + j * width), load(biases - j)));
      }
    }
    Vector highest = load(column);
    for (int j = 1; j < keys; ++j) highest = simd::pmax(highest, load(column + j * width));
    Vector total = splat(0);
    for (int j = 0; j < keys; ++j) {
      const Vector weight = exp_of_negative(simd::psub(load(column + j * width), highest));
      store(column + j * width, weight);
      total = simd::padd(total, weight);
    }
    store(shares_ + i, simd::pdiv(splat(1), total));
  }

  // Leaves the softmax p in `weights_`, and turns its gradient dp into that of the dot products.
  // The gradient of a score is p_ij * (dp_ij - p_i . dp_i).
  void softmax_backward(int i, float* dscores, float* ddiagonals) const {
    Vector expected = splat(0);
    for (int j = 0; j < head_.key_count; ++j) {
      const int at = j * width_ + i;
      const Vector weight = simd::pmul(load(weights_ + at), load(shares_ + i));
      store(weights_ + at, weight);
      expected = simd::pmadd(weight, load(dscores + at), expected);
    }
    for (int j = 0; j < head_.key_count; ++j) {
      const int at = j * width_ + i;
      const Vector excess = simd::psub(load(dscores + at), expected);
      const Vector dscore = simd::pmul(load(weights_ + at), excess);
      store(dscores + at, simd::pmul(dscore, splat(head_.scale)));
      if (ddiagonals) {
        float* dbias = ddiagonals + diagonal(i) - j;
        store(dbias, simd::padd(load(dbias), dscore));
      }
    }
  }

  // The diagonal of query i and the first key.
  int diagonal(int i) const { return first_ + i + head_.key_count - 1; }

  // out[i] += sum over keys j of matrix[j][i] * rows[j]
  Combination for_queries(const float* matrix, const float* const* rows, float* const* out) const {
    return {matrix, 1, width_, rows, head_.key_count, nullptr, out + first_, count_};
  }

  // out[j] += sum over queries i of matrix[j][i] * rows[i]
  Combination for_keys(const float* matrix, const float* const* rows, float* const* out) const {
    return {matrix, width_, 1, rows + first_, count_, nullptr, out, head_.key_count};
  }

  const Head& head_;
  int first_;
  int count_;
  int width_;
  float* transposed_;  // a row for each of the head's columns
  float* weights_;     // a row for each key
  float shares_[kPanelWidth];
};

// A lone query, as in a step of decoding, would leave all lanes but one idle. Here they hold keys.
inline void attend_one_query(const Head& head, float* const* y) {
  const int keys = head.key_count;
  const int whole = head.size / kLanes * kLanes;
  const float* query = head.queries[0] + head.column;
  float* weights = head.scratch;
  float highest = -INFINITY;
  for (int j = 0; j < keys; ++j) {
    const float* key = head.keys[j] + head.column;
    Vector sums = splat(0);
    for (int k = 0; k < whole; k += kLanes)
      sums = simd::pmadd(load(query + k), load(key + k), sums);
    float dot = simd::predux(sums);
    for (int k = whole; k < head.size; ++k) dot += query[k] * key[k];
    weights[j] = head.scale * dot + (head.diagonals ? head.diagonals[keys - 1 - j] : 0);
    highest = weights[j] > highest ? weights[j] : highest;
  }

  store(weights + keys, splat(-INFINITY));
  Vector total = splat(0);
  for (int j = 0; j < keys; j += kLanes) {
    const Vector weight = exp_of_negative(simd::psub(load(weights + j), splat(highest)));
    store(weights + j, weight);
    total = simd::padd(total, weight);
  }
  const float share = 1 / simd::predux(total);
  combine(head, {weights, 0, 1, head.values, keys, &share, y, 1});
}

inline void attend_head(const Head& head, float* const* y) {
  if (head.query_count == 1) return attend_one_query(head, y);
  for (int first = 0; first < head.query_count; first += kPanelWidth) {
    QueryBlock(head, first).forward(y);
  }
}

inline void attend_head_backward(const Head& head, const HeadGradients& gradients) {
  for (int first = 0; first < head.query_count; first += kPanelWidth) {
    QueryBlock(head, first).backward(gradients);
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
