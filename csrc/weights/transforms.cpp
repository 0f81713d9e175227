#include "weights/transforms.h"

#include <utility>

#include "kernels/rows.h"

namespace pytreerae {
namespace {

// Calls `visit(first, count, narrow)` on runs of rows, with a row of scratch for each.
template <class Visit>
void with_narrow_rows(int rows, const Visit& visit) {
  alignas(64) float scratch[kTaskRows * Corrected::kMostRank];
  for (int first = 0; first < rows; first += kTaskRows) {
    const int count = std::min(kTaskRows, rows - first);
    visit(first, count, RowList(Rows{scratch, count, Corrected::kMostRank}, 0, count));
  }
}

}  // namespace

Transforms::Transforms(std::vector<int> places, std::vector<float> factors, int count, int outputs,
                       int inputs)
    : Linear(count, outputs, inputs), places_(std::move(places)), factors_(std::move(factors)) {}

Transform Transforms::at(int matrix) const {
  const std::size_t start = static_cast<std::size_t>(matrix) * inputs_;
  return {places_.data() + start, factors_.data() + start, inputs_, outputs_};
}

void Transforms::multiply(int matrix, const float* const* x, const float* const* addends,
                          float* const* y, int rows) const {
  const auto kernel = kernels().transform;
  for (int r = 0; r < rows; ++r) {
    if (r + 1 < rows) prefetch_row(x[r + 1], inputs_);
    kernel(at(matrix), x[r], addends ? addends[r] : nullptr, y[r]);
  }
}

void Transforms::multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                                     float* const* y, int rows) const {
  const auto kernel = kernels().transform_transposed;
  for (int r = 0; r < rows; ++r) {
    if (r + 1 < rows) prefetch_row(x[r + 1], outputs_);
    kernel(at(matrix), x[r], addends ? addends[r] : nullptr, y[r]);
  }
}

void Corrected::multiply(int matrix, const float* const* x, const float* const* addends,
                         float* const* y, int rows) const {
  base.multiply_transposed(matrix, x, addends, y, rows);
  with_narrow_rows(rows, [&](int first, int count, const RowList& narrow) {
    down.multiply(matrix, x + first, nullptr, narrow, count);
    up.multiply(matrix, narrow, y + first, y + first, count);
  });
}

void Corrected::multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                                    float* const* y, int rows) const {
  base.multiply(matrix, x, addends, y, rows);
  with_narrow_rows(rows, [&](int first, int count, const RowList& narrow) {
    up.multiply_transposed(matrix, x + first, nullptr, narrow, count);
    down.multiply_transposed(matrix, narrow, y + first, y + first, count);
  });
}

}  // namespace pytreerae
