// What a transformer does to each row by itself.
#pragma once

#include <cmath>

#include "kernels/simd/hadamard.h"
#include "kernels/simd/transformer_math.h"
#include "kernels/transformer_kernels.h"

namespace pytreerae::PYTREERAE_ISA {

// Calls `body(column, read)` for each vector of a row. `read(row, fill)` loads that vector of any
// row, with `fill` in the lanes past `size`.
template <class Body>
PYTREERAE_INLINE void for_each_vector(int begin, int size, const Body& body) {
  int i = begin;
  for (; i + kLanes <= size; i += kLanes) {
    body(i, [i](const float* row, float = 0) { return load(row + i); });
  }
  if (i < size) {
    body(i, [i, size](const float* row, float fill = 0) {
      return load_part(row + i, size - i, fill);
    });
  }
}

// The mean of `term(read)` over a row. Four sums run side by side, lest each addition wait.
template <class Term>
PYTREERAE_INLINE float mean_over_row(int size, const Term& term) {
  constexpr int kSums = 4;
  Vector sums[kSums] = {splat(0), splat(0), splat(0), splat(0)};
  int i = 0;
  for (; i + kSums * kLanes <= size; i += kSums * kLanes) {
    PYTREERAE_UNROLL
    for (int s = 0; s < kSums; ++s) {
      const auto read = [&](const float* row, float = 0) { return load(row + i + s * kLanes); };
      sums[s] = simd::padd(sums[s], term(read));
    }
  }
  Vector sum = simd::padd(simd::padd(sums[0], sums[1]), simd::padd(sums[2], sums[3]));
  for_each_vector(i, size, [&](int, const auto& read) { sum = simd::padd(sum, term(read)); });
  return simd::predux(sum) / size;
}

// A row with its mean and spread taken out.
struct StandardRow {
  const float* x;
  float mean = 0;
  float scale = 1;

  PYTREERAE_INLINE StandardRow(const Norm& norm, const float* row) : x(row) {
    if (norm.centred) mean = mean_over_row(norm.width, [&](const auto& read) { return read(x); });
    const float variance =
        mean_over_row(norm.width, [&](const auto& read) { return squared(centred(read)); });
    scale = 1 / std::sqrt(variance + norm.epsilon);
  }

  template <class Read>
  PYTREERAE_INLINE Vector centred(const Read& read) const {
    return simd::psub(read(x, mean), splat(mean));
  }
  template <class Read>
  PYTREERAE_INLINE Vector operator()(const Read& read) const {
    return simd::pmul(centred(read), splat(scale));
  }
};

inline void normalise_row(const Norm& norm, const float* x, float* y) {
  const StandardRow standard(norm, x);
  const float* gain = norm.gain;
  const float* bias = norm.bias;
  for_each_vector(0, norm.width, [&](int i, const auto& read) {
    store(y + i, simd::pmadd(standard(read), read(gain), bias ? read(bias) : splat(0)));
  });
}

// With z the standard row and dz = gain * dy: dx = scale * (dz - mean(dz) - z * mean(dz * z)).
inline void normalise_row_backward(const Norm& norm, const float* x, const float* dy, float* dx,
                                   float* dgain) {
  const StandardRow z(norm, x);
  const auto dz = [&](const auto& read) { return simd::pmul(read(dy), read(norm.gain)); };
  const float shift = norm.centred ? mean_over_row(norm.width, dz) : 0;
  const float along =
      mean_over_row(norm.width, [&](const auto& read) { return simd::pmul(dz(read), z(read)); });
  for_each_vector(0, norm.width, [&](int i, const auto& read) {
    const Vector across = simd::psub(dz(read), simd::pmadd(z(read), splat(along), splat(shift)));
    store(dgain + i, simd::pmadd(read(dy), z(read), read(dgain)));
    store(dx + i, simd::pmadd(across, splat(z.scale), read(dx)));
  });
  for (int i = norm.width; i < whole_vectors(norm.width); ++i) dx[i] = 0;
}

inline void activate_row(Activation activation, const float* x, float* y, int size) {
  const auto apply = [&](const auto& function) {
    for (int i = 0; i < size; i += kLanes) store(y + i, function(load(x + i)));
  };
  switch (activation) {
    case Activation::relu:
      return apply([](Vector v) { return simd::pmax(v, splat(0)); });
    case Activation::gelu:
      return apply([](Vector v) { return gelu(kErfTailRoot, v); });
    case Activation::gelu_tanh:
      return apply([](Vector v) { return gelu(kTanhTailRoot, v); });
  }
}

inline void activate_row_backward(Activation activation, const float* x, const float* dy, float* dx,
                                  int size) {
  const auto apply = [&](const auto& slope) {
    for (int i = 0; i < size; i += kLanes) {
      store(dx + i, simd::pmadd(slope(load(x + i)), load(dy + i), load(dx + i)));
    }
  };
  switch (activation) {
    case Activation::relu:
      return apply([](Vector v) { return simd::pand(simd::pcmp_lt(splat(0), v), splat(1)); });
    case Activation::gelu:
      return apply([](Vector v) { return gelu_slope(kErfTailRoot, v); });
    case Activation::gelu_tanh:
      return apply([](Vector v) { return gelu_slope(kTanhTailRoot, v); });
  }
}

// The Hadamard transform across `Count` vectors, lane by lane.
template <int Count>
PYTREERAE_INLINE void butterflies_across(Vector* vectors) {
  if constexpr (Count > 1) {
    constexpr int kHalf = Count / 2;
    butterflies_across<kHalf>(vectors);
    butterflies_across<kHalf>(vectors + kHalf);
    PYTREERAE_UNROLL
    for (int v = 0; v < kHalf; ++v) {
      const Vector difference = simd::psub(vectors[v], vectors[v + kHalf]);
      vectors[v] = simd::padd(vectors[v], vectors[v + kHalf]);
      vectors[v + kHalf] = difference;
    }
  }
}

inline void rotate_row(const float* x, float* y, int size) {
  constexpr int kBlock = TransformerKernels::kRotatedBlock;
  constexpr int kVectors = kBlock / kLanes;
  int i = 0;
  for (; i + kBlock <= size; i += kBlock) {
    Vector block[kVectors];
    PYTREERAE_UNROLL
    for (int v = 0; v < kVectors; ++v) block[v] = butterflies_in_lanes(load(x + i + v * kLanes));
    butterflies_across<kVectors>(block);
    PYTREERAE_UNROLL
    for (int v = 0; v < kVectors; ++v) store(y + i + v * kLanes, block[v]);
  }
  const Vector growth = splat(std::sqrt(static_cast<float>(kBlock)));
  for (; i < size; i += kLanes) store(y + i, simd::pmul(load(x + i), growth));
}

}  // namespace pytreerae::PYTREERAE_ISA
