// The gradient of a packed matrix, and the step that follows it.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/elementwise.h"
#include "kernels/simd/tile.h"

namespace pytreerae::PYTREERAE_ISA {

template <int Rows, int Vectors>
void outer_product_tile(const float* const* x, const float* deltas, int rows, std::ptrdiff_t k,
                        bool accumulate, float* panel) {
  constexpr int kWidth = Vectors * kLanes;
  float* out = panel + k * kWidth;
  Tile<Rows, Vectors> tile;
  tile.for_each(
      [&](int r, int j, Vector& sum) { sum = accumulate ? load(out + r * kWidth + j) : splat(0); });
  for (std::ptrdiff_t row = 0; row < rows; ++row) {
    const float* inputs = x[row] + k;
    tile.add(deltas + row * kWidth, [&](int r) { return inputs[r]; });
  }
  tile.for_each([&](int r, int j, Vector sum) { store(out + r * kWidth + j, sum); });
}

// Calls `before_last(k, rows)` ahead of the last work on those rows of the panel.
template <class Hook>
void sum_in_blocks(const OuterProducts& sum, const Hook& before_last) {
  // A block's slice of the deltas, and one cache line of each of its inputs, stay in L1.
  constexpr int kBlock = 96;
  alignas(64) float slice[kBlock * kPanelWidth];
  with_constant<kPanelVectors>(sum.width / kLanes, [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::value, kWidth = kVectors * kLanes;
    for (int first = 0; first < sum.rows; first += kBlock) {
      const int size = smaller(kBlock, sum.rows - first);
      for (int r = 0; r < size; ++r) {
        const float* deltas = sum.deltas[first + r] + sum.column;
        for (int j = 0; j < kWidth; j += kLanes) store(slice + r * kWidth + j, load(deltas + j));
      }
      int next = first + size;
      const int end = smaller(sum.rows, next + kBlock);
      for_each_tile<kVectors>(sum.depth, [&](int k, auto height) {
        constexpr int kRows = decltype(height)::value;
        if (first + size == sum.rows) before_last(k, kRows);
        for (const int stop = smaller(end, next + kRows); next < stop; ++next) {
          prefetch(sum.deltas[next] + sum.column, kWidth);
          prefetch(sum.x[next], 2 * kLineFloats);
        }
        outer_product_tile<kRows, kVectors>(sum.x + first, slice, size, k, first > 0, sum.panel);
      });
    }
  });
}

inline void sum_outer_products(const OuterProducts& sum) {
  sum_in_blocks(sum, [](int, int) {});
}

// Rows past `rows` read as zeros, and columns past `columns` are not written.
PYTREERAE_INLINE void transpose_block(const float* from, std::ptrdiff_t from_stride, int rows,
                                      int columns, float* to, std::ptrdiff_t to_stride) {
  simd::PacketBlock<Vector, kLanes> block;
  PYTREERAE_UNROLL
  for (int i = 0; i < kLanes; ++i) {
    block.packet[i] = i < rows ? load(from + i * from_stride) : splat(0);
  }
  simd::ptranspose(block);
  PYTREERAE_UNROLL
  for (int i = 0; i < kLanes; ++i) {
    if (i < columns) store(to + i * to_stride, block.packet[i]);
  }
}

inline void transpose_panel(const Matrix& source, int column, float* transposed) {
  const int source_width = smaller(kPanelWidth, whole_vectors(source.width) - column);
  const float* panel = source.data + static_cast<std::size_t>(column) * source.depth;
  const int padded_depth = whole_vectors(source.depth);
  for (int k = 0; k < padded_depth; k += kLanes) {
    const int target_column = k / kPanelWidth * kPanelWidth;
    const int target_width = smaller(kPanelWidth, padded_depth - target_column);
    float* target = transposed + static_cast<std::size_t>(target_column) * source.width +
                    column * target_width + (k - target_column);
    for (int j = 0; j < source_width; j += kLanes) {
      const int rows = source.depth - k, columns = source.width - column - j;
      const float* from = panel + k * source_width + j;
      if (rows >= kLanes && columns >= kLanes) {
        transpose_block(from, source_width, kLanes, kLanes, target + j * target_width,
                        target_width);
      } else {
        transpose_block(from, source_width, rows, columns, target + j * target_width, target_width);
      }
    }
  }
}

inline void update_panel(const OuterProducts& sum, const AdaGrad& step,
                         const TrainedMatrix& matrix) {
  const std::size_t start = static_cast<std::size_t>(sum.column) * sum.depth;
  float *values = matrix.values + start, *squares = matrix.squares + start;
  // The step is bound by memory and the gradient is not, so the gradient's tiles fetch for it.
  sum_in_blocks(sum, [&](int k, int rows) {
    prefetch(values + k * sum.width, rows * sum.width);
    prefetch(squares + k * sum.width, rows * sum.width);
    if (!matrix.transposed) return;
    const int column = k / kPanelWidth * kPanelWidth;
    const int width = smaller(kPanelWidth, whole_vectors(sum.depth) - column);
    prefetch(matrix.transposed + static_cast<std::size_t>(column) * matrix.width +
                 sum.column * width + (k - column) * sum.width,
             rows * sum.width);
  });
  adagrad(step, sum.panel, squares, values, static_cast<std::size_t>(sum.depth) * sum.width);
  if (matrix.transposed) {
    transpose_panel({matrix.values, sum.depth, matrix.width}, sum.column, matrix.transposed);
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
