#include "weights/grouped_weights.h"

#include <algorithm>
#include <stdexcept>

#include "kernels/packing.h"

namespace pytreerae {
namespace {

constexpr int kGroup = GroupedMatrix::kGroup;
constexpr int kLineBytes = GroupedMatrix::kLineBytes;

// Writes the sum of the weights of each output of a group. False if some pair is too large.
bool sum_group(const std::int8_t* line, int steps, std::int32_t* sums) {
  constexpr int kPairs = 2 * kGroup;
  std::int32_t pair_sums[kPairs] = {};
  std::int16_t largest[kPairs] = {};
  for (int step = 0; step < steps; ++step, line += kLineBytes) {
    for (int i = 0; i < kPairs; ++i) {
      const auto pair = static_cast<std::int16_t>(line[2 * i] + line[2 * i + 1]);
      pair_sums[i] += pair;
      largest[i] = std::max(largest[i], std::max(pair, static_cast<std::int16_t>(-pair)));
    }
  }
  for (int j = 0; j < kGroup; ++j) sums[j] = pair_sums[2 * j] + pair_sums[2 * j + 1];
  return *std::max_element(largest, largest + kPairs) <= GroupedMatrix::kMostPairSum;
}

}  // namespace

GroupedWeights::GroupedWeights(Precision precision, const void* values, int count, int outputs,
                               int inputs)
    : Linear(count, outputs, inputs),
      precision_(precision),
      kernels_(kernels_of(precision)),
      lines_(static_cast<const unsigned char*>(values)),
      steps_(round_up(inputs, kernels_.step_inputs) / kernels_.step_inputs) {}

GroupedMatrix GroupedWeights::at(int matrix) const {
  const std::size_t groups = padded_outputs() / kGroup;
  return {
      lines_ + matrix * groups * steps_ * kLineBytes, steps_, outputs_, nullptr, nullptr, nullptr};
}

void GroupedWeights::multiply(int matrix, const float* const* x, const float* const* addends,
                              float* const* y, int rows) const {
  // On the stack, since a product may not throw.
  alignas(64) unsigned char prepared[5 * kMostInputs];
  const std::size_t stride = prepared_stride(precision_, inputs_);
  const int most_rows = static_cast<int>(sizeof prepared / stride);
  for (int first = 0; first < rows; first += most_rows) {
    const int count = std::min(most_rows, rows - first);
    for (int r = 0; r < count; ++r) kernels_.prepare(x[first + r], inputs_, prepared + r * stride);
    const float* const* first_addends = addends ? addends + first : nullptr;
    kernels_.multiply(
        {at(matrix), prepared, stride, nullptr, first_addends, y + first, count, 0, outputs_});
  }
}

void GroupedWeights::multiply_block(int matrix, const PreparedRows& x, const Destination& to,
                                    Range rows, Range columns) const {
  // Rows that stay in L2 while the panels cross them.
  constexpr int kMostRows = 6 * kTaskRows;
  float* y[kMostRows];
  const float* residual[kMostRows];
  for (int first = rows.begin; first < rows.end; first += kMostRows) {
    const int count = std::min(kMostRows, rows.end - first);
    for (int r = 0; r < count; ++r) y[r] = to.y[first + r];
    for (int r = 0; to.residual && r < count; ++r) residual[r] = to.residual[first + r];
    const float* const* addends = to.residual ? residual : nullptr;
    kernels_.multiply(
        {at(matrix), x[first], x.stride(), to.bias, addends, y, count, columns.begin, columns.end});
  }
}

void GroupedWeights::multiply_transposed(int matrix, const float* const* x,
                                         const float* const* addends, float* const* y,
                                         int rows) const {
  // The weights are widened a block at a time, which stays in L1 while the rows cross it.
  constexpr int kDepth = 8 * kGroup;
  alignas(64) float panel[kDepth * WidenedBlock::kMostWidth];
  const GroupedMatrix source = at(matrix);
  for (int output = 0; output < outputs_; output += kDepth) {
    const int depth = std::min(kDepth, outputs_ - output);
    const float* const* so_far = output == 0 ? addends : y;
    for (int input = 0; input < inputs_; input += kernels().panel_width) {
      const int width = width_of_panel(inputs_, input);
      kernels_.widen(source, {panel, output, depth, input, width});
      for (int first = 0; first < rows; first += kTaskRows) {
        const int count = std::min(kTaskRows, rows - first);
        const float* deltas[kTaskRows];
        const float* partial[kTaskRows];
        float* targets[kTaskRows];
        for (int r = 0; r < count; ++r) deltas[r] = x[first + r] + output;
        for (int r = 0; so_far && r < count; ++r) partial[r] = so_far[first + r] + input;
        for (int r = 0; r < count; ++r) targets[r] = y[first + r] + input;
        kernels().multiply(
            {{panel, depth, width}, deltas, so_far ? partial : nullptr, targets, count, 1});
      }
    }
  }
}

Int8Weights::Int8Weights(const std::int8_t* values, const float* scales, int count, int outputs,
                         int inputs)
    : GroupedWeights(Precision::int8, values, count, outputs, inputs),
      scales_(static_cast<std::size_t>(count) * padded_outputs()),
      sums_(scales_.size()) {
  for (std::size_t matrix = 0; matrix < static_cast<std::size_t>(count); ++matrix) {
    std::copy_n(scales + matrix * outputs, outputs, &scales_[matrix * padded_outputs()]);
  }
  const int steps = at(0).steps;
  const std::size_t groups = sums_.size() / kGroup;
  for (std::size_t group = 0; group < groups; ++group) {
    if (!sum_group(values + group * steps * kLineBytes, steps, &sums_[group * kGroup])) {
      throw std::invalid_argument("values holds a pair of weights whose sum is beyond 128");
    }
  }
  if (const auto order_steps = int8_kernels().order_steps) {
    const unsigned char* lines = at(0).lines;
    orders_.resize(groups * (steps + 1));
    for (std::size_t group = 0; group < groups; ++group) {
      order_steps(lines + group * steps * kLineBytes, steps, &orders_[group * (steps + 1)]);
    }
  }
}

GroupedMatrix Int8Weights::at(int matrix) const {
  GroupedMatrix result = GroupedWeights::at(matrix);
  const std::size_t first = static_cast<std::size_t>(matrix) * padded_outputs();
  result.scales = &scales_[first];
  result.sums = &sums_[first];
  if (!orders_.empty()) result.orders = &orders_[first / kGroup * (result.steps + 1)];
  return result;
}

}  // namespace pytreerae
