// Norms and activations over a batch. kernels/transformer_kernels.h has their equations.
#pragma once

#include "kernels/rows.h"
#include "kernels/transformer_kernels.h"

namespace pytreerae {

void layer_norm(const Norm& norm, const Rows& x, const Rows& y);
// Adds to `dx`, and to the one row of `dgain`. The gradient of the bias is `dy` itself.
void layer_norm_backward(const Norm& norm, const Rows& x, const Rows& dy, const Rows& dx,
                         const Rows& dgain);

void activate(Activation activation, const Rows& x, int width, const Rows& y);
// Adds to `dx`.
void activate_backward(Activation activation, const Rows& x, int width, const Rows& dy,
                       const Rows& dx);

// The rotation of `TransformerKernels`, in place.
void rotate(const Rows& x, int width);

}  // namespace pytreerae
