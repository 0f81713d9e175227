#include "operators/dense.h"
#include "border.h"
#include "operators/linear_algebra.h"
#include "operators/losses.h"

namespace pytreerae::bindings {
namespace {

void check_bias(const LookupTable* bias, const Linear& weights) {
  require(!bias || bias->width() == weights.outputs(), "bias", "does not fit the weights");
}

void checked_clear(const py::array& y) {
  const Rows rows{data<float>(y, "y", {kAnySize, kAnySize}), extent(y, 0), extent(y, 1)};
  const Unlocked unlocked;
  clear(rows);
}

void checked_look_up(const LookupTable& table, const py::array& ids, const py::array& out,
                     bool accumulate) {
  const Rows rows = output_rows(out, "out", kAnySize, table.width());
  const Indices checked_ids = indices(ids, "ids", {rows.count}, table.count());
  const Unlocked unlocked;
  look_up(table, checked_ids.data(), rows, accumulate);
}

void checked_read_rows(const py::array& table, const py::array& ids, const py::array& out) {
  const StoredTable stored = stored_table(table, "table");
  const Rows rows = output_rows(out, "out", kAnySize, stored.width);
  const Indices checked_ids = indices(ids, "ids", {rows.count}, stored.count);
  const Unlocked unlocked;
  read_rows(stored, checked_ids.data(), rows);
}

void checked_affine(const Linear& weights, const LookupTable* bias, const py::array& x,
                    const py::array& y, bool accumulate, bool with_tanh) {
  check_bias(bias, weights);
  require(!(bias && accumulate), "bias", "cannot be added when accumulating");
  const Rows inputs = input_rows(x, "x", kAnySize, weights.inputs());
  const Rows outputs = output_rows(y, "y", inputs.count, weights.outputs());
  const Unlocked unlocked;
  affine(weights, bias, inputs, outputs, accumulate, with_tanh);
}

void checked_affine_backward(const Linear& weights, const LookupTable* bias, const py::array& x,
                             const py::array& dy, const MaybeArray& dx, HeldGradients* held,
                             const MaybeArray& activated, bool accumulate) {
  check_bias(bias, weights);
  const Rows inputs = input_rows(x, "x", kAnySize, weights.inputs());
  const int count = inputs.count;
  const Rows results =
      activated ? input_rows(*activated, "activated", count, weights.outputs()) : Rows{};
  const Rows deltas = output_rows(dy, "dy", count, weights.outputs());
  const Rows input_deltas = output_rows(dx, "dx", count, weights.inputs());
  if (held) held->hold({x, dy});
  const Unlocked unlocked;
  affine_backward(weights, bias, inputs, results, deltas, input_deltas, accumulate,
                  held ? &held->gradients() : nullptr);
}

void checked_tanh(const py::array& y, int width) {
  const Rows rows = output_rows(y, "y", kAnySize, width);
  const Unlocked unlocked;
  apply_tanh(rows, width);
}

void checked_tanh_backward(const py::array& dy, const py::array& y, int width) {
  const Rows results = input_rows(y, "y", kAnySize, width);
  const Rows deltas = output_rows(dy, "dy", results.count, width);
  const Unlocked unlocked;
  tanh_backward(deltas, results, width);
}

void checked_add_products(const py::array& a, const py::array& b, int width, const py::array& y) {
  const Rows left = input_rows(a, "a", kAnySize, width),
             right = input_rows(b, "b", left.count, width);
  const Rows out = output_rows(y, "y", left.count, width);
  const Unlocked unlocked;
  add_products(left, right, width, out);
}

void checked_normalise(const py::array& x, int width, const py::array& y) {
  const Rows in = input_rows(x, "x", kAnySize, width), out = output_rows(y, "y", in.count, width);
  const Unlocked unlocked;
  normalise(in, width, out);
}

void checked_normalise_backward(const py::array& x, int width, const py::array& dy,
                                const py::array& dx) {
  const Rows in = input_rows(x, "x", kAnySize, width),
             deltas = input_rows(dy, "dy", in.count, width);
  const Rows out = output_rows(dx, "dx", in.count, width);
  const Unlocked unlocked;
  normalise_backward(in, width, deltas, out);
}

void checked_add_with_dropout(const py::array& x, const py::array& y, int width, int dropped,
                              std::uint64_t seed, const py::array& keys) {
  const Rows in = input_rows(x, "x", kAnySize, width), out = output_rows(y, "y", in.count, width);
  require(dropped >= 0 && dropped < 256, "dropped", "must be from 0 to 255");
  const auto* row_keys = data<const std::int64_t>(keys, "keys", {in.count});
  const Unlocked unlocked;
  add_with_dropout(in, out, width, dropped, seed, row_keys);
}

// What every loss takes: guesses, targets, a weight for each row, and room for the gradients.
struct LossArguments {
  LossArguments(const py::array& y_array, const py::array& x_array, int width,
                const py::array& weight_array, const py::array& dy_array,
                const MaybeArray& dx_array)
      : y(input_rows(y_array, "y", kAnySize, width)),
        x(input_rows(x_array, "x", y.count, width)),
        dy(output_rows(dy_array, "dy", y.count, width)),
        dx(output_rows(dx_array, "dx", y.count, width)),
        weights(data<const float>(weight_array, "weights", {y.count})) {}
  Rows y, x, dy, dx;
  const float* weights;
};

double checked_squared_distance(const py::array& y, const py::array& x, int width,
                                const py::array& weights, const py::array& dy,
                                const MaybeArray& dx) {
  const LossArguments in(y, x, width, weights, dy, dx);
  const Unlocked unlocked;
  return squared_distance(in.y, in.x, width, in.weights, in.dy, in.dx);
}

double checked_bit_cross_entropy(const py::array& logits, const py::array& bits, int width,
                                 const py::array& weights, const py::array& dlogits) {
  const LossArguments in(logits, bits, width, weights, dlogits, std::nullopt);
  const Unlocked unlocked;
  return bit_cross_entropy(in.y, in.x, width, in.weights, in.dy);
}

double checked_sampled_softmax(const py::array& y, const py::array& x, int width,
                               const py::array& weights, const py::array& dy, const MaybeArray& dx,
                               const py::array& ids, const py::array& negative_ids,
                               const py::array& negatives, const MaybeArray& dnegatives,
                               float sharpness) {
  const LossArguments in(y, x, width, weights, dy, dx);
  const int* words = data<const int>(ids, "ids", {in.y.count});
  const Rows vectors = input_rows(negatives, "negatives", kAnySize, width);
  require(vectors.count > 0, "negatives", "is empty");
  const Negatives contrasts{data<const int>(negative_ids, "negative_ids", {vectors.count}), vectors,
                            output_rows(dnegatives, "dnegatives", vectors.count, width)};
  const Unlocked unlocked;
  return sampled_softmax(in.y, in.x, words, width, contrasts, sharpness, in.weights, in.dy, in.dx);
}

void checked_orthonormalise(const py::array& matrices) {
  float* values = data<float>(matrices, "matrices", {kAnySize, kAnySize, kAnySize});
  const int count = extent(matrices, 0), rows = extent(matrices, 1), columns = extent(matrices, 2);
  const Unlocked unlocked;
  orthonormalise(values, count, rows, columns);
}

void checked_whiten(const py::array& vectors) {
  float* values = data<float>(vectors, "vectors", {kAnySize, kAnySize});
  const int count = extent(vectors, 0), width = extent(vectors, 1);
  require(width > 0, "vectors", "has no columns");
  const Unlocked unlocked;
  whiten(values, count, width);
}

}  // namespace

void bind_dense(py::module_& module) {
  module.def("look_up", &checked_look_up, "table"_a, "ids"_a, "out"_a, py::kw_only(),
             "accumulate"_a = false);
  module.def("read_rows", &checked_read_rows);
  module.def("clear", &checked_clear);
  module.def("affine", &checked_affine, "weights"_a, "bias"_a, "x"_a, "y"_a, py::kw_only(),
             "accumulate"_a = false, "tanh"_a = false);
  module.def("affine_backward", &checked_affine_backward, "weights"_a, "bias"_a, "x"_a, "dy"_a,
             "dx"_a, "gradients"_a, py::kw_only(), "activated"_a = py::none(),
             "accumulate"_a = false);
  module.def("squared_distance", &checked_squared_distance, "y"_a, "x"_a, "width"_a, "weights"_a,
             "dy"_a, "dx"_a);
  module.def("bit_cross_entropy", &checked_bit_cross_entropy, "logits"_a, "bits"_a, "width"_a,
             "weights"_a, "dlogits"_a);
  module.def("sampled_softmax", &checked_sampled_softmax, "y"_a, "x"_a, "width"_a, "weights"_a,
             "dy"_a, "dx"_a, py::kw_only(), "ids"_a, "negative_ids"_a, "negatives"_a,
             "dnegatives"_a, "sharpness"_a);
  module.def("tanh", &checked_tanh);
  module.def("tanh_backward", &checked_tanh_backward);
  module.def("add_products", &checked_add_products);
  module.def("normalise", &checked_normalise);
  module.def("normalise_backward", &checked_normalise_backward);
  module.def("add_with_dropout", &checked_add_with_dropout);
  module.def("orthonormalise", &checked_orthonormalise, "matrices"_a);
  module.def("whiten", &checked_whiten, "vectors"_a);
}

}  // namespace pytreerae::bindings
