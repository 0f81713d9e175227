#include "optimiser/optimiser.h"

#include "border.h"

namespace pytreerae::bindings {
namespace {

using Floats = py::array_t<float>;
using Shape = std::vector<py::ssize_t>;

struct HeldOptimiser {
  HeldGradients held;
  Optimiser native{held.recorded};

  // Refused during an update, as its gradients are.
  Optimiser& optimiser() {
    held.gradients();
    return native;
  }
};

Shape plain_shape(const Weights& weights) {
  return {weights.count(), weights.outputs(), weights.inputs()};
}
Shape plain_shape(const LookupTable& table) { return {table.count(), table.width()}; }

Shape state_shape(const Weights& weights) {
  return {weights.count(), static_cast<py::ssize_t>(weights.packed_size())};
}
Shape state_shape(const LookupTable& table) { return plain_shape(table); }

template <class Parameter>
Shape squares_shape(HeldOptimiser& self, Parameter& parameter) {
  Shape shape = plain_shape(parameter);
  if (self.optimiser().frozen(parameter)) shape[0] = 0;
  return shape;
}

template <class Parameter>
void add(HeldOptimiser& self, Parameter& parameter, float rate, float epsilon, float decay) {
  require(rate >= 0, "rate", "must be zero or more");
  require(epsilon > 0, "epsilon", "must be more than zero");
  require(decay >= 0 && decay <= 1, "decay", "must be from zero to one");
  self.optimiser().add(parameter, rate, epsilon, decay);
}

// The views keep the optimiser alive, and it the parameter.
template <class Parameter>
py::tuple state(HeldOptimiser& self, Parameter& parameter) {
  const auto [values, squares] = self.optimiser().state(parameter);
  const py::object owner = py::cast(&self, py::return_value_policy::reference);
  const Shape shape = state_shape(parameter);
  return py::make_tuple(Floats(shape, values, owner), Floats(shape, squares, owner));
}

template <class Parameter>
py::tuple save(HeldOptimiser& self, Parameter& parameter) {
  Floats values(plain_shape(parameter)), squares(squares_shape(self, parameter));
  self.optimiser().save(parameter, values.mutable_data(), squares.mutable_data());
  return py::make_tuple(values, squares);
}

template <class Parameter>
void restore(HeldOptimiser& self, Parameter& parameter, const py::array& values,
             const py::array& squares) {
  self.optimiser().restore(parameter, data<const float>(values, "values", plain_shape(parameter)),
                           data<const float>(squares, "squares", squares_shape(self, parameter)));
}

void update(HeldOptimiser& self, const std::optional<py::function>& meanwhile, float rate_scale) {
  Optimiser& optimiser = self.optimiser();
  HeldGradients& held = self.held;
  std::exception_ptr error;  // held back until the step is whole
  held.updating = true;
  try {
    const Unlocked unlocked;
    optimiser.update(rate_scale, [&] {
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

void update_matrices(HeldOptimiser& self, Weights& weights, const py::array& matrices,
                     const py::array& sums, float rate_scale) {
  const Indices ids = matrix_list(weights, matrices);
  const int count = extent(matrices, 0);
  const py::ssize_t size = weights.packed_size();
  const float* gradients = data<const float>(sums, "sums", {count, size});
  Optimiser& optimiser = self.optimiser();
  const Unlocked unlocked;
  optimiser.update_matrices(weights, ids.data(), count, gradients, rate_scale);
}

void mark_changed(HeldOptimiser& self, Weights& weights, const py::array& matrices) {
  require(!self.optimiser().frozen(weights), "the parameter", "is frozen");
  for (const int matrix : matrix_list(weights, matrices)) weights.mark_changed(matrix);
}

void store(HeldOptimiser& self) {
  Optimiser& optimiser = self.optimiser();
  const Unlocked unlocked;
  optimiser.store();
}

template <class Parameter>
void bind_methods_for(py::class_<HeldOptimiser>& optimiser) {
  optimiser
      .def("add", &add<Parameter>, py::keep_alive<1, 2>(), "parameter"_a, py::kw_only(), "rate"_a,
           "epsilon"_a = 1e-8f, "decay"_a = 1.0f)
      .def("state", &state<Parameter>, "parameter"_a)
      .def("save", &save<Parameter>, "parameter"_a)
      .def("restore", &restore<Parameter>, "parameter"_a, "values"_a, "squares"_a);
}

}  // namespace

void bind_optimiser(py::module_& module) {
  py::class_<HeldOptimiser> optimiser(module, "Optimiser");
  optimiser.def(py::init<>())
      .def_property_readonly("gradients",
                             [](HeldOptimiser& self) -> HeldGradients& { return self.held; })
      .def("update", &update, "meanwhile"_a = py::none(), "rate_scale"_a = 1.0f)
      .def("update_matrices", &update_matrices, "weights"_a, "matrices"_a, "sums"_a, "rate_scale"_a)
      .def("mark_changed", &mark_changed, "weights"_a, "matrices"_a)
      .def("store", &store);
  bind_methods_for<Weights>(optimiser);
  bind_methods_for<LookupTable>(optimiser);
}

}  // namespace pytreerae::bindings
