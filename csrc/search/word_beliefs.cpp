#include "search/word_beliefs.h"

#include <cmath>
#include <limits>

namespace pytreerae {
namespace {

// The rare words are worth a search once the evidence could single one out, and again when it has
// grown by a factor, or now and then if it is strong and still fits no listed word.
constexpr float kSearchPrecision = 30, kSearchAgainFactor = 1.7f, kStrongPrecision = 100;
constexpr int kRetryPeriod = 4;
// A word fits badly if it misses the evidence by this many times the noise.
constexpr float kMostMisfit = 1.7f;
// A list is stale when its query has moved enough to shift a score by this many nats.
constexpr float kStaleNats = 0.5f;
// A word that fits, and leaves so little variance, needs no new list.
constexpr float kSureVariance = 0.01f;
constexpr float kNothing = -std::numeric_limits<float>::infinity();

// For x uniform on the unit sphere, in the limit of many dimensions: log E[exp(q . x)], and the
// factor that takes q to the mean of x under that weighting.
struct SphereMoments {
  SphereMoments(float squared_length, int dimensions) {
    const float half = dimensions / 2.0f, root = std::sqrt(half * half + squared_length);
    log_mass = root - half - half * std::log((half + root) / (2 * half));
    shrink = 1 / (half + root);
  }
  float log_mass, shrink;
};

float squared_distance(const float* a, const float* b, int size) {
  const auto dot = kernels().dot;
  return dot(a, a, size) - 2 * dot(a, b, size) + dot(b, b, size);
}

}  // namespace

WordBeliefs::WordBeliefs(const Autoencoder& model, bool shortcuts)
    : model_(model),
      shortcuts_(shortcuts),
      size_(model.word_size()),
      search_(model.words),
      evidence_(size_),
      query_(size_),
      mean_(size_),
      rows_(2 * Shortlist::kSize * static_cast<std::size_t>(size_)) {}

WordBeliefs::Verdict WordBeliefs::weigh(Node& node, float precision) {
  const float* query = query_.data();
  float scores[2 * Shortlist::kSize + 1];
  int count = 0;
  best_score_ = kNothing;
  for (const Shortlist* list : {&node.common, &node.rare}) {
    for (int i = 0; i < list->size; ++i, ++count) {
      float* row = &rows_[count * size_];
      model_.words.table().read(list->ids[i], row);
      scores[count] = kernel_.dot(query, row, size_) + model_.words.prior(list->ids[i]);
      if (scores[count] > best_score_) {
        best_score_ = scores[count];
        node.word = list->ids[i];
      }
    }
  }
  // Until they are searched, the rare words are taken to lie evenly over the sphere.
  const SphereMoments sphere(kernel_.dot(query, query, size_), size_);
  const float rest = scores[count] = model_.rare_mass + sphere.log_mass;
  const bool is_open = node.searched_at == 0 && model_.common_words < model_.words.table().count;
  const int terms = count + is_open;
  const float total = kernel_.exp_and_sum(scores, kernel_.maximum(scores, terms), terms);
  float* mean = mean_.data();
  std::fill_n(mean, size_, 0.0f);
  for (int i = 0; i < count; ++i) {
    kernel_.add_scaled(mean, &rows_[i * size_], scores[i] / total, size_);
  }
  if (is_open) kernel_.add_scaled(mean, query, sphere.shrink * scores[count] / total, size_);
  const float misfit = precision * squared_distance(evidence_.data(), mean, size_) / size_;
  return {1 - kernel_.dot(mean, mean, size_), rest > best_score_ || misfit > kMostMisfit};
}

bool WordBeliefs::has_moved(const Node& node) const {
  return squared_distance(query_.data(), node.searched_query, size_) >
         kStaleNats * kStaleNats * size_;
}

WordBeliefs::Verdict WordBeliefs::revise(Node& node, float precision, int step) {
  const float reach = 1 / node.gain;
  for (int j = 0; j < size_; ++j) evidence_[j] = node.soft.x[j] + reach * node.dx[j];
  for (int j = 0; j < size_; ++j) query_[j] = precision * evidence_[j] + node.word_prior[j];

  Verdict verdict{1, true};
  bool is_stale = !shortcuts_ || (node.common.size == 0 && node.rare.size == 0);
  best_score_ = kNothing;
  if (!is_stale) {
    verdict = weigh(node, precision);
    const bool is_sure =
        precision > kSearchPrecision && !verdict.is_doubtful && verdict.variance < kSureVariance;
    is_stale = !is_sure && has_moved(node);
  }
  if (is_stale) {
    std::copy_n(query_.data(), size_, node.searched_query);
    node.common.size = 0;
    search_.start(query_.data());
    search_.scan(0, model_.common_words, best_score_, node.common);
    verdict = weigh(node, precision);
  }

  const int words = model_.words.table().count;
  const bool is_due =
      precision > std::max(kSearchPrecision, kSearchAgainFactor * node.searched_at) ||
      (precision > kStrongPrecision && step % kRetryPeriod == 0);
  if (!is_due || !verdict.is_doubtful || model_.common_words == words) return verdict;
  if (!is_stale) search_.start(query_.data());
  node.rare.size = 0;
  node.searched_at = precision;
  const float best = best_score_;
  // Words run from common to rare, so each stretch is twice as long as the last.
  for (int begin = model_.common_words, end; begin < words; begin = end) {
    end = shortcuts_ && begin < words / 2 ? 2 * begin : words;
    search_.scan(begin, end, best, node.rare);
    if (node.rare.size == 0 && end < words) continue;
    verdict = weigh(node, precision);
    if (!verdict.is_doubtful) break;
  }
  return verdict;
}

}  // namespace pytreerae
