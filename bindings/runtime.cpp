#include "border.h"
#include "runtime/isa.h"
#include "runtime/thread_pool.h"

namespace pytreerae::bindings {

void bind_runtime(py::module_& module) {
  module.def("padded", [](int width) { return padded(checked_width(width)); }, "width"_a);
  module.def("supported_isas", &supported_isas);
  module.def("active_isa", [] { return isa_name(active_isa()); });
  module.def("active_features", &active_features);
  module.def("bfloat16_is_fast", &bfloat16_is_fast);
  module.def("thread_count", &thread_count);
  module.def("set_thread_count", &set_thread_count, "count"_a);
  module.def("parallel_seconds", &parallel_seconds);
}

}  // namespace pytreerae::bindings
