// Products with packed matrices. Each sum runs in index order, whatever tile it lands in.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/tile.h"

namespace pytreerae::PYTREERAE_ISA {

constexpr int kLineFloats = 16;

template <int Rows, int Vectors>
void multiply_tile(const Product& product, int first, int column, const float* ahead) {
  const int depth = product.matrix.depth;
  const float* panel = product.matrix.data + static_cast<std::size_t>(column) * depth;
  const float* x[Rows];
  for (int r = 0; r < Rows; ++r) x[r] = product.x[first + r];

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

inline void sum_outer_products(const float* const* x, const float* const* deltas, int rows,
                               int depth, int column, int width, float* panel) {
  // A block's slice of the deltas, and one cache line of each of its inputs, stay in L1.
  constexpr int kBlock = 96;
  alignas(64) float slice[kBlock * kPanelWidth];
  with_constant<kPanelVectors>(width / kLanes, [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::value;
    for (int first = 0; first < rows; first += kBlock) {
      const int size = smaller(kBlock, rows - first);
      for (int r = 0; r < size; ++r) {
        for (int j = 0; j < kVectors * kLanes; j += kLanes) {
          store(slice + r * kVectors * kLanes + j, load(deltas[first + r] + column + j));
        }
      }
      for_each_tile<kVectors>(depth, [&](int k, auto height) {
        outer_product_tile<decltype(height)::value, kVectors>(x + first, slice, size, k, first > 0,
                                                              panel);
      });
    }
  });
}

inline void transpose_panel(const PackedMatrix& source, int column, float* transposed) {
  const int source_width = smaller(kPanelWidth, whole_vectors(source.width) - column);
  const float* panel = source.data + static_cast<std::size_t>(column) * source.depth;
  const int padded_depth = whole_vectors(source.depth);
  for (int k = 0; k < padded_depth; k += kLanes) {
    const int target_column = k / kPanelWidth * kPanelWidth;
    const int target_width = smaller(kPanelWidth, padded_depth - target_column);
    float* target = transposed + static_cast<std::size_t>(target_column) * source.width +
                    column * target_width + (k - target_column);
    for (int j = 0; j < source_width; j += kLanes) {
      simd::PacketBlock<Vector, kLanes> block;
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        block.packet[i] =
            k + i < source.depth ? load(panel + (k + i) * source_width + j) : splat(0);
      }
      simd::ptranspose(block);
      PYTREERAE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (column + j + i < source.width) store(target + (j + i) * target_width, block.packet[i]);
      }
    }
  }
}

template <int Rows, int Vectors>
void scan_tile(const PackedMatrix& queries, const float* table, const float* biases, int first,
               const float* floors, const ScoreSink& sink) {
  const std::ptrdiff_t depth = queries.depth;
  const float* panel = queries.data;
  const float* rows = table + first * depth;
  Tile<Rows, Vectors> tile;
  tile.for_each([&](int r, int, Vector& sum) { sum = splat(biases ? biases[first + r] : 0); });
  for (std::ptrdiff_t k = 0; k < depth; ++k) {
    tile.add(panel + k * Vectors * kLanes, [&](int r) { return rows[r * depth + k]; });
  }

  Vector beaten = splat(0);
  tile.for_each([&](int, int j, Vector sum) {
    beaten = simd::por(beaten, simd::pcmp_lt(load(floors + j), sum));
  });
  if (!simd::predux_any(beaten)) return;
  float scores[Rows][Vectors * kLanes];
  tile.for_each([&](int r, int j, Vector sum) { store(scores[r] + j, sum); });
  for (int r = 0; r < Rows; ++r) {
    beaten = splat(0);
    for (int j = 0; j < Vectors * kLanes; j += kLanes) {
      beaten = simd::por(beaten, simd::pcmp_lt(load(floors + j), load(scores[r] + j)));
    }
    if (simd::predux_any(beaten)) sink.offer(sink.context, first + r, scores[r]);
  }
}

inline void scan(const PackedMatrix& queries, const float* table, const float* biases, int begin,
                 int end, const float* floors, const ScoreSink& sink) {
  with_constant<kPanelVectors>(whole_vectors(queries.width) / kLanes, [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::value;
    for_each_tile<kVectors>(end - begin, [&](int first, auto rows) {
      scan_tile<decltype(rows)::value, kVectors>(queries, table, biases, begin + first, floors,
                                                 sink);
    });
  });
}

}  // namespace pytreerae::PYTREERAE_ISA
