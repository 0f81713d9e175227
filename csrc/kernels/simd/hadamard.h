// The products of a `Transform`.
#pragma once

#include <cmath>

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

namespace pytreerae::PYTREERAE_ISA {

constexpr int kHadamardSize = 128;

// Lane i of the result is lane i ^ Step.
template <int Step>
PYTREERAE_INLINE Vector partners(Vector x) {
#if defined(__GNUC__)
  using Lanes = float __attribute__((vector_size(sizeof(Vector))));
  const Lanes from = reinterpret_cast<Lanes>(x);
  Lanes to = from;
  PYTREERAE_UNROLL
  for (int i = 0; i < kLanes; ++i) to[i] = from[i ^ Step];
  return reinterpret_cast<Vector>(to);
#else
  float from[kLanes], to[kLanes];
  store(from, x);
  for (int i = 0; i < kLanes; ++i) to[i] = from[i ^ Step];
  return load(to);
#endif
}

template <int Step = 1>
PYTREERAE_INLINE Vector butterflies_in_lanes(Vector x) {
  if constexpr (Step < kLanes) {
    float signs[kLanes];
    PYTREERAE_UNROLL
    for (int i = 0; i < kLanes; ++i) signs[i] = i & Step ? -1.0f : 1.0f;
    return butterflies_in_lanes<2 * Step>(simd::pmadd(x, load(signs), partners<Step>(x)));
  } else {
    return x;
  }
}

// Two stages of butterflies, on four vectors `step` floats apart. Each first goes through `before`.
template <class Before>
PYTREERAE_INLINE void radix_four(float* x, int step, const Before& before) {
  const Vector a = before(load(x)), b = before(load(x + step));
  const Vector c = before(load(x + 2 * step)), d = before(load(x + 3 * step));
  const Vector ab = simd::padd(a, b), ba = simd::psub(a, b);
  const Vector cd = simd::padd(c, d), dc = simd::psub(c, d);
  store(x, simd::padd(ab, cd));
  store(x + step, simd::padd(ba, dc));
  store(x + 2 * step, simd::psub(ab, cd));
  store(x + 3 * step, simd::psub(ba, dc));
}

PYTREERAE_INLINE void hadamard(float* x, int size) {
  const float scale = 1 / std::sqrt(static_cast<float>(size));
  int step = 1;
  if (size >= 4 * kLanes) {
    const auto start = [&](Vector v) { return butterflies_in_lanes(simd::pmul(v, splat(scale))); };
    for (int i = 0; i < size; i += 4 * kLanes) radix_four(x + i, kLanes, start);
    for (step = 4 * kLanes; 4 * step <= size; step *= 4) {
      for (int first = 0; first < size; first += 4 * step) {
        for (int i = 0; i < step; i += kLanes) {
          radix_four(x + first + i, step, [](Vector v) { return v; });
        }
      }
    }
  } else {
    for (int i = 0; i < size; ++i) x[i] *= scale;
  }
  for (; step < size; step *= 2) {
    for (int first = 0; first < size; first += 2 * step) {
      for (int i = first; i < first + step; ++i) {
        const float a = x[i], b = x[i + step];
        x[i] = a + b;
        x[i + step] = a - b;
      }
    }
  }
}

inline void hadamard_block(float* x, int size) {
  size == kHadamardSize ? hadamard(x, kHadamardSize) : hadamard(x, size);
}

inline void rudin_shapiro(float* x, int size) {
  for (int i = 0; i < size; ++i) {
    int pairs = i & i >> 1;
    pairs ^= pairs >> 4;
    pairs ^= pairs >> 2;
    x[i] = (pairs ^ pairs >> 1) & 1 ? -x[i] : x[i];
  }
}

inline int hadamard_size(int outputs) {
  int size = kHadamardSize;
  while (size > outputs) size /= 2;
  return size;
}

inline void transform(const Transform& t, const float* x, const float* addend, float* y) {
  alignas(64) float row[Transform::kMostOutputs];
  const int inputs = t.inputs, outputs = t.outputs, size = hadamard_size(outputs);
  const int* places = t.places;
  const float* factors = t.factors;
  for (int i = inputs < outputs ? 0 : outputs / kLanes * kLanes; i < outputs; i += kLanes) {
    store(row + i, splat(0));
  }
  int j = 0;
  for (; j + kLanes <= inputs; j += kLanes) {
    alignas(64) float scaled[kLanes];
    store(scaled, simd::pmul(load(x + j), load(factors + j)));
    PYTREERAE_UNROLL
    for (int i = 0; i < kLanes; ++i) row[places[j + i]] = scaled[i];
  }
  for (; j < inputs; ++j) row[places[j]] = x[j] * factors[j];
  for (int i = 0; i + size <= outputs; i += size) hadamard_block(row + i, size);
  if (outputs % size) {
    rudin_shapiro(row + outputs - size, size);
    hadamard_block(row + outputs - size, size);
  }
  for (int i = 0; i < outputs; i += kLanes) {
    store(y + i, addend ? simd::padd(load(row + i), load(addend + i)) : load(row + i));
  }
}

inline void transform_transposed(const Transform& t, const float* x, const float* addend,
                                 float* y) {
  alignas(64) float row[Transform::kMostOutputs];
  const int inputs = t.inputs, outputs = t.outputs, size = hadamard_size(outputs);
  const int* places = t.places;
  const float* factors = t.factors;
  for (int i = 0; i < outputs; i += kLanes) store(row + i, load(x + i));
  if (outputs % size) {
    hadamard_block(row + outputs - size, size);
    rudin_shapiro(row + outputs - size, size);
  }
  for (int i = 0; i + size <= outputs; i += size) hadamard_block(row + i, size);
  for (int j = 0; j < inputs; j += kLanes) {
    const int count = smaller(kLanes, inputs - j);
    alignas(64) float picked[kLanes];
    Vector scales;
    if (count == kLanes) {
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) picked[i] = row[places[j + i]];
      scales = load(factors + j);
    } else {
      for (int i = 0; i < kLanes; ++i) picked[i] = i < count ? row[places[j + i]] : 0;
      scales = load_part(factors + j, count, 0);
    }
    store(y + j, simd::pmadd(load(picked), scales, addend ? load(addend + j) : splat(0)));
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
