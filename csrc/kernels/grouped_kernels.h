// Products with int8 and bfloat16 weights. As in kernels.h, only plain data crosses this border.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pytreerae {

// The one layout of such weights, on every processor and in model files.
//
// Outputs come in groups of 16, and inputs in steps of one 32-bit word: four int8 numbers, or two
// bfloat16. Word (group, step, j) holds that step's weights for output 16 * group + j, so a step of
// a group is one cache line. Both are padded with zeros.
//
// An int8 weight stands for itself times its output's scale. Each half of a word sums to at most
// `kMostPairSum` in size, so two products with unsigned bytes always fit 16 bits, as AVX2 needs.
struct GroupedMatrix {
  static constexpr int kGroup = 16;
  static constexpr int kLineBytes = 64;
  static constexpr int kMostPairSum = 128;

  const unsigned char* lines;
  int steps;
  int outputs;
  // Only for int8, and padded: each output's scale, and the sum of its weights.
  const float* scales;
  const std::int32_t* sums;
  // For each group, what `order_steps` wrote, if the kernels have it.
  const std::uint16_t* orders;
};

// An int8 row is prepared as unsigned bytes, where x = scale * (byte - zero). This follows them.
struct RowScale {
  float scale;
  std::int32_t zero;
};

// y[r] = matrix * x[r] + bias + addends[r], for the outputs from `begin` up to `end`.
// `begin` starts a group. `bias` and `addends` may be null, and only `bias` needs no padding.
struct GroupedProduct {
  GroupedMatrix matrix;
  const unsigned char* x;  // prepared rows
  std::size_t x_stride;
  const float* bias;
  const float* const* addends;
  float* const* y;
  int rows;
  int begin;
  int end;
};

// Some of a matrix's weights as floats: values[j * width + k] is that of output `first_output + j`
// and input `first_input + k`. `first_output` starts a group, and inputs past the last give zeros.
struct WidenedBlock {
  static constexpr int kMostWidth = 48;

  float* values;
  int first_output;
  int outputs;
  int first_input;
  int width;
};

// Floats to be stored: values[k * stride + j] times `scale`, for input k and output j. The outputs
// lie in one group, and `words` is the place of the first two weights of the first.
struct NarrowedBlock {
  const float* values;
  int stride;
  int inputs;
  int outputs;
  float scale;
  void* words;
};

// The kernels of one precision. Every build of them gives the same bits.
struct GroupedKernels {
  // Outputs in the widest tile of any build.
  static constexpr int kWidestPanel = 64;

  // The bytes of a prepared row are `step_bytes` for each step, and then a RowScale.
  int step_inputs;
  int step_bytes;
  // Rounds a row of `width` floats, which needs no padding.
  void (*prepare)(const float* x, int width, unsigned char* row);
  void (*multiply)(const GroupedProduct& product);
  void (*widen)(const GroupedMatrix& matrix, const WidenedBlock& block);
  // Null for int8, whose scales follow from whole rows.
  void (*narrow)(const NarrowedBlock& block);
  // Plans the products of the group at `lines`, in `steps` + 1 numbers. Null if they need no plan.
  void (*order_steps)(const unsigned char* lines, int steps, std::uint16_t* order);
};

const GroupedKernels& int8_kernels();
const GroupedKernels& bfloat16_kernels();

}  // namespace pytreerae
