#include "border.h"
#include "forest/layout.h"
#include "operators/decomposition.h"
#include "operators/pooling.h"
#include "operators/synthesis.h"

namespace pytreerae::bindings {
namespace {

int check_decoder(const Forest& forest, const Linear& relations, const Linear& siblings,
                  const LookupTable& bias) {
  const int width = check_stack(relations, forest.matrix_count(), "relations");
  require(check_stack(siblings, forest.sibling_matrix_count(), "siblings") == width, "siblings",
          "does not fit the relations");
  require(bias.width() == width, "bias", "does not fit the relations");
  return width;
}

void assign(Forest& forest, const py::array& heads, const py::array& matrices,
            const py::array& siblings, const py::array& sibling_matrices) {
  const int size = extent(heads, 0);
  const int* head_data = data<const int>(heads, "heads", {size});
  const int* matrix_data = data<const int>(matrices, "matrices", {size});
  const int* sibling_data = data<const int>(siblings, "siblings", {size});
  const int* link_data = data<const int>(sibling_matrices, "sibling_matrices", {size});
  const Unlocked unlocked;
  forest.assign(head_data, matrix_data, sibling_data, link_data, size);
}

void checked_lay_out(const py::array& offsets, const py::array& corpus_heads,
                     const py::array& corpus_relations, const py::array& relation_rows,
                     const py::array& slots, const py::array& spares, const py::array& sentences,
                     const py::array& starts, const py::array& positions, const py::array& heads,
                     const py::array& matrices, const py::array& siblings, const py::array& places,
                     const py::array& weights, const py::array& roots) {
  const py::ssize_t words = corpus_heads.size();
  const auto* bounds = data<const std::int64_t>(offsets, "offsets", {kAnySize});
  const CorpusView corpus{data<const std::uint16_t>(corpus_heads, "corpus_heads", {words}),
                          data<const std::uint16_t>(corpus_relations, "corpus_relations", {words})};
  require(slots.size() > 0 && spares.size() > 0, "slots or spares", "is empty");
  const Indices rows = indices(relation_rows, "relation_rows", {kAnySize}, extent(slots, 0));
  const SlotTable table{rows.data(),
                        extent(relation_rows, 0),
                        data<const int>(slots, "slots", {kAnySize, 2, kAnySize}),
                        extent(slots, 0),
                        extent(slots, 2),
                        data<const int>(spares, "spares", {2, kAnySize}),
                        extent(spares, 1)};

  const int count = extent(sentences, 0), size = extent(positions, 0);
  const auto* chosen = data<const std::int64_t>(sentences, "sentences", {count});
  const Indices first_nodes = indices(starts, "starts", {count + 1}, size + 1);
  require(first_nodes[0] == 0 && first_nodes[count] == size, "starts", "must cover the nodes");
  std::vector<std::int64_t> first_words(count);
  for (int i = 0; i < count; ++i) {
    require(chosen[i] >= 0 && chosen[i] < offsets.size() - 1, "a sentence", "is out of range");
    const std::int64_t begin = bounds[chosen[i]], end = bounds[chosen[i] + 1];
    require(0 <= begin && begin <= end && end <= words, "an offset", "is out of range");
    require(end - begin == first_nodes[i + 1] - first_nodes[i], "starts", "must match the lengths");
    first_words[i] = begin;
  }

  const NodeArrays nodes{data<std::int64_t>(positions, "positions", {size}),
                         data<int>(heads, "heads", {size}),
                         data<int>(matrices, "matrices", {size}),
                         data<int>(siblings, "siblings", {size}),
                         data<int>(places, "places", {size}),
                         data<float>(weights, "weights", {size})};
  int* root_data = data<int>(roots, "roots", {count});
  const Unlocked unlocked;
  lay_out(corpus, table, first_words.data(), first_nodes.data(), count, nodes, root_data);
}

void checked_synthesize(Forest& forest, const Linear& relations, const py::array& h,
                        const py::array& messages) {
  const int width = check_stack(relations, forest.matrix_count(), "relations");
  const Rows states = output_rows(h, "h", forest.size(), width);
  const Rows scratch = output_rows(messages, "messages", forest.size(), width);
  const Unlocked unlocked;
  synthesize(forest, relations, states, scratch);
}

void checked_synthesize_backward(Forest& forest, const Linear& relations, const py::array& h,
                                 const py::array& seeds, const MaybeArray& seed_rows,
                                 const py::array& da, HeldGradients* held) {
  const int width = check_stack(relations, forest.matrix_count(), "relations");
  const Rows states = input_rows(h, "h", forest.size(), width);
  const Rows outer = input_rows(seeds, "seeds", seed_rows ? kAnySize : forest.size(), width);
  const Indices outer_rows =
      seed_rows ? indices(*seed_rows, "seed_rows", {forest.tree_count()}, outer.count) : Indices();
  const Rows deltas = output_rows(da, "da", forest.size(), width);
  if (held) held->hold({h, da});
  const Unlocked unlocked;
  synthesize_backward(forest, relations, states, outer, seed_rows ? outer_rows.data() : nullptr,
                      deltas, held ? &held->gradients() : nullptr);
}

void checked_decompose(Forest& forest, const Linear& relations, const Linear& siblings,
                       const LookupTable& bias, const py::array& tops, const py::array& top_rows,
                       const py::array& u) {
  const int width = check_decoder(forest, relations, siblings, bias);
  const Rows vectors = input_rows(tops, "tops", kAnySize, width);
  const Indices rows = indices(top_rows, "top_rows", {forest.tree_count()}, vectors.count);
  const Rows states = output_rows(u, "u", forest.size(), width);
  const Unlocked unlocked;
  decompose(forest, relations, siblings, bias, vectors, rows.data(), states);
}

void checked_decompose_backward(Forest& forest, const Linear& relations, const Linear& siblings,
                                const LookupTable& bias, const py::array& u, const py::array& du,
                                const py::array& messages, const py::array& sibling_messages,
                                HeldGradients& held) {
  const int width = check_decoder(forest, relations, siblings, bias), size = forest.size();
  const Rows states = input_rows(u, "u", size, width);
  const Rows deltas = output_rows(du, "du", size, width);
  const Rows scratch = output_rows(messages, "messages", size, width);
  const Rows sibling_scratch = output_rows(sibling_messages, "sibling_messages", size, width);
  held.hold({u, du});
  const Unlocked unlocked;
  decompose_backward(forest, relations, siblings, bias, states, deltas, scratch, sibling_scratch,
                     held.gradients());
}

void checked_record_correction(const Forest& forest, const Corrected& relations, const py::array& u,
                               const py::array& du, const py::array& narrow,
                               const py::array& dnarrow, HeldGradients& held) {
  const int width = check_stack(relations, forest.matrix_count(), "relations");
  const int size = forest.size(), rank = relations.down.outputs();
  const Rows states = input_rows(u, "u", size, width), deltas = input_rows(du, "du", size, width);
  const Rows scratch = output_rows(narrow, "narrow", size, rank);
  const Rows delta_scratch = output_rows(dnarrow, "dnarrow", size, rank);
  held.hold({u, du, narrow, dnarrow});
  const Unlocked unlocked;
  record_correction(forest, relations, states, deltas, scratch, delta_scratch, held.gradients());
}

py::array_t<float> checked_pool_distances(const py::array& nodes, const py::array& starts,
                                          const py::array& pairs, int size) {
  const int width = extent(nodes, 1), trees = extent(starts, 0) - 1;
  const Rows rows = plain_rows(nodes, "nodes", kAnySize, width);
  const Indices bounds = indices(starts, "starts", {kAnySize}, rows.count + 1);
  const Indices chosen = indices(pairs, "pairs", {kAnySize, 2}, trees);
  for (const int tree : chosen)
    require(bounds[tree] < bounds[tree + 1], "pairs", "holds an empty tree");
  require(size > 0 && size <= 1024, "size", "is out of range");
  py::array_t<float> grids({extent(pairs, 0), size * size});
  const Rows out{grids.mutable_data(), extent(pairs, 0), size * size};
  {
    const Unlocked unlocked;
    pool_distances(rows, width, bounds.data(), chosen.data(), size, out);
  }
  return grids;
}

}  // namespace

void bind_tree(py::module_& module) {
  module.def("pool_distances", &checked_pool_distances, "nodes"_a, "starts"_a, "pairs"_a, "size"_a);
  py::class_<Forest>(module, "Forest")
      .def(py::init<>())
      .def("assign", &assign, "heads"_a, "matrices"_a, "siblings"_a, "sibling_matrices"_a)
      .def("__len__", by_reference(&Forest::size));

  module.def("lay_out", &checked_lay_out, "offsets"_a, "corpus_heads"_a, "corpus_relations"_a,
             "relation_rows"_a, "slots"_a, "spares"_a, "sentences"_a, "starts"_a, "positions"_a,
             "heads"_a, "matrices"_a, "siblings"_a, "places"_a, "weights"_a, "roots"_a);
  module.def("synthesize", &checked_synthesize, "forest"_a, "relations"_a, "h"_a, "messages"_a);
  module.def("synthesize_backward", &checked_synthesize_backward, "forest"_a, "relations"_a, "h"_a,
             "seeds"_a, "seed_rows"_a, "da"_a, "gradients"_a);
  module.def("decompose", &checked_decompose, "forest"_a, "relations"_a, "siblings"_a, "bias"_a,
             "tops"_a, "top_rows"_a, "u"_a);
  module.def("decompose_backward", &checked_decompose_backward, "forest"_a, "relations"_a,
             "siblings"_a, "bias"_a, "u"_a, "du"_a, "messages"_a, "sibling_messages"_a,
             "gradients"_a);
  module.def("record_correction", &checked_record_correction);
}

}  // namespace pytreerae::bindings
