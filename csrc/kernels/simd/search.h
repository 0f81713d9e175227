// Scoring a table against queries without storing the scores.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/tile.h"

namespace pytreerae::PYTREERAE_ISA {

template <int Rows, int Vectors>
void scan_tile(const Matrix& queries, const float* table, const float* biases, int first,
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

inline void scan(const Matrix& queries, const float* table, const float* biases, int begin, int end,
                 const float* floors, const ScoreSink& sink) {
  with_constant<kPanelVectors>(whole_vectors(queries.width) / kLanes, [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::value;
    for_each_tile<kVectors>(end - begin, [&](int first, auto rows) {
      scan_tile<decltype(rows)::value, kVectors>(queries, table, biases, begin + first, floors,
                                                 sink);
    });
  });
}

}  // namespace pytreerae::PYTREERAE_ISA
