#include "border.h"
#include "operators/attention.h"
#include "operators/lstm.h"
#include "operators/mixing.h"
#include "operators/recurrence.h"
#include "operators/softmax.h"

namespace pytreerae::bindings {
namespace {

struct CheckedMixture {
  Indices starts, sources, taps;
  const float* weights;
  const LookupTable* filters;

  Mixture view() const { return {starts.data(), sources.data(), weights, filters, taps.data()}; }
};

CheckedMixture checked_mixture(const py::array& starts, const py::array& sources,
                               const MaybeArray& weights, const LookupTable* filters,
                               const MaybeArray& taps, const Rows& x, int width, const Rows& y) {
  const int terms = extent(sources, 0);
  require(!filters == !taps, "filters", "and taps go together");
  require(!filters || filters->width() == width, "filters", "do not fit the rows");
  return {run_starts(starts, "starts", y.count, terms, 0),
          indices(sources, "sources", {terms}, x.count),
          filters ? indices(*taps, "taps", {terms}, filters->count()) : Indices(),
          weights ? data<const float>(*weights, "weights", {terms}) : nullptr, filters};
}

void checked_mix(const py::array& starts, const py::array& sources, const MaybeArray& weights,
                 const LookupTable* filters, const MaybeArray& taps, const py::array& x, int width,
                 const py::array& y) {
  const Rows in = input_rows(x, "x", kAnySize, width), out = output_rows(y, "y", kAnySize, width);
  const auto mixture = checked_mixture(starts, sources, weights, filters, taps, in, width, out);
  const Unlocked unlocked;
  mix(mixture.view(), in, width, out);
}

void checked_mix_backward(const py::array& starts, const py::array& sources,
                          const MaybeArray& weights, const LookupTable* filters,
                          const MaybeArray& taps, const py::array& x, int width,
                          const py::array& dy, const py::array& dx, const MaybeArray& dfilters) {
  const Rows in = input_rows(x, "x", kAnySize, width), out = input_rows(dy, "dy", kAnySize, width);
  const auto mixture = checked_mixture(starts, sources, weights, filters, taps, in, width, out);
  require(!filters == !dfilters, "filters", "and dfilters go together");
  const Rows deltas = output_rows(dx, "dx", in.count, width);
  const Rows filter_deltas =
      output_rows(dfilters, "dfilters", filters ? filters->count() : 0, width);
  const Unlocked unlocked;
  mix_backward(mixture.view(), in, width, out, deltas, filter_deltas);
}

void checked_recur(Forest& forest, const Linear& weights, const py::array& h) {
  const int width = check_stack(weights, forest.matrix_count(), "weights");
  const Rows states = output_rows(h, "h", forest.size(), width);
  const Unlocked unlocked;
  recur(forest, weights, states);
}

void checked_recur_backward(Forest& forest, const Linear& weights, const py::array& h,
                            const py::array& dh, const py::array& messages, HeldGradients& held) {
  const int width = check_stack(weights, forest.matrix_count(), "weights"), size = forest.size();
  const Rows states = input_rows(h, "h", size, width), deltas = output_rows(dh, "dh", size, width);
  const Rows scratch = output_rows(messages, "messages", size, width);
  held.hold({h, dh});
  const Unlocked unlocked;
  recur_backward(forest, weights, states, deltas, scratch, held.gradients());
}

LstmStates checked_states(const Forest& forest, const Linear& weights, const py::array& gates,
                          const py::array& c, const py::array& h) {
  const int width = weights.inputs(), size = forest.size();
  require(weights.outputs() % 3 == 0 && weights.outputs() / 3 == width, "weights",
          "must have three outputs for each input");
  require(weights.count() >= forest.matrix_count(), "weights",
          "has too few matrices for the forest");
  return {output_rows(gates, "gates", size, 3 * width), output_rows(c, "c", size, width),
          output_rows(h, "h", size, width)};
}

void checked_lstm(Forest& forest, const Linear& weights, const py::array& gates, const py::array& c,
                  const py::array& h) {
  const LstmStates states = checked_states(forest, weights, gates, c, h);
  const Unlocked unlocked;
  lstm(forest, weights, states);
}

void checked_lstm_backward(Forest& forest, const Linear& weights, const py::array& gates,
                           const py::array& c, const py::array& h, const py::array& dh,
                           const py::array& messages, const py::array& dc, HeldGradients& held) {
  const LstmStates states = checked_states(forest, weights, gates, c, h);
  const auto rows = [&](const py::array& array, const char* name) {
    return output_rows(array, name, forest.size(), weights.inputs());
  };
  const Rows deltas = rows(dh, "dh"), scratch = rows(messages, "messages"), cells = rows(dc, "dc");
  held.hold({gates, h});
  Gradients& gradients = held.gradients();
  const Unlocked unlocked;
  lstm_backward(forest, weights, states, deltas, scratch, cells, gradients);
}

// It points into itself, so it stays where it is made.
struct AttentionArguments : Attention {
  AttentionArguments(const py::array& query_array, const py::array& key_array,
                     const py::array& value_array, const py::array& query_start_array,
                     const py::array& key_start_array, int row_width, float score_scale) {
    width = row_width;
    scale = score_scale;
    queries = input_rows(query_array, "queries", kAnySize, width);
    keys = input_rows(key_array, "keys", kAnySize, width);
    values = input_rows(value_array, "values", keys.count, width);
    sentences = extent(key_start_array, 0) - 1;
    require(sentences >= 0, "key_starts", "is empty");
    first_queries = run_starts(query_start_array, "query_starts", sentences, queries.count, 0);
    first_keys = run_starts(key_start_array, "key_starts", sentences, keys.count, 1);
    query_starts = first_queries.data();
    key_starts = first_keys.data();
  }
  AttentionArguments(const AttentionArguments&) = delete;

  Indices first_queries, first_keys;
};

void checked_attend(const py::array& queries, const py::array& keys, const py::array& values,
                    const py::array& query_starts, const py::array& key_starts, int width,
                    float scale, const py::array& y) {
  const AttentionArguments in(queries, keys, values, query_starts, key_starts, width, scale);
  const Rows out = output_rows(y, "y", in.queries.count, width);
  const Unlocked unlocked;
  attend(in, out);
}

void checked_attend_backward(const py::array& queries, const py::array& keys,
                             const py::array& values, const py::array& query_starts,
                             const py::array& key_starts, int width, float scale,
                             const py::array& dy, const py::array& dqueries, const py::array& dkeys,
                             const py::array& dvalues) {
  const AttentionArguments in(queries, keys, values, query_starts, key_starts, width, scale);
  const Rows deltas = input_rows(dy, "dy", in.queries.count, width);
  const Rows dq = output_rows(dqueries, "dqueries", in.queries.count, width);
  const Rows dk = output_rows(dkeys, "dkeys", in.keys.count, width);
  const Rows dv = output_rows(dvalues, "dvalues", in.keys.count, width);
  const Unlocked unlocked;
  attend_backward(in, deltas, dq, dk, dv);
}

Indices checked_classes(const Linear& weights, const LookupTable& biases, const py::array& classes,
                        const Rows& x) {
  require(biases.count() == weights.count() && biases.width() == weights.outputs(), "biases",
          "do not fit the weights");
  return indices(classes, "classes", {x.count}, weights.count());
}

void checked_class_logits(const Linear& weights, const LookupTable& biases,
                          const py::array& classes, const py::array& x, const py::array& y) {
  const Rows in = input_rows(x, "x", kAnySize, weights.inputs());
  const Rows out = output_rows(y, "y", in.count, weights.outputs());
  const Indices ids = checked_classes(weights, biases, classes, in);
  const Unlocked unlocked;
  class_logits(weights, biases, ids.data(), in, out);
}

void checked_class_logits_backward(const Linear& weights, const LookupTable& biases,
                                   const py::array& classes, const py::array& x,
                                   const py::array& dy, const py::array& dx, HeldGradients& held) {
  const Rows in = input_rows(x, "x", kAnySize, weights.inputs());
  const Rows out = input_rows(dy, "dy", in.count, weights.outputs());
  const Rows deltas = output_rows(dx, "dx", in.count, weights.inputs());
  const Indices ids = checked_classes(weights, biases, classes, in);
  held.hold({x, dy});
  const Unlocked unlocked;
  class_logits_backward(weights, biases, ids.data(), in, out, deltas, held.gradients());
}

Rows logit_rows(const py::array& logits) {
  return {data<float>(logits, "logits", {kAnySize, kAnySize}), extent(logits, 0),
          extent(logits, 1)};
}

void checked_log_softmax(const py::array& logits, const py::array& widths) {
  const Rows rows = logit_rows(logits);
  const Indices sizes = indices(widths, "widths", {rows.count}, rows.stride + 1, 1);
  const Unlocked unlocked;
  log_softmax(rows, sizes.data());
}

py::array_t<float> checked_softmax_loss(const py::array& logits, const py::array& widths,
                                        const py::array& targets) {
  const Rows rows = logit_rows(logits);
  const Indices sizes = indices(widths, "widths", {rows.count}, rows.stride + 1, 1);
  const Indices chosen = indices(targets, "targets", {rows.count}, rows.stride);
  require(std::equal(chosen.begin(), chosen.end(), sizes.begin(), std::less<>()), "targets",
          "must lie within the widths");
  py::array_t<float> result(rows.count);
  float* log_probabilities = result.mutable_data();
  {
    const Unlocked unlocked;
    softmax_loss(rows, sizes.data(), chosen.data(), log_probabilities);
  }
  return result;
}

py::array_t<float> checked_dot_rows(const py::array& a, const py::array& a_rows, const py::array& b,
                                    const py::array& b_rows, int width) {
  const Rows left = input_rows(a, "a", kAnySize, width),
             right = input_rows(b, "b", kAnySize, width);
  const int count = extent(a_rows, 0);
  const Indices of_left = indices(a_rows, "a_rows", {count}, left.count);
  const Indices of_right = indices(b_rows, "b_rows", {count}, right.count);
  py::array_t<float> dots(count);
  float* out = dots.mutable_data();
  {
    const Unlocked unlocked;
    dot_rows(left, of_left.data(), right, of_right.data(), count, width, out);
  }
  return dots;
}

}  // namespace

void bind_sequence(py::module_& module) {
  module.def("dot_rows", &checked_dot_rows);
  module.def("mix", &checked_mix);
  module.def("mix_backward", &checked_mix_backward);
  module.def("recur", &checked_recur);
  module.def("recur_backward", &checked_recur_backward);
  module.def("lstm", &checked_lstm);
  module.def("lstm_backward", &checked_lstm_backward);
  module.def("attend", &checked_attend);
  module.def("attend_backward", &checked_attend_backward);
  module.def("class_logits", &checked_class_logits);
  module.def("class_logits_backward", &checked_class_logits_backward);
  module.def("log_softmax", &checked_log_softmax);
  module.def("softmax_loss", &checked_softmax_loss);
}

}  // namespace pytreerae::bindings
