#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/kernels.h"

namespace pytreerae {

// Unpadded, read-only rows of 32-bit or 16-bit floats, in memory that the caller keeps alive.
struct StoredTable {
  const float* floats;  // or null
  const std::uint16_t* halves;
  int count, width;

  void read(int row, float* out) const {
    const std::size_t start = static_cast<std::size_t>(row) * width;
    if (floats) {
      std::copy_n(floats + start, width, out);
    } else {
      kernels().widen(halves + start, out, width);
    }
  }
};

}  // namespace pytreerae
