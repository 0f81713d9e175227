#include "border.h"

namespace pytreerae::bindings {

void bind_runtime(py::module_& module);
void bind_parameters(py::module_& module);
void bind_gradients(py::module_& module);
void bind_optimiser(py::module_& module);
void bind_sharded(py::module_& module);
void bind_dense(py::module_& module);
void bind_search(py::module_& module);
void bind_tree(py::module_& module);
void bind_sequence(py::module_& module);
void bind_parsing(py::module_& module);
void bind_coding(py::module_& module);
void bind_writing(py::module_& module);
void bind_refinement(py::module_& module);
void bind_translation(py::module_& module);
void bind_transformer(py::module_& module);
void bind_subwords(py::module_& module);

}  // namespace pytreerae::bindings

PYBIND11_MODULE(_core, module) {
  using namespace pytreerae::bindings;
  module.doc() = "The native core of pytreerae. Private: see _core.pyi.";
  bind_runtime(module);
  bind_parameters(module);
  bind_gradients(module);
  bind_optimiser(module);
  bind_sharded(module);
  bind_dense(module);
  bind_search(module);
  bind_tree(module);
  bind_sequence(module);
  bind_parsing(module);
  bind_coding(module);
  bind_writing(module);
  bind_refinement(module);
  bind_translation(module);
  bind_transformer(module);
  bind_subwords(module);
}
