// Checks the int8 and bfloat16 kernels against plain loops, to the bit, with no Python, so that it
// can run under emulation. Its argument is the feature that must be in use, or `none`.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "kernels/grouped_kernels.h"
#include "runtime/buffer.h"
#include "runtime/isa.h"

namespace {

using namespace pytreerae;
using Floats = std::vector<float>;
constexpr int kGroup = GroupedMatrix::kGroup;

std::mt19937 generator;

Floats normal(int count) {
  Floats values(count);
  for (float& value : values) value = std::normal_distribution<float>()(generator);
  return values;
}

float to_bfloat16(float value) {
  int exponent;
  const float fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(fraction * 256) / 256, exponent);
}

// A random matrix, both as plain numbers and in the layout of the kernels.
struct Weights {
  Weights(bool is_int8, int outputs, int inputs)
      : is_int8(is_int8),
        inputs(inputs),
        step_inputs(is_int8 ? 4 : 2),
        steps(round_up(inputs, step_inputs) / step_inputs),
        plain(normal(outputs * inputs)),
        scales(normal(round_up(outputs, kGroup))),
        sums(scales.size()),
        lines(scales.size() * steps * 4) {
    for (int j = 0; j < outputs; ++j) {
      for (int k = 0; k < inputs; ++k) store(j, k);
    }
  }

  void store(int j, int k) {
    float& weight = plain[j * inputs + k];
    unsigned char* word =
        &lines[((j / kGroup * steps + k / step_inputs) * kGroup + j % kGroup) * 4];
    if (is_int8) {
      const float before = k % 2 ? plain[j * inputs + k - 1] : 0;
      const float alone = std::clamp(std::nearbyint(weight * 60), -127.0f, 127.0f);
      weight = std::clamp(alone, -128 - before, 128 - before);
      word[k % 4] = static_cast<std::int8_t>(weight);
      sums[j] += static_cast<int>(weight);
    } else {
      weight = to_bfloat16(weight);
      std::memcpy(word + k % 2 * 2, reinterpret_cast<unsigned char*>(&weight) + 2, 2);
    }
  }

  float int8_dot(int j, const Floats& x) const {
    const float lowest = std::min(0.0f, *std::min_element(x.begin(), x.end()));
    const float highest = std::max(0.0f, *std::max_element(x.begin(), x.end()));
    const float factor = 255 / (highest - lowest);
    const float zero = std::nearbyint(-lowest * factor);
    double sum = 0;
    for (int k = 0; k < inputs; ++k) {
      sum += std::min(std::nearbyint(x[k] * factor), 255 - zero) * plain[j * inputs + k];
    }
    return static_cast<float>(sum) * (1 / factor) * scales[j];
  }

  float bfloat16_dot(int j, const Floats& x) const {
    float sum = 0;
    for (int place = 0; place < 2 * steps; ++place) {
      const int k = place ^ 1;
      if (k < inputs) sum += to_bfloat16(x[k]) * plain[j * inputs + k];
    }
    return sum;
  }

  bool is_int8;
  int inputs, step_inputs, steps;
  Floats plain, scales;
  std::vector<std::int32_t> sums;
  std::vector<unsigned char> lines;
};

// How many numbers of a product, and of a widened block, are wrong.
int count_wrong(bool is_int8, int rows, int outputs, int inputs) {
  const GroupedKernels& kernels = is_int8 ? int8_kernels() : bfloat16_kernels();
  const Weights weights(is_int8, outputs, inputs);
  const int steps = weights.steps;
  const int groups = round_up(outputs, kGroup) / kGroup;
  std::vector<std::uint16_t> orders(groups * (steps + 1));
  for (int group = 0; kernels.order_steps && group < groups; ++group) {
    const unsigned char* lines = &weights.lines[group * steps * GroupedMatrix::kLineBytes];
    kernels.order_steps(lines, steps, &orders[group * (steps + 1)]);
  }
  const float* scales = is_int8 ? weights.scales.data() : nullptr;
  const GroupedMatrix matrix{weights.lines.data(), steps,        outputs, scales,
                             weights.sums.data(),  orders.data()};
  const Floats bias = normal(outputs);
  const std::size_t stride = weights.steps * kernels.step_bytes + sizeof(RowScale);
  std::vector<unsigned char> prepared(rows * stride);
  std::vector<Floats> x, y;
  for (int r = 0; r < rows; ++r) {
    x.push_back(normal(inputs));
    y.push_back(normal(round_up(outputs, kGroup)));
    kernels.prepare(x[r].data(), inputs, &prepared[r * stride]);
  }
  const std::vector<Floats> before = y;
  std::vector<float*> targets;
  for (Floats& row : y) targets.push_back(row.data());
  kernels.multiply({matrix, prepared.data(), stride, bias.data(), targets.data(), targets.data(),
                    rows, 0, outputs});

  const int width = std::min(inputs, WidenedBlock::kMostWidth);
  Floats widened(outputs * width);
  kernels.widen(matrix, {widened.data(), 0, outputs, inputs - width, width});

  int wrong = 0;
  for (int j = 0; j < outputs; ++j) {
    for (int r = 0; r < rows; ++r) {
      const float dot = is_int8 ? weights.int8_dot(j, x[r]) : weights.bfloat16_dot(j, x[r]);
      wrong += y[r][j] != dot + bias[j] + before[r][j];
    }
    const float scale = is_int8 ? weights.scales[j] : 1;
    for (int k = 0; k < width; ++k) {
      wrong += widened[j * width + k] != weights.plain[(j + 1) * inputs - width + k] * scale;
    }
  }
  return wrong;
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string> features = active_features();
  const std::string feature = features.empty() ? "none" : features[0];
  int wrong = 0;
  for (const bool is_int8 : {true, false}) {
    for (const int rows : {1, 2, 3, 4, 5, 6, 13}) {
      for (const int outputs : {1, 16, 37}) {
        for (const int inputs : {1, 6, 67, 384})
          wrong += count_wrong(is_int8, rows, outputs, inputs);
      }
    }
  }
  std::printf("features: %s; wrong numbers: %d\n", feature.c_str(), wrong);
  return wrong > 0 || count != 2 || feature != arguments[1];
}
