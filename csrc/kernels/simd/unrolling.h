// Loops whose bounds are constants, so that a tile's sums stay in registers.
#pragma once

#if defined(__GNUC__)
#define PYTREERAE_UNROLL _Pragma("GCC unroll 16")
#define PYTREERAE_INLINE inline __attribute__((always_inline))
#else
#define PYTREERAE_UNROLL
#define PYTREERAE_INLINE inline
#endif

namespace pytreerae::PYTREERAE_ISA {

constexpr int smaller(int a, int b) { return a < b ? a : b; }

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

// Covers `rows` with tiles, calling `body(first_row, Constant<rows of the tile>())`.
// The last two tiles share their rows evenly, since a thin tile waits on its own results.
template <int TileRows, class Body>
PYTREERAE_INLINE void cover_rows(int rows, const Body& body) {
  for (int first = 0; first < rows;) {
    const int left = rows - first;
    const int size = left >= 2 * TileRows ? TileRows : left > TileRows ? (left + 1) / 2 : left;
    with_constant<TileRows>(size, [&](auto height) { body(first, height); });
    first += size;
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
