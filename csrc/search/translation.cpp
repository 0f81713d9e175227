#include "search/translation.h"

#include <cmath>
#include <limits>

#include "operators/attention.h"
#include "operators/dense.h"

namespace pytreerae {
namespace {

constexpr int kEnd = 0, kUnknown = 1;
constexpr float kBarred = -std::numeric_limits<float>::infinity();

// Padded rows that start as zeros.
class Scratch {
 public:
  Scratch(int count, int width)
      : memory_(static_cast<std::size_t>(count) * padded(width)), stride_(padded(width)) {}
  Rows first(int count) const { return {memory_.data(), count, stride_}; }
  float* operator[](int row) const { return first(0)[row]; }

 private:
  Buffer memory_;
  int stride_;
};

struct Option {
  int row, word;
  double score;
};

// The search of some contexts, whose hypotheses share their products.
class BeamSearch {
 public:
  BeamSearch(const Translator& model, const TranslationContexts& contexts, int begin, int end,
             int width)
      : model_(model),
        contexts_(contexts),
        begin_(begin),
        width_(width),
        size_(model.inputs.width()),
        rows_((end - begin) * width),
        room_(end - begin, width),
        x_(rows_, size_),
        query_(rows_, size_),
        found_(rows_, size_),
        gates_(rows_, 3 * size_),
        logits_(contexts.shortlists ? 1 : rows_, model.output.first.outputs()),
        members_(1, model.output.second ? model.output.second->outputs() : 1) {
    for (std::size_t i = 0; i < 2 * model.layers.size(); ++i) states_.emplace_back(rows_, size_);
    for (int context = begin; context < end; ++context) live_.push_back({context, {}, 0});
  }

  std::vector<Translation> run() {
    for (int position = 0; !live_.empty(); ++position) {
      step(position);
      advance(position);
    }
    return std::move(done_);
  }

 private:
  int count() const { return static_cast<int>(live_.size()); }

  // Leaves the states that predict the next words in `x_`.
  void step(int position) {
    for (int i = 0; i < count(); ++i) {
      const Translation& hypothesis = live_[i];
      const int* starts = contexts_.condition_starts + hypothesis.context;
      std::copy_n(model_.inputs[position ? hypothesis.words.back() : kEnd], size_, x_[i]);
      kernel_.add_scaled(x_[i], contexts_.conditions[std::min(starts[0] + position, starts[1] - 1)],
                         1, size_);
    }
    for (std::size_t n = 0; n < model_.layers.size(); ++n) {
      recur(model_.layers[n], states_[2 * n], states_[2 * n + 1]);
      if (model_.layers[n].query) look(*model_.layers[n].query, position);
    }
    if (contexts_.shortlists) return;
    affine(model_.output.first, &model_.output.first_bias, x_.first(count()),
           logits_.first(count()), false, false);
  }

  void recur(const RecurrentLayer& layer, const Scratch& h, const Scratch& c) {
    const Rows x = x_.first(count()), gates = gates_.first(count());
    if (layer.gates) affine(*layer.gates, layer.gate_bias, x, gates, false, false);
    affine(*layer.recurrence, nullptr, h.first(count()), layer.gates ? gates : x, true,
           !layer.gates);
    for (int i = 0; i < count(); ++i) {
      if (layer.gates) {
        kernel_.lstm_cell({gates[i], c[i], c[i], size_}, h[i]);
        kernel_.add_scaled(x[i], h[i], 1, size_);
      } else {
        std::copy_n(x[i], size_, h[i]);
      }
    }
  }

  void look(const Linear& query, int position) {
    const LookupTable& positions = *model_.positions;
    const float* place = positions[std::min(position + 1, positions.count() - 1)];
    starts_.assign(room_.size() + 1, 0);
    for (int i = 0; i < count(); ++i) {
      std::copy_n(place, size_, query_[i]);
      ++starts_[live_[i].context - begin_ + 1];
    }
    for (std::size_t n = 1; n < starts_.size(); ++n) starts_[n] += starts_[n - 1];
    affine(query, nullptr, x_.first(count()), query_.first(count()), true, false);
    attend({query_.first(count()), contexts_.keys, contexts_.values, starts_.data(),
            contexts_.key_starts + begin_, static_cast<int>(room_.size()), size_,
            1 / std::sqrt(static_cast<float>(size_))},
           found_.first(count()));
    for (int i = 0; i < count(); ++i) kernel_.add_scaled(x_[i], found_[i], 1, size_);
  }

  float log_total(const float* logits, int size) {
    odds_.assign(logits, logits + size);
    const float top = kernel_.maximum(logits, size);
    return top + std::log(kernel_.exp_and_sum(odds_.data(), top, size));
  }

  // Calls `visit(index, logit)` on the best `width_` that are not barred, and bars them.
  template <class Visit>
  void take_best(float* logits, int size, const Visit& visit) {
    for (int taken = 0; taken < width_; ++taken) {
      const float top = kernel_.maximum(logits, size);
      const int index = static_cast<int>(std::find(logits, logits + size, top) - logits);
      if (!(top > kBarred) || index == size) return;
      logits[index] = kBarred;
      visit(index, top);
    }
  }

  void offer(int row, int position) {
    const WordChoices& output = model_.output;
    const int context = live_[row].context, shared = output.shared();
    const int* listed = contexts_.shortlists;
    int size = output.first.outputs();
    float* logits = logits_[listed ? 0 : row];
    if (listed) {
      listed += contexts_.shortlist_starts[context];
      size = contexts_.shortlist_starts[context + 1] - contexts_.shortlist_starts[context];
      const float* vectors = static_cast<const Weights&>(output.first).plain(0);
      for (int j = 0; j < size; ++j) {
        const float* vector = vectors + static_cast<std::size_t>(listed[j]) * size_;
        logits[j] = kernel_.dot(x_[row], vector, size_) + output.first_bias[0][listed[j]];
      }
    }
    const double base = live_[row].log_probability - log_total(logits, size);
    const auto index_of = [&](int word) {
      const int choice = shared + word;
      return listed ? static_cast<int>(std::find(listed, listed + size, choice) - listed) : choice;
    };
    const int end = index_of(kEnd), unknown = index_of(kUnknown);
    const float ending = logits[end];
    if (output.words > kUnknown + 1 && unknown < size) logits[unknown] = kBarred;
    if (position >= contexts_.longest[context]) std::fill_n(logits, size, kBarred);
    logits[end] = position >= contexts_.shortest[context] ? ending : kBarred;
    take_best(logits, size, [&](int index, float logit) {
      const int choice = listed ? listed[index] : index;
      if (choice < shared) return offer_members(row, choice, base + logit);
      options_.push_back({row, choice - shared, base + logit});
    });
  }

  void offer_members(int row, int choice, double score) {
    const WordChoices& output = model_.output;
    const int room = output.second->outputs(), first = output.frequent() + choice * room;
    const int size = std::min(room, output.words - first);
    float *logits = members_[0], *state = x_[row];
    std::copy_n((*output.second_bias)[choice], room, logits);
    output.second->multiply(choice, &state, &logits, &logits, 1);
    const double base = score - log_total(logits, size);
    take_best(logits, size, [&](int member, float logit) {
      options_.push_back({row, first + member, base + logit});
    });
  }

  void advance(int position) {
    std::vector<Translation> next;
    parents_.clear();
    for (int row = 0; row < count();) {
      const int context = live_[row].context;
      options_.clear();
      for (; row < count() && live_[row].context == context; ++row) offer(row, position);
      const auto is_lost = [](const Option& option) { return std::isnan(option.score); };
      options_.erase(std::remove_if(options_.begin(), options_.end(), is_lost), options_.end());
      std::stable_sort(options_.begin(), options_.end(),
                       [](const Option& a, const Option& b) { return a.score > b.score; });
      int& room = room_[context - begin_];
      options_.resize(std::min<std::size_t>(options_.size(), room));
      for (const Option& option : options_) {
        Translation& hypothesis =
            (option.word == kEnd ? done_ : next).emplace_back(live_[option.row]);
        hypothesis.log_probability = option.score;
        if (option.word == kEnd) {
          --room;
        } else {
          hypothesis.words.push_back(option.word);
          parents_.push_back(option.row);
        }
      }
    }
    live_.swap(next);
    for (Scratch& state : states_) {
      for (int i = 0; i < count(); ++i) std::copy_n(state[parents_[i]], size_, found_[i]);
      std::swap(state, found_);
    }
  }

  const Kernels& kernel_ = kernels();
  const Translator& model_;
  const TranslationContexts& contexts_;
  const int begin_, width_, size_, rows_;
  std::vector<int> room_, starts_, parents_;
  Scratch x_, query_, found_, gates_, logits_, members_;
  std::vector<Scratch> states_;  // h and c of each layer
  std::vector<float> odds_;
  std::vector<Translation> live_, done_;
  std::vector<Option> options_;
};

}  // namespace

std::vector<Translation> translate(const Translator& model, const TranslationContexts& contexts,
                                   int width) {
  const int grain = std::max(1, kTaskRows / width);
  std::vector<std::vector<Translation>> parts((contexts.count + grain - 1) / grain);
  parallel_ranges(contexts.count, grain, [&](int begin, int end) {
    parts[begin / grain] = BeamSearch(model, contexts, begin, end, width).run();
  });
  std::vector<Translation> all;
  for (auto& part : parts) std::move(part.begin(), part.end(), std::back_inserter(all));
  return all;
}

}  // namespace pytreerae
