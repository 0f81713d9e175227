// Checks on what Python hands to the core, which trusts its arguments.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "optimiser/gradients.h"
#include "weights/stored_table.h"

namespace pytreerae::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

using MaybeArray = std::optional<py::array>;
using Indices = std::vector<int>;
using Unlocked = py::gil_scoped_release;

constexpr py::ssize_t kAnySize = -1;

inline void require(bool condition, const char* name, const char* problem) {
  if (!condition) throw py::value_error(std::string(name) + " " + problem);
}

// The data of a C-contiguous array of the given shape. Arrays are never converted.
// A non-const T asks for a writable array.
template <class T, class Shape = std::initializer_list<py::ssize_t>>
T* data(const py::array& array, const char* name, const Shape& shape) {
  using Value = std::remove_const_t<T>;
  require(py::isinstance<py::array_t<Value, py::array::c_style>>(array), name,
          "has the wrong dtype or is not contiguous");
  require(array.ndim() == static_cast<py::ssize_t>(shape.size()), name, "has the wrong rank");
  int axis = 0;
  for (const py::ssize_t size : shape) {
    require(size == kAnySize || array.shape(axis) == size, name, "has the wrong shape");
    ++axis;
  }
  require(array.size() == 0 || reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T) == 0,
          name, "is not aligned");
  require(std::is_const_v<T> || array.writeable(), name, "is read-only");
  return static_cast<T*>(const_cast<void*>(array.data()));
}

inline int extent(const py::array& array, int axis) {
  require(axis < array.ndim(), "an array", "has the wrong rank");
  require(array.shape(axis) < INT_MAX / 2, "an array", "is too large");
  return static_cast<int>(array.shape(axis));
}

// Rows that the core only reads, each of exactly `stride` floats.
inline Rows plain_rows(const py::array& array, const char* name, py::ssize_t count, int stride) {
  const float* values = data<const float>(array, name, {count, stride});
  return {const_cast<float*>(values), extent(array, 0), stride};
}

inline StoredTable stored_table(const py::array& array, const char* name) {
  require(array.ndim() == 2 && array.size() > 0, name, "must be a matrix that is not empty");
  const int count = extent(array, 0), width = extent(array, 1);
  const std::initializer_list<py::ssize_t> shape{count, width};
  if (!array.dtype().equal(py::dtype("e"))) {
    return {data<const float>(array, name, shape), nullptr, count, width};
  }
  return {nullptr, data<const std::uint16_t>(py::array(array).view("H"), name, shape), count,
          width};
}

inline int checked_width(int width) {
  require(width > 0 && width < INT_MAX / 2, "width", "is out of range");
  return width;
}

// Rows of `width` floats and their padding.
inline Rows input_rows(const py::array& array, const char* name, py::ssize_t count, int width) {
  return plain_rows(array, name, count, padded(checked_width(width)));
}

inline Rows output_rows(const MaybeArray& array, const char* name, py::ssize_t count, int width) {
  if (!array) return {};
  require(array->writeable(), name, "is read-only");
  return input_rows(*array, name, count, width);
}

// Indices from `lowest` up to, but not including, `bound`. They are copied, or an output that
// shares their memory could change them after the check.
inline Indices indices(const py::array& array, const char* name,
                       std::initializer_list<py::ssize_t> shape, int bound, int lowest = 0) {
  const int* first = data<const int>(array, name, shape);
  Indices values(first, first + array.size());
  int outside = 0;
  for (const int value : values) outside |= (value < lowest) | (value >= bound);
  require(!outside, name, "holds an index out of range");
  return values;
}

// Where each of `count` runs starts. Together they cover `total`, each with at least `least`.
inline Indices run_starts(const py::array& array, const char* name, int count, int total,
                          int least) {
  Indices starts = indices(array, name, {count + 1}, total + 1);
  bool fits = starts[0] == 0 && starts[count] == total;
  for (int i = 0; i < count; ++i) fits &= starts[i + 1] - starts[i] >= least;
  require(fits, name, "must rise from zero to the total");
  return starts;
}

inline void require_rule(float rate, float epsilon, float decay) {
  require(rate >= 0, "rate", "must be zero or more");
  require(epsilon > 0, "epsilon", "must be more than zero");
  require(decay >= 0 && decay <= 1, "decay", "must be from zero to one");
}

inline void require_shape(const Linear& matrices, const char* name, int least_count, int outputs,
                          int inputs) {
  require(matrices.count() >= least_count && matrices.outputs() == outputs &&
              matrices.inputs() == inputs,
          name, "has the wrong shape");
}

// Returns the width of a node's state.
inline int check_stack(const Linear& weights, int matrices_needed, const char* name) {
  require(weights.inputs() == weights.outputs(), name, "must be square");
  require(weights.count() >= matrices_needed, name, "has too few matrices for the forest");
  return weights.outputs();
}

// pybind11 would call a member function on the null that None gives. A reference refuses None.
template <class Class, class Result>
auto by_reference(Result (Class::*member)() const) {
  return [member](const Class& self) { return (self.*member)(); };
}

// Gradients, with a hold on the arrays that they point into.
struct HeldGradients {
  Gradients recorded;
  std::vector<py::object> rows;  // until the next update
  bool updating = false;

  // An update calls back into Python while other threads still read what was recorded.
  Gradients& gradients() {
    require(!updating, "the gradients", "are being applied");
    return recorded;
  }

  void hold(std::initializer_list<py::handle> arrays) {
    for (const py::handle array : arrays) rows.push_back(py::reinterpret_borrow<py::object>(array));
  }

  // Runs `work` without the GIL, and hands it a function that calls `meanwhile`.
  template <class Work>
  void apply(const std::optional<py::function>& meanwhile, const Work& work) {
    std::exception_ptr error;  // held back until the work is whole
    updating = true;
    try {
      const Unlocked unlocked;
      work([&] {
        if (!meanwhile) return;
        const py::gil_scoped_acquire locked;
        try {
          (*meanwhile)();
        } catch (const py::error_already_set&) {
          error = std::current_exception();
        }
      });
    } catch (...) {
      updating = false;
      throw;
    }
    updating = false;
    if (recorded.empty()) rows.clear();
    if (error) std::rethrow_exception(error);
  }
};

}  // namespace pytreerae::bindings
