// Products with packed matrices. Each sum runs in index order, whatever tile it lands in.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/tile.h"

namespace pytreerae::PYTREERAE_ISA {

template <int Rows, int Vectors>
void multiply_tile(const Product& product, int first, int column, const float* ahead) {
  const int depth = product.matrix.depth;
  const float* panel = product.matrix.data + static_cast<std::size_t>(column) * depth;
  const float* x[Rows];
  for (int r = 0; r < Rows; ++r) x[r] = product.x[first + r];
  // The rows are scattered and cold: fetch this tile's results, and the next tile's inputs.
  for (int r = 0; r < Rows; ++r) prefetch(product.y[first + r] + column, Vectors * kLanes);
  if (column == 0) {
    const int end = smaller(product.rows, first + 2 * Rows);
    for (int r = first + Rows; r < end; ++r)
      prefetch(product.x[r], smaller(depth, 8 * kLineFloats));
  }

  Tile<Rows, Vectors> tile;
  tile.clear();
  for (std::ptrdiff_t k = 0; k < depth; ++k) {
    simd::prefetch(ahead + k * kLineFloats);
    tile.add(panel + k * Vectors * kLanes, [&](int r) { return x[r][k]; });
  }

  const Vector scale = splat(product.scale);
  const float* const* addends = product.addends;
  float* const* y = product.y;
  tile.for_each([&](int r, int j, Vector sum) {
    const Vector addend = addends ? load(addends[first + r] + column + j) : splat(0);
    store(y[first + r] + column + j, simd::pmadd(sum, scale, addend));
  });
}

inline void multiply(const Product& product) {
  const std::size_t depth = product.matrix.depth;
  const int width = whole_vectors(product.matrix.width);
  for (int column = 0; column < width; column += kPanelWidth) {
    // A group has too few rows to hide a cold panel, so its first tiles fetch the next one.
    const float* panel = product.matrix.data + column * depth;
    int fetched = column + kPanelWidth < width ? 0 : kPanelWidth;
    with_constant<kPanelVectors>((width - column) / kLanes, [&](auto vectors) {
      constexpr int kVectors = decltype(vectors)::value;
      for_each_tile<kVectors>(product.rows, [&](int first, auto rows) {
        const float* ahead =
            fetched < kPanelWidth ? panel + (kPanelWidth + fetched) * depth : panel;
        fetched += kLineFloats;
        multiply_tile<decltype(rows)::value, kVectors>(product, first, column, ahead);
      });
    });
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
