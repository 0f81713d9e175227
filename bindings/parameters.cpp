#include "border.h"
#include "weights/grouped_weights.h"
#include "weights/transforms.h"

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

void round_products(Weights& weights, bool rounds) {
  require(weights.writable(), "the weights", "are read-only");
  weights.round_products(rounds);
}

// The numbers of a stack of matrices in the layout of kernels/grouped_kernels.h.
template <class Number>
const Number* grouped_values(const py::array& values, int outputs, int inputs) {
  constexpr int kGroup = GroupedMatrix::kGroup;
  constexpr int kStepInputs = 4 / sizeof(Number);
  require(outputs >= 1 && outputs < INT_MAX / 2, "outputs", "is out of range");
  require(inputs >= 1 && inputs <= GroupedWeights::kMostInputs, "inputs", "is out of range");
  require(values.size() > 0, "values", "is empty");
  const int groups = round_up(outputs, kGroup) / kGroup;
  const int steps = round_up(inputs, kStepInputs) / kStepInputs;
  return data<const Number>(values, "values", {kAnySize, groups, steps, kGroup, kStepInputs});
}

std::unique_ptr<Int8Weights> make_int8(const py::array& values, const py::array& scales,
                                       int outputs, int inputs) {
  const auto* numbers = grouped_values<std::int8_t>(values, outputs, inputs);
  const int count = extent(values, 0);
  const float* factors = data<const float>(scales, "scales", {count, outputs});
  return std::make_unique<Int8Weights>(numbers, factors, count, outputs, inputs);
}

std::unique_ptr<Bfloat16Weights> make_bfloat16(const py::array& values, int outputs, int inputs) {
  const auto* numbers = grouped_values<std::uint16_t>(values, outputs, inputs);
  return std::make_unique<Bfloat16Weights>(numbers, extent(values, 0), outputs, inputs);
}

const char* precision_name(const Linear& linear) {
  constexpr const char* kNames[] = {"float32", "bfloat16", "int8"};
  return kNames[static_cast<int>(linear.precision())];
}

std::unique_ptr<LookupTable> make_table(const py::array& values, bool unit_rows) {
  float* floats = parameter_values(values, {kAnySize, kAnySize});
  return std::make_unique<LookupTable>(floats, values.writeable(), extent(values, 0),
                                       extent(values, 1), unit_rows);
}

std::unique_ptr<Transforms> make_transforms(const py::array& places, const py::array& factors,
                                            int outputs) {
  require(outputs >= 1 && outputs <= Transform::kMostOutputs, "outputs", "is out of range");
  Indices targets = indices(places, "places", {kAnySize, kAnySize}, outputs);
  require(!targets.empty(), "places", "is empty");
  const int count = extent(places, 0), inputs = extent(places, 1);
  const float* scales = data<const float>(factors, "factors", {count, inputs});
  Indices taken_by(outputs, -1);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const int matrix = static_cast<int>(i / inputs);
    require(std::exchange(taken_by[targets[i]], matrix) != matrix, "places", "must be distinct");
  }
  return std::make_unique<Transforms>(targets, std::vector<float>(scales, scales + targets.size()),
                                      count, outputs, inputs);
}

std::unique_ptr<Corrected> make_corrected(const Transforms& base, const Weights& up,
                                          const Weights& down) {
  require(up.count() == base.count() && down.count() == base.count() &&
              up.outputs() == base.inputs() && down.inputs() == base.outputs() &&
              up.inputs() == down.outputs(),
          "up and down", "do not fit the base");
  require(up.inputs() <= Corrected::kMostRank, "the rank", "is too high");
  return std::make_unique<Corrected>(base, up, down);
}

}  // namespace

void bind_parameters(py::module_& module) {
  py::class_<Linear>(module, "Linear")
      .def_property_readonly("count", by_reference(&Linear::count))
      .def_property_readonly("outputs", by_reference(&Linear::outputs))
      .def_property_readonly("inputs", by_reference(&Linear::inputs))
      .def_property_readonly("precision", &precision_name);
  py::class_<Int8Weights, Linear>(module, "Int8Weights")
      .def(py::init(&make_int8), py::keep_alive<1, 2>(), "values"_a, "scales"_a, "outputs"_a,
           "inputs"_a);
  py::class_<Bfloat16Weights, Linear>(module, "Bfloat16Weights")
      .def(py::init(&make_bfloat16), py::keep_alive<1, 2>(), "values"_a, "outputs"_a, "inputs"_a);
  py::class_<Transforms, Linear>(module, "Transforms").def(py::init(&make_transforms));
  py::class_<Corrected, Linear>(module, "Corrected")
      .def(py::init(&make_corrected), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>())
      .def_property_readonly("rank", [](const Corrected& self) { return self.up.inputs(); });
  py::class_<Weights, Linear>(module, "Weights")
      .def(py::init(&make_weights), py::keep_alive<1, 2>(), "values"_a, py::kw_only(),
           "scale"_a = 1.0f, "room"_a = Weights::kRoom)
      .def("round_products", &round_products, "rounds"_a);

  py::class_<LookupTable>(module, "LookupTable")
      .def(py::init(&make_table), py::keep_alive<1, 2>(), "values"_a, py::kw_only(),
           "unit_rows"_a = false)
      .def_property_readonly("count", by_reference(&LookupTable::count))
      .def_property_readonly("width", by_reference(&LookupTable::width))
      .def_property_readonly("unit_rows", by_reference(&LookupTable::unit_rows));
}

}  // namespace pytreerae::bindings
