#include "parsing.h"

#include "parsing/network.h"
#include "search/spanning_tree.h"

namespace pytreerae::bindings {
namespace {

// It points into itself, so it stays where it is made.
struct CheckedArcs : Arcs {
  CheckedArcs(const py::array& dependent_array, const py::array& head_array,
              const py::array& distance_array, const py::array& start_array, int row_width,
              int most_distance) {
    require(most_distance >= 0 && most_distance < INT_MAX / 8, "reach", "is out of range");
    width = row_width;
    reach = most_distance;
    dependents = input_rows(dependent_array, "dependents", kAnySize, width);
    heads = input_rows(head_array, "heads", dependents.count, width);
    distances = input_rows(distance_array, "distances", dependents.count, 2 * reach + 1);
    sentences = extent(start_array, 0) - 1;
    require(sentences >= 0, "starts", "is empty");
    checked_starts = run_starts(start_array, "starts", sentences, dependents.count, 1);
    starts = checked_starts.data();
  }
  CheckedArcs(const CheckedArcs&) = delete;

  Indices checked_starts;
};

py::array_t<float> checked_arc_loss(const py::array& dependents, const py::array& heads,
                                    const py::array& distances, const py::array& starts, int width,
                                    int reach, const py::array& gold, const py::array& ddependents,
                                    const py::array& dheads, const py::array& ddistances) {
  const CheckedArcs arcs(dependents, heads, distances, starts, width, reach);
  const int size = arcs.dependents.count;
  const Indices rows = indices(gold, "gold", {size}, size);
  for (int s = 0; s < arcs.sentences; ++s) {
    for (int d = arcs.starts[s]; d < arcs.starts[s + 1]; ++d) {
      require(rows[d] >= arcs.starts[s] && rows[d] < arcs.starts[s + 1], "gold",
              "has a head outside its sentence");
    }
  }
  const Rows of_dependents = output_rows(ddependents, "ddependents", size, width);
  const Rows of_heads = output_rows(dheads, "dheads", size, width);
  const Rows of_distances = output_rows(ddistances, "ddistances", size, 2 * reach + 1);
  py::array_t<float> losses(size);
  float* out = losses.mutable_data();
  {
    const Unlocked unlocked;
    arc_loss(arcs, rows.data(), out, of_dependents, of_heads, of_distances);
  }
  return losses;
}

py::array_t<int> checked_best_trees(const py::array& dependents, const py::array& heads,
                                    const py::array& distances, const py::array& starts, int width,
                                    int reach) {
  const CheckedArcs arcs(dependents, heads, distances, starts, width, reach);
  py::array_t<int> best(arcs.dependents.count);
  int* out = best.mutable_data();
  {
    const Unlocked unlocked;
    best_trees(arcs, out);
  }
  return best;
}

// A layer is a tuple of its weights, its biases, and for an LSTM, its recurrent weights.
parsing::AffineLayer checked_layer(const py::tuple& layer, const char* name, int count,
                                   int inputs) {
  const Linear& weights = layer[0].cast<const Linear&>();
  const LookupTable& biases = layer[1].cast<const LookupTable&>();
  require(weights.count() == count && (inputs == kAnySize || weights.inputs() == inputs) &&
              biases.count() == count && biases.width() == weights.outputs(),
          name, "has the wrong shape");
  return {&weights, &biases};
}

std::vector<parsing::TwoWayLstm> checked_lstms(const py::tuple& layers, int inputs) {
  std::vector<parsing::TwoWayLstm> lstms;
  for (const py::handle item : layers) {
    require(py::isinstance<py::tuple>(item) && py::len(item) == 3, "an LSTM", "needs three parts");
    const auto layer = py::reinterpret_borrow<py::tuple>(item);
    const Linear& recurrent = layer[2].cast<const Linear&>();
    lstms.push_back({checked_layer(layer, "an LSTM", 2, inputs), &recurrent});
    const int hidden = lstms[0].recurrent->inputs();
    require_shape(recurrent, "an LSTM", 2, 3 * hidden, hidden);
    require(lstms.back().input.weights->outputs() == 3 * hidden, "an LSTM", "has the wrong shape");
    inputs = 2 * hidden;
  }
  require(!lstms.empty(), "lstms", "is empty");
  return lstms;
}

// Only tuples hold the layers, so nothing can free one while the GIL is released.
parsing::ParserNetwork checked_network(const py::array& given, const LookupTable& trained,
                                       const LookupTable& spelling, const py::tuple& lstms,
                                       const py::tuple& outputs) {
  parsing::ParserNetwork network{};
  network.given = stored_table(given, "given");
  network.trained = &trained;
  network.spelling = &spelling;
  require(trained.width() == network.given.width, "trained", "has the wrong shape");
  network.lstms = checked_lstms(lstms, trained.width() + spelling.width());

  require(outputs.size() == 4, "outputs", "needs four layers");
  const auto output = [&](int index, const char* name, int inputs) {
    const py::object layer = outputs[index];
    require(py::isinstance<py::tuple>(layer) && py::len(layer) == 2, name, "needs two parts");
    return checked_layer(py::reinterpret_borrow<py::tuple>(layer), name, 1, inputs);
  };
  network.views = output(0, "views", 2 * network.lstms[0].recurrent->inputs());
  network.tags = output(1, "tags", kAnySize);
  network.arcs = output(2, "arcs", kAnySize);
  network.relations = output(3, "relations", kAnySize);

  const Linear& arcs = *network.arcs.weights;
  const Linear& relations = *network.relations.weights;
  const int distances = arcs.outputs() - arcs.inputs();
  require(distances > 0 && distances % 2 == 1, "arcs", "has the wrong shape");
  require(relations.inputs() % 3 == 0 && relations.outputs() > 1, "relations",
          "has the wrong shape");
  const int views = network.tags.weights->inputs() + 2 * arcs.inputs() + relations.inputs() / 3 * 2;
  require(network.views.weights->outputs() == views, "views", "has the wrong shape");
  return network;
}

py::array_t<int> checked_parse_sentences(const py::array& given, const LookupTable& trained,
                                         const LookupTable& spelling, const py::tuple& lstms,
                                         const py::tuple& outputs, const py::array& word_array,
                                         const py::array& feature_array,
                                         const py::array& form_array,
                                         const py::array& start_array) {
  const parsing::ParserNetwork network = checked_network(given, trained, spelling, lstms, outputs);
  const Indices words = indices(word_array, "words", {kAnySize}, INT_MAX);
  const int form_count = extent(word_array, 0);
  const Indices features =
      indices(feature_array, "features", {form_count, kAnySize}, spelling.count());
  const Indices forms = indices(form_array, "forms", {kAnySize}, form_count);
  const int size = extent(form_array, 0);
  const int count = extent(start_array, 0) - 1;
  require(count >= 0, "starts", "is empty");
  const Indices starts = run_starts(start_array, "starts", count, size, 0);
  parsing::Sentences sentences{};
  sentences.starts = starts.data();
  sentences.count = count;
  sentences.forms = forms.data();
  sentences.words = words.data();
  sentences.features = features.data();
  sentences.form_count = form_count;
  sentences.feature_count = extent(feature_array, 1);

  py::array_t<int> parses({3, size});
  int* out = parses.mutable_data();
  {
    const Unlocked unlocked;
    parsing::parse_sentences(network, sentences, {out, out + size, out + 2 * size});
  }
  return parses;
}

}  // namespace

void bind_parsing(py::module_& module) {
  bind_tokenizer(module);
  bind_lexicon(module);
  module.def("parse_sentences", &checked_parse_sentences);
  module.def("arc_loss", &checked_arc_loss);
  module.def("best_trees", &checked_best_trees);
}

}  // namespace pytreerae::bindings
