#include "weights/prepared_rows.h"

#include <cstring>

#include "kernels/grouped_kernels.h"

namespace pytreerae {

const GroupedKernels& kernels_of(Precision precision) {
  return precision == Precision::int8 ? int8_kernels() : bfloat16_kernels();
}

std::size_t prepared_stride(Precision precision, int width) {
  if (precision == Precision::float32) return padded(width) * sizeof(float);
  const GroupedKernels& kernels = kernels_of(precision);
  const int steps = round_up(width, kernels.step_inputs) / kernels.step_inputs;
  const int words = (steps * kernels.step_bytes + sizeof(RowScale)) / sizeof(float);
  return padded(words) * sizeof(float);
}

void PreparedRows::reset(Precision precision, int count, int width) {
  const std::size_t stride = prepared_stride(precision, width);
  buffer_.reserve(count * stride / sizeof(float));
  precision_ = precision;
  count_ = count;
  width_ = width;
  stride_ = stride;
}

void PreparedRows::set(int row, const float* x) const {
  unsigned char* prepared = (*this)[row];
  if (precision_ != Precision::float32) return kernels_of(precision_).prepare(x, width_, prepared);
  const std::size_t bytes = width_ * sizeof(float);
  std::memcpy(prepared, x, bytes);
  std::memset(prepared + bytes, 0, stride_ - bytes);
}

}  // namespace pytreerae
