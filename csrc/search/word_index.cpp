#include "search/word_index.h"

#include <cmath>
#include <limits>

#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

constexpr int kWords = CodedBlock::kWords;
constexpr int kSampledRows = 4096, kTaskBlocks = 16;
// Sixteen even levels suit a normal distribution best at this step, in standard deviations, and
// then leave an error of about a third of a step (Max 1960).
constexpr float kStep = 0.335f;
constexpr float kSlackInSteps = 1.0f;
constexpr float kMostSum = 24000;  // leaves room in 16 bits for the query's rounding

// Also of NaN, which gives the lowest.
float clamped(float value, float lowest, float highest) {
  value = value > lowest ? value : lowest;
  return value < highest ? value : highest;
}

}  // namespace

bool Shortlist::offer(int id, float score) {
  if (size == kSize && !(score > scores[kSize - 1])) return false;
  int rank = size < kSize ? size++ : kSize - 1;
  for (; rank > 0 && scores[rank - 1] < score; --rank) {
    scores[rank] = scores[rank - 1];
    ids[rank] = ids[rank - 1];
  }
  scores[rank] = score;
  ids[rank] = id;
  return true;
}

WordIndex::WordIndex(const StoredTable& table, const float* priors)
    : table_(table),
      quads_((table.width + 3) / 4),
      centres_(4 * quads_),
      steps_(4 * quads_),
      priors_(priors, priors + table.count) {
  const int blocks = (table.count + kWords - 1) / kWords, width = table.width;
  priors_.resize(static_cast<std::size_t>(blocks) * kWords,
                 -std::numeric_limits<float>::infinity());
  codes_.resize(priors_.size() * quads_);

  const int sampled = std::min(table.count, kSampledRows);
  std::vector<float> row(width), inverses(4 * quads_);
  std::vector<double> sums(width), squares(width);
  for (int i = 0; i < sampled; ++i) {
    table.read(static_cast<int>(std::int64_t{i} * table.count / sampled), row.data());
    for (int j = 0; j < width; ++j) sums[j] += row[j], squares[j] += row[j] * row[j];
  }
  for (int j = 0; j < width; ++j) {
    const double mean = sums[j] / sampled, variance = squares[j] / sampled - mean * mean;
    steps_[j] = kStep * static_cast<float>(std::sqrt(std::max(variance, 1e-12)));
    centres_[j] = static_cast<float>(mean) + steps_[j] / 2;
    inverses[j] = 1 / steps_[j];
  }

  std::vector<int> longest(blocks);
  parallel_ranges(blocks, kTaskBlocks, [&](int begin, int end) {
    const int size = 4 * quads_;
    std::vector<float> numbers(size);
    std::vector<int> levels(size);
    for (int word = begin * kWords; word < std::min(table.count, end * kWords); ++word) {
      table.read(word, numbers.data());
      int square = 0;
      for (int j = 0; j < size; ++j) {
        const float level = (numbers[j] - centres_[j]) * inverses[j] + 8.5f;
        levels[j] = static_cast<int>(clamped(level, 0, 15));
        square += (levels[j] - 8) * (levels[j] - 8);
      }
      longest[begin] = std::max(longest[begin], square);
      std::uint16_t* codes =
          &codes_[static_cast<std::size_t>(word - word % kWords) * quads_ + word % kWords];
      for (int j = 0; j < size; j += 4, codes += kWords) {
        *codes = static_cast<std::uint16_t>(levels[j] | levels[j + 1] << 4 | levels[j + 2] << 8 |
                                            levels[j + 3] << 12);
      }
    }
  });
  longest_ += std::sqrt(static_cast<float>(*std::max_element(longest.begin(), longest.end())));
}

WordIndex::Search::Search(const WordIndex& index)
    : index_(index), numbers_(8 * index.quads_), row_(4 * index.quads_) {}

void WordIndex::Search::start(const float* query) {
  const Kernels& kernel = kernels();
  const int width = index_.table_.width;
  float *scaled = row_.data(), peak = 0;
  for (int j = 0; j < width; ++j) scaled[j] = query[j] * index_.steps_[j];
  for (int j = 0; j < width; ++j) peak = std::max(peak, std::abs(scaled[j]));
  const float length = std::sqrt(kernel.dot(scaled, scaled, width));
  const float unit = std::max({peak / 127, length * index_.longest_ / kMostSum, 1e-20f});
  const float inverse = 1 / unit;
  int total = 0;
  for (int j = 0; j < width; ++j) {
    const int number = static_cast<int>(clamped(scaled[j] * inverse + 128.5f, 1, 255)) - 128;
    std::int8_t* place = &numbers_[j / 4 * 8 + j % 2 * 4 + j / 2 % 2];
    place[0] = place[2] = static_cast<std::int8_t>(number);
    total += number;
  }
  query_ = query;
  coded_ = {numbers_.data(), index_.quads_, 8 * total, unit,
            kernel.dot(query, index_.centres_.data(), width)};
  slack_ = kSlackInSteps * length;
}

void WordIndex::Search::scan(int begin, int end, float best, Shortlist& list) {
  const Kernels& kernel = kernels();
  const auto lowest_wanted = [&] {
    const float reach = (list.size ? std::max(best, list.scores[0]) : best) - kReach;
    return (list.size < Shortlist::kSize ? reach : std::max(reach, list.scores[list.size - 1])) -
           slack_;
  };
  float floor = lowest_wanted(), scores[kWords];
  for (int first = begin - begin % kWords; first < end; first += kWords) {
    const CodedBlock block{&index_.codes_[static_cast<std::size_t>(first) * index_.quads_],
                           &index_.priors_[first]};
    if (!(kernel.score_codes(block, coded_, scores) > floor)) continue;
    for (int word = std::max(begin, first); word < std::min(end, first + kWords); ++word) {
      if (!(scores[word - first] > floor)) continue;
      index_.table_.read(word, row_.data());
      const float score = kernel.dot(query_, row_.data(), index_.table_.width) + index_.prior(word);
      if (list.offer(word, score)) floor = lowest_wanted();
    }
  }
}

}  // namespace pytreerae
