#include "search/refinement.h"

#include <cmath>

#include "runtime/buffer.h"
#include "search/word_beliefs.h"

namespace pytreerae {
namespace {

constexpr float kMostPrecision = 3000;  // beyond it, float32 logits turn to noise
// A step is idle unless it cuts the distance to this share. It makes the next step shorter.
constexpr double kProgress = 0.98;
constexpr float kShorter = 0.7f, kLonger = 1.3f, kShortestStep = 0.3f;
constexpr int kIdleStepsBeforeCaution = 4, kMostIdleSteps = 12;
constexpr double kMostRescaling = 1.25;  // in one step
// Above what float16 leaves, and below what most wrong words do.
constexpr double kNearlyExact = 1e-3;
// A wide tree can stall with no child likely enough to try. So where careful growth fails, bold
// growth has a turn, and counts if it comes as near as rounding to 8 bits would leave it.
constexpr Growth kCarefulGrowth{0.5f, 0.3f}, kBoldGrowth{0.2f, 0.07f};
constexpr double kConvincing = 0.01;
// A node has settled when this precision leaves so little variance, and so little to change.
constexpr float kSettledPrecision = 300, kSettledVariance = 1e-3f;

void softmax(float* logits, int count) {
  const float total = kernels().exp_and_sum(logits, kernels().maximum(logits, count), count);
  for (int j = 0; j < count; ++j) logits[j] /= total;
}

class Refiner {
 public:
  Refiner(const Autoencoder& model, const Refinement& settings, const float* vector,
          const GivenTree* given)
      : model_(model),
        settings_(settings),
        hidden_(model.hidden()),
        grows_(!given),
        guess_(model, given),
        words_(model, settings.shortcuts),
        candidates_(model, vector, grows_, settings.any_scale),
        vector_(vector, vector + hidden_),
        residual_(hidden_),
        probe_(hidden_),
        marks_(round_up(model.mark_width(), kRowPadding)) {
    for (int j = 0; j < hidden_; ++j) {
      probe_[j] = j % 2 ? -1.0f : 1.0f;
      length_ += static_cast<double>(vector[j]) * vector[j];
    }
    length_ = std::sqrt(length_);
    if (grows_ || !model.mark_in) return;
    for (Node* node : guess_.nodes()) {
      if (node->head) node->head->soft.marks[node->slot] = 1;
      node->soft.marks[model.marks().places() + std::min(node->place, MarkColumns::kPlaces - 1)] =
          1;
    }
  }

  Reading run(const Growth& growth) {
    double closest = INFINITY;
    for (int step = 0, idle_steps = 0; step < settings_.steps; ++step) {
      const double distance = measure(step);
      const bool is_closer = distance < kProgress * closest;
      const bool all_settled = revise(step, is_closer);
      closest = std::min(closest, distance);
      idle_steps = is_closer ? 0 : idle_steps + 1;
      step_size_ = std::clamp(step_size_ * (is_closer ? kLonger : kShorter), kShortestStep, 1.0f);
      if (idle_steps >= kIdleStepsBeforeCaution && closest > kFar) caution_ = kCaution;

      const bool is_last = idle_steps > kMostIdleSteps || step + 1 == settings_.steps;
      const bool is_ripe = is_last || !is_closer || all_settled || distance < kNearlyExact;
      if ((is_ripe && candidates_.offer(guess_)) || is_last) break;
      if (grows_) guess_.regrow(growth);
    }
    return candidates_.best();
  }

 private:
  // Finds the residual, and returns the guess's distance.
  double measure(int step) {
    const float* z = guess_.encode(&Node::soft);
    if (settings_.any_scale && step > 0) {
      // At the right length, what a guess has yet to explain is at right angles to it.
      const double scale =
          std::clamp(fitted_scale(z, vector_.data(), hidden_), 1 / kMostRescaling, kMostRescaling);
      for (float& value : vector_) value = static_cast<float>(value / scale);
      length_ /= scale;
    }
    // The guess was fitted to the last residual's noise too. Onsager's term gives that back.
    missing_ = vector_;
    kernel_.add_scaled(missing_.data(), z, -1, hidden_);
    for (int j = 0; j < hidden_; ++j) residual_[j] = missing_[j] + feedback_ * residual_[j];
    return std::sqrt(kernel_.dot(missing_.data(), missing_.data(), hidden_)) / length_;
  }

  // Asks the decoder for their priors, and measures their gains by the echo of a vector of signs.
  void meet_new_nodes() {
    choose([](const Node& node) { return node.gain == 0; });
    if (chosen_.empty()) return;
    guess_.find_priors(vector_.data(), chosen_);
    guess_.send_down(probe_.data());
    for (Node* node : chosen_) {
      const float echo = kernel_.dot(node->delta, node->delta, hidden_);
      node->gain = std::max(echo * settings_.word_gain / hidden_, 1e-30f);
    }
  }

  // Returns whether every node has settled.
  bool revise(int step, bool lets_rest) {
    meet_new_nodes();
    choose([&](const Node& node) { return !(lets_rest && node.is_settled); });
    guess_.send_down(residual_.data());
    guess_.find_input_gradients(chosen_);
    const float noise =
        caution_ * kernel_.dot(residual_.data(), residual_.data(), hidden_) / hidden_;
    double fitted = 0;
    bool all_settled = true;
    for (Node* node : chosen_) {
      const float precision = node->gain / std::max(noise, node->gain / kMostPrecision);
      auto [variance, is_doubtful] = words_.revise(*node, precision, step);
      float change = move(node->soft.x, words_.mean(), model_.word_size());
      if (model_.mark_in) {
        variance += weigh_marks(*node, precision);
        change += move(node->soft.marks, marks_.data(), model_.mark_width());
      }
      fitted += precision * variance;
      node->soft.has_input = false;
      node->is_settled = settings_.shortcuts && precision > kSettledPrecision && !is_doubtful &&
                         variance + change < kSettledVariance;
      all_settled &= node->is_settled;
      if (node->is_settled) settle(*node);
    }
    feedback_ = step_size_ * static_cast<float>(std::clamp(fitted / hidden_, 0.0, 1.0));
    return all_settled;
  }

  // Leaves their probabilities in `marks_`, and returns their variance.
  float weigh_marks(const Node& node, float precision) {
    const MarkColumns columns = model_.marks();
    const float *gains = settings_.mark_gains, *last = node.soft.marks, reach = 1 / node.gain;
    const int width = columns.width();
    float *marks = marks_.data(), groups[MarkColumns::kPlaces + MarkColumns::kCases];
    for (int j = 0; j < width; ++j) {
      const float evidence = gains[j] * (last[j] - 0.5f) + reach * node.dmarks[j];
      marks[j] = 0.5f * (precision * evidence + node.mark_prior[j]);
    }
    for (std::size_t j = 0; j < std::size(groups); ++j) groups[j] = 2 * marks[columns.places() + j];
    kernel_.tanh(marks, width);
    for (int j = 0; j < width; ++j) marks[j] = 0.5f + 0.5f * marks[j];
    softmax(groups, MarkColumns::kPlaces);
    softmax(groups + MarkColumns::kPlaces, MarkColumns::kCases);
    std::copy_n(groups, std::size(groups), marks + columns.places());
    if (!grows_) std::copy_n(last, columns.cases(), marks);
    missing_.resize(width);
    for (int j = 0; j < width; ++j) missing_[j] = marks[j] * (1 - marks[j]);
    return kernel_.dot(missing_.data(), gains, width);
  }

  // One step towards the goal. Returns the squared distance that there was to go.
  float move(float* row, const float* goal, int size) {
    missing_.assign(goal, goal + size);
    kernel_.add_scaled(missing_.data(), row, -1, size);
    kernel_.add_scaled(row, missing_.data(), step_size_, size);
    return kernel_.dot(missing_.data(), missing_.data(), size);
  }

  // What doubt is left would drown the faintest nodes.
  void settle(Node& node) {
    model_.words.table().read(node.word, node.soft.x);
    for (int j = 0; j < model_.mark_width(); ++j) node.soft.marks[j] = node.soft.marks[j] > 0.5f;
  }

  template <class Test>
  void choose(const Test& test) {
    chosen_.clear();
    for (Node* node : guess_.nodes()) {
      node->is_wanted = test(*node);
      if (node->is_wanted) chosen_.push_back(node);
    }
  }

  const Kernels& kernel_ = kernels();
  const Autoencoder& model_;
  const Refinement& settings_;
  const int hidden_;
  const bool grows_;
  Guess guess_;
  WordBeliefs words_;
  Candidates candidates_;
  std::vector<float> vector_, residual_, probe_, marks_, missing_;
  std::vector<Node*> chosen_;
  double length_ = 0;
  float feedback_ = 0, step_size_ = 1, caution_ = 1;
};

}  // namespace

Reading refine(const Autoencoder& model, const Refinement& settings, const float* vector,
               const GivenTree* given) {
  Reading first = Refiner(model, settings, vector, given).run(kCarefulGrowth);
  if (first.distance < kNearlyExact) return first;
  // Shortcuts may change an answer only by finding the exact one.
  Refinement thorough = settings;
  thorough.shortcuts = false;
  if (settings.shortcuts) first = Refiner(model, thorough, vector, given).run(kCarefulGrowth);
  if (given || first.distance < kConvincing) return first;
  const Reading second = Refiner(model, thorough, vector, given).run(kBoldGrowth);
  return second.distance < kConvincing ? second : first;
}

}  // namespace pytreerae
