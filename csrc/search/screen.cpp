#include "search/screen.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/kernels.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

constexpr int kGroup = GroupedMatrix::kGroup;
constexpr int kLineBytes = GroupedMatrix::kLineBytes;
constexpr int kStepBytes = kLineBytes / kGroup;
// Rounding two weights adds at most one to their sum.
constexpr float kLevels = GroupedMatrix::kMostPairSum - 1;
// Covers the rounding of floats, in the bound and in the exact cosine.
constexpr float kFloatError = 2e-4f;
// A sum with this keeps no bit below one.
constexpr float kRounder = 12582912.0f;

}  // namespace

Screen::Screen(const Rows& queries, int width)
    : count_(queries.count),
      width_(width),
      steps_(round_up(width, kStepBytes) / kStepBytes),
      scales_(round_up(count_, kGroup)),
      sums_(scales_.size()),
      errors_(scales_.size()),
      sizes_(scales_.size()) {
  const std::size_t groups = scales_.size() / kGroup;
  lines_.reserve(groups * steps_ * kLineBytes / sizeof(float));
  orders_.resize(groups * (steps_ + 1));
  parallel_ranges(count_, kGroup, [&](int begin, int end) {
    std::vector<float> scratch(width_);
    for (int query = begin; query < end; ++query) {
      round_query(query, queries[query], scratch.data());
    }
    if (const auto order_steps = int8_kernels().order_steps) {
      const int group = begin / kGroup;
      order_steps(lines_of(group), steps_, &orders_[group * (steps_ + std::size_t{1})]);
    }
  });
}

unsigned char* Screen::lines_of(int group) const {
  const std::size_t first_line = static_cast<std::size_t>(group) * steps_;
  return reinterpret_cast<unsigned char*>(lines_.data()) + first_line * kLineBytes;
}

void Screen::round_query(int query, const float* unit, float* scratch) {
  // The scale must fit each number, and the sum of each two neighbours.
  const int width = width_;
  for (int i = 0; i < width; ++i) scratch[i] = std::abs(unit[i]);
  float largest = kernels().maximum(scratch, width);
  if (largest == 0) return;
  for (int i = 0; i < width / 2; ++i) scratch[i] = std::abs(unit[2 * i] + unit[2 * i + 1]);
  largest = std::max(largest, kernels().maximum(scratch, width));
  const float scale = largest / kLevels;
  const float factor = kLevels / largest;

  std::vector<std::int8_t> numbers(steps_ * kStepBytes);
  std::int8_t* rounded = numbers.data();
  std::int32_t sum = 0;
  std::int32_t size = 0;
  for (int i = 0; i < width; ++i) {
    const float whole = unit[i] * factor + kRounder - kRounder;
    const auto number = static_cast<std::int32_t>(whole);
    scratch[i] = unit[i] - whole * scale;
    rounded[i] = static_cast<std::int8_t>(number);
    sum += number;
    size += std::abs(number);
  }
  scales_[query] = scale;
  sums_[query] = sum;
  sizes_[query] = scale * static_cast<float>(size);
  errors_[query] = std::sqrt(kernels().dot(scratch, scratch, width)) + kFloatError;

  unsigned char* word = lines_of(query / kGroup) + query % kGroup * kStepBytes;
  for (int step = 0; step < steps_; ++step) {
    std::memcpy(word + step * kLineBytes, rounded + step * kStepBytes, kStepBytes);
  }
}

void Screen::bound(const PreparedRows& rows, int first_query, const Rows& bounds) const {
  const GroupedMatrix matrix{lines_of(0),    steps_,       count_,
                             scales_.data(), sums_.data(), orders_.data()};
  const RowList targets(bounds, 0, rows.count());
  const int begin = first_query / kGroup * kGroup;
  int8_kernels().multiply({matrix, rows[0], rows.stride(), errors_.data(), nullptr, targets,
                           rows.count(), begin, count_});
  for (int r = 0; r < rows.count(); ++r) {
    RowScale rounding;
    std::memcpy(&rounding, rows[r] + steps_ * kStepBytes, sizeof rounding);
    kernels().add_scaled(bounds[r] + begin, &sizes_[begin], rounding.scale / 2, count_ - begin);
  }
}

}  // namespace pytreerae
