#include "search/writing.h"

#include "border.h"
#include "runtime/thread_pool.h"
#include "search/pursuit.h"

namespace pytreerae::bindings {
namespace {

constexpr int kMostChoices = 4096;  // of any count that a search is given

int checked_count(int count, const char* name) {
  require(count >= 1 && count <= kMostChoices, name, "is out of range");
  return count;
}

py::tuple checked_pursue(const py::array& vectors, const py::array& table, int rounds, int new_rows,
                         int most_rows, float least_amount) {
  const int width = checked_width(extent(table, 1));
  const Rows rows = plain_rows(table, "table", kAnySize, width);
  const Rows wanted = plain_rows(vectors, "vectors", kAnySize, width);
  require(new_rows >= 1 && new_rows <= rows.count, "new_rows",
          "must be from 1 to the number of rows");
  const Pursuit pursuit{checked_count(rounds, "rounds"), new_rows,
                        checked_count(most_rows, "most_rows"), least_amount};
  py::array_t<int> ids({wanted.count, most_rows});
  py::array_t<float> amounts({wanted.count, most_rows});
  int* id_data = ids.mutable_data();
  float* amount_data = amounts.mutable_data();
  {
    const Unlocked unlocked;
    pursue(wanted, rows, pursuit, id_data, amount_data);
  }
  return py::make_tuple(ids, amounts);
}

py::list checked_write(const Weights& in, const Weights& recurrence, const Weights& query,
                       const Weights& hidden, const Weights& copy, const Weights& out,
                       const LookupTable& in_bias, const LookupTable& out_bias,
                       const py::array& inputs, const py::array& additions, int common,
                       float unused_weight, const py::array& bags, const py::array& starts,
                       const py::array& words, const py::array& columns, const py::array& keys,
                       int width, int most_words, int results, float nearness, float slack,
                       float reach) {
  const int state = query.inputs(), size = query.outputs(), count = extent(words, 0);
  require_shape(in, "in", 1, 3 * state, 2 * size);
  require_shape(recurrence, "recurrence", 1, 3 * state, state);
  require_shape(hidden, "hidden", 1, size, state + size);
  require_shape(copy, "copy", 1, size, state + size);
  require_shape(out, "out", 1, out_bias.width(), size);
  require(in_bias.width() == in.outputs(), "in_bias", "does not fit the weights");
  const Rows x = input_rows(inputs, "inputs", kAnySize, size);
  const Rows added =
      plain_rows(additions, "additions", x.count, checked_width(extent(additions, 1)));
  require(common >= 2 && common <= std::min(x.count, out.outputs()), "common", "is out of range");
  const Rows targets = plain_rows(bags, "bags", kAnySize, added.stride);
  const Indices firsts = run_starts(starts, "starts", targets.count, count, 1);
  const Indices ids = indices(words, "words", {count}, x.count);
  const Indices places = indices(columns, "columns", {count}, out.outputs());
  const Rows key_rows = input_rows(keys, "keys", py::ssize_t{kUses} * count, size);
  const Writer writer{in,      recurrence, query, hidden, copy,   out,
                      in_bias, out_bias,   x,     added,  common, unused_weight};
  const Beam beam{checked_count(width, "width"),
                  checked_count(most_words, "most_words"),
                  checked_count(results, "results"),
                  nearness,
                  slack,
                  reach};
  std::vector<std::vector<Written>> found(targets.count);
  {
    const Unlocked unlocked;
    parallel_for(targets.count, [&](int i) {
      const int first = firsts[i], length = firsts[i + 1] - first;
      const Rows prompt_keys{key_rows[kUses * first], kUses * length, key_rows.stride};
      found[i] =
          write(writer, {&ids[first], &places[first], length, prompt_keys, targets[i]}, beam);
    });
  }
  py::list lists;
  for (const std::vector<Written>& sentences : found) {
    py::list list;
    for (const Written& s : sentences)
      list.append(py::make_tuple(s.words, s.log_probability, s.cosine));
    lists.append(list);
  }
  return lists;
}

}  // namespace

void bind_writing(py::module_& module) {
  module.def("pursue", &checked_pursue);
  module.def("write", &checked_write);
}

}  // namespace pytreerae::bindings
