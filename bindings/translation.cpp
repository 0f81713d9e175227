#include "search/translation.h"

#include "border.h"

namespace pytreerae::bindings {
namespace {

using LayerArguments = std::tuple<const Linear*, const Linear*, const LookupTable*, const Linear*>;

RecurrentLayer checked_layer(const LayerArguments& given, int size, bool attends) {
  const auto [recurrence, gates, gate_bias, query] = given;
  require(recurrence && !gates == !gate_bias && !query == !attends, "a layer", "lacks a part");
  require_shape(*recurrence, "recurrence", 1, gates ? 3 * size : size, size);
  if (gates) require_shape(*gates, "gates", 1, 3 * size, size);
  require(!gates || gate_bias->width() == 3 * size, "gate_bias", "does not fit the gates");
  if (query) require_shape(*query, "query", 1, size, size);
  return {recurrence, gates, gate_bias, query};
}

void check_choices(const WordChoices& output, int size) {
  require_shape(output.first, "first", 1, output.first_bias.width(), size);
  require(!output.second == !output.second_bias, "second and second_bias", "go together");
  const std::int64_t rare = output.words - output.frequent(), classes = output.shared();
  const int room = output.second ? output.second_bias->width() : 0;
  require(output.frequent() > 0 && rare <= classes * room &&
              (classes ? rare > (classes - 1) * room : rare == 0),
          "the output", "does not fit the words");
  if (!output.second) return;
  require_shape(*output.second, "second", 1, room, size);
  require(output.second_bias->count() == classes, "second_bias", "does not fit the classes");
}

py::list checked_translate(const LookupTable& inputs, const LookupTable* positions,
                           const std::vector<LayerArguments>& layers, const Linear& first,
                           const LookupTable& first_bias, const Weights* second,
                           const LookupTable* second_bias, const py::array& conditions,
                           const py::array& condition_starts, const MaybeArray& keys,
                           const MaybeArray& values, const MaybeArray& key_starts,
                           const MaybeArray& shortlists, const MaybeArray& shortlist_starts,
                           const py::array& shortest, const py::array& longest, int width) {
  const int size = inputs.width(), count = extent(shortest, 0);
  Translator model{inputs, positions, {}, {first, first_bias, second, second_bias, inputs.count()}};
  for (const auto& layer : layers) model.layers.push_back(checked_layer(layer, size, positions));
  check_choices(model.output, size);
  require(width >= 1 && width <= 4096, "width", "is out of range");

  TranslationContexts contexts{};
  contexts.count = count;
  contexts.conditions = input_rows(conditions, "conditions", kAnySize, size);
  const Indices condition_runs =
      run_starts(condition_starts, "condition_starts", count, contexts.conditions.count, 1);
  require(!positions == !keys && !keys == !values && !keys == !key_starts, "attention",
          "lacks a part");
  Indices key_runs, listed, list_runs;
  if (keys) {
    require(positions->width() == size, "positions", "does not fit the inputs");
    contexts.keys = input_rows(*keys, "keys", kAnySize, size);
    contexts.values = input_rows(*values, "values", contexts.keys.count, size);
    key_runs = run_starts(*key_starts, "key_starts", count, contexts.keys.count, 1);
  }
  require(!shortlists == !shortlist_starts, "shortlists and their starts", "go together");
  if (shortlists) {
    require(dynamic_cast<const Weights*>(&first) != nullptr, "first",
            "must be float32 for shortlists");
    listed = indices(*shortlists, "shortlists", {kAnySize}, first.outputs());
    list_runs = run_starts(*shortlist_starts, "shortlist_starts", count, extent(*shortlists, 0), 1);
    for (int i = 0; i < count; ++i) {
      const int *begin = &listed[list_runs[i]], *end = listed.data() + list_runs[i + 1];
      require(std::adjacent_find(begin, end, std::greater_equal<>()) == end &&
                  std::binary_search(begin, end, model.output.shared()),
              "a shortlist", "must ascend, and hold the end");
    }
    contexts.shortlists = listed.data();
  }
  constexpr int kMostWords = 1 << 16;
  const Indices least = indices(shortest, "shortest", {count}, kMostWords);
  const Indices most = indices(longest, "longest", {count}, kMostWords);
  contexts.condition_starts = condition_runs.data();
  contexts.key_starts = key_runs.data();
  contexts.shortlist_starts = list_runs.data();
  contexts.shortest = least.data();
  contexts.longest = most.data();

  std::vector<Translation> found;
  {
    const Unlocked unlocked;
    found = translate(model, contexts, width);
  }
  py::list result;
  for (const Translation& translation : found) {
    result.append(
        py::make_tuple(translation.context, translation.words, translation.log_probability));
  }
  return result;
}

}  // namespace

void bind_translation(py::module_& module) { module.def("translate", &checked_translate); }

}  // namespace pytreerae::bindings
