#include "border.h"

namespace pytreerae::bindings {
namespace {

// They may lie in a read-only mapping: only an optimiser writes, and it asks first.
float* parameter_values(const py::array& values, std::initializer_list<py::ssize_t> shape) {
  require(values.size() > 0, "values", "is empty");
  return const_cast<float*>(data<const float>(values, "values", shape));
}

std::unique_ptr<Weights> make_weights(const py::array& values, float scale, std::size_t room) {
  float* floats = parameter_values(values, {kAnySize, kAnySize, kAnySize});
  require(values.shape(1) * values.shape(2) < INT_MAX / 2, "values", "is too large");
  return std::make_unique<Weights>(floats, values.writeable(), extent(values, 0), extent(values, 1),
                                   extent(values, 2), scale, room);
}

std::unique_ptr<LookupTable> make_table(const py::array& values, bool unit_rows) {
  float* floats = parameter_values(values, {kAnySize, kAnySize});
  return std::make_unique<LookupTable>(floats, values.writeable(), extent(values, 0),
                                       extent(values, 1), unit_rows);
}

}  // namespace

void bind_parameters(py::module_& module) {
  py::class_<Weights>(module, "Weights")
      .def(py::init(&make_weights), py::keep_alive<1, 2>(), "values"_a, py::kw_only(),
           "scale"_a = 1.0f, "room"_a = Weights::kRoom)
      .def_property_readonly("count", by_reference(&Weights::count))
      .def_property_readonly("outputs", by_reference(&Weights::outputs))
      .def_property_readonly("inputs", by_reference(&Weights::inputs))
      .def_property_readonly("packed_size", by_reference(&Weights::packed_size));

  py::class_<LookupTable>(module, "LookupTable")
      .def(py::init(&make_table), py::keep_alive<1, 2>(), "values"_a, py::kw_only(),
           "unit_rows"_a = false)
      .def_property_readonly("count", by_reference(&LookupTable::count))
      .def_property_readonly("width", by_reference(&LookupTable::width))
      .def_property_readonly("unit_rows", by_reference(&LookupTable::unit_rows));
}

}  // namespace pytreerae::bindings
