// The functions that a transformer takes of every number, as short polynomials.
#pragma once

#include "kernels/simd/vector.h"

namespace pytreerae::PYTREERAE_ISA {

// The coefficients start at the highest power.
template <int Count>
PYTREERAE_INLINE Vector polynomial(const float (&coefficients)[Count], Vector x) {
  Vector value = splat(coefficients[0]);
  PYTREERAE_UNROLL
  for (int i = 1; i < Count; ++i) value = simd::pmadd(value, x, splat(coefficients[i]));
  return value;
}

template <int Count>
PYTREERAE_INLINE Vector polynomial_slope(const float (&coefficients)[Count], Vector x) {
  Vector slope = splat((Count - 1) * coefficients[0]);
  PYTREERAE_UNROLL
  for (int i = 1; i < Count - 1; ++i) {
    slope = simd::pmadd(slope, x, splat((Count - 1 - i) * coefficients[i]));
  }
  return slope;
}

// exp(x) for x <= 0. Below -88 it is exactly zero, so a hidden key has no weight at all.
PYTREERAE_INLINE Vector exp_of_negative(Vector x) {
  // 2^f for f from -1/2 to 1/2, with a relative error of 1e-7.
  constexpr float kPowerOfTwo[] = {0.00132647425f, 0.009671518f, 0.0555073376f,
                                   0.24022242f,    0.693146978f, 1.0f};
  constexpr float kLog2E = 1.44269504f;
  // Adding this rounds to a whole number n, and leaves n + 127 in the lowest bits.
  constexpr float kRounder = (3 << 22) + 127;
  using Bits = simd::unpacket_traits<Vector>::integer_packet;

  const Vector power = simd::pmax(simd::pmul(x, splat(kLog2E)), splat(-127));
  const Vector rounded = simd::padd(power, splat(kRounder));
  const Vector fraction = simd::psub(power, simd::psub(rounded, splat(kRounder)));
  const Bits exponent = simd::plogical_shift_left<23>(simd::preinterpret<Bits>(rounded));
  return simd::pmul(polynomial(kPowerOfTwo, fraction), simd::preinterpret<Vector>(exponent));
}

// Both forms of GELU are max(x, 0) - a * tail(a), where a = |x| and the tail is the chance that
// noise exceeds a. Its eighth root is nearly a polynomial. These are minimax fits up to `kGeluEnd`,
// and give GELU to within 3e-6 with no exponential and no division.
using TailRoot = float[7];
constexpr float kGeluEnd = 6;
// tail(a) = erfc(a / sqrt(2)) / 2
constexpr TailRoot kErfTailRoot = {-1.96573455e-06f, -0.000172877393f, 0.00187876192f,
                                   -0.00101580564f,  -0.0317827128f,   -0.0914782211f,
                                   0.917004049f};
// tail(a) = (1 - tanh(sqrt(2 / pi) * (a + 0.044715 a^3))) / 2
constexpr TailRoot kTanhTailRoot = {3.33173411e-05f, -0.000436946139f, 0.00234748959f,
                                    -0.00124572031f, -0.0316878892f,   -0.0914872587f,
                                    0.917004049f};

PYTREERAE_INLINE Vector squared(Vector x) { return simd::pmul(x, x); }

PYTREERAE_INLINE Vector gelu(const TailRoot& tail_root, Vector x) {
  const Vector a = simd::pmin(simd::pabs(x), splat(kGeluEnd));
  const Vector tail = squared(squared(squared(polynomial(tail_root, a))));
  return simd::psub(simd::pmax(x, splat(0)), simd::pmul(a, tail));
}

PYTREERAE_INLINE Vector gelu_slope(const TailRoot& tail_root, Vector x) {
  const Vector a = simd::pmin(simd::pabs(x), splat(kGeluEnd));
  const Vector root = polynomial(tail_root, a);
  const Vector square = squared(root);
  const Vector seventh = simd::pmul(simd::pmul(root, square), squared(square));
  // The slope of a * root^8 is root^7 * (root + 8 a root').
  const Vector bracket = simd::pmadd(simd::pmul(a, splat(8)), polynomial_slope(tail_root, a), root);
  const Vector left = simd::pmul(seventh, bracket);
  return simd::pselect(simd::pcmp_lt(splat(0), x), simd::psub(splat(1), left), left);
}

}  // namespace pytreerae::PYTREERAE_ISA
