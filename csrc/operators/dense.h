// Operators that treat every row of a batch alike.
#pragma once

#include <cstdint>

#include "optimiser/gradients.h"
#include "weights/stored_table.h"

namespace pytreerae {

void clear(const Rows& y);

// out[i] = table[ids[i]], or += with `accumulate`.
void look_up(const LookupTable& table, const int* ids, const Rows& out, bool accumulate);
void read_rows(const StoredTable& table, const int* ids, const Rows& out);

// y = W x + bias, or y += W x with `accumulate`; then y = tanh(y) with `with_tanh`.
// `bias` may be null.
void affine(const Linear& weights, const LookupTable* bias, const Rows& x, const Rows& y,
            bool accumulate, bool with_tanh);

// `dy` holds the gradient of the result. If `activated` holds the result of tanh, `dy` is first
// taken back through it, in place. Then dx = transpose(W) dy, or dx += with `accumulate`.
// `activated`, `dx`, `bias` and `gradients` may each be null.
void affine_backward(const Linear& weights, const LookupTable* bias, const Rows& x,
                     const Rows& activated, const Rows& dy, const Rows& dx, bool accumulate,
                     Gradients* gradients);

// y = tanh(y), and dy *= 1 - y * y.
void apply_tanh(const Rows& y, int width);
void tanh_backward(const Rows& dy, const Rows& y, int width);

// y += a * b, feature by feature. Its backward pass is two more calls.
void add_products(const Rows& a, const Rows& b, int width, const Rows& y);

// y = x / |x|, and zeros stay zeros. The backward pass adds to `dx`.
void normalise(const Rows& x, int width, const Rows& y);
void normalise_backward(const Rows& x, int width, const Rows& dy, const Rows& dx);

// y += x, with `dropped` in 256 of the terms left out and the rest scaled up. The seed and each
// row's key decide which, so the same call is its own backward pass.
void add_with_dropout(const Rows& x, const Rows& y, int width, int dropped, std::uint64_t seed,
                      const std::int64_t* keys);

}  // namespace pytreerae
