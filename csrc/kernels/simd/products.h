// Products with packed matrices. Each sum runs in index order, whatever tile it lands in.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/tile.h"

namespace pytreerae::PYTREERAE_ISA {

template <int Rows, int Vectors>
PYTREERAE_INLINE void store_results(const Product& product, int first, int column,
                                    Tile<Rows, Vectors>& tile) {
  const Vector scale = splat(product.scale);
  const float* const* addends = product.addends;
  float* const* y = product.y;
  tile.for_each([&](int r, int j, Vector sum) {
    const Vector addend = addends ? load(addends[first + r] + column + j) : splat(0);
    store(y[first + r] + column + j, simd::pmadd(sum, scale, addend));
  });
}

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

  store_results(product, first, column, tile);
}

// A deep product is cut into blocks, whose inputs stay in L2 while its panels cross them, and whose
// panels stay near while the tiles cross those. A tile's sums wait on the stack between blocks.
struct DeepBlock {
  static constexpr int kRows = 48;
  static constexpr int kDepth = 256;
  static constexpr int kWidth = 384;
  // Up to this depth, whole panels and rows stay in L2.
  static constexpr int kShallow = 1024;

  int first_row, rows;
  int first_column, width;
  int first_input, depth;
};

// `panel` starts at the block's first input, and `waiting` holds the sums so far.
template <int Rows, int Vectors>
void multiply_deep_tile(const Product& product, const DeepBlock& block, int first, int column,
                        const float* panel, const float* ahead, float* waiting) {
  const float* x[Rows];
  for (int r = 0; r < Rows; ++r) x[r] = product.x[first + r] + block.first_input;
  Tile<Rows, Vectors> tile;
  tile.for_each([&](int r, int j, Vector& sum) {
    sum = block.first_input ? load(waiting + r * kPanelWidth + j) : splat(0);
  });
  for (std::ptrdiff_t k = 0, depth = block.depth; k < depth; ++k) {
    simd::prefetch(ahead + k * kLineFloats);
    tile.add(panel + k * Vectors * kLanes, [&](int r) { return x[r][k]; });
  }
  if (block.first_input + block.depth == product.matrix.depth) {
    store_results(product, first, column, tile);
  } else {
    tile.for_each([&](int r, int j, Vector sum) { store(waiting + r * kPanelWidth + j, sum); });
  }
}

inline void multiply_block(const Product& product, const DeepBlock& block, float* waiting) {
  const std::size_t depth = product.matrix.depth;
  const int end = block.first_column + block.width;
  const auto panel_at = [&](int column, std::size_t input) {
    return product.matrix.data + column * depth + input * smaller(kPanelWidth, end - column);
  };
  for (int column = block.first_column; column < end; column += kPanelWidth) {
    const float* panel = panel_at(column, block.first_input);
    const float* next = column + kPanelWidth < end
                            ? panel_at(column + kPanelWidth, block.first_input)
                            : panel_at(block.first_column, block.first_input + block.depth);
    float* sums = waiting + (column - block.first_column) * DeepBlock::kRows;
    int fetched = 0;
    with_constant<kPanelVectors>((end - column) / kLanes, [&](auto vectors) {
      constexpr int kVectors = decltype(vectors)::value;
      for_each_tile<kVectors>(block.rows, [&](int first, auto rows) {
        const float* ahead = fetched < kPanelWidth ? next + fetched * block.depth : panel;
        fetched += kLineFloats;
        multiply_deep_tile<decltype(rows)::value, kVectors>(product, block, block.first_row + first,
                                                            column, panel, ahead,
                                                            sums + first * kPanelWidth);
      });
    });
  }
}

inline void multiply_deep(const Product& product) {
  static_assert(DeepBlock::kWidth % kPanelWidth == 0);
  alignas(64) float waiting[DeepBlock::kRows * DeepBlock::kWidth];
  const int depth = product.matrix.depth;
  const int width = whole_vectors(product.matrix.width);
  DeepBlock block;
  for (block.first_row = 0; block.first_row < product.rows; block.first_row += DeepBlock::kRows) {
    block.rows = smaller(DeepBlock::kRows, product.rows - block.first_row);
    for (block.first_column = 0; block.first_column < width;
         block.first_column += DeepBlock::kWidth) {
      block.width = smaller(DeepBlock::kWidth, width - block.first_column);
      for (block.first_input = 0; block.first_input < depth;
           block.first_input += DeepBlock::kDepth) {
        block.depth = smaller(DeepBlock::kDepth, depth - block.first_input);
        multiply_block(product, block, waiting);
      }
    }
  }
}

inline void multiply_shallow(const Product& product) {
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

inline void multiply(const Product& product) {
  // One tile of rows reads each weight once, and gains nothing from blocks.
  const bool deep =
      product.matrix.depth > DeepBlock::kShallow && product.rows > tile_rows(kPanelVectors);
  (deep ? multiply_deep : multiply_shallow)(product);
}

}  // namespace pytreerae::PYTREERAE_ISA
