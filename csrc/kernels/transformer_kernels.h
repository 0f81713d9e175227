// The transformer's kernels. As in kernels.h, only plain data crosses this border.
#pragma once

namespace pytreerae {

enum class Activation { relu, gelu, gelu_tanh };

// y = gain * (x - mean) / sqrt(variance + epsilon) + bias. Unless it is `centred`, the mean is
// taken as zero, which gives the RMS norm. `gain` and `bias` need no padding.
struct Norm {
  const float* gain;
  const float* bias;  // or null
  int width;
  float epsilon;
  bool centred;
};

// One head of one sentence: y_i = sum over j of softmax_j(scale * q_i . k_j + b_ij) v_j.
// The head is the `size` columns from `column` on, of each row. Rows need no padding.
struct Head {
  // The kernels take up to this many queries at once.
  static constexpr int kMostQueries = 48;

  const float* const* queries;
  const float* const* keys;
  const float* const* values;
  int query_count;
  int key_count;
  int column;
  int size;
  float scale;
  // Null, or b_ij = diagonals[i - j + key_count - 1], which is minus infinity to hide a key.
  // It holds query_count + key_count + kMostQueries floats.
  const float* diagonals;
  // Room for kMostQueries * (size + 2 * key_count) floats.
  float* scratch;
};

// The gradient of a head's result, and those of its inputs, to which the backward pass adds.
struct HeadGradients {
  const float* const* y;
  float* const* queries;
  float* const* keys;
  float* const* values;
  float* diagonals;  // or null
};

// No kernel's result for a row depends on the other rows of the call.
struct TransformerKernels {
  // `rotate` mixes each whole block of this many columns. Stored models fix it.
  static constexpr int kRotatedBlock = 128;

  void (*attend)(const Head& head, float* const* y);
  void (*attend_backward)(const Head& head, const HeadGradients& gradients);

  // The rest take padded rows, and `y` may be `x`.
  void (*normalise)(const Norm& norm, const float* x, float* y);
  // Adds to `dx`, and to `dgain`.
  void (*normalise_backward)(const Norm& norm, const float* x, const float* dy, float* dx,
                             float* dgain);
  void (*activate)(Activation activation, const float* x, float* y, int size);
  // Adds to `dx`.
  void (*activate_backward)(Activation activation, const float* x, const float* dy, float* dx,
                            int size);
  // Multiplies each block by Sylvester's Hadamard matrix of ones and minus ones. That lengthens it
  // by the root of its size, and the columns that fill no block grow by as much.
  void (*rotate)(const float* x, float* y, int size);
};

const TransformerKernels& transformer_kernels();

}  // namespace pytreerae
