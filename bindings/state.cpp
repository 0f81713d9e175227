// The state of training, for checkpoints and for other processes.
#include <algorithm>
#include <numeric>

#include "border.h"
#include "runtime/thread_pool.h"

namespace pytreerae::bindings {
namespace {

using Floats = py::array_t<float>;

template <class Parameter>
void require_trainable(const Parameter& parameter) {
  require(parameter.trainable(), "the parameter", "is frozen");
}

// Views that keep their owner alive.
py::tuple views(const py::object& owner, int rows, std::size_t size, float* values,
                float* squares) {
  const std::vector<py::ssize_t> shape{rows, static_cast<py::ssize_t>(size)};
  return py::make_tuple(Floats(shape, values, owner), Floats(shape, squares, owner));
}

py::tuple weights_state(const py::object& self) {
  const auto& weights = self.cast<const Weights&>();
  require_trainable(weights);
  return views(self, weights.count(), weights.packed_size(), weights.packed_values(),
               weights.packed_squares());
}

py::tuple table_state(const py::object& self) {
  const auto& table = self.cast<const LookupTable&>();
  require_trainable(table);
  return views(self, table.count(), table.width(), table[0], table.squares());
}

py::tuple save_weights(const Weights& weights) {
  Floats values({weights.count(), weights.outputs(), weights.inputs()});
  Floats squares({weights.trainable() ? weights.count() : 0, weights.outputs(), weights.inputs()});
  weights.save(values.mutable_data(), weights.trainable() ? squares.mutable_data() : nullptr);
  return py::make_tuple(values, squares);
}

py::tuple save_table(const LookupTable& table) {
  return py::make_tuple(
      Floats({table.count(), table.width()}, table[0]),
      Floats({table.trainable() ? table.count() : 0, table.width()}, table.squares()));
}

void restore_weights(Weights& weights, const py::array& values, const py::array& squares) {
  const int count = weights.count(), outputs = weights.outputs(), inputs = weights.inputs();
  require(weights.writable(), "the parameter", "is read-only");
  const float* sums =
      data<const float>(squares, "squares", {weights.trainable() ? count : 0, outputs, inputs});
  weights.restore(data<const float>(values, "values", {count, outputs, inputs}),
                  weights.trainable() ? sums : nullptr);
}

void restore_table(LookupTable& table, const py::array& values, const py::array& squares) {
  const int count = table.count(), width = table.width();
  require(table.writable(), "the parameter", "is read-only");
  const float* rows = data<const float>(values, "values", {count, width});
  const float* sums = data<const float>(squares, "squares", {table.trainable() ? count : 0, width});
  std::copy_n(rows, values.size(), table[0]);
  std::copy_n(sums, squares.size(), table.squares());
}

// Distinct matrices, in order, so that no two tasks write to one.
Indices matrix_list(const Weights& weights, const py::array& matrices) {
  Indices ids = indices(matrices, "matrices", {kAnySize}, weights.count());
  require(std::adjacent_find(ids.begin(), ids.end(), std::greater_equal<>()) == ids.end(),
          "matrices", "must ascend");
  return ids;
}

void mark_changed(Weights& weights, const py::array& matrices) {
  for (const int matrix : matrix_list(weights, matrices)) weights.mark_changed(matrix);
}

void update_matrices(Weights& weights, const py::array& matrices, const py::array& sums,
                     float rate_scale) {
  require_trainable(weights);
  const Indices ids = matrix_list(weights, matrices);
  const py::ssize_t size = weights.packed_size();
  const int count = extent(matrices, 0);
  const float* gradients = data<const float>(sums, "sums", {count, size});
  const Unlocked unlocked;
  parallel_for(count,
               [&](int i) { weights.update_matrix(ids[i], gradients + i * size, rate_scale); });
}

py::array_t<int> recorded_rows(HeldGradients& held, const Weights& weights) {
  py::array_t<int> counts(weights.count());
  for (int matrix = 0; matrix < weights.count(); ++matrix) {
    counts.mutable_at(matrix) = held.gradients().recorded_rows(weights, matrix);
  }
  return counts;
}

void take_sums(HeldGradients& held, const Weights& weights, const py::array& matrices,
               const py::array& sums) {
  const Indices ids = matrix_list(weights, matrices);
  const int count = extent(matrices, 0);
  float* out = data<float>(sums, "sums", {count, static_cast<py::ssize_t>(weights.packed_size())});
  const Unlocked unlocked;
  held.gradients().take_sums(weights, ids.data(), count, out);
}

void take_products(HeldGradients& held, const Weights& weights, const py::array& inputs,
                   const py::array& deltas) {
  int count = 0;
  for (int matrix = 0; matrix < weights.count(); ++matrix) {
    count += held.gradients().recorded_rows(weights, matrix);
  }
  held.gradients().take_products(weights, output_rows(inputs, "inputs", count, weights.inputs()),
                                 output_rows(deltas, "deltas", count, weights.outputs()));
}

py::tuple take_rows(HeldGradients& held, const LookupTable& table) {
  std::vector<int> ids;
  std::vector<float> sums;
  held.gradients().take_rows(table, ids, sums);
  const int count = static_cast<int>(ids.size());
  return py::make_tuple(py::array_t<int>(count, ids.data()),
                        Floats({count, padded(table.width())}, sums.data()));
}

// Matrix m has the next counts[m] rows.
void add_products(HeldGradients& held, Weights& weights, const py::array& counts,
                  const py::array& inputs, const py::array& deltas) {
  const Rows x = input_rows(inputs, "inputs", kAnySize, weights.inputs());
  const Rows dy = input_rows(deltas, "deltas", x.count, weights.outputs());
  const Indices sizes = indices(counts, "counts", {weights.count()}, x.count + 1);
  require(std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}) == x.count, "counts",
          "must sum to the number of rows");
  held.hold({inputs, deltas}, &weights);
  for (int matrix = 0, row = 0; matrix < weights.count(); row += sizes[matrix++]) {
    held.gradients().add_products(weights, matrix, {x[row], sizes[matrix], x.stride}, nullptr,
                                  {dy[row], sizes[matrix], dy.stride}, nullptr, sizes[matrix]);
  }
}

}  // namespace

void bind_state(py::class_<Weights>& weights, py::class_<LookupTable>& table,
                py::class_<HeldGradients>& gradients) {
  weights.def_property_readonly("trainable", by_reference(&Weights::trainable))
      .def_property_readonly("epsilon", by_reference(&Weights::epsilon))
      .def_property_readonly("inputs", by_reference(&Weights::inputs))
      .def_property_readonly("packed_size", by_reference(&Weights::packed_size))
      .def("state", &weights_state)
      .def("mark_changed", &mark_changed, "matrices"_a)
      .def("update_matrices", &update_matrices, "matrices"_a, "sums"_a, "rate_scale"_a)
      .def("save", &save_weights)
      .def("restore", &restore_weights, "values"_a, "squares"_a);
  table.def_property_readonly("trainable", by_reference(&LookupTable::trainable))
      .def_property_readonly("epsilon", by_reference(&LookupTable::epsilon))
      .def_property_readonly("unit_rows", by_reference(&LookupTable::unit_rows))
      .def("state", &table_state)
      .def("save", &save_table)
      .def("restore", &restore_table, "values"_a, "squares"_a);
  gradients.def("recorded_rows", &recorded_rows, "weights"_a)
      .def("take_sums", &take_sums, "weights"_a, "matrices"_a, "sums"_a)
      .def("take_products", &take_products, "weights"_a, "inputs"_a, "deltas"_a)
      .def("take_rows", &take_rows, "table"_a)
      .def("add_products", &add_products, "weights"_a, "counts"_a, "inputs"_a, "deltas"_a);
}

}  // namespace pytreerae::bindings
