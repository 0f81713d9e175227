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

template <class Parameter>
Shape squares_shape(HeldOptimiser& self, Parameter& parameter) {
  Shape shape = plain_shape(parameter);
  if (self.optimiser().frozen(parameter)) shape[0] = 0;
  return shape;
}

template <class Parameter>
void add(HeldOptimiser& self, Parameter& parameter, float rate, float epsilon, float decay) {
  require_rule(rate, epsilon, decay);
  self.optimiser().add(parameter, rate, epsilon, decay);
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
  self.held.apply(meanwhile,
                  [&](const std::function<void()>& call) { optimiser.update(rate_scale, call); });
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
      .def("store", &store);
  bind_methods_for<Weights>(optimiser);
  bind_methods_for<LookupTable>(optimiser);
}

}  // namespace pytreerae::bindings
