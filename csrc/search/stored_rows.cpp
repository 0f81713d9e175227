#include "search/stored_rows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/kernels.h"

namespace pytreerae {
namespace {

// Whether a sum of squares in float32 has neither overflowed nor lost its small terms.
bool is_ordinary(float squares) { return squares > 1e-24f && squares < 1e30f; }

}  // namespace

StoredRows::State StoredRows::direction(int row, float* unit) const {
  kernels_.widen(at(row), width_, unit);
  const float squares = kernels().dot(unit, unit, width_);
  if (is_ordinary(squares)) {
    const float factor = 1 / std::sqrt(squares);
    for (int i = 0; i < width_; ++i) unit[i] *= factor;
    return State::sound;
  }

  double wide_squares = 0;
  for (int i = 0; i < width_; ++i) wide_squares += static_cast<double>(unit[i]) * unit[i];
  if (wide_squares == 0) return State::zeros;
  if (!std::isfinite(wide_squares)) {
    std::fill_n(unit, width_, 0.0f);
    return State::damaged;
  }
  const double factor = 1 / std::sqrt(wide_squares);
  for (int i = 0; i < width_; ++i) unit[i] = static_cast<float>(unit[i] * factor);
  return State::sound;
}

float StoredRows::cosine(int row, const float* query) const {
  const RowProducts products = kernels_.multiply(at(row), query, width_);
  if (is_ordinary(products.with_itself)) {
    return products.with_query / std::sqrt(products.with_itself);
  }

  std::vector<float> unit(width_);
  const State state = direction(row, unit.data());
  if (state == State::zeros) return -std::numeric_limits<float>::infinity();
  if (state == State::damaged) return std::numeric_limits<float>::quiet_NaN();
  return kernels().dot(unit.data(), query, width_);
}

}  // namespace pytreerae
