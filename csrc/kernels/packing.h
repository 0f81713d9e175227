// Conversion to and from the packed layout that `Matrix` describes.
#pragma once

#include <algorithm>

#include "kernels/kernels.h"
#include "runtime/buffer.h"

namespace pytreerae {

// Floats in a packed matrix, rounded up so that the next one starts on a cache line.
inline std::size_t packed_size(int depth, int width) {
  const std::size_t size = static_cast<std::size_t>(depth) * round_up(width, kernels().lanes);
  return (size + kRowPadding - 1) / kRowPadding * kRowPadding;
}

inline int panel_count(int width) {
  return (width + kernels().panel_width - 1) / kernels().panel_width;
}

// The padded width of the panel that starts at `column`.
inline int width_of_panel(int width, int column) {
  return std::min(kernels().panel_width, round_up(width, kernels().lanes) - column);
}

// Calls `visit(k, j, offset)` for each element of a packed matrix, skipping the padding.
template <class Visit>
void for_each_packed(int depth, int width, const Visit& visit) {
  for (int column = 0; column < width; column += kernels().panel_width) {
    const int stride = width_of_panel(width, column);
    const int end = std::min(width, column + stride);
    std::size_t row = static_cast<std::size_t>(column) * depth;
    for (int k = 0; k < depth; ++k, row += stride) {
      for (int j = column; j < end; ++j) visit(k, j, row + (j - column));
    }
  }
}

// From a column-major matrix, and back to one.
inline void pack_columns(const Matrix& plain, float* packed) {
  for_each_packed(plain.depth, plain.width, [&](int k, int j, std::size_t at) {
    packed[at] = plain.data[j * plain.depth + k];
  });
}

inline void unpack_columns(const Matrix& packed, float* plain) {
  for_each_packed(packed.depth, packed.width, [&](int k, int j, std::size_t at) {
    plain[j * packed.depth + k] = packed.data[at];
  });
}

// From a row-major matrix.
inline void pack_rows(const Matrix& plain, float* packed) {
  for_each_packed(plain.depth, plain.width, [&](int k, int j, std::size_t at) {
    packed[at] = plain.data[k * plain.width + j];
  });
}

}  // namespace pytreerae
