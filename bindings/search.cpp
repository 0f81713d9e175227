#include "border.h"
#include "search/cosines.h"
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

StoredRows stored_rows(const py::array& array, const char* name, int width) {
  const std::initializer_list<py::ssize_t> shape{kAnySize, width};
  const int count = extent(array, 0);
  if (array.dtype().equal(py::dtype("e"))) {
    const auto* bits = data<const std::uint16_t>(py::array(array).view("H"), name, shape);
    return {bits, StoredNumber::float16, count, width};
  }
  if (array.dtype().equal(py::dtype("b"))) {
    return {data<const std::int8_t>(array, name, shape), StoredNumber::int8, count, width};
  }
  return {data<const float>(array, name, shape), StoredNumber::float32, count, width};
}

int checked_keep_nearest(const py::array& queries, const py::array& table, std::int64_t first_row,
                         const py::array& rows, const py::array& scores) {
  const int width = table_width(table);
  const StoredRows table_rows = stored_rows(table, "table", width);
  const StoredRows query_rows = stored_rows(queries, "queries", width);
  require(first_row >= 0 && first_row < INT64_MAX / 2, "first_row", "is out of range");
  const int k = extent(rows, 1);
  require(k >= 1, "rows", "has no columns");
  const BestRows best{data<std::int64_t>(rows, "rows", {query_rows.count(), k}),
                      data<float>(scores, "scores", {query_rows.count(), k}), k};
  const Unlocked unlocked;
  return keep_nearest(query_rows, table_rows, first_row, best);
}

py::tuple checked_near_pairs(const py::array& firsts, const MaybeArray& seconds, float threshold) {
  const int width = table_width(firsts);
  const StoredRows first_rows = stored_rows(firsts, "firsts", width);
  const StoredRows second_rows = stored_rows(seconds.value_or(firsts), "seconds", width);
  std::vector<std::vector<NearRow>> lists;
  {
    const Unlocked unlocked;
    lists = near_rows(first_rows, second_rows, !seconds, threshold);
  }

  py::ssize_t count = 0;
  for (const auto& list : lists) count += static_cast<py::ssize_t>(list.size());
  py::array_t<int> first_places(count);
  py::array_t<int> second_places(count);
  py::array_t<float> cosines(count);
  int* next_first = first_places.mutable_data();
  int* next_second = second_places.mutable_data();
  float* next_cosine = cosines.mutable_data();
  for (int first = 0; first < first_rows.count(); ++first) {
    for (const NearRow& second : lists[first]) {
      *next_first++ = first;
      *next_second++ = second.row;
      *next_cosine++ = second.cosine;
    }
  }
  return py::make_tuple(first_places, second_places, cosines);
}

}  // namespace

void bind_search(py::module_& module) {
  module.def("top_k", &checked_top_k, "queries"_a, "table"_a, "biases"_a, "k"_a);
  module.def("keep_nearest", &checked_keep_nearest, "queries"_a, "table"_a, "first_row"_a, "rows"_a,
             "scores"_a);
  module.def("near_pairs", &checked_near_pairs, "firsts"_a, "seconds"_a, "threshold"_a);
}

}  // namespace pytreerae::bindings
