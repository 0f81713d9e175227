#include <numeric>

#include "border.h"

namespace pytreerae::bindings {
namespace {

template <class Parameter>
void track(HeldGradients& held, const Parameter& parameter) {
  held.gradients().track(parameter);
}

template <class Parameter>
py::array_t<float> read(HeldGradients& held, const Parameter& parameter,
                        std::vector<py::ssize_t> shape) {
  py::array_t<float> result(std::move(shape));
  float* out = result.mutable_data();
  std::fill_n(out, result.size(), 0.0f);
  {
    const Unlocked unlocked;
    held.gradients().read(parameter, out);
  }
  return result;
}

py::array_t<float> read_weights(HeldGradients& held, const Weights& weights) {
  return read(held, weights, {weights.count(), weights.outputs(), weights.inputs()});
}

py::array_t<float> read_table(HeldGradients& held, const LookupTable& table) {
  return read(held, table, {table.count(), table.width()});
}

void add_rows(HeldGradients& held, const LookupTable& table, const py::array& ids,
              const py::array& deltas) {
  const Rows rows = input_rows(deltas, "deltas", kAnySize, table.width());
  held.hold({deltas});
  held.gradients().add_rows(table, indices(ids, "ids", {rows.count}, table.count()).data(), rows,
                            nullptr, rows.count);
}

// Matrix m has the next counts[m] rows.
void add_products(HeldGradients& held, const Weights& weights, const py::array& counts,
                  const py::array& inputs, const py::array& deltas) {
  const Rows x = input_rows(inputs, "inputs", kAnySize, weights.inputs());
  const Rows dy = input_rows(deltas, "deltas", x.count, weights.outputs());
  const Indices sizes = indices(counts, "counts", {weights.count()}, x.count + 1);
  require(std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}) == x.count, "counts",
          "must sum to the number of rows");
  held.hold({inputs, deltas});
  for (int matrix = 0, row = 0; matrix < weights.count(); row += sizes[matrix++]) {
    held.gradients().add_products(weights, matrix, {x[row], sizes[matrix], x.stride}, nullptr,
                                  {dy[row], sizes[matrix], dy.stride}, nullptr, sizes[matrix]);
  }
}

}  // namespace

void bind_gradients(py::module_& module) {
  py::class_<HeldGradients>(module, "Gradients")
      .def(py::init<>())
      .def("track", &track<Weights>, py::keep_alive<1, 2>(), "parameter"_a)
      .def("track", &track<LookupTable>, py::keep_alive<1, 2>(), "parameter"_a)
      .def("read", &read_weights, "parameter"_a)
      .def("read", &read_table, "parameter"_a)
      .def("add_rows", &add_rows, "table"_a, "ids"_a, "deltas"_a)
      .def("add_products", &add_products, "weights"_a, "counts"_a, "inputs"_a, "deltas"_a);
}

}  // namespace pytreerae::bindings
