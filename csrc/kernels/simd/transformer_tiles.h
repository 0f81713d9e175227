// The small products of attention, on rows that are neither packed nor padded.
#pragma once

#include "kernels/simd/tile.h"
#include "kernels/transformer_kernels.h"

// Each tile is a function of its own. Inlined into every caller, they take minutes to compile.
#if defined(__GNUC__)
#define PYTREERAE_NO_INLINE __attribute__((noinline))
#else
#define PYTREERAE_NO_INLINE
#endif

namespace pytreerae::PYTREERAE_ISA {

// out[k][i] = rows[i][k], over the head's columns. `out` has rows of whole vectors, filled up with
// zeros.
inline void transpose_head(const Head& head, const float* const* rows, int count, float* out) {
  const int width = whole_vectors(count);
  const int whole = head.size / kLanes * kLanes;
  for (int i = 0; i < width; i += kLanes) {
    for (int k = 0; k < whole; k += kLanes) {
      simd::PacketBlock<Vector, kLanes> square;
      PYTREERAE_UNROLL
      for (int r = 0; r < kLanes; ++r) {
        square.packet[r] = i + r < count ? load(rows[i + r] + head.column + k) : splat(0);
      }
      simd::ptranspose(square);
      PYTREERAE_UNROLL
      for (int r = 0; r < kLanes; ++r) store(out + (k + r) * width + i, square.packet[r]);
    }
  }
  for (int k = whole; k < head.size; ++k) {
    for (int i = 0; i < width; ++i) out[k * width + i] = i < count ? rows[i][head.column + k] : 0;
  }
}

template <int Rows, int Vectors>
PYTREERAE_NO_INLINE void score_tile(const Head& head, const float* const* rows,
                                    const float* transposed, float scale, float* out) {
  constexpr int kWidth = Vectors * kLanes;
  const float* x[Rows];
  for (int r = 0; r < Rows; ++r) x[r] = rows[r] + head.column;
  Tile<Rows, Vectors> tile;
  tile.clear();
  for (std::ptrdiff_t k = 0; k < head.size; ++k) {
    tile.add(transposed + k * kWidth, [&](int r) { return x[r][k]; });
  }
  tile.for_each([&](int r, int i, Vector sum) {
    store(out + r * kWidth + i, simd::pmul(sum, splat(scale)));
  });
}

// out[j][i] = scale * (rows[j] . column i of `transposed`), for each of the head's keys j.
// `transposed` and `out` have rows of `width`, which is whole vectors and at most a panel.
inline void score_keys(const Head& head, const float* const* rows, const float* transposed,
                       int width, float scale, float* out) {
  with_constant<kPanelVectors>(width / kLanes, [&](auto vectors) {
    constexpr int kVectors = decltype(vectors)::value;
    for_each_tile<kVectors>(head.key_count, [&](int key, auto height) {
      score_tile<decltype(height)::value, kVectors>(head, rows + key, transposed, scale,
                                                    out + key * width);
    });
  });
}

// out[r] = shares[r] * sum over t of factors[r * row_step + t * term_step] * terms[t].
// With no `shares`, the sum is added to out[r].
struct Combination {
  const float* factors;
  int row_step;
  int term_step;
  const float* const* terms;
  int term_count;
  const float* shares;
  float* const* out;
  int count;
};

// The first `repeated` lanes were covered by the tile before, so nothing is added to them again.
template <int Rows, int Vectors>
PYTREERAE_NO_INLINE void combine_tile(const Combination& sum, int first, int column, int repeated) {
  const std::ptrdiff_t row_step = sum.row_step;
  const float* factors = sum.factors + first * row_step;
  Tile<Rows, Vectors> tile;
  tile.clear();
  for (int t = 0; t < sum.term_count; ++t, factors += sum.term_step) {
    tile.add(sum.terms[t] + column, [&](int r) { return factors[r * row_step]; });
  }

  float* const* out = sum.out + first;
  if (const float* shares = sum.shares) {
    tile.for_each([&](int r, int j, Vector value) {
      store(out[r] + column + j, simd::pmul(value, splat(shares[first + r])));
    });
  } else {
    const Vector fresh = simd::pcmp_le(splat(repeated), simd::plset<Vector>(0));
    tile.for_each([&](int r, int j, Vector value) {
      float* to = out[r] + column + j;
      store(to, simd::padd(load(to), simd::pand(value, fresh)));
    });
  }
}

template <int Vectors>
void combine_columns(const Combination& sum, int column, int repeated) {
  for_each_tile<Vectors>(sum.count, [&](int first, auto height) {
    combine_tile<decltype(height)::value, Vectors>(sum, first, column, repeated);
  });
}

inline void combine_column(const Combination& sum, int column) {
  for (int r = 0; r < sum.count; ++r) {
    const float* factor = sum.factors + r * sum.row_step;
    float value = 0;
    for (int t = 0; t < sum.term_count; ++t, factor += sum.term_step) {
      value += *factor * sum.terms[t][column];
    }
    float& out = sum.out[r][column];
    out = sum.shares ? sum.shares[r] * value : out + value;
  }
}

// Reads and writes only the head's columns, since other threads may have the other heads.
inline void combine(const Head& head, const Combination& sum) {
  const int end = head.column + head.size;
  int column = head.column;
  if (head.size < kLanes) {
    for (; column < end; ++column) combine_column(sum, column);
  }
  for (; column + 2 * kLanes <= end; column += 2 * kLanes) combine_columns<2>(sum, column, 0);
  for (; column < end; column += kLanes) {
    const int start = smaller(column, end - kLanes);
    combine_columns<1>(sum, start, column - start);
  }
}

}  // namespace pytreerae::PYTREERAE_ISA
