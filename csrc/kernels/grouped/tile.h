// The register tile of both precisions, and the loops around it.
//
// An `Arithmetic` gives the tile its size (`kRows` by `kVectors`), its `Sum`, and these steps:
//   weights(line)              a vector of weights, ready to multiply
//   inputs(step)               one row's `kStepBytes` of inputs, in every lane
//   add_dot(sum, inputs, weights)
//   start(matrix, row, column), finish(sum, matrix, row, column)    a sum's first and last values
// With `kCouplesSteps`, it also has the `add_couple` of couples.h.
#pragma once

#include "kernels/grouped/lanes.h"
#include "kernels/grouped_kernels.h"

namespace pytreerae::PYTREERAE_ISA::grouped {

constexpr int kGroup = GroupedMatrix::kGroup;
constexpr int kLineBytes = GroupedMatrix::kLineBytes;

constexpr int whole_groups(int outputs) { return (outputs + kGroup - 1) / kGroup * kGroup; }

// Where the weights of the outputs from `column` on start.
PYTREERAE_INLINE const unsigned char* lines_of(const GroupedMatrix& matrix, int column) {
  const std::size_t group = column / kGroup;
  return matrix.lines + group * matrix.steps * kLineBytes + column % kGroup * 4;
}

// The outputs that one tile is wide.
struct Panel {
  int column;
  const float* bias;  // from `column` on, and padded; or null
  // Weights to fetch meanwhile: where they start, and how many bytes on they are at each step.
  // They may lie past the matrix, where the next one usually is: fetching never faults.
  std::uintptr_t ahead;
  std::ptrdiff_t pace;
};

template <int Vectors>
PYTREERAE_INLINE void fetch_ahead(const Panel& panel, std::ptrdiff_t step) {
  const auto fetch = [&](int line) {
    prefetch(reinterpret_cast<const void*>(panel.ahead + step * panel.pace + line * kLineBytes));
  };
  fetch(0);
  if constexpr (Vectors * kLanes > kGroup) {
    if (panel.pace > kLineBytes) fetch(1);
    if (panel.pace > 2 * kLineBytes) {
      fetch(2);
      fetch(3);
    }
  }
}

// sums[r] += the products of one step of row `x[r]`, for the groups that start at `lines`.
template <class Arithmetic, int Rows, int Vectors>
PYTREERAE_INLINE void add_step(typename Arithmetic::Sum (&sums)[Rows][Vectors],
                               const unsigned char* const (&x)[Rows], const unsigned char* lines,
                               std::ptrdiff_t group_bytes, std::ptrdiff_t step) {
  decltype(Arithmetic::weights(lines)) weights[Vectors];
  PYTREERAE_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    const std::ptrdiff_t offset = v * kLanes / kGroup * group_bytes + v * kLanes % kGroup * 4;
    weights[v] = Arithmetic::weights(lines + offset + step * kLineBytes);
  }
  PYTREERAE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    const auto inputs = Arithmetic::inputs(x[r] + step * Arithmetic::kStepBytes);
    PYTREERAE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = Arithmetic::add_dot(sums[r][v], inputs, weights[v]);
  }
}

template <class Arithmetic, int Rows, int Vectors>
PYTREERAE_OUTLINE void multiply_tile(const GroupedProduct& product, const Panel& panel,
                                     int first_row) {
  const GroupedMatrix& matrix = product.matrix;
  const int column = panel.column;
  const unsigned char* x[Rows];
  PYTREERAE_UNROLL
  for (int r = 0; r < Rows; ++r) x[r] = product.x + (first_row + r) * product.x_stride;
  const unsigned char* lines = lines_of(matrix, column);
  const std::ptrdiff_t group_bytes = std::ptrdiff_t{matrix.steps} * kLineBytes;

  typename Arithmetic::Sum sums[Rows][Vectors];
  PYTREERAE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    PYTREERAE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = Arithmetic::start(matrix, x[r], column + v * kLanes);
  }

  if constexpr (Arithmetic::kCouplesSteps) {
    const std::uint16_t* order =
        matrix.orders + column / kGroup * (matrix.steps + std::ptrdiff_t{1});
    const std::ptrdiff_t coupled = order[matrix.steps];
    for (std::ptrdiff_t i = 0; i < coupled; i += 2) {
      fetch_ahead<Vectors>(panel, i);
      fetch_ahead<Vectors>(panel, i + 1);
      Arithmetic::add_couple(sums, x, lines, order[i], order[i + 1]);
    }
    for (std::ptrdiff_t i = coupled; i < matrix.steps; ++i) {
      fetch_ahead<Vectors>(panel, i);
      add_step<Arithmetic>(sums, x, lines, group_bytes, order[i]);
    }
  } else {
    std::ptrdiff_t step = 0;
    do {
      fetch_ahead<Vectors>(panel, step);
      add_step<Arithmetic>(sums, x, lines, group_bytes, step);
    } while (++step < matrix.steps);
  }

  // A copy, which no store below can be thought to change.
  const GroupedMatrix factors = matrix;
  const float* bias = panel.bias;
  const float* const* addends = product.addends;
  PYTREERAE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    Floats results[Vectors];
    PYTREERAE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      results[v] = Arithmetic::finish(sums[r][v], factors, x[r], column + v * kLanes);
    if (bias) {
      PYTREERAE_UNROLL
      for (int v = 0; v < Vectors; ++v)
        results[v] = add(results[v], read<Floats>(bias + v * kLanes));
    }
    if (addends) {
      const float* addend = addends[first_row + r] + column;
      PYTREERAE_UNROLL
      for (int v = 0; v < Vectors; ++v)
        results[v] = add(results[v], read<Floats>(addend + v * kLanes));
    }
    float* y = product.y[first_row + r] + column;
    PYTREERAE_UNROLL
    for (int v = 0; v < Vectors; ++v) write(y + v * kLanes, results[v]);
  }
}

// Takes every row across one panel, whose weights so stay in cache, and then across the next.
template <class Arithmetic>
void multiply(const GroupedProduct& product) {
  constexpr int kPanelWidth = Arithmetic::kVectors * kLanes;
  static_assert(kPanelWidth % kGroup == 0 && GroupedKernels::kWidestPanel % kPanelWidth == 0);
  if (product.rows == 0) return;
  const int end = whole_groups(product.end);
  const int tiles = (product.rows + Arithmetic::kRows - 1) / Arithmetic::kRows;
  for (int column = product.begin; column < end; column += kPanelWidth) {
    Panel panel{column, product.bias ? product.bias + column : nullptr, 0, 0};
    float padded_bias[kPanelWidth];
    if (panel.bias && column + kPanelWidth > product.end) {
      for (int j = 0; j < kPanelWidth; ++j)
        padded_bias[j] = column + j < product.end ? panel.bias[j] : 0;
      panel.bias = padded_bias;
    }

    // The tiles share the fetching of the next panel evenly, since it may come from far away.
    const int next = smaller(end, column + kPanelWidth);
    panel.ahead = reinterpret_cast<std::uintptr_t>(lines_of(product.matrix, next));
    panel.pace = kPanelWidth / kGroup * kLineBytes / tiles;
    with_constant<kPanelWidth / kGroup>((end - column) / kGroup, [&](auto groups) {
      constexpr int kVectors = decltype(groups)::value * kGroup / kLanes;
      cover_rows<Arithmetic::kRows>(product.rows, [&](int first_row, auto rows) {
        multiply_tile<Arithmetic, decltype(rows)::value, kVectors>(product, panel, first_row);
        panel.ahead += product.matrix.steps * panel.pace;
      });
    });
  }
}

}  // namespace pytreerae::PYTREERAE_ISA::grouped
