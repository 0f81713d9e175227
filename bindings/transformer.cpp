#include <cmath>

#include "border.h"
#include "operators/transformer_attention.h"
#include "operators/transformer_encoder.h"
#include "operators/transformer_rows.h"

namespace pytreerae::bindings {
namespace {

Activation activation_named(const std::string& name) {
  if (name == "relu") return Activation::relu;
  if (name == "gelu") return Activation::gelu;
  require(name == "gelu_tanh", "activation", "is unknown");
  return Activation::gelu_tanh;
}

Pooling pooling_named(const std::string& name) {
  if (name == "mean") return Pooling::mean;
  if (name == "cls") return Pooling::first;
  if (name == "max") return Pooling::max;
  if (name == "mean_sqrt_len") return Pooling::mean_sqrt_len;
  if (name == "weighted_mean") return Pooling::weighted_mean;
  require(name == "last", "pooling", "is unknown");
  return Pooling::last;
}

float checked_epsilon(float epsilon) {
  require(epsilon > 0, "epsilon", "must be more than zero");
  return epsilon;
}

int checked_head_size(int width, int heads) {
  require(heads > 0 && width % heads == 0, "heads", "must divide the width");
  return width / heads;
}

Rows relative_bias_rows(const MaybeArray& bias, int heads) {
  if (!bias) return {};
  const Rows rows = input_rows(*bias, "bias", kAnySize, heads);
  require(rows.count % 2 == 1, "bias", "must have an odd number of rows");
  return rows;
}

// The arguments that attention and its backward pass share. It points into its own lists.
class CheckedAttention {
 public:
  CheckedAttention(const py::array& queries, const py::array& keys, const py::array& values,
                   const py::array& query_starts, const py::array& key_starts,
                   const MaybeArray& key_rows, const MaybeArray& bias, int width, int heads,
                   float scale, bool causal) {
    in.queries = input_rows(queries, "queries", kAnySize, width);
    in.keys = input_rows(keys, "keys", kAnySize, width);
    in.values = input_rows(values, "values", in.keys.count, width);
    in.heads = heads;
    in.head_size = checked_head_size(width, heads);
    in.scale = scale;
    in.causal = causal;
    in.bias = relative_bias_rows(bias, heads);

    int key_count = in.keys.count;
    if (key_rows) {
      key_rows_ = indices(*key_rows, "key_rows", {kAnySize}, in.keys.count);
      key_count = extent(*key_rows, 0);
      in.key_rows = key_rows_.data();
    }
    in.sentences = extent(query_starts, 0) - 1;
    require(in.sentences >= 0, "query_starts", "is empty");
    query_starts_ = run_starts(query_starts, "query_starts", in.sentences, in.queries.count, 0);
    key_starts_ = run_starts(key_starts, "key_starts", in.sentences, key_count, 1);
    in.query_starts = query_starts_.data();
    in.key_starts = key_starts_.data();
    for (int s = 0; causal && s < in.sentences; ++s) {
      require(query_starts_[s + 1] - query_starts_[s] <= key_starts_[s + 1] - key_starts_[s],
              "causal attention", "needs a key for each query");
    }
  }
  CheckedAttention(const CheckedAttention&) = delete;

  HeadedAttention in{};

 private:
  Indices query_starts_;
  Indices key_starts_;
  Indices key_rows_;
};

void checked_attend_heads(const py::array& queries, const py::array& keys, const py::array& values,
                          const py::array& query_starts, const py::array& key_starts,
                          const MaybeArray& bias, int width, int heads, float scale, bool causal,
                          const py::array& y, const MaybeArray& key_rows) {
  const CheckedAttention checked(queries, keys, values, query_starts, key_starts, key_rows, bias,
                                 width, heads, scale, causal);
  const Rows results = output_rows(y, "y", checked.in.queries.count, width);
  const Unlocked unlocked;
  attend_heads(checked.in, results);
}

void checked_attend_heads_backward(const py::array& queries, const py::array& keys,
                                   const py::array& values, const py::array& query_starts,
                                   const py::array& key_starts, const MaybeArray& bias, int width,
                                   int heads, float scale, bool causal, const py::array& dy,
                                   const py::array& dqueries, const py::array& dkeys,
                                   const py::array& dvalues, const MaybeArray& dbias) {
  const CheckedAttention checked(queries, keys, values, query_starts, key_starts, std::nullopt,
                                 bias, width, heads, scale, causal);
  const HeadedAttention& in = checked.in;
  require(bias || !dbias, "dbias", "needs a bias");
  const AttentionGradients gradients{input_rows(dy, "dy", in.queries.count, width),
                                     output_rows(dqueries, "dqueries", in.queries.count, width),
                                     output_rows(dkeys, "dkeys", in.keys.count, width),
                                     output_rows(dvalues, "dvalues", in.keys.count, width),
                                     output_rows(dbias, "dbias", in.bias.count, heads)};
  const Unlocked unlocked;
  attend_heads_backward(in, gradients);
}

Norm norm_of_tables(const LookupTable& gain, const LookupTable* bias, float epsilon, bool centred) {
  require(!bias || bias->width() == gain.width(), "bias", "does not fit the gain");
  return {gain[0], bias ? (*bias)[0] : nullptr, gain.width(), checked_epsilon(epsilon), centred};
}

void checked_layer_norm(const LookupTable& gain, const LookupTable* bias, float epsilon,
                        bool centred, const py::array& x, const py::array& y) {
  const Norm norm = norm_of_tables(gain, bias, epsilon, centred);
  const Rows inputs = input_rows(x, "x", kAnySize, norm.width);
  const Rows results = output_rows(y, "y", inputs.count, norm.width);
  const Unlocked unlocked;
  layer_norm(norm, inputs, results);
}

void checked_layer_norm_backward(const LookupTable& gain, float epsilon, bool centred,
                                 const py::array& x, const py::array& dy, const py::array& dx,
                                 const py::array& dgain) {
  const Norm norm = norm_of_tables(gain, nullptr, epsilon, centred);
  const Rows inputs = input_rows(x, "x", kAnySize, norm.width);
  const Rows deltas = input_rows(dy, "dy", inputs.count, norm.width);
  const Rows input_deltas = output_rows(dx, "dx", inputs.count, norm.width);
  const Rows gain_delta = output_rows(dgain, "dgain", 1, norm.width);
  const Unlocked unlocked;
  layer_norm_backward(norm, inputs, deltas, input_deltas, gain_delta);
}

void checked_activate(const std::string& name, const py::array& x, int width, const py::array& y) {
  const Activation activation = activation_named(name);
  const Rows inputs = input_rows(x, "x", kAnySize, width);
  const Rows results = output_rows(y, "y", inputs.count, width);
  const Unlocked unlocked;
  activate(activation, inputs, width, results);
}

void checked_activate_backward(const std::string& name, const py::array& x, int width,
                               const py::array& dy, const py::array& dx) {
  const Activation activation = activation_named(name);
  const Rows inputs = input_rows(x, "x", kAnySize, width);
  const Rows deltas = input_rows(dy, "dy", inputs.count, width);
  const Rows input_deltas = output_rows(dx, "dx", inputs.count, width);
  const Unlocked unlocked;
  activate_backward(activation, inputs, width, deltas, input_deltas);
}

void checked_rotate(const py::array& x, int width) {
  const Rows rows = output_rows(x, "x", kAnySize, width);
  const Unlocked unlocked;
  rotate(rows, width);
}

// From two rows: the gain, and the bias.
Norm norm_of_array(const py::array& values, const char* name, int width, float epsilon) {
  const float* gain = data<const float>(values, name, {2, width});
  return {gain, gain + width, width, checked_epsilon(epsilon), true};
}

// Each slice of `first` has `parts` outputs for each input of `second`.
EncoderBlock encoder_block(const Linear& first, const Linear& second, int parts,
                           const float* biases, const Norm& norm) {
  require(first.inputs() == norm.width && second.outputs() == norm.width &&
              first.count() == second.count() &&
              first.outputs() == std::int64_t{parts} * second.inputs(),
          "the weights", "do not fit each other");
  const float* last_bias = biases + static_cast<std::size_t>(first.count()) * first.outputs();
  return {&first, biases, &second, last_bias, norm};
}

// The weights are stacks, with a matrix for each slice of `EncoderBlock`. `biases` has theirs, one
// after another.
EncoderLayer make_encoder_layer(const Linear& attention, const Linear& output, const Linear& up,
                                const Linear& down, const py::array& biases,
                                const py::array& attention_norm, const py::array& final_norm,
                                int heads, const std::string& activation, float epsilon) {
  for (const Linear* weights : {&output, &up, &down}) {
    require(weights->precision() == attention.precision(), "the weights", "differ in precision");
  }
  const int width = attention.inputs();
  require(std::int64_t{output.count()} * output.inputs() == width, "output", "has the wrong shape");
  require(output.inputs() % checked_head_size(width, heads) == 0, "a slice", "cuts a head in two");

  const py::ssize_t attention_biases = py::ssize_t{4} * width;
  const py::ssize_t all_biases = attention_biases + py::ssize_t{up.count()} * up.outputs() + width;
  const float* bias = data<const float>(biases, "biases", {all_biases});
  const Norm first_norm = norm_of_array(attention_norm, "attention_norm", width, epsilon);
  const Norm second_norm = norm_of_array(final_norm, "final_norm", width, epsilon);
  return {encoder_block(attention, output, 3, bias, first_norm), heads,
          encoder_block(up, down, 1, bias + attention_biases, second_norm),
          activation_named(activation)};
}

TokenTable token_table(const py::array& words, const MaybeArray& scales) {
  if (!scales) return {stored_table(words, "words"), nullptr, nullptr};
  const std::int8_t* codes = data<const std::int8_t>(words, "words", {kAnySize, kAnySize});
  const StoredTable shape{nullptr, nullptr, extent(words, 0), extent(words, 1)};
  return {shape, codes, data<const float>(*scales, "word_scales", {shape.count})};
}

// The layers come in a tuple, since another thread could empty a list while they are in use.
py::array_t<float> checked_encode_sentences(const py::tuple& layers, const py::array& words,
                                            const MaybeArray& word_scales,
                                            const py::array& positions, const py::array& norm,
                                            const MaybeArray& relative_bias, const py::array& ids,
                                            const py::array& starts, const std::string& pooling,
                                            int skip) {
  Encoder encoder{};
  for (const py::handle layer : layers) {
    require(py::isinstance<EncoderLayer>(layer), "layers", "holds what is not a layer");
    encoder.layers.push_back(layer.cast<const EncoderLayer*>());
  }
  require(!encoder.layers.empty(), "layers", "is empty");
  const EncoderLayer& first = *encoder.layers[0];
  const int width = first.attention.norm.width;
  for (const EncoderLayer* layer : encoder.layers) {
    require(layer->attention.norm.width == width && layer->heads == first.heads &&
                layer->attention.first->precision() == first.attention.first->precision(),
            "layers", "differ in width, heads or precision");
  }
  encoder.tokens = token_table(words, word_scales);
  encoder.positions = stored_table(positions, "positions");
  require(encoder.tokens.table.width == width, "words", "has the wrong shape");
  require(encoder.positions.width == width, "positions", "has the wrong shape");
  encoder.norm = norm_of_array(norm, "norm", width, first.attention.norm.epsilon);
  encoder.relative_bias = relative_bias_rows(relative_bias, first.heads);

  const Indices token_ids = indices(ids, "ids", {kAnySize}, encoder.tokens.table.count);
  const int count = extent(starts, 0) - 1;
  require(count >= 0, "starts", "is empty");
  const Indices offsets = run_starts(starts, "starts", count, extent(ids, 0), 1);
  for (int s = 0; s < count; ++s) {
    require(offsets[s + 1] - offsets[s] <= encoder.positions.count, "a sentence",
            "has more tokens than the model has positions");
  }
  require(skip >= 0, "skip", "must be zero or more");
  const Pooling mode = pooling_named(pooling);

  py::array_t<float> vectors({count, width});
  const Rows rows{vectors.mutable_data(), count, width};
  {
    const Unlocked unlocked;
    encode_sentences(encoder, {token_ids.data(), offsets.data(), count}, mode, skip, rows);
  }
  return vectors;
}

}  // namespace

void bind_transformer(py::module_& module) {
  module.def("attend_heads", &checked_attend_heads, "queries"_a, "keys"_a, "values"_a,
             "query_starts"_a, "key_starts"_a, "bias"_a, "width"_a, "heads"_a, "scale"_a,
             "causal"_a, "y"_a, "key_rows"_a = py::none());
  module.def("attend_heads_backward", &checked_attend_heads_backward, "queries"_a, "keys"_a,
             "values"_a, "query_starts"_a, "key_starts"_a, "bias"_a, "width"_a, "heads"_a,
             "scale"_a, "causal"_a, "dy"_a, "dqueries"_a, "dkeys"_a, "dvalues"_a, "dbias"_a);
  module.def("layer_norm", &checked_layer_norm, "gain"_a, "bias"_a, "epsilon"_a, "centred"_a, "x"_a,
             "y"_a);
  module.def("layer_norm_backward", &checked_layer_norm_backward, "gain"_a, "epsilon"_a,
             "centred"_a, "x"_a, "dy"_a, "dx"_a, "dgain"_a);
  module.def("activate", &checked_activate, "activation"_a, "x"_a, "width"_a, "y"_a);
  module.def("activate_backward", &checked_activate_backward, "activation"_a, "x"_a, "width"_a,
             "dy"_a, "dx"_a);
  module.def("rotate", &checked_rotate, "x"_a, "width"_a);
  module.attr("ROTATED_BLOCK") = TransformerKernels::kRotatedBlock;

  py::class_<EncoderLayer>(module, "EncoderLayer")
      .def(py::init(&make_encoder_layer), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>(), py::keep_alive<1, 5>(), py::keep_alive<1, 6>(),
           py::keep_alive<1, 7>(), py::keep_alive<1, 8>(), "attention"_a, "output"_a, "up"_a,
           "down"_a, "biases"_a, "attention_norm"_a, "final_norm"_a, "heads"_a, "activation"_a,
           "epsilon"_a);
  module.def("encode_sentences", &checked_encode_sentences, "layers"_a, "words"_a, "word_scales"_a,
             "positions"_a, "norm"_a, "relative_bias"_a, "ids"_a, "starts"_a, "pooling"_a,
             "skip"_a);
}

}  // namespace pytreerae::bindings
