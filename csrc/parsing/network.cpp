#include "parsing/network.h"

#include <algorithm>
#include <numeric>

#include "runtime/thread_pool.h"
#include "search/spanning_tree.h"

namespace pytreerae::parsing {
namespace {

// Sentences of like length take their steps together, in blocks whose states stay in cache.
constexpr int kBlockSentences = 24;
constexpr int kBlockWords = 1024;  // unless one sentence has more

// Padded rows, whose padding stays zero.
class RowBuffer {
 public:
  RowBuffer(int count, int width)
      : buffer_(static_cast<std::size_t>(count) * padded(width)),
        rows_{buffer_.data(), count, padded(width)} {}

  const Rows& rows() const { return rows_; }
  float* operator[](int row) const { return rows_[row]; }

 private:
  Buffer buffer_;
  Rows rows_;
};

// Where each view of a word starts, in the output of `ParserNetwork::views`.
struct ViewColumns {
  explicit ViewColumns(const ParserNetwork& network)
      : tag_size(network.tags.weights->inputs()),
        arc_size(network.arcs.weights->inputs()),
        label_size(network.relations.weights->inputs() / 3) {}

  int tag_size;
  int arc_size;
  int label_size;
  int tag = 0;
  int arc_dependent = tag + tag_size;
  int arc_head = arc_dependent + arc_size;
  int label_dependent = arc_head + arc_size;
  int label_head = label_dependent + label_size;
};

void prefetch_bytes([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t size) {
#ifdef __GNUC__
  for (std::size_t i = 0; i < size; i += 64)
    __builtin_prefetch(static_cast<const char*>(start) + i);
#endif
}

// The first of the highest scores. With NaN among them, it is still in range.
int best_of(const float* scores, int size) {
  const float top = kernels().maximum(scores, size);
  constexpr int kStep = 16;  // compared at once
  int start = 0;
  for (; start + kStep < size; start += kStep) {
    int matches = 0;
    for (int i = 0; i < kStep; ++i) matches += scores[start + i] == top;
    if (matches) break;
  }
  return static_cast<int>(std::find(scores + start, scores + size - 1, top) - scores);
}

class BlockParser {
 public:
  // No block may have more than `capacity` words.
  BlockParser(const ParserNetwork& network, const Sentences& sentences, const Parses& parses,
              int capacity)
      : network_(network),
        sentences_(sentences),
        parses_(parses),
        columns_(network),
        hidden_(network.lstms[0].recurrent->inputs()),
        inputs_(capacity, network.lstms[0].input.weights->inputs()),
        states_(capacity, 2 * hidden_),
        gates_(std::min(capacity, kBlockSentences), 3 * hidden_),
        cells_(std::min(capacity, kBlockSentences), hidden_),
        step_states_(std::min(capacity, kBlockSentences), hidden_),
        views_(capacity, network.views.weights->outputs()),
        arcs_(capacity, network.arcs.weights->outputs()),
        tag_scores_(std::min(capacity, kTaskRows), network.tags.weights->outputs()),
        relation_scores_(std::min(capacity, kTaskRows), network.relations.weights->outputs()),
        heads_(capacity),
        row_of_form_(sentences.form_count) {}

  // The sentences must come longest first, and none may be empty.
  void parse(const int* block, int count) {
    words_.clear();
    starts_.assign(1, 0);
    for (int i = 0; i < count; ++i) {
      const int* bounds = sentences_.starts + block[i];
      for (int word = bounds[0]; word < bounds[1]; ++word) words_.push_back(word);
      starts_.push_back(static_cast<int>(words_.size()));
    }
    embed();
    prepare_inputs(*network_.lstms[0].input.weights, inputs_, static_cast<int>(forms_.size()));
    for (std::size_t layer = 0; layer < network_.lstms.size(); ++layer) {
      for (const int direction : {0, 1}) recur(network_.lstms[layer], direction);
      const bool is_last = layer + 1 == network_.lstms.size();
      const AffineLayer& next = is_last ? network_.views : network_.lstms[layer + 1].input;
      prepare_inputs(*next.weights, states_, starts_.back());
      std::iota(input_rows_.begin(), input_rows_.end(), 0);
    }
    // Whole sentences, enough to fill the rows of a product, go through all the rest at once.
    for (int first = 0, last = 1; last <= count; ++last) {
      if (last < count && starts_[last + 1] - starts_[first] <= 2 * kTaskRows) continue;
      decide({first, last});
      first = last;
    }
  }

 private:
  int length(int sentence) const { return starts_[sentence + 1] - starts_[sentence]; }

  // A row of inputs has a word's vector, and then that of its spelling. The words of a block that
  // have one form share a row.
  void embed() {
    constexpr int kAhead = 4;
    forms_.clear();
    input_rows_.clear();
    for (const int word : words_) {
      const int form = sentences_.forms[word];
      int& row = row_of_form_[form];
      if (row >= static_cast<int>(forms_.size()) || forms_[row] != form) {
        row = static_cast<int>(forms_.size());
        forms_.push_back(form);
      }
      input_rows_.push_back(row);
    }
    for (int row = 0; row < static_cast<int>(forms_.size()); ++row) {
      if (row + kAhead < static_cast<int>(forms_.size())) prefetch_form(forms_[row + kAhead]);
      embed_form(forms_[row], inputs_[row]);
    }
  }

  const int* features_of(int form) const {
    return sentences_.features + static_cast<std::size_t>(form) * sentences_.feature_count;
  }
  int given_row(int form) const {
    return std::min(sentences_.words[form], network_.given.count - 1);
  }
  const float* trained_vector(int form) const {
    const int word = sentences_.words[form];
    return (*network_.trained)[word < network_.trained->count() ? word : 0];
  }

  // The tables are far larger than the cache.
  void prefetch_form(int form) const {
    const StoredTable& given = network_.given;
    const LookupTable& spelling = *network_.spelling;
    if (given.halves) {
      const std::uint16_t* row =
          given.halves + static_cast<std::size_t>(given_row(form)) * given.width;
      prefetch_bytes(row, given.width * sizeof(*row));
    }
    prefetch_row(trained_vector(form), given.width);
    for (int i = 0; i < sentences_.feature_count; ++i) {
      prefetch_row(spelling[features_of(form)[i]], spelling.width());
    }
  }

  void embed_form(int form, float* input) const {
    const Kernels& kernel = kernels();
    const LookupTable& spelling = *network_.spelling;
    network_.given.read(given_row(form), input);
    kernel.add_scaled(input, trained_vector(form), 1, network_.given.width);
    float* sum = input + network_.given.width;
    std::fill_n(sum, spelling.width(), 0.0f);
    for (int i = 0; i < sentences_.feature_count; ++i) {
      kernel.add_scaled(sum, spelling[features_of(form)[i]], 1, spelling.width());
    }
  }

  // A layer's inputs are rounded once, and serve both directions.
  void prepare_inputs(const Linear& layer, const RowBuffer& rows, int count) {
    layer_inputs_.reset(layer.precision(), count, layer.inputs());
    for (int row = 0; row < count; ++row) layer_inputs_.set(row, rows[row]);
  }

  // Fills `prepared_` with the inputs of some of the block's words.
  template <class WordAt>
  void gather_inputs(int count, const WordAt& word_at) {
    prepared_.reset(layer_inputs_.precision(), count, layer_inputs_.width());
    for (int i = 0; i < count; ++i) {
      std::copy_n(layer_inputs_[input_rows_[word_at(i)]], prepared_.stride(), prepared_[i]);
    }
  }

  // At each position, the sentences that are long enough to reach it are the first few.
  void recur(const TwoWayLstm& lstm, int direction) {
    const Linear& input = *lstm.input.weights;
    const Linear& recurrent = *lstm.recurrent;
    const int count = static_cast<int>(starts_.size()) - 1;
    const int longest = length(0);
    last_states_.reset(recurrent.precision(), count, hidden_);
    int last_active = 0;
    for (int step = 0; step < longest; ++step) {
      const int position = direction == 0 ? step : longest - 1 - step;
      int active = count;
      while (length(active - 1) <= position) --active;
      const int continuing = std::min(active, last_active);
      last_active = active;

      gather_inputs(active, [&](int i) { return starts_[i] + position; });
      input.multiply_prepared(direction, prepared_,
                              {gates_.rows(), (*lstm.input.biases)[direction]});
      if (continuing > 0) {
        recurrent.multiply_block(direction, last_states_, {gates_.rows(), nullptr, gates_.rows()},
                                 {0, continuing}, {0, recurrent.outputs()});
      }
      for (int i = 0; i < active; ++i) {
        const float* last_cell = i < continuing ? cells_[i] : nullptr;
        kernels().lstm_cell({gates_[i], last_cell, cells_[i], hidden_}, step_states_[i]);
      }
      for (int i = 0; i < active; ++i) {
        last_states_.set(i, step_states_[i]);
        std::copy_n(step_states_[i], hidden_, states_[starts_[i] + position] + direction * hidden_);
      }
    }
  }

  // Tags, heads and relations of some of the block's sentences. Rows count from their first word.
  void decide(Range sentences) {
    const int first = starts_[sentences.begin];
    const int count = starts_[sentences.end] - first;
    const int* words = words_.data() + first;

    gather_inputs(count, [&](int row) { return first + row; });
    const AffineLayer& views = network_.views;
    views.weights->multiply_prepared(0, prepared_, {views_.rows(), (*views.biases)[0]});
    for (int row = 0; row < count; ++row) {
      kernels().tanh(views_[row], network_.views.weights->outputs());
    }
    multiply(network_.arcs, {0, count}, arcs_,
             [&](int row) { return view(row, columns_.arc_dependent, columns_.arc_size); });
    for (int sentence = sentences.begin; sentence < sentences.end; ++sentence) {
      const int start = starts_[sentence] - first;
      const int end = starts_[sentence + 1] - first;
      best_tree(arc_scores(), start, end, heads_.data());
      for (int row = start; row < end; ++row) {
        parses_.heads[words[row]] = heads_[row] == row ? 0 : heads_[row] - start + 1;
      }
    }
    for (int begin = 0; begin < count; begin += kTaskRows) {
      label(words, {begin, std::min(count, begin + kTaskRows)});
    }
  }

  void label(const int* words, Range rows) {
    multiply(network_.tags, rows, tag_scores_,
             [&](int row) { return view(row, columns_.tag, columns_.tag_size); });
    multiply(network_.relations, rows, relation_scores_, [&](int row) { return with_head(row); });
    const int tags = network_.tags.weights->outputs();
    const int relations = network_.relations.weights->outputs();
    for (int row = rows.begin; row < rows.end; ++row) {
      const int i = row - rows.begin;
      const bool is_root = heads_[row] == row;
      parses_.tags[words[row]] = best_of(tag_scores_[i], tags);
      parses_.relations[words[row]] =
          is_root ? 0 : 1 + best_of(relation_scores_[i] + 1, relations - 1);
    }
  }

  // y[i] = W input_of(rows.begin + i) + b
  template <class InputOf>
  void multiply(const AffineLayer& layer, Range rows, const RowBuffer& y, const InputOf& input_of) {
    prepared_.reset(layer.weights->precision(), rows.size(), layer.weights->inputs());
    for (int i = 0; i < rows.size(); ++i) prepared_.set(i, input_of(rows.begin + i));
    layer.weights->multiply_prepared(0, prepared_, {y.rows(), (*layer.biases)[0]});
  }

  Arcs arc_scores() const {
    const auto from_column = [](const RowBuffer& buffer, int column) {
      return Rows{buffer[0] + column, buffer.rows().count, buffer.rows().stride};
    };
    Arcs arcs{};
    arcs.dependents = arcs_.rows();
    arcs.heads = from_column(views_, columns_.arc_head);
    arcs.distances = from_column(arcs_, columns_.arc_size);
    arcs.width = columns_.arc_size;
    arcs.reach = (network_.arcs.weights->outputs() - columns_.arc_size) / 2;
    return arcs;
  }

  // These two give a padded row, which is valid until the next call of either.
  const float* view(int row, int column, int size) {
    gathered_.assign(padded(size), 0.0f);
    std::copy_n(views_[row] + column, size, gathered_.data());
    return gathered_.data();
  }

  const float* with_head(int row) {
    const int size = columns_.label_size;
    const float* dependent = views_[row] + columns_.label_dependent;
    const float* head = views_[heads_[row]] + columns_.label_head;
    gathered_.assign(padded(3 * size), 0.0f);
    std::copy_n(dependent, size, gathered_.data());
    std::copy_n(head, size, gathered_.data() + size);
    kernels().add_product(gathered_.data() + 2 * size, dependent, head, 1, size);
    return gathered_.data();
  }

  const ParserNetwork& network_;
  const Sentences& sentences_;
  const Parses& parses_;
  const ViewColumns columns_;
  const int hidden_;

  std::vector<int> words_;   // for each row of the block, its place among all the words
  std::vector<int> starts_;  // the first row of each sentence
  RowBuffer inputs_;
  RowBuffer states_;
  RowBuffer gates_;
  RowBuffer cells_;
  RowBuffer step_states_;
  RowBuffer views_;
  RowBuffer arcs_;
  RowBuffer tag_scores_;
  RowBuffer relation_scores_;
  std::vector<int> heads_;
  std::vector<int> forms_;        // for each row of `inputs_`
  std::vector<int> row_of_form_;  // the reverse, where the two agree
  std::vector<int> input_rows_;   // for each word, its row of `layer_inputs_`
  std::vector<float> gathered_;
  PreparedRows layer_inputs_;
  PreparedRows prepared_;
  PreparedRows last_states_;
};

}  // namespace

void parse_sentences(const ParserNetwork& network, const Sentences& sentences,
                     const Parses& parses) {
  const auto length = [&](int s) { return sentences.starts[s + 1] - sentences.starts[s]; };
  std::vector<int> order(sentences.count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return length(a) > length(b); });
  while (!order.empty() && length(order.back()) == 0) order.pop_back();
  if (order.empty()) return;

  const int total = sentences.starts[sentences.count];
  const int capacity = std::max(length(order[0]), std::min(total, kBlockWords));
  // As a task, so that denormals are flushed.
  parallel_for(1, [&](int) {
    BlockParser parser(network, sentences, parses, capacity);
    for (std::size_t first = 0; first < order.size();) {
      const int fitting = std::clamp(kBlockWords / length(order[first]), 1, kBlockSentences);
      const int count = static_cast<int>(std::min<std::size_t>(fitting, order.size() - first));
      parser.parse(order.data() + first, count);
      first += count;
    }
  });
}

}  // namespace pytreerae::parsing
