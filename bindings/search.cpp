#include "border.h"
#include "search/nearest.h"

namespace pytreerae::bindings {
namespace {

int table_width(const py::array& table) {
  const int width = extent(table, 1);
  require(width > 0, "table", "has no columns");
  return width;
}

py::tuple checked_top_k(const py::array& queries, const py::array& table, const MaybeArray& biases,
                        int k) {
  const int width = table_width(table);
  const Rows rows = plain_rows(table, "table", kAnySize, width);
  const Rows query_rows = plain_rows(queries, "queries", kAnySize, width);
  const float* row_biases = biases ? data<const float>(*biases, "biases", {rows.count}) : nullptr;
  require(k >= 1 && k <= rows.count, "k", "must be from 1 to the number of rows");
  py::array_t<int> ids({query_rows.count, k});
  py::array_t<float> scores({query_rows.count, k});
  int* id_data = ids.mutable_data();
  float* score_data = scores.mutable_data();
  {
    const Unlocked unlocked;
    top_k(query_rows, rows, row_biases, k, id_data, score_data);
  }
  return py::make_tuple(ids, scores);
}

}  // namespace

void bind_search(py::module_& module) {
  module.def("top_k", &checked_top_k, "queries"_a, "table"_a, "biases"_a, "k"_a);
}

}  // namespace pytreerae::bindings
