#include "weights/weights.h"

#include "kernels/packing.h"

namespace pytreerae {

Weights::Weights(float* values, bool writable, int count, int outputs, int inputs, float scale,
                 std::size_t room)
    : Linear(count, outputs, inputs),
      values_(values),
      scale_(scale),
      writable_(writable),
      in_place_(!writable && count * plain_size() > room),
      packed_size_(pytreerae::packed_size(inputs, outputs)),
      forward_(count, packed_size_),
      backward_(count, pytreerae::packed_size(outputs, inputs)),
      hot_forward_(count, packed_size_, in_place_ ? room : 0),
      hot_backward_(count, pytreerae::packed_size(outputs, inputs), in_place_ ? room : 0) {}

float* Weights::forward(int matrix) const {
  return forward_.use(matrix,
                      [&](float* copy) { pack_columns({plain(matrix), inputs_, outputs_}, copy); });
}

float* Weights::backward(int matrix) const {
  return backward_.use(matrix, [&](float* copy) {
    const Matrix source{forward(matrix), inputs_, outputs_};
    for (int column = 0; column < outputs_; column += kernels().panel_width) {
      kernels().transpose_panel(source, column, copy);
    }
  });
}

void Weights::multiply(int matrix, const float* const* x, const float* const* addends,
                       float* const* y, int rows) const {
  if (rounded_) return rounded_->weights().multiply(matrix, x, addends, y, rows);
  multiply_columns(matrix, x, addends, y, rows, {0, outputs_});
}

void Weights::multiply_block(int matrix, const PreparedRows& x, const Destination& to, Range rows,
                             Range columns) const {
  if (rounded_) return rounded_->weights().multiply_block(matrix, x, to, rows, columns);
  Linear::multiply_block(matrix, x, to, rows, columns);
}

void Weights::multiply_columns(int matrix, const float* const* x, const float* const* addends,
                               float* const* y, int rows, Range columns) const {
  const Matrix source{plain(matrix), inputs_, outputs_};
  const float* copy =
      in_place_ ? hot_forward_.use(matrix, [&](float* target) { pack_columns(source, target); })
                : forward(matrix);
  const auto kernel = copy ? kernels().multiply : kernels().multiply_column_major;
  // In both layouts, the columns from any panel on are a matrix of their own.
  const std::size_t skipped = static_cast<std::size_t>(columns.begin) * inputs_;
  const Matrix part{(copy ? copy : source.data) + skipped, inputs_, columns.size()};
  kernel({part, x, addends, y, rows, scale_});
}

void Weights::multiply_transposed(int matrix, const float* const* x, const float* const* addends,
                                  float* const* y, int rows) const {
  if (rounded_) return rounded_transpose_->weights().multiply(matrix, x, addends, y, rows);
  const Matrix source{plain(matrix), outputs_, inputs_};
  const float* copy =
      in_place_ ? hot_backward_.use(matrix, [&](float* target) { pack_rows(source, target); })
                : backward(matrix);
  const auto kernel = copy ? kernels().multiply : kernels().multiply_row_major;
  kernel({{copy ? copy : source.data, outputs_, inputs_}, x, addends, y, rows, scale_});
}

void Weights::round_products(bool rounds) {
  rounded_.reset();
  rounded_transpose_.reset();
  if (!rounds || std::max(inputs_, outputs_) > GroupedWeights::kMostInputs) return;
  rounded_transpose_.emplace(count_, inputs_, outputs_, scale_);
  rounded_.emplace(count_, outputs_, inputs_, scale_);
  round_all();
}

void Weights::round_all() {
  parallel_for(count_, [&](int matrix) {
    for (int column = 0; column < outputs_; column += kernels().panel_width) {
      panel_changed(matrix, column);
    }
  });
}

void Weights::panel_changed(int matrix, int column) {
  if (!rounded_) return;
  const Range panel{column, std::min(outputs_, column + kernels().panel_width)};
  rounded_->write(matrix, forward(matrix), {0, inputs_}, panel);
  rounded_transpose_->write(matrix, backward(matrix), panel, {0, inputs_});
}

void Weights::store() {
  parallel_for(count_, [&](int matrix) {
    if (const float* copy = forward_.find(matrix)) {
      unpack_columns({copy, inputs_, outputs_}, values_ + matrix * plain_size());
    }
  });
}

void Weights::assign(const float* values) {
  parallel_for(count_, [&](int matrix) {
    std::copy_n(values + matrix * plain_size(), plain_size(), values_ + matrix * plain_size());
    forward_.invalidate(matrix);
    backward_.invalidate(matrix);
  });
  round_all();
}

}  // namespace pytreerae
