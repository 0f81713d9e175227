#include "search/writing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/kernels.h"
#include "runtime/buffer.h"

namespace pytreerae {
namespace {

constexpr float kNever = -std::numeric_limits<float>::infinity();

struct Hypothesis {
  std::vector<int> words;
  std::vector<float> h, c, bag;
  float log_probability = 0, dot = 0, square = 0;  // the last two of `bag`

  float cosine() const { return square > 0 ? dot / std::sqrt(square) : 0; }
  int count(int word) const {
    return static_cast<int>(std::count(words.begin(), words.end(), word));
  }
  bool would_repeat(int word) const {
    for (std::size_t n = words.size(), i = 2; i < n; ++i) {
      if (words[i] == word && words[i - 1] == words[n - 1] && words[i - 2] == words[n - 2])
        return true;
    }
    return false;
  }
};

struct Continuation {
  int parent, word;
  float log_probability, amount, dot, square, score;
};

// Padded rows, one for each hypothesis, with their addresses as a product takes them.
class Block {
 public:
  Block(int rows, int width) : memory_(static_cast<std::size_t>(rows) * padded(width)) {
    const Rows all{memory_.data(), rows, padded(width)};
    for (int i = 0; i < rows; ++i) rows_.push_back(all[i]);
  }
  float* operator[](int row) const { return rows_[row]; }
  operator float* const*() const { return rows_.data(); }

 private:
  Buffer memory_;
  std::vector<float*> rows_;
};

class Search {
 public:
  Search(const Writer& writer, const Prompt& prompt, const Beam& beam)
      : writer_(writer),
        prompt_(prompt),
        beam_(beam),
        size_(writer.query.outputs()),
        hidden_(writer.recurrence.inputs()),
        word_of_(writer.common),
        x_(beam.width, 2 * size_),
        h_(beam.width, hidden_),
        gates_(beam.width, 3 * hidden_),
        state_(beam.width, hidden_ + size_),
        query_(beam.width, size_),
        top_(beam.width, size_),
        logits_(beam.width, writer.out.outputs()),
        keys_(beam.width, std::vector<const float*>(prompt.count)) {
    for (int word = 0; word < writer.common; ++word) word_of_[word] = word;
    for (int j = 0; j < prompt.count; ++j) {
      word_of_.resize(std::max<std::size_t>(word_of_.size(), prompt.columns[j] + 1));
      word_of_[prompt.columns[j]] = prompt.words[j];
    }
  }

  std::vector<Written> run() {
    const std::vector<float> zeros(hidden_);
    live_ = {{{}, zeros, zeros, std::vector<float>(writer_.additions.stride)}};
    for (int length = 0; !live_.empty(); ++length) {
      step();
      options_.clear();
      for (int i = 0; i < count(); ++i) offer(i, length);
      advance();
    }
    const auto score = [&](const Written& w) { return w.log_probability + reward(w.cosine); };
    done_.erase(std::remove_if(done_.begin(), done_.end(),
                               [&](const Written& w) { return !(score(w) > kNever); }),
                done_.end());
    std::stable_sort(done_.begin(), done_.end(),
                     [&](const Written& a, const Written& b) { return score(a) > score(b); });
    done_.resize(std::min<std::size_t>(done_.size(), beam_.results));
    return done_;
  }

 private:
  int count() const { return static_cast<int>(live_.size()); }

  float reward(float cosine) const { return -beam_.nearness * std::log(1 + beam_.slack - cosine); }

  // Moves each hypothesis's state on, and leaves its logits.
  void step() {
    for (int i = 0; i < count(); ++i) read_inputs(i);
    writer_.in.multiply(0, x_, gates_, gates_, count());
    writer_.recurrence.multiply(0, h_, gates_, gates_, count());
    for (int i = 0; i < count(); ++i) {
      const std::vector<float> last = live_[i].c;
      kernel_.lstm_cell({gates_[i], last.data(), live_[i].c.data(), hidden_}, h_[i]);
      std::copy_n(h_[i], hidden_, live_[i].h.data());
      std::copy_n(h_[i], hidden_, state_[i]);
    }
    writer_.query.multiply(0, h_, nullptr, query_, count());
    for (int i = 0; i < count(); ++i) attend(i);
    writer_.hidden.multiply(0, state_, nullptr, top_, count());
    writer_.copy.multiply(0, state_, nullptr, query_, count());
    for (int i = 0; i < count(); ++i) {
      kernel_.tanh(top_[i], size_);
      std::copy_n(writer_.out_bias[0], writer_.out.outputs(), logits_[i]);
    }
    writer_.out.multiply(0, top_, logits_, logits_, count());
    for (int i = 0; i < count(); ++i) {
      for (int j = 0; j < prompt_.count; ++j) {
        logits_[i][prompt_.columns[j]] += kernel_.dot(query_[i], keys_[i][j], size_);
      }
    }
  }

  void read_inputs(int i) {
    const Hypothesis& hypothesis = live_[i];
    const int last = hypothesis.words.empty() ? 0 : hypothesis.words.back();
    std::copy_n(writer_.inputs[last], size_, x_[i]);
    std::fill_n(x_[i] + size_, size_, 0.0f);
    for (int j = 0; j < prompt_.count; ++j) {
      const int uses = std::min(hypothesis.count(prompt_.words[j]), kUses - 1);
      const float* key = keys_[i][j] = prompt_.keys[kUses * j + uses];
      if (prompt_.words[j] == last) kernel_.add_scaled(x_[i], key, 1, size_);
      if (uses == 0) kernel_.add_scaled(x_[i] + size_, key, writer_.unused_weight, size_);
    }
    std::copy_n(hypothesis.h.data(), hidden_, h_[i]);
    std::copy_n(writer_.in_bias[0], 3 * hidden_, gates_[i]);
  }

  void attend(int i) {
    const int count = prompt_.count;
    scratch_.resize(count);
    float *weights = scratch_.data(), *context = state_[i] + hidden_;
    const float scale = 1 / std::sqrt(static_cast<float>(size_));
    for (int j = 0; j < count; ++j) weights[j] = scale * kernel_.dot(query_[i], keys_[i][j], size_);
    const float total = kernel_.exp_and_sum(weights, kernel_.maximum(weights, count), count);
    std::fill_n(context, size_, 0.0f);
    for (int j = 0; j < count; ++j)
      kernel_.add_scaled(context, keys_[i][j], weights[j] / total, size_);
  }

  // A hypothesis may go on with any word, or end, if that is within half the reach of its
  // likeliest.
  void offer(int i, int length) {
    const Hypothesis& hypothesis = live_[i];
    const int columns = static_cast<int>(word_of_.size()), width = writer_.additions.stride;
    const float* logits = logits_[i];
    scratch_.assign(logits, logits + columns);
    const float top = kernel_.maximum(logits, columns);
    const float base = hypothesis.log_probability - top -
                       std::log(kernel_.exp_and_sum(scratch_.data(), top, columns));
    const float floor = kernel_.maximum(logits + 1, columns - 1) - beam_.reach / 2;
    if (length > 0 && (logits[0] >= floor || length == beam_.most_words)) {
      done_.push_back({hypothesis.words, base + logits[0], hypothesis.cosine()});
      best_done_ = std::max(best_done_, base + logits[0] + reward(hypothesis.cosine()));
    }
    if (length == beam_.most_words) return;
    for (int column = 1; column < columns; ++column) {
      const int word = word_of_[column];
      if (!(logits[column] >= floor) || hypothesis.would_repeat(word)) continue;
      // A word that comes n times counts sqrt(n) times.
      const float uses = static_cast<float>(hypothesis.count(word));
      const float amount = std::sqrt(uses + 1) - std::sqrt(uses), *added = writer_.additions[word];
      const float dot = hypothesis.dot + amount * kernel_.dot(added, prompt_.bag, width);
      const float square =
          hypothesis.square + amount * (2 * kernel_.dot(added, hypothesis.bag.data(), width) +
                                        amount * kernel_.dot(added, added, width));
      const float log_probability = base + logits[column];
      const float score = log_probability + reward(square > 0 ? dot / std::sqrt(square) : 0);
      if (score > kNever)
        options_.push_back({i, word, log_probability, amount, dot, square, score});
    }
  }

  void advance() {
    std::stable_sort(
        options_.begin(), options_.end(),
        [](const Continuation& a, const Continuation& b) { return a.score > b.score; });
    std::vector<Hypothesis> next;
    for (const Continuation& option : options_) {
      const bool is_behind = option.score < std::max(options_[0].score, best_done_) - beam_.reach;
      if (is_behind || static_cast<int>(next.size()) == beam_.width) break;
      Hypothesis& hypothesis = next.emplace_back(live_[option.parent]);
      hypothesis.words.push_back(option.word);
      hypothesis.log_probability = option.log_probability;
      hypothesis.dot = option.dot;
      hypothesis.square = option.square;
      kernel_.add_scaled(hypothesis.bag.data(), writer_.additions[option.word], option.amount,
                         writer_.additions.stride);
    }
    live_.swap(next);
  }

  const Kernels& kernel_ = kernels();
  const Writer& writer_;
  const Prompt& prompt_;
  const Beam& beam_;
  const int size_, hidden_;
  std::vector<int> word_of_;  // each column in use
  Block x_, h_, gates_, state_, query_, top_, logits_;
  std::vector<std::vector<const float*>> keys_;
  std::vector<float> scratch_;
  std::vector<Hypothesis> live_;
  std::vector<Continuation> options_;
  std::vector<Written> done_;
  float best_done_ = kNever;
};

}  // namespace

std::vector<Written> write(const Writer& writer, const Prompt& prompt, const Beam& beam) {
  return Search(writer, prompt, beam).run();
}

}  // namespace pytreerae
