#include "border.h"
#include "search/nearest.h"
#include "search/shortlist.h"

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

py::tuple checked_weigh_shortlists(const py::array& queries, const py::array& table,
                                   const py::array& biases, const py::array& ids,
                                   float unsearched_mass, const py::array& open) {
  const int width = table_width(table);
  const Rows rows = plain_rows(table, "table", kAnySize, width);
  const Rows query_rows = plain_rows(queries, "queries", kAnySize, width);
  const int count = query_rows.count;
  const float* row_biases = data<const float>(biases, "biases", {rows.count});
  const Indices candidates = indices(ids, "ids", {count, kAnySize}, rows.count);
  const auto* flags =
      reinterpret_cast<const unsigned char*>(data<const bool>(open, "open", {count}));
  const Shortlists lists{candidates.data(), extent(ids, 1), unsearched_mass, flags};
  require(lists.width > 0, "ids", "has no columns");
  py::array_t<float> means({count, width});
  py::array_t<int> best(count);
  py::array_t<bool> doubtful(count);
  const Rows mean_rows{means.mutable_data(), count, width};
  int* best_data = best.mutable_data();
  bool* doubtful_data = doubtful.mutable_data();
  {
    const Unlocked unlocked;
    weigh_shortlists(query_rows, rows, row_biases, lists, mean_rows, best_data, doubtful_data);
  }
  return py::make_tuple(means, best, doubtful);
}

}  // namespace

void bind_search(py::module_& module) {
  module.def("top_k", &checked_top_k, "queries"_a, "table"_a, "biases"_a, "k"_a);
  module.def("weigh_shortlists", &checked_weigh_shortlists, "queries"_a, "table"_a, "biases"_a,
             "ids"_a, "unsearched_mass"_a, "open"_a);
}

}  // namespace pytreerae::bindings
