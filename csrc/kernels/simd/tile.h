// The register tile that every matrix product runs on.
#pragma once

#include "kernels/simd/vector.h"

namespace pytreerae::PYTREERAE_ISA {

// Rows in a tile of the given width. More than eight would spill their pointers.
constexpr int tile_rows(int vectors) { return smaller(8, kAccumulators / vectors); }

template <int Rows, int Vectors>
struct Tile {
  Vector sums[Rows][Vectors];

  template <class Body>
  PYTREERAE_INLINE void for_each(const Body& body) {
    PYTREERAE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      PYTREERAE_UNROLL
      for (int v = 0; v < Vectors; ++v) body(r, v * kLanes, sums[r][v]);
    }
  }

  PYTREERAE_INLINE void clear() {
    for_each([](int, int, Vector& sum) { sum = splat(0); });
  }

  // sums[r] += factor(r) * row
  template <class Factor>
  PYTREERAE_INLINE void add(const float* row, const Factor& factor) {
    Vector columns[Vectors];
    PYTREERAE_UNROLL
    for (int v = 0; v < Vectors; ++v) columns[v] = load(row + v * kLanes);
    PYTREERAE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Vector scalar = splat(factor(r));
      PYTREERAE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = simd::pmadd(scalar, columns[v], sums[r][v]);
    }
  }
};

template <int Vectors, class Body>
PYTREERAE_INLINE void for_each_tile(int rows, const Body& body) {
  cover_rows<tile_rows(Vectors)>(rows, body);
}

}  // namespace pytreerae::PYTREERAE_ISA
