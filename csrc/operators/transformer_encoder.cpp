#include "operators/transformer_encoder.h"

#include <cmath>

#include "operators/transformer_attention.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// A chunk has enough tokens to repay reading the weights, and few enough to stay in cache.
constexpr int kMostChunkTokens = 192;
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

// Each thread keeps one of each from call to call.
template <class Scratch>
Scratch& thread_scratch() {
  thread_local Scratch scratch;
  return scratch;
}

struct ChunkScratch {
  ScratchRows states;
  PreparedRows inputs;  // the states, rounded
  ScratchRows terms;    // of the slices that run beside the first
  std::vector<int> starts;
};

struct SliceScratch {
  ScratchRows inner;
  ScratchRows mixed;
  PreparedRows inputs;
};

// Rounds a row for a product. A few columns are far larger than the rest, and in eight bits would
// leave those only a few levels. Rotating spreads them evenly. `rotated` is room for a row, and may
// be `x`.
void prepare(const PreparedRows& inputs, int row, const float* x, float* rotated) {
  if (inputs.precision() != Precision::int8) return inputs.set(row, x);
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
// `shared`, deals the slices of each block out to the threads. Both ways give the same bits.
class Chunk {
 public:
  Chunk(const Encoder& encoder, const Sentences& all, Range run, bool shared)
      : encoder_(encoder),
        scratch_(thread_scratch<ChunkScratch>()),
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
      run_block(layer->attention, [&](int slice, const Rows& inner, const PreparedRows& results) {
        attend(*layer, slice, inner, results);
      });
      run_block(layer->feed_forward, [&](int, const Rows& inner, const PreparedRows& results) {
        activate(layer->activation, inner, results);
      });
    }
  }

  // The last layer's rows for one of the chunk's sentences.
  Rows states(int sentence) const {
    const int start = scratch_.starts[sentence];
    return {states_[start], scratch_.starts[sentence + 1] - start, states_.stride};
  }

 private:
  // x = norm(token + position)
  void embed() {
    scratch_.inputs.reset(encoder_.layers[0]->attention.first->precision(), tokens_, width_);
    float* position = scratch_.terms.reset(1, width_)[0];
    for (int s = 0; s < sentences_; ++s) {
      const Rows x = states(s);
      for (int i = 0; i < x.count; ++i) {
        read_token(encoder_.tokens, ids_[scratch_.starts[s] + i], x[i]);
        encoder_.positions.read(i, position);
        kernels().add_scaled(x[i], position, 1, width_);
      }
    }
    normalise(encoder_.norm, {0, tokens_});
  }

  // `function(slice, inner, results)` is the f of `EncoderBlock`.
  template <class Function>
  void run_block(const EncoderBlock& block, const Function& function) {
    const int slices = block.first->count();
    const Destination first_sum{states_, block.bias, states_};
    if (!shared_) {
      run_slice(block, 0, function, first_sum);
      for (int s = 1; s < slices; ++s) run_slice(block, s, function, {states_, nullptr, states_});
      normalise(block.norm, {0, tokens_});
      return;
    }

    // Later slices keep their terms apart, to be added in the same order as above.
    const Rows all_terms = scratch_.terms.reset((slices - 1) * tokens_, width_);
    const auto terms = [&](int s) {
      return Rows{all_terms[(s - 1) * tokens_], tokens_, all_terms.stride};
    };
    parallel_for(slices, [&](int s) {
      run_slice(block, s, function, s == 0 ? first_sum : Destination{terms(s)});
    });
    const int grain = (tokens_ + thread_count() - 1) / thread_count();
    parallel_ranges(tokens_, grain, [&](int begin, int end) {
      for (int r = begin; r < end; ++r) {
        for (int s = 1; s < slices; ++s) kernels().add_scaled(states_[r], terms(s)[r], 1, width_);
      }
      normalise(block.norm, {begin, end});
    });
  }

  template <class Function>
  void run_slice(const EncoderBlock& block, int slice, const Function& function,
                 const Destination& to) const {
    SliceScratch& scratch = thread_scratch<SliceScratch>();
    const int inner_width = block.first->outputs();
    const Rows inner = scratch.inner.reset(tokens_, inner_width);
    const float* bias = block.first_bias + static_cast<std::size_t>(slice) * inner_width;
    block.first->multiply_prepared(slice, scratch_.inputs, {inner, bias});
    scratch.inputs.reset(block.second->precision(), tokens_, block.second->inputs());
    function(slice, inner, scratch.inputs);
    block.second->multiply_prepared(slice, scratch.inputs, to);
  }

  void attend(const EncoderLayer& layer, int slice, const Rows& inner,
              const PreparedRows& results) const {
    const int width = results.width();
    const auto third = [&](int i) { return Rows{inner.data + i * width, tokens_, inner.stride}; };
    HeadedAttention attention{};
    attention.queries = third(0);
    attention.keys = third(1);
    attention.values = third(2);
    attention.query_starts = scratch_.starts.data();
    attention.key_starts = scratch_.starts.data();
    attention.sentences = sentences_;
    attention.head_size = width_ / layer.heads;
    attention.heads = width / attention.head_size;
    attention.scale = 1 / std::sqrt(static_cast<float>(attention.head_size));
    attention.bias = encoder_.relative_bias;
    if (attention.bias) attention.bias.data += slice * attention.heads;

    const Rows mixed = thread_scratch<SliceScratch>().mixed.reset(tokens_, width);
    attend_heads_alone(attention, mixed);
    for (int r = 0; r < tokens_; ++r) prepare(results, r, mixed[r], mixed[r]);
  }

  static void activate(Activation activation, const Rows& inner, const PreparedRows& results) {
    for (int r = 0; r < inner.count; ++r) {
      transformer_kernels().activate(activation, inner[r], inner[r], results.width());
      prepare(results, r, inner[r], inner[r]);
    }
  }

  // Each row is rounded for the next product while it is in cache.
  void normalise(const Norm& norm, Range rows) const {
    float* rotated = thread_scratch<ScratchRows>().reset(1, width_)[0];
    for (int r = rows.begin; r < rows.end; ++r) {
      transformer_kernels().normalise(norm, states_[r], states_[r]);
      prepare(scratch_.inputs, r, states_[r], rotated);
    }
  }

  const Encoder& encoder_;
  ChunkScratch& scratch_;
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
  const int slices = encoder.layers[0]->feed_forward.first->count();
  if (threads == 1 || count > std::min(threads, slices)) {
    parallel_for(count, [&](int i) { encode(chunks[i], false); });
  } else {
    // Slices keep more threads busy than so few chunks would.
    for (const Range run : chunks_of(sentences, 1)) encode(run, true);
  }
}

}  // namespace pytreerae
