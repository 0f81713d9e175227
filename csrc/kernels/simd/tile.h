// The register tile that every matrix product runs on.
#pragma once

#include "kernels/simd/vector.h"

namespace pytreerae::PYTREERAE_ISA {

template <int N>
struct Constant {
  static constexpr int value = N;
};

// Calls `body(Constant<n>())`, for a run-time n from 1 to Most.
template <int Most, class Body>
PYTREERAE_INLINE void with_constant(int n, const Body& body) {
  if constexpr (Most > 1) {
    if (n < Most) return with_constant<Most - 1>(n, body);
  }
  body(Constant<Most>());
}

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

// Covers `rows` with tiles, calling `body(first_row, Constant<rows of the tile>())`.
// The last two tiles share their rows evenly, since a thin tile waits on its own results.
template <int Vectors, class Body>
PYTREERAE_INLINE void for_each_tile(int rows, const Body& body) {
  constexpr int kRows = tile_rows(Vectors);
  for (int first = 0; first < rows;) {
    const int left = rows - first;
    const int size = left >= 2 * kRows ? kRows : left > kRows ? (left + 1) / 2 : left;
    with_constant<kRows>(size, [&](auto height) { body(first, height); });
    first += size;
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
