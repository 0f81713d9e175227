#include "search/candidates.h"

#include <cmath>
#include <unordered_map>
#include <utility>

namespace pytreerae {
namespace {

// What float32 rounding leaves between two encodings of one sentence.
constexpr double kExactDistance = 3e-6;
constexpr double kLeastScale = 1e-3;
constexpr float kCertain = 0.9f;
constexpr int kUnsure = -1;

int likeliest(const float* probabilities, int count) {
  return static_cast<int>(std::max_element(probabilities, probabilities + count) - probabilities);
}

double exact_dot(const float* a, const float* b, int size) {
  double sum = 0;
  for (int j = 0; j < size; ++j) sum += static_cast<double>(a[j]) * b[j];
  return sum;
}

}  // namespace

double fitted_scale(const float* row, const float* target, int size) {
  return exact_dot(row, target, size) / std::max(exact_dot(row, row, size), 1e-300);
}

// Returns their cost under the decoder's prior.
double Candidates::choose_marks(Node& node) {
  const MarkColumns columns = model_.marks();
  const float *beliefs = node.soft.marks, *logits = node.mark_prior;
  const int width = columns.width();
  scratch_.assign(width, 0);
  float* bits = scratch_.data();
  for (const Node* child : node.children) bits[child->slot] = 1;
  bits[columns.places() + std::min(node.place, MarkColumns::kPlaces - 1)] = 1;
  bits[columns.cases() + likeliest(beliefs + columns.cases(), MarkColumns::kCases)] = 1;
  bits[columns.glue()] = beliefs[columns.glue()] > 0.5f;
  if (!std::equal(bits, bits + width, node.hard.marks)) {
    std::copy_n(bits, width, node.hard.marks);
    node.hard.has_input = false;
  }
  double nats = -kernels().dot(bits, logits, width), product = 1;
  for (int j = 0; j < width; ++j) scratch_[j] = -std::abs(logits[j]);
  kernels().exp_and_sum(scratch_.data(), 0, width);
  for (int j = 0; j < width; ++j) {
    nats += std::max(logits[j], 0.0f);
    product *= 1 + scratch_[j];
    if (product > 1e100) nats += std::log(std::exchange(product, 1));
  }
  return nats + std::log(product);
}

bool Candidates::offer(Guess& guess) {
  const int hidden = model_.hidden();
  if (grown_) guess.settle_places();
  double cost = 0;
  for (Node* node : guess.nodes()) {
    if (std::exchange(node->hard_word, node->word) != node->word) {
      model_.words.table().read(node->word, node->hard.x);
      node->hard.has_input = false;
    }
    cost -= 2 * model_.words.prior(node->word);  // a prior is half a log-probability
    if (model_.mark_in) cost += choose_marks(*node);
  }
  const float* z = guess.encode(&Node::hard);
  const double stretch = any_scale_ ? std::max(fitted_scale(vector_, z, hidden), kLeastScale) : 1;
  double missing = 0;
  for (int j = 0; j < hidden; ++j) {
    const double gap = z[j] - stretch * vector_[j];
    missing += gap * gap;
  }
  const double distance = std::sqrt(missing / exact_dot(vector_, vector_, hidden)) / stretch;
  cost += hidden * (std::log(std::clamp(distance, kExactDistance, kFar)) +
                    std::log(std::max(distance, kFar)) / kCaution);
  if (cost < cost_) {
    cost_ = cost;
    keep(guess);
    best_.distance = distance;
    best_.scale = fitted_scale(z, vector_, hidden);
  }
  return distance < kExactDistance;
}

void Candidates::keep(const Guess& guess) {
  std::vector<Node*> nodes = grown_ ? guess.reading_order() : guess.nodes();
  if (!grown_) {
    for (Node* node : guess.nodes()) nodes[node->number] = node;
  }
  std::unordered_map<const Node*, int> positions{{nullptr, -1}};
  for (std::size_t i = 0; i < nodes.size(); ++i) positions[nodes[i]] = static_cast<int>(i);
  best_ = {};
  for (const Node* node : nodes) {
    int casing = kUnsure, glued = kUnsure;
    if (model_.mark_in) {
      const float* cases = node->soft.marks + model_.marks().cases();
      const float glue = node->soft.marks[model_.marks().glue()];
      if (const int top = likeliest(cases, MarkColumns::kCases); cases[top] > kCertain) {
        casing = top;
      }
      if (std::max(glue, 1 - glue) > kCertain) glued = glue > 0.5f;
    }
    best_.words.push_back(node->word);
    best_.heads.push_back(positions[node->head]);
    best_.slots.push_back(node->slot);
    best_.cases.push_back(casing);
    best_.glued.push_back(glued);
  }
}

}  // namespace pytreerae
