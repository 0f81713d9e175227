#pragma once

#include <cmath>

#include "kernels/kernels.h"
#include "runtime/buffer.h"

namespace pytreerae {

inline void scale_to_unit_length(float* row, int width) {
  const float length = std::sqrt(kernels().dot(row, row, width));
  if (length > 0) kernels().add_scaled(row, row, 1 / length - 1, width);
}

// How one parameter's values follow their gradient, by AdaGrad or RMSProp. The rule keeps a sum of
// squares for each value; `offset` is where the values at hand start among them all.
class UpdateRule {
 public:
  // A rate of zero freezes the parameter, which then has no sums. Every gradient is first
  // multiplied by `scale`.
  UpdateRule(float rate, float epsilon, float decay, float scale, std::size_t size)
      : settings_{rate, epsilon, scale, decay}, squares_(frozen() ? 0 : size) {}

  bool frozen() const { return !(settings_.rate > 0); }
  float* squares() const { return squares_.data(); }

  void step(float rate_scale, const float* gradient, std::size_t offset, float* values,
            std::size_t size) {
    kernels().adagrad(scaled(rate_scale), gradient, squares() + offset, values, size);
  }

  // The same on one panel of a packed matrix, whose gradient is summed on the way, in cache.
  // `transposed` is kept in step, unless it is null.
  void step_panel(float rate_scale, const OuterProducts& gradient, std::size_t offset,
                  float* values, float* transposed, int width) {
    kernels().update_panel(gradient, scaled(rate_scale),
                           {values, squares() + offset, transposed, width});
  }

 private:
  AdaGrad scaled(float rate_scale) const {
    return {rate_scale * settings_.rate, settings_.epsilon, settings_.scale, settings_.decay};
  }

  AdaGrad settings_;
  Buffer squares_;
};

}  // namespace pytreerae
