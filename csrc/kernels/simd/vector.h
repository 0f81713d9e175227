// The widest vector of the instruction set being built, through Eigen's packet functions.
#pragma once

#include <Eigen/Core>

#include "kernels/simd/unrolling.h"

namespace pytreerae::PYTREERAE_ISA {

namespace simd = Eigen::internal;
using Vector = simd::packet_traits<float>::type;

constexpr int kLanes = simd::packet_traits<float>::size;

// A register tile is at most kPanelVectors wide and holds at most kAccumulators vectors.
#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
constexpr int kPanelVectors = 3, kAccumulators = 24;
#elif defined(EIGEN_VECTORIZE_FMA)
constexpr int kPanelVectors = 3, kAccumulators = 12;
#else
constexpr int kPanelVectors = 2, kAccumulators = 10;
#endif
constexpr int kLineFloats = 16;
constexpr int kPanelWidth = kPanelVectors * kLanes;

constexpr int whole_vectors(int size) { return (size + kLanes - 1) / kLanes * kLanes; }

PYTREERAE_INLINE Vector load(const float* from) { return simd::ploadu<Vector>(from); }
PYTREERAE_INLINE void store(float* to, Vector value) { simd::pstoreu(to, value); }
PYTREERAE_INLINE Vector splat(float value) { return simd::pset1<Vector>(value); }

PYTREERAE_INLINE void prefetch(const float* from, int size) {
  for (int i = 0; i < size; i += kLineFloats) simd::prefetch(from + i);
}

// The first `size` lanes from memory, and `fill` in the rest.
inline Vector load_part(const float* from, int size, float fill) {
  float lanes[kLanes];
  for (int i = 0; i < kLanes; ++i) lanes[i] = i < size ? from[i] : fill;
  return load(lanes);
}

inline void store_part(float* to, Vector value, int size) {
  float lanes[kLanes];
  store(lanes, value);
  for (int i = 0; i < kLanes; ++i) {
    if (i < size) to[i] = lanes[i];
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
