#include "kernels/parameters.h"

#include <cmath>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {

Weights::Copy::Copy(int count, int depth, int width, std::size_t room)
    : depth(depth),
      width(width),
      size(pytreerae::packed_size(depth, width)),
      values(size * count),
      states(count),
      busiest(count, size, room) {}

Weights::Weights(float* values, int count, int outputs, int inputs, float scale, Learning learning,
                 std::size_t room)
    : values_(values),
      count_(count),
      outputs_(outputs),
      inputs_(inputs),
      scale_(scale),
      learning_(learning),
      in_place_(!learning.writable && static_cast<std::size_t>(count) * outputs * inputs > room),
      forward_(count, inputs, outputs, in_place_ ? room : 0),
      backward_(count, outputs, inputs, in_place_ ? room : 0),
      squares_(trainable() ? forward_.size * count : 0) {}

float* Weights::plain(int matrix) const {
  return values_ + static_cast<std::size_t>(matrix) * outputs_ * inputs_;
}

template <class Pack>
Matrix Weights::packed(const Copy& copy, int matrix, const Pack& pack) {
  std::atomic<State>& state = copy.states[matrix];
  if (State seen = state; seen != kPacked) {
    // A forked child takes over from a thread that it has lost.
    if (seen != fork_depth() && state.compare_exchange_strong(seen, fork_depth())) {
      pack(copy.matrix(matrix));
      state = kPacked;
    }
    spin_until([&] { return state == kPacked; });
  }
  return {copy.matrix(matrix), copy.depth, copy.width};
}

void Weights::pack(const float* plain, float* packed) const {
  for_each_packed(inputs_, outputs_,
                  [&](int k, int j, std::size_t at) { packed[at] = plain[j * inputs_ + k]; });
}

void Weights::pack_transposed(const float* plain, float* packed) const {
  for_each_packed(outputs_, inputs_,
                  [&](int k, int j, std::size_t at) { packed[at] = plain[k * inputs_ + j]; });
}

void Weights::unpack(const float* packed, float* plain) const {
  for_each_packed(inputs_, outputs_,
                  [&](int k, int j, std::size_t at) { plain[j * inputs_ + k] = packed[at]; });
}

Matrix Weights::forward(int matrix) const {
  return packed(forward_, matrix, [&](float* target) { pack(plain(matrix), target); });
}

Matrix Weights::backward(int matrix) const {
  return packed(backward_, matrix, [&](float* target) {
    const Matrix source = forward(matrix);
    for (int column = 0; column < outputs_; column += kernels().panel_width) {
      kernels().transpose_panel(source, column, target);
    }
  });
}

void Weights::multiply(int matrix, const float* const* x, const float* const* addends,
                       float* const* y, int rows) const {
  const float* values = plain(matrix);
  const float* copy =
      in_place_ ? forward_.busiest.use(matrix, [&](float* target) { pack(values, target); })
                : forward(matrix).data;
  const auto kernel = copy ? kernels().multiply : kernels().multiply_column_major;
  kernel({{copy ? copy : values, inputs_, outputs_}, x, addends, y, rows, scale_});
}

void Weights::multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                                  float* const* y, int rows) const {
  const float* values = plain(matrix);
  const float* copy =
      in_place_
          ? backward_.busiest.use(matrix, [&](float* target) { pack_transposed(values, target); })
          : backward(matrix).data;
  const auto kernel = copy ? kernels().multiply : kernels().multiply_row_major;
  kernel({{copy ? copy : values, outputs_, inputs_}, x, addends, y, rows, scale_});
}

void Weights::update_panel(int matrix, const OuterProducts& gradient, float rate_scale) {
  forward(matrix);
  float* transposed = backward_.states[matrix] == kPacked ? backward_.matrix(matrix) : nullptr;
  kernels().update_panel(
      gradient, {rate_scale * learning_.rate, learning_.epsilon, scale_},
      {forward_.matrix(matrix), squares_.data() + matrix * forward_.size, transposed, outputs_});
}

void Weights::update_matrix(int matrix, const float* gradient, float rate_scale) {
  forward(matrix);
  kernels().adagrad({rate_scale * learning_.rate, learning_.epsilon, scale_}, gradient,
                    squares_.data() + matrix * forward_.size, forward_.matrix(matrix),
                    forward_.size);
  mark_changed(matrix);
}

void Weights::store() const {
  if (!trainable()) return;
  parallel_for(count_, [&](int matrix) {
    if (forward_.states[matrix] == kPacked) unpack(forward_.matrix(matrix), plain(matrix));
  });
}

float* Weights::packed_values() const {
  parallel_for(count_, [&](int matrix) { forward(matrix); });
  return forward_.matrix(0);
}

void Weights::mark_changed(int matrix) { backward_.states[matrix] = kUnpacked; }

void Weights::save(float* values, float* squares) const {
  store();
  const std::size_t size = static_cast<std::size_t>(outputs_) * inputs_;
  parallel_for(count_, [&](int matrix) {
    std::copy_n(plain(matrix), size, values + matrix * size);
    if (squares) unpack(squares_.data() + matrix * forward_.size, squares + matrix * size);
  });
}

void Weights::restore(const float* values, const float* squares) {
  const std::size_t size = static_cast<std::size_t>(outputs_) * inputs_;
  parallel_for(count_, [&](int matrix) {
    std::copy_n(values + matrix * size, size, plain(matrix));
    forward_.states[matrix] = backward_.states[matrix] = kUnpacked;
    if (squares) pack(squares + matrix * size, squares_.data() + matrix * forward_.size);
  });
}

LookupTable::LookupTable(float* values, int count, int width, bool unit_rows, Learning learning)
    : values_(values),
      count_(count),
      width_(width),
      unit_rows_(unit_rows),
      learning_(learning),
      squares_(trainable() ? static_cast<std::size_t>(count) * width : 0) {}

void LookupTable::project(int row, float* gradient) const {
  if (!unit_rows_) return;
  const float* values = (*this)[row];
  kernels().add_scaled(gradient, values, -kernels().dot(gradient, values, width_), width_);
}

void LookupTable::update_row(int row, const float* gradient, float rate_scale) {
  float* values = (*this)[row];
  kernels().adagrad({rate_scale * learning_.rate, learning_.epsilon, 1}, gradient,
                    squares_.data() + (values - values_), values, width_);
  if (!unit_rows_) return;
  const float length = std::sqrt(kernels().dot(values, values, width_));
  if (length > 0) kernels().add_scaled(values, values, 1 / length - 1, width_);
}

float* padded_bias(const LookupTable* bias, int width) {
  thread_local Buffer copy;
  copy.reserve(padded(width));
  std::fill_n(copy.data(), padded(width), 0.0f);
  if (bias) std::copy_n((*bias)[0], width, copy.data());
  return copy.data();
}

}  // namespace pytreerae
