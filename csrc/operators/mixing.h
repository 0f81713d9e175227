// Sums of chosen rows: convolution, resampling, pooling and copying are all cases of it.
#pragma once

#include "kernels/rows.h"
#include "weights/lookup_table.h"

namespace pytreerae {

// Output row i has terms [starts[i], starts[i + 1]). Term t is
// weights[t] * filters[taps[t]] * x[sources[t]], feature by feature.
// `weights` may be null, and so may `filters` with `taps`.
struct Mixture {
  const int* starts;
  const int* sources;
  const float* weights;
  const LookupTable* filters;
  const int* taps;
};

// Adds the terms to y.
void mix(const Mixture& mixture, const Rows& x, int width, const Rows& y);

// Adds to dx, and to `dfilters`, which has a row for each filter.
void mix_backward(const Mixture& mixture, const Rows& x, int width, const Rows& dy, const Rows& dx,
                  const Rows& dfilters);

// out[t] = a[a_rows[t]] . b[b_rows[t]], which is also the gradient of a term's weight.
void dot_rows(const Rows& a, const int* a_rows, const Rows& b, const int* b_rows, int count,
              int width, float* out);

}  // namespace pytreerae
