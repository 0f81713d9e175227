#include "border.h"

namespace pytreerae::bindings {
namespace {

// A frozen parameter never writes, so it may wrap a read-only mapping.
float* parameter_values(const py::array& values, std::initializer_list<py::ssize_t> shape,
                        float rate) {
  require(values.size() > 0, "values", "is empty");
  require(!(rate > 0) || values.writeable(), "values", "is read-only");
  return const_cast<float*>(data<const float>(values, "values", shape));
}

std::unique_ptr<Weights> make_weights(const py::array& values, float rate, float scale,
                                      float epsilon, std::size_t room) {
  float* floats = parameter_values(values, {kAnySize, kAnySize, kAnySize}, rate);
  require(values.shape(1) * values.shape(2) < INT_MAX / 2, "values", "is too large");
  return std::make_unique<Weights>(floats, extent(values, 0), extent(values, 1), extent(values, 2),
                                   scale, Learning{rate, epsilon, values.writeable()}, room);
}

std::unique_ptr<LookupTable> make_table(const py::array& values, float rate, bool unit_rows,
                                        float epsilon) {
  float* floats = parameter_values(values, {kAnySize, kAnySize}, rate);
  return std::make_unique<LookupTable>(floats, extent(values, 0), extent(values, 1), unit_rows,
                                       Learning{rate, epsilon, values.writeable()});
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

void add_rows(HeldGradients& held, LookupTable& table, const py::array& ids,
              const py::array& deltas) {
  const Rows rows = input_rows(deltas, "deltas", kAnySize, table.width());
  held.hold({deltas}, &table);
  held.gradients().add_rows(table, indices(ids, "ids", {rows.count}, table.count()).data(), rows,
                            nullptr, rows.count);
}

void update(HeldGradients& held, const std::optional<py::function>& meanwhile, float rate_scale) {
  Gradients& gradients = held.gradients();
  std::exception_ptr error;  // held back until the step is whole
  held.updating = true;
  try {
    const Unlocked unlocked;
    gradients.update(rate_scale, [&] {
      if (!meanwhile) return;
      const py::gil_scoped_acquire locked;
      try {
        (*meanwhile)();
      } catch (const py::error_already_set&) {
        error = std::current_exception();
      }
    });
  } catch (...) {
    held.updating = false;
    throw;
  }
  held.updating = false;
  held.rows.clear();
  if (error) std::rethrow_exception(error);
}

}  // namespace

void bind_parameters(py::module_& module) {
  const float epsilon = Learning().epsilon;
  py::class_<Weights> weights(module, "Weights");
  weights
      .def(py::init(&make_weights), py::keep_alive<1, 2>(), "values"_a, py::kw_only(),
           "rate"_a = 0.0f, "scale"_a = 1.0f, "epsilon"_a = epsilon, "room"_a = Weights::kRoom)
      .def_property_readonly("outputs", by_reference(&Weights::outputs))
      .def("store", by_reference(&Weights::store), py::call_guard<Unlocked>());

  py::class_<LookupTable> table(module, "LookupTable");
  table
      .def(py::init(&make_table), py::keep_alive<1, 2>(), "values"_a, py::kw_only(),
           "rate"_a = 0.0f, "unit_rows"_a = false, "epsilon"_a = epsilon)
      .def_property_readonly("count", by_reference(&LookupTable::count))
      .def_property_readonly("width", by_reference(&LookupTable::width));

  py::class_<HeldGradients> gradients(module, "Gradients");
  bind_state(weights, table, gradients);
  gradients.def(py::init<>())
      .def("add_rows", &add_rows, "table"_a, "ids"_a, "deltas"_a)
      .def("update", &update, "meanwhile"_a = py::none(), "rate_scale"_a = 1.0f)
      .def(
          "read",
          [](HeldGradients& held, const Weights& weights) {
            return read(held, weights, {weights.count(), weights.outputs(), weights.inputs()});
          },
          "parameter"_a)
      .def(
          "read",
          [](HeldGradients& held, const LookupTable& table) {
            return read(held, table, {table.count(), table.width()});
          },
          "parameter"_a);
}

}  // namespace pytreerae::bindings
