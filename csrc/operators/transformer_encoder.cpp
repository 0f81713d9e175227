#include "operators/transformer_encoder.h"

#include <cmath>

#include "operators/products.h"
#include "operators/transformer_attention.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// A chunk has enough tokens to repay reading the weights, and few enough to stay in cache.
constexpr int kMostChunkTokens = 120;
constexpr int kLeastChunkTokens = 48;

// Padded rows in a buffer that outlives them.
class ScratchRows {
 public:
  Rows reset(int count, int width) {
    const int stride = padded(width);
    buffer_.reserve(static_cast<std::size_t>(count) * stride);
    const Rows rows{buffer_.data(), count, stride};
    if (width % kRowPadding) {
      for (int r = 0; r < count; ++r) std::fill(rows[r] + width, rows[r] + stride, 0.0f);
    }
    return rows;
  }

 private:
  Buffer buffer_;
};

struct Scratch {
  ScratchRows states;
  ScratchRows mixed;
  ScratchRows wide;
  PreparedRows inputs;
  PreparedRows inner_inputs;
  std::vector<int> starts;
};

// Rounds a row for a product. A few columns are far larger than the rest, and in eight bits would
// leave those only a few levels. Rotating spreads them evenly.
void prepare(const PreparedRows& inputs, int row, const float* x) {
  if (inputs.precision() != Precision::int8) return inputs.set(row, x);
  thread_local ScratchRows scratch;
  float* rotated = scratch.reset(1, inputs.width())[0];
  transformer_kernels().rotate(x, rotated, inputs.width());
  inputs.set(row, rotated);
}

void read_token(const TokenTable& tokens, int id, float* row) {
  if (!tokens.codes) return tokens.table.read(id, row);
  const int width = tokens.table.width;
  const std::int8_t* codes = tokens.codes + static_cast<std::size_t>(id) * width;
  const float scale = tokens.scales[id];
  for (int i = 0; i < width; ++i) row[i] = scale * codes[i];
}

// Takes a run of sentences through the whole encoder. It runs on the calling thread, or if it is
// `shared`, deals each step out to all the threads. Both ways give the same bits.
class Chunk {
 public:
  Chunk(const Encoder& encoder, const Sentences& all, Range run, bool shared)
      : encoder_(encoder),
        scratch_(thread_scratch()),
        ids_(all.ids + all.starts[run.begin]),
        sentences_(run.size()),
        tokens_(all.starts[run.end] - all.starts[run.begin]),
        width_(encoder.norm.width),
        shared_(shared),
        states_(scratch_.states.reset(tokens_, width_)) {
    scratch_.starts.assign(all.starts + run.begin, all.starts + run.end + 1);
    for (int& start : scratch_.starts) start -= all.starts[run.begin];
  }

  void run() {
    embed();
    for (const EncoderLayer* layer : encoder_.layers) {
      attend(*layer);
      normalise(layer->attention_norm);
      feed_forward(*layer);
      normalise(layer->final_norm);
    }
  }

  // The last layer's rows for one of the chunk's sentences.
  Rows states(int sentence) const {
    const int start = scratch_.starts[sentence];
    return {states_[start], scratch_.starts[sentence + 1] - start, states_.stride};
  }

 private:
  static Scratch& thread_scratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  // x = norm(token + position)
  void embed() {
    scratch_.inputs.reset(encoder_.layers[0]->up.weights->precision(), tokens_, width_);
    float* position = scratch_.mixed.reset(1, width_)[0];
    for (int s = 0; s < sentences_; ++s) {
      const Rows x = states(s);
      for (int i = 0; i < x.count; ++i) {
        read_token(encoder_.tokens, ids_[scratch_.starts[s] + i], x[i]);
        encoder_.positions.read(i, position);
        kernels().add_scaled(x[i], position, 1, width_);
      }
    }
    normalise(encoder_.norm);
  }

  // x += output(attention(x))
  void attend(const EncoderLayer& layer) {
    const Rows projected = scratch_.wide.reset(tokens_, 3 * width_);
    project(layer.attention, scratch_.inputs, projected, {});

    const auto third = [&](int i) {
      return Rows{projected.data + i * width_, tokens_, projected.stride};
    };
    HeadedAttention attention{};
    attention.queries = third(0);
    attention.keys = third(1);
    attention.values = third(2);
    attention.query_starts = scratch_.starts.data();
    attention.key_starts = scratch_.starts.data();
    attention.sentences = sentences_;
    attention.heads = layer.heads;
    attention.head_size = width_ / layer.heads;
    attention.scale = 1 / std::sqrt(static_cast<float>(attention.head_size));
    attention.bias = encoder_.relative_bias;
    const Rows mixed = scratch_.mixed.reset(tokens_, width_);
    shared_ ? attend_heads(attention, mixed) : attend_heads_alone(attention, mixed);

    for_each_row([&](int r) { prepare(scratch_.inputs, r, mixed[r]); });
    project(layer.output, scratch_.inputs, states_, states_);
  }

  // x += down(activation(up(x)))
  void feed_forward(const EncoderLayer& layer) {
    const int inner_width = layer.up.weights->outputs();
    const Rows inner = scratch_.wide.reset(tokens_, inner_width);
    project(layer.up, scratch_.inputs, inner, {});

    PreparedRows& inputs = scratch_.inner_inputs;
    inputs.reset(layer.down.weights->precision(), tokens_, inner_width);
    for_each_row([&](int r) {
      transformer_kernels().activate(layer.activation, inner[r], inner[r], inner_width);
      prepare(inputs, r, inner[r]);
    });
    project(layer.down, inputs, states_, states_);
  }

  // x = norm(x), and each row is rounded for the next product while it is in cache.
  void normalise(const Norm& norm) {
    for_each_row([&](int r) {
      transformer_kernels().normalise(norm, states_[r], states_[r]);
      prepare(scratch_.inputs, r, states_[r]);
    });
  }

  void project(const Projection& projection, const PreparedRows& x, const Rows& y,
               const Rows& residual) const {
    const Destination to{y, projection.bias, residual};
    const Linear& weights = *projection.weights;
    shared_ ? multiply_in_parallel(weights, 0, x, to) : weights.multiply_prepared(0, x, to);
  }

  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const auto visit_range = [&](int begin, int end) {
      for (int r = begin; r < end; ++r) visit(r);
    };
    if (!shared_) return visit_range(0, tokens_);
    parallel_ranges(tokens_, (tokens_ + thread_count() - 1) / thread_count(), visit_range);
  }

  const Encoder& encoder_;
  Scratch& scratch_;
  const int* ids_;
  int sentences_;
  int tokens_;
  int width_;
  bool shared_;
  Rows states_;
};

// The share of a sentence's vector that token i has, when pooling takes the tokens `kept`.
float share_of(Pooling pooling, int i, Range kept) {
  const float count = static_cast<float>(kept.size());
  if (pooling == Pooling::mean_sqrt_len) return 1 / std::sqrt(count);
  if (pooling == Pooling::weighted_mean) return 2 * (i + 1) / (count * (kept.begin + kept.end + 1));
  return 1 / count;
}

void pool(const Rows& states, int width, Pooling pooling, int skip, float* vector) {
  Range kept{std::min(skip, states.count - 1), states.count};
  if (pooling == Pooling::first) kept.end = kept.begin + 1;
  if (pooling == Pooling::last) kept.begin = kept.end - 1;
  std::fill_n(vector, width, pooling == Pooling::max ? -INFINITY : 0.0f);
  for (int i = kept.begin; i < kept.end; ++i) {
    const float* state = states[i];
    if (pooling == Pooling::max) {
      for (int j = 0; j < width; ++j) vector[j] = std::max(state[j], vector[j]);
    } else {
      kernels().add_scaled(vector, state, share_of(pooling, i, kept), width);
    }
  }
}

// Cuts the sentences into runs. The last are shorter, so that the threads finish together.
std::vector<Range> chunks_of(const Sentences& sentences, int threads) {
  const int* starts = sentences.starts;
  std::vector<Range> chunks;
  for (int begin = 0; begin < sentences.count;) {
    const int left = starts[sentences.count] - starts[begin];
    const int even_share = threads > 1 ? left / (2 * threads) : left;
    const int room = std::clamp(even_share, kLeastChunkTokens, kMostChunkTokens);
    int end = begin + 1;
    while (end < sentences.count && starts[end + 1] - starts[begin] <= room) ++end;
    chunks.push_back({begin, end});
    begin = end;
  }
  return chunks;
}

}  // namespace

void encode_sentences(const Encoder& encoder, const Sentences& sentences, Pooling pooling, int skip,
                      const Rows& vectors) {
  const auto encode = [&](Range run, bool shared) {
    Chunk chunk(encoder, sentences, run, shared);
    chunk.run();
    for (int s = run.begin; s < run.end; ++s) {
      pool(chunk.states(s - run.begin), encoder.norm.width, pooling, skip, vectors[s]);
    }
  };
  const int threads = thread_count();
  const std::vector<Range> chunks = chunks_of(sentences, threads);
  const int count = static_cast<int>(chunks.size());
  if (threads == 1 || count >= 2 * threads) {
    parallel_for(count, [&](int i) { encode(chunks[i], false); });
  } else {
    // Too few to go round, so all the threads work on each.
    for (const Range run : chunks_of(sentences, 1)) encode(run, true);
  }
}

}  // namespace pytreerae
