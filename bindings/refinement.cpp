#include "search/refinement.h"

#include <cmath>

#include "border.h"

namespace pytreerae::bindings {
namespace {

std::unique_ptr<WordIndex> make_index(const py::array& table, const py::array& priors) {
  const StoredTable stored = stored_table(table, "table");
  const float* biases = data<const float>(priors, "priors", {stored.count});
  const Unlocked unlocked;
  return std::make_unique<WordIndex>(stored, biases);
}

py::array_t<int> checked_nearest(const WordIndex& index, const py::array& queries) {
  const Rows rows = plain_rows(queries, "queries", kAnySize, index.table().width);
  py::array_t<int> result({rows.count, Shortlist::kSize});
  int* ids = result.mutable_data();
  {
    const Unlocked unlocked;
    parallel_ranges(rows.count, kTaskRows, [&](int begin, int end) {
      WordIndex::Search search(index);
      for (int i = begin; i < end; ++i) {
        Shortlist list;
        search.start(rows[i]);
        search.scan(0, index.table().count, -INFINITY, list);
        int* row_ids = ids + static_cast<std::size_t>(i) * Shortlist::kSize;
        std::fill(std::copy_n(list.ids, list.size, row_ids), row_ids + Shortlist::kSize, -1);
      }
    });
  }
  return result;
}

std::vector<float> padded_copy(const py::array& array, const char* name, int size) {
  const float* first = data<const float>(array, name, {size});
  std::vector<float> copy(first, first + size);
  copy.resize(round_up(size, kRowPadding));
  return copy;
}

struct HeldAutoencoder {
  Autoencoder model;
  float word_gain;
  std::vector<float> mark_gains;
};

std::unique_ptr<HeldAutoencoder> make_autoencoder(
    const WordIndex& words, const Linear& word_in, const Linear& relations_up,
    const Linear& relations_down, const Linear& siblings, const Linear& word_out,
    const Linear* mark_in, const Linear* mark_out, const py::array& up_bias,
    const py::array& down_bias, const py::array& word_bias, const py::array& mark_bias,
    const py::array& mark_gains, const py::array& slot_relations, const py::array& slot_offsets,
    bool linear_output, float sharpness, int common_words, float rare_mass, float word_gain) {
  const int hidden = check_stack(relations_up, 1, "relations_up"), slots = relations_up.count();
  const int size = words.table().width, marks = mark_in ? MarkColumns{slots}.width() : 0;
  require_shape(word_in, "word_in", 1, hidden, size);
  require_shape(relations_down, "relations_down", slots, hidden, hidden);
  require_shape(siblings, "siblings", 1, hidden, hidden);
  require_shape(word_out, "word_out", 1, size, hidden);
  require(!mark_in == !mark_out, "mark_in and mark_out", "go together");
  if (mark_in) {
    require_shape(*mark_in, "mark_in", 1, hidden, marks);
    require_shape(*mark_out, "mark_out", 1, marks, hidden);
  }
  require(common_words >= 1 && common_words <= words.table().count, "common_words",
          "is out of range");
  constexpr int kMost = 1 << 20;
  return std::make_unique<HeldAutoencoder>(HeldAutoencoder{
      {words, word_in, relations_up, relations_down, siblings, word_out, mark_in, mark_out,
       padded_copy(up_bias, "up_bias", hidden), padded_copy(down_bias, "down_bias", hidden),
       padded_copy(word_bias, "word_bias", size), padded_copy(mark_bias, "mark_bias", marks),
       indices(slot_relations, "slot_relations", {slots}, kMost),
       indices(slot_offsets, "slot_offsets", {slots}, kMost, -kMost), linear_output, sharpness,
       common_words, rare_mass},
      word_gain,
      padded_copy(mark_gains, "mark_gains", marks)});
}

// `trees` has the five rows of a `GivenTree`, for one sentence after another.
std::vector<GivenTree> checked_shapes(const Autoencoder& model, const Indices& trees,
                                      const Indices& starts) {
  const std::size_t total = trees.size() / 5;
  std::vector<GivenTree> shapes;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const auto row = [&](int number) { return trees.data() + number * total + starts[i]; };
    const GivenTree shape{row(0), row(1), row(2), row(3), row(4), starts[i + 1] - starts[i]};
    for (int n = 0; n < shape.size; ++n) {
      const int head = shape.heads[n], sibling = shape.siblings[n];
      const bool fits = head < shape.size && sibling < n && shape.slots[n] < model.marks().slots &&
                        (head < 0 || shape.slots[n] >= 0) &&
                        (sibling < 0 || shape.heads[sibling] == head) &&
                        shape.sibling_matrices[n] >= 0 &&
                        shape.sibling_matrices[n] < model.siblings.count() && shape.places[n] >= 0;
      require(fits, "trees", "holds an index out of range");
    }
    shapes.push_back(shape);
  }
  return shapes;
}

py::list checked_refine(const HeldAutoencoder& held, const py::array& vectors,
                        const MaybeArray& trees, const MaybeArray& starts, int steps,
                        bool any_scale, bool shortcuts) {
  const Autoencoder& model = held.model;
  const Rows rows = plain_rows(vectors, "vectors", kAnySize, model.hidden());
  require(steps >= 1, "steps", "must be at least 1");
  require(!trees == !starts, "trees and starts", "go together");
  require(trees || model.mark_in, "a model without marks", "needs trees");
  Indices nodes;
  std::vector<GivenTree> shapes;
  if (trees) {
    nodes = indices(*trees, "trees", {5, kAnySize}, INT_MAX, -1);
    shapes = checked_shapes(model, nodes,
                            run_starts(*starts, "starts", rows.count, extent(*trees, 1), 1));
  }
  const Refinement settings{steps, any_scale, shortcuts, held.word_gain, held.mark_gains.data()};
  std::vector<Reading> readings(rows.count);
  {
    const Unlocked unlocked;
    parallel_for(rows.count, [&](int i) {
      readings[i] = refine(model, settings, rows[i], trees ? &shapes[i] : nullptr);
    });
  }
  py::list result;
  for (const Reading& r : readings) {
    py::array_t<int> columns({py::ssize_t{5}, static_cast<py::ssize_t>(r.words.size())});
    int* next = columns.mutable_data();
    for (const auto* column : {&r.words, &r.heads, &r.slots, &r.cases, &r.glued}) {
      next = std::copy(column->begin(), column->end(), next);
    }
    result.append(py::make_tuple(columns, r.distance, r.scale));
  }
  return result;
}

}  // namespace

void bind_refinement(py::module_& module) {
  using py::keep_alive;
  py::class_<WordIndex>(module, "WordIndex")
      .def(py::init(&make_index), keep_alive<1, 2>())
      .def("nearest", &checked_nearest);
  py::class_<HeldAutoencoder>(module, "Autoencoder")
      .def(py::init(&make_autoencoder), keep_alive<1, 2>(), keep_alive<1, 3>(), keep_alive<1, 4>(),
           keep_alive<1, 5>(), keep_alive<1, 6>(), keep_alive<1, 7>(), keep_alive<1, 8>(),
           keep_alive<1, 9>())
      .def("refine", &checked_refine);
}

}  // namespace pytreerae::bindings
