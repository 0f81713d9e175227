#include "weights/rounded_copy.h"

#include "kernels/packing.h"

namespace pytreerae {

RoundedCopy::RoundedCopy(int count, int outputs, int inputs, float scale)
    : steps_((inputs + 1) / 2),
      matrix_words_(static_cast<std::size_t>(steps_) * round_up(outputs, GroupedMatrix::kGroup)),
      scale_(scale),
      words_(count * matrix_words_),
      weights_(reinterpret_cast<const std::uint16_t*>(words_.data()), count, outputs, inputs) {}

void RoundedCopy::write(int matrix, const float* packed, Range inputs, Range outputs) {
  constexpr int kGroup = GroupedMatrix::kGroup;
  const auto narrow = bfloat16_kernels().narrow;
  const std::size_t depth = weights_.inputs();
  for (int column = outputs.begin; column < outputs.end; column += kernels().panel_width) {
    const int stride = width_of_panel(weights_.outputs(), column);
    const float* rows = packed + column * depth + static_cast<std::size_t>(inputs.begin) * stride;
    const int panel_end = std::min(outputs.end, column + stride);
    // A panel may start or end within a group.
    for (int output = column, end; output < panel_end; output = end) {
      end = std::min(panel_end, round_up(output + 1, kGroup));
      const std::size_t line =
          static_cast<std::size_t>(output / kGroup) * steps_ + inputs.begin / 2;
      float* words = words_.data() + matrix * matrix_words_ + line * kGroup + output % kGroup;
      narrow({rows + (output - column), stride, inputs.size(), end - output, scale_, words});
    }
  }
}

}  // namespace pytreerae
