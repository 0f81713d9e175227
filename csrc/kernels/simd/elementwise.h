// Loops over one row. A short last vector goes through the same instructions as the others, so
// that a value's result never depends on its position or alignment.
#pragma once

#include <cmath>

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

namespace pytreerae::PYTREERAE_ISA {

inline void adagrad(const AdaGrad& step, const float* gradient, float* squares, float* weights,
                    std::size_t size) {
  const Vector rate = splat(-step.rate), epsilon = splat(step.epsilon), scale = splat(step.scale);
  const Vector decay = splat(step.decay);
  const auto update = [&](Vector g, Vector& square, Vector& weight) {
    g = simd::pmul(g, scale);
    square = simd::pmadd(g, g, simd::pmul(square, decay));
    // IEEE 754 defines the root and the quotient. A reciprocal root's estimate varies by vendor.
    const Vector root = simd::psqrt(simd::padd(square, epsilon));
    weight = simd::padd(weight, simd::pdiv(simd::pmul(g, rate), root));
  };
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    Vector square = load(squares + i), weight = load(weights + i);
    update(load(gradient + i), square, weight);
    store(squares + i, square);
    store(weights + i, weight);
  }
  if (const int rest = static_cast<int>(size - i)) {
    Vector square = load_part(squares + i, rest, 0), weight = load_part(weights + i, rest, 0);
    update(load_part(gradient + i, rest, 0), square, weight);
    store_part(squares + i, square, rest);
    store_part(weights + i, weight, rest);
  }
}

inline void add_scaled(float* y, const float* x, float scale, int size) {
  const Vector factor = splat(scale);
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    store(y + i, simd::pmadd(load(x + i), factor, load(y + i)));
  }
  for (; i < size; ++i) y[i] += scale * x[i];
}

inline void sum_rows(const float* const* rows, int count, float* sum, int size) {
  constexpr int kAhead = 8;
  for (int i = 0; i < size; i += kLanes) store(sum + i, splat(0));
  for (int r = 0; r < count; ++r) {
    if (r + kAhead < count) prefetch(rows[r + kAhead], size);
    const float* row = rows[r];
    for (int i = 0; i < size; i += kLanes) store(sum + i, simd::padd(load(sum + i), load(row + i)));
  }
}

inline void add_product(float* y, const float* a, const float* b, float scale, int size) {
  const Vector factor = splat(scale);
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    store(y + i, simd::pmadd(simd::pmul(load(a + i), factor), load(b + i), load(y + i)));
  }
  for (; i < size; ++i) y[i] += scale * a[i] * b[i];
}

inline float dot(const float* a, const float* b, int size) {
  Vector even = splat(0), odd = splat(0);
  int i = 0;
  for (; i + 2 * kLanes <= size; i += 2 * kLanes) {
    even = simd::pmadd(load(a + i), load(b + i), even);
    odd = simd::pmadd(load(a + i + kLanes), load(b + i + kLanes), odd);
  }
  float rest = 0;
  for (; i < size; ++i) rest += a[i] * b[i];
  return simd::predux(simd::padd(even, odd)) + rest;
}

inline void tanh(float* y, int size) {
  for (int i = 0; i < size; i += kLanes) store(y + i, simd::ptanh(load(y + i)));
}

inline void tanh_backward(float* delta, const float* y, int size) {
  for (int i = 0; i < size; i += kLanes) {
    const Vector value = load(y + i);
    store(delta + i, simd::pmul(load(delta + i), simd::psub(splat(1), simd::pmul(value, value))));
  }
}

inline float exp_and_sum(float* y, float shift, int size) {
  const Vector offset = splat(shift);
  Vector sum = splat(0);
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const Vector value = simd::pexp(simd::psub(load(y + i), offset));
    store(y + i, value);
    sum = simd::padd(sum, value);
  }
  float total = simd::predux(sum);
  if (i < size) {
    store_part(y + i, simd::pexp(simd::psub(load_part(y + i, size - i, shift), offset)), size - i);
    for (; i < size; ++i) total += y[i];
  }
  return total;
}

inline float maximum(const float* x, int size) {
  Vector best = splat(-INFINITY);
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) best = simd::pmax(best, load(x + i));
  if (i < size) best = simd::pmax(best, load_part(x + i, size - i, -INFINITY));
  return simd::predux_max(best);
}

}  // namespace pytreerae::PYTREERAE_ISA
