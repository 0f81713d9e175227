#include "weights/lookup_table.h"

#include <algorithm>

#include "runtime/buffer.h"

namespace pytreerae {

float* padded_bias(const LookupTable* bias, int width) {
  thread_local Buffer copy;
  copy.reserve(padded(width));
  std::fill_n(copy.data(), padded(width), 0.0f);
  if (bias) std::copy_n((*bias)[0], width, copy.data());
  return copy.data();
}

}  // namespace pytreerae
