#include "border.h"

namespace pytreerae::bindings {

void bind_transformer(py::module_&) {}

}  // namespace pytreerae::bindings
