#include "operators/losses.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// Adds up `loss(begin, end)` over fixed ranges of rows, in a fixed order.
template <class Loss>
double sum_over_rows(int rows, const Loss& loss) {
  thread_local std::vector<double> thread_parts;
  std::vector<double>& parts = thread_parts;
  parts.assign((rows + kTaskRows - 1) / kTaskRows, 0.0);
  parallel_ranges(rows, kTaskRows,
                  [&](int begin, int end) { parts[begin / kTaskRows] = loss(begin, end); });
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

void assign_scaled(float* y, const float* x, float scale, int size) {
  for (int j = 0; j < size; ++j) y[j] = scale * x[j];
}

// Turns one row of the negatives' logits into their gradients, each times `scale`.
// Returns the probability's logarithm for the true word.
float contrast(float* logits, float true_logit, int id, const Negatives& negatives, float scale) {
  const int count = negatives.vectors.count;
  constexpr float kLeftOut = -1e30f;
  for (int j = 0; j < count; ++j) logits[j] = negatives.ids[j] == id ? kLeftOut : logits[j];
  const float top = std::max(true_logit, kernels().maximum(logits, count));
  const float total = kernels().exp_and_sum(logits, top, count) + std::exp(true_logit - top);
  assign_scaled(logits, logits, scale / total, count);
  return true_logit - top - std::log(total);
}

// gradients[j] = sum over i of dlogits[i][j] * y[i]
void sum_negative_gradients(const Rows& y, const Rows& dlogits, int width, const Rows& gradients) {
  thread_local std::vector<const float*> thread_rows;
  std::vector<const float*>& rows = thread_rows;
  rows.resize(2 * static_cast<std::size_t>(y.count));
  for (int i = 0; i < y.count; ++i) {
    rows[i] = y[i];
    rows[y.count + i] = dlogits[i];
  }
  parallel_ranges(gradients.count, kernels().panel_width, [&](int column, int end) {
    const int stride = width_of_panel(gradients.count, column);
    thread_local Buffer panel;
    panel.reserve(static_cast<std::size_t>(width) * stride);
    const float* sums = panel.data();
    kernels().sum_outer_products(
        {rows.data(), rows.data() + y.count, y.count, width, column, stride, panel.data()});
    for (int j = column; j < end; ++j) {
      for (int k = 0; k < width; ++k) gradients[j][k] = y.count ? sums[k * stride + j - column] : 0;
    }
  });
}

}  // namespace

double squared_distance(const Rows& y, const Rows& x, int width, const float* weights,
                        const Rows& dy, const Rows& dx) {
  return sum_over_rows(y.count, [&](int begin, int end) {
    double loss = 0;
    for (int i = begin; i < end; ++i) {
      const float *guess = y[i], *target = x[i];
      float* error = dy[i];
      for (int j = 0; j < width; ++j) error[j] = guess[j] - target[j];
      loss += weights[i] * kernels().dot(error, error, width);
      assign_scaled(error, error, 2 * weights[i], width);
      if (dx) assign_scaled(dx[i], error, -1, width);
    }
    return loss;
  });
}

double bit_cross_entropy(const Rows& logits, const Rows& bits, int width, const float* weights,
                         const Rows& dlogits) {
  return sum_over_rows(logits.count, [&](int begin, int end) {
    double loss = 0;
    for (int i = begin; i < end; ++i) {
      const float *logit = logits[i], *bit = bits[i];
      float* delta = dlogits[i];
      // With e = exp(-|logit|), the loss is log(1 + e) + max(logit, 0) - bit * logit.
      for (int j = 0; j < width; ++j) delta[j] = -std::abs(logit[j]);
      kernels().exp_and_sum(delta, 0, width);
      double row_loss = -kernels().dot(logit, bit, width);
      constexpr int kFactorsInRange = 512;  // each is at most 2
      for (int first = 0; first < width; first += kFactorsInRange) {
        double product = 1;
        for (int j = first; j < std::min(width, first + kFactorsInRange); ++j) {
          product *= 1 + delta[j];
          row_loss += std::max(logit[j], 0.0f);
        }
        row_loss += std::log(product);
      }
      const float weight = weights[i];
      for (int j = 0; j < width; ++j) {
        const float e = delta[j];
        delta[j] = weight * ((logit[j] > 0 ? 1 : e) / (1 + e) - bit[j]);
      }
      loss += weight * row_loss;
    }
    return loss;
  });
}

double sampled_softmax(const Rows& y, const Rows& x, const int* ids, int width,
                       const Negatives& negatives, float sharpness, const float* weights,
                       const Rows& dy, const Rows& dx) {
  const int count = negatives.vectors.count;
  thread_local Buffer by_column, by_row, logit_buffer;
  by_column.reserve(packed_size(width, count));
  by_row.reserve(packed_size(count, width));
  float *columns = by_column.data(), *rows = by_row.data();
  const Matrix to_logits{columns, width, count}, from_logits{rows, count, width};
  std::fill_n(columns, packed_size(width, count), 0.0f);
  for_each_packed(width, count,
                  [&](int k, int j, std::size_t at) { columns[at] = negatives.vectors[j][k]; });
  for (int column = 0; column < count; column += kernels().panel_width) {
    kernels().transpose_panel(to_logits, column, rows);
  }
  const int stride = padded(count);
  logit_buffer.reserve(static_cast<std::size_t>(y.count) * stride);
  const Rows logits{logit_buffer.data(), y.count, stride};

  const double loss = sum_over_rows(y.count, [&](int begin, int end) {
    const RowList block(logits, begin, end), deltas(dy, begin, end);
    kernels().multiply({to_logits, RowList(y, begin, end), nullptr, block, end - begin, sharpness});
    double part = 0;
    for (int i = begin; i < end; ++i) {
      const float scale = weights[i] * sharpness;
      const float true_logit = sharpness * kernels().dot(y[i], x[i], width);
      const float log_probability = contrast(logits[i], true_logit, ids[i], negatives, scale);
      part -= weights[i] * log_probability;
      const float dlogit = scale * std::expm1(log_probability);
      assign_scaled(dy[i], x[i], dlogit, width);
      if (dx) assign_scaled(dx[i], y[i], dlogit, width);
    }
    kernels().multiply({from_logits, block, deltas, deltas, end - begin, 1});
    return part;
  });
  if (negatives.gradients) sum_negative_gradients(y, logits, width, negatives.gradients);
  return loss;
}

}  // namespace pytreerae
