#include "operators/dense.h"

#include <cmath>

#include "operators/products.h"
#include "runtime/thread_pool.h"

namespace pytreerae {

void clear(const Rows& y) {
  parallel_ranges(y.count, kTaskRows,
                  [&](int begin, int end) { std::fill(y[begin], y[end], 0.0f); });
}

void look_up(const LookupTable& table, const int* ids, const Rows& out, bool accumulate) {
  constexpr int kAhead = 4;
  parallel_ranges(out.count, 2 * kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      if (i + kAhead < end) prefetch_row(table[ids[i + kAhead]], table.width());
      if (accumulate) {
        kernels().add_scaled(out[i], table[ids[i]], 1, table.width());
      } else {
        std::copy_n(table[ids[i]], table.width(), out[i]);
      }
    }
  });
}

void read_rows(const StoredTable& table, const int* ids, const Rows& out) {
  parallel_ranges(out.count, 2 * kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) table.read(ids[i], out[i]);
  });
}

void affine(const Linear& weights, const LookupTable* bias, const Rows& x, const Rows& y,
            bool accumulate, bool with_tanh) {
  const Rows same_bias{padded_bias(bias, weights.outputs()), x.count, 0};
  multiply_rows(weights, x, accumulate ? y : same_bias, y, [&](Range rows) {
    for (int i = rows.begin; with_tanh && i < rows.end; ++i)
      kernels().tanh(y[i], weights.outputs());
  });
}

void affine_backward(const Linear& weights, const LookupTable* bias, const Rows& x,
                     const Rows& activated, const Rows& dy, const Rows& dx, bool accumulate,
                     Gradients* gradients) {
  parallel_ranges(activated || dx ? dy.count : 0, task_rows(weights, dy.count),
                  [&](int begin, int end) {
                    for (int i = begin; activated && i < end; ++i) {
                      kernels().tanh_backward(dy[i], activated[i], weights.outputs());
                    }
                    if (!dx) return;
                    float* deltas[kMostTaskRows];
                    float* targets[kMostTaskRows];
                    for (int i = begin; i < end; ++i) {
                      deltas[i - begin] = dy[i];
                      targets[i - begin] = dx[i];
                    }
                    weights.multiply_transposed(0, deltas, accumulate ? targets : nullptr, targets,
                                                end - begin);
                  });
  if (!gradients) return;
  gradients->add_products(weights, 0, x, nullptr, dy, nullptr, dy.count);
  if (bias) gradients->add_rows(*bias, nullptr, dy, nullptr, dy.count);
}

void apply_tanh(const Rows& y, int width) {
  parallel_ranges(y.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) kernels().tanh(y[i], width);
  });
}

void tanh_backward(const Rows& dy, const Rows& y, int width) {
  parallel_ranges(y.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) kernels().tanh_backward(dy[i], y[i], width);
  });
}

void add_products(const Rows& a, const Rows& b, int width, const Rows& y) {
  parallel_ranges(y.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) kernels().add_product(y[i], a[i], b[i], 1, width);
  });
}

static float inverse_length(const float* x, int width) {
  return 1 / std::sqrt(kernels().dot(x, x, width) + 1e-20f);
}

void normalise(const Rows& x, int width, const Rows& y) {
  parallel_ranges(y.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const float scale = inverse_length(x[i], width);
      for (int j = 0; j < width; ++j) y[i][j] = scale * x[i][j];
    }
  });
}

void normalise_backward(const Rows& x, int width, const Rows& dy, const Rows& dx) {
  parallel_ranges(x.count, kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const float scale = inverse_length(x[i], width);
      const float along = kernels().dot(x[i], dy[i], width) * scale * scale;
      kernels().add_scaled(dx[i], dy[i], scale, width);
      kernels().add_scaled(dx[i], x[i], -along * scale, width);
    }
  });
}

void add_with_dropout(const Rows& x, const Rows& y, int width, int dropped, std::uint64_t seed,
                      const std::int64_t* keys) {
  const float scale = 256.0f / (256 - dropped);
  const int size = padded(width);
  parallel_ranges(x.count, kTaskRows, [&](int begin, int end) {
    thread_local std::vector<std::uint64_t> thread_draws;
    thread_draws.resize(size / 8);
    std::uint64_t* draws = thread_draws.data();
    const auto* bytes = reinterpret_cast<const unsigned char*>(draws);
    for (int i = begin; i < end; ++i) {
      for (int j = 0; j < size / 8; ++j) {
        // SplitMix64, by Steele, Lea and Flood
        std::uint64_t z = seed + (std::uint64_t(keys[i]) * (size / 8) + j) * 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        draws[j] = z ^ z >> 31;
      }
      const float* in = x[i];
      float* out = y[i];
      const float factor = scale;
      const int threshold = dropped;
      for (int j = 0, count = size; j < count; ++j) {
        out[j] += static_cast<float>(bytes[j] >= threshold) * factor * in[j];
      }
    }
  });
}

}  // namespace pytreerae
