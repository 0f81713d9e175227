// Products with a matrix that is not packed. It is read a number at a time, and the vectors run
// across the product's rows, which are transposed going in and coming out. Each sum runs as in the
// packed product, so the results are the same to the bit.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/tile.h"

namespace pytreerae::PYTREERAE_ISA {

// The matrix is taken in squares, so that scratch fits on the stack: a sweep must not throw.
constexpr int kSquare = 384;
// Rows of a row-major matrix that stay in L1 while the tiles cross them.
constexpr int kBand = 48;

struct Span {
  int begin, end;
};

template <int Width>
void transpose_inputs(const Product& product, Span rows, Span depth, float* panel) {
  for (int r = rows.begin; r < rows.end; r += kLanes, panel += kLanes) {
    const float* x[kLanes];
    for (int i = 0; i < kLanes; ++i) x[i] = product.x[smaller(r + i, rows.end - 1)] + depth.begin;
    for (int k = 0; k < depth.end - depth.begin; k += kLanes) {
      simd::PacketBlock<Vector, kLanes> block;
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) block.packet[i] = load(x[i] + k);
      simd::ptranspose(block);
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) store(panel + (k + i) * Width, block.packet[i]);
    }
  }
}

template <int Width>
void transpose_sums(const Product& product, Span rows, Span columns, const float* sums) {
  const Vector scale = splat(product.scale);
  for (int r = rows.begin; r < rows.end; r += kLanes, sums += kLanes) {
    for (int j = 0; j < columns.end - columns.begin; j += kLanes) {
      simd::PacketBlock<Vector, kLanes> block;
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        block.packet[i] =
            columns.begin + j + i < columns.end ? load(sums + (j + i) * Width) : splat(0);
      }
      simd::ptranspose(block);
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (r + i >= rows.end) break;
        const int column = columns.begin + j;
        const Vector addend = product.addends ? load(product.addends[r + i] + column) : splat(0);
        store(product.y[r + i] + column, simd::pmadd(block.packet[i], scale, addend));
      }
    }
  }
}

template <bool RowMajor, int Columns, int Vectors>
void unpacked_tile(const Matrix& matrix, int column, Span depth, const float* panel, float* sums) {
  constexpr int kWidth = Vectors * kLanes;
  const std::ptrdiff_t down = RowMajor ? matrix.width : 1, across = RowMajor ? 1 : matrix.depth;
  const std::ptrdiff_t size = depth.end - depth.begin;
  const float* values = matrix.data + depth.begin * down + column * across;
  // Memory is fetched in order: a share of the next band of rows, or the next tile's columns.
  const float* ahead = RowMajor ? matrix.data + depth.end * down + column * size
                                : values + Columns * across + depth.begin * (Columns - 1);
  Tile<Columns, Vectors> tile;
  tile.for_each([&](int c, int r, Vector& sum) {
    sum = depth.begin ? load(sums + c * kWidth + r) : splat(0);
  });
  for (std::ptrdiff_t k = 0; k < size; ++k) {
    simd::prefetch(ahead + k * Columns);
    tile.add(panel + k * kWidth, [&](int c) { return values[k * down + c * across]; });
  }
  tile.for_each([&](int c, int r, Vector sum) { store(sums + c * kWidth + r, sum); });
}

template <bool RowMajor, int Vectors>
void unpacked_block(const Product& product, Span rows, Span columns) {
  constexpr int kWidth = Vectors * kLanes, kDepth = RowMajor ? kBand : kSquare;
  alignas(64) float panel[kDepth * kWidth], sums[kSquare * kWidth];
  for (int k = 0; k < product.matrix.depth; k += kDepth) {
    const Span depth{k, smaller(product.matrix.depth, k + kDepth)};
    transpose_inputs<kWidth>(product, rows, depth, panel);
    for_each_tile<Vectors>(columns.end - columns.begin, [&](int j, auto count) {
      unpacked_tile<RowMajor, decltype(count)::value, Vectors>(product.matrix, columns.begin + j,
                                                               depth, panel, sums + j * kWidth);
    });
  }
  transpose_sums<kWidth>(product, rows, columns, sums);
}

// A lone row would leave the other lanes idle, so here they run across the matrix's columns, which
// must be whole vectors, as its depth must.
template <bool RowMajor, int Vectors>
void lone_row_tile(const Product& product, int column) {
  const Matrix& matrix = product.matrix;
  const float* x = product.x[0];
  Tile<1, Vectors> tile;
  tile.clear();
  if constexpr (RowMajor) {
    for (std::ptrdiff_t k = 0; k < matrix.depth; ++k) {
      tile.add(matrix.data + k * matrix.width + column, [&](int) { return x[k]; });
    }
  } else {
    for (int k = 0; k < matrix.depth; k += kLanes) {
      tile.for_each([&](int, int j, Vector& sum) {
        const float* values = matrix.data + std::ptrdiff_t{column + j} * matrix.depth + k;
        simd::PacketBlock<Vector, kLanes> block;
        PYTREERAE_UNROLL
        for (int i = 0; i < kLanes; ++i) block.packet[i] = load(values + i * matrix.depth);
        simd::ptranspose(block);
        PYTREERAE_UNROLL
        for (int i = 0; i < kLanes; ++i) sum = simd::pmadd(splat(x[k + i]), block.packet[i], sum);
      });
    }
  }
  tile.for_each([&](int, int j, Vector sum) {
    const Vector addend = product.addends ? load(product.addends[0] + column + j) : splat(0);
    store(product.y[0] + column + j, simd::pmadd(sum, splat(product.scale), addend));
  });
}

template <bool RowMajor>
void multiply_unpacked(const Product& product) {
  constexpr int kVectors = RowMajor ? 8 : 2;
  const int width = product.matrix.width;
  if (product.rows == 1 && width % (kVectors * kLanes) == 0 && product.matrix.depth % kLanes == 0) {
    for (int j = 0; j < width; j += kVectors * kLanes)
      lone_row_tile<RowMajor, kVectors>(product, j);
    return;
  }
  for (int j = 0; j < product.matrix.width; j += kSquare) {
    const Span columns{j, smaller(product.matrix.width, j + kSquare)};
    for (int r = 0; r < product.rows; r += kPanelWidth) {
      const Span rows{r, smaller(product.rows, r + kPanelWidth)};
      with_constant<kPanelVectors>(whole_vectors(rows.end - r) / kLanes, [&](auto vectors) {
        unpacked_block<RowMajor, decltype(vectors)::value>(product, rows, columns);
      });
    }
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
