// The border between portable code and the builds for each instruction set.
// Only plain data crosses it: an inline function here would be compiled for several sets at once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pytreerae {

// `depth` rows and `width` columns, which multiply row vectors from the right.
// It is packed unless a kernel says otherwise: its columns are padded with zeros to a multiple of
// `lanes` and cut into panels of `panel_width` (the last may be narrower). Each panel is row-major,
// and the one that starts at column c starts at float `c * depth`.
struct Matrix {
  const float* data;
  int depth;
  int width;
};

// y[r] = scale * x[r] * matrix + addends[r]. `addends` may be null, and may alias `y`.
struct Product {
  Matrix matrix;
  const float* const* x;
  const float* const* addends;
  float* const* y;
  int rows;
  float scale;
};

// panel[k][j] = sum over r of x[r][k] * deltas[r][column + j], for k < depth and j < width.
struct OuterProducts {
  const float* const* x;
  const float* const* deltas;
  int rows, depth, column, width;
  float* panel;
};

// A packed matrix in training: its values, AdaGrad's sums in the same layout, and its packed
// transpose, which may be null.
struct TrainedMatrix {
  float* values;
  float* squares;
  float* transposed;
  int width;
};

// w -= rate * g / sqrt(squares + epsilon), after squares = decay * squares + g * g, where
// g = scale * gradient. With a decay below one, this is RMSProp.
struct AdaGrad {
  float rate;
  float epsilon;
  float scale;
  float decay;
};

// One step of operators/lstm.h. `gates` has 3 * size floats, and `last` may be null for zeros.
struct LstmCell {
  float* gates;
  const float* last;
  float* c;
  int size;
};

// Receives the scores of one candidate against a panel of queries.
struct ScoreSink {
  void (*offer)(void* context, int candidate, const float* scores);
  void* context;
};

// Input j, times factors[j], goes to places[j] in a row of zeros. Then each block of that row takes
// the orthonormal Hadamard transform. A block is 128 numbers, or the largest power of two that
// fits. If some are left over, one more block ends with the row; it overlaps its neighbour, so it
// first takes the Rudin-Shapiro signs, lest it undo that one's work. Stored models fix all this.
struct Transform {
  static constexpr int kMostOutputs = 4096;
  const int* places;
  const float* factors;
  int inputs, outputs;
};

// `kWords` rows of a table in four bits a number, and a query in eight. Entry (quad, word) of
// `codes` holds four of that word's numbers, the first in its lowest bits.
// score = scale * (codes . query - centre) + shift + bias, where the bracket must fit 16 bits.
struct CodedBlock {
  static constexpr int kWords = 64;
  const std::uint16_t* codes;
  const float* biases;
};
struct CodedQuery {
  const std::int8_t* numbers;  // for each quad: its numbers 0, 2, 0, 2, 1, 3, 1, 3
  int quads, centre;
  float scale, shift;
};

// No kernel's result for a row depends on the other rows of the call. Unless a kernel says
// otherwise, it reads and writes rows in whole vectors, so they must be padded.
struct Kernels {
  int lanes;
  int panel_width;

  void (*multiply)(const Product& product);
  // The same results from a matrix that is neither packed nor padded.
  void (*multiply_column_major)(const Product& product);
  void (*multiply_row_major)(const Product& product);
  // `addend` may be null, and may alias `y`.
  void (*transform)(const Transform& transform, const float* x, const float* addend, float* y);
  void (*transform_transposed)(const Transform& transform, const float* x, const float* addend,
                               float* y);
  void (*sum_outer_products)(const OuterProducts& sum);
  // Takes an AdaGrad step on the panel whose gradient is `sum`, and repacks it, all in cache.
  void (*update_panel)(const OuterProducts& sum, const AdaGrad& step, const TrainedMatrix& matrix);
  // Copies the panel of `source` that starts at `column` into the packed transpose of `source`.
  void (*transpose_panel)(const Matrix& source, int column, float* transposed);
  // Needs no padding.
  void (*adagrad)(const AdaGrad& step, const float* gradient, float* squares, float* weights,
                  std::size_t size);

  // From IEEE half precision. Needs no padding.
  void (*widen)(const std::uint16_t* x, float* y, int size);
  // y += scale * x. Needs no padding.
  void (*add_scaled)(float* y, const float* x, float scale, int size);
  void (*sum_rows)(const float* const* rows, int count, float* sum, int size);
  // y += scale * a * b, feature by feature. Needs no padding.
  void (*add_product)(float* y, const float* a, const float* b, float scale, int size);
  // Needs no padding.
  float (*dot)(const float* a, const float* b, int size);
  void (*tanh)(float* y, int size);
  // delta *= 1 - y * y, where y is the result of tanh.
  void (*tanh_backward)(float* delta, const float* y, int size);
  // y = exp(y - shift). Returns the sum. Needs no padding.
  float (*exp_and_sum)(float* y, float shift, int size);
  // Needs no padding.
  float (*maximum)(const float* x, int size);
  // Activates the gates in place, and writes c and h. Needs no padding.
  void (*lstm_cell)(const LstmCell& cell, float* h);
  // Turns the gates into their gradient, and `dc` from that of c into that of `last`.
  void (*lstm_cell_backward)(const LstmCell& cell, const float* dh, float* dc);

  // Scores rows [begin, end) of an unpadded table against one panel of queries, adds `biases`
  // (null for none), and offers each row that beats some query's floor. The sink may raise floors.
  void (*scan)(const Matrix& queries, const float* table, const float* biases, int begin, int end,
               const float* floors, const ScoreSink& sink);
  // Writes the block's scores, and returns the highest.
  float (*score_codes)(const CodedBlock& block, const CodedQuery& query, float* scores);
};

const Kernels& kernels();

}  // namespace pytreerae
