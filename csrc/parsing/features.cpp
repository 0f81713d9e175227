#include "parsing/features.h"

#include <algorithm>

namespace pytreerae::parsing {
namespace {

constexpr int kPrefixes = 3;
constexpr int kSuffixes = 5;

constexpr Hash joined(Hash first, Hash second) { return first * 0xD6E8FEB86659FD93 + second; }

}  // namespace

GapFeatures gap_features(const Line& line, int place) {
  const auto letters = [&](int from, int to) { return line.letters(place + from, place + to); };
  const auto categories = [&](int from, int to) {
    return line.categories(place + from, place + to);
  };
  const auto [start, end] = line.chunk(place);
  const Hash left = line.letters(start, place);
  const Hash right = line.letters(place, end);
  const Hash both = joined(left, right);
  const Hash left_shape = line.shape(start, place);
  const Hash right_shape = line.shape(place, end);
  const Hash onward = line.categories(end, end + 2);

  const int run_start = line.run(place - 1).start;
  const int run_end = line.run(place).end;
  const int two_runs_start = line.run(run_start - 1).start;
  const int two_runs_end = line.run(run_end).end;
  const Hash run_before = line.letters(run_start, place);
  const Hash run_after = line.letters(place, run_end);
  return {
      letters(-1, 1),
      letters(-2, 0),
      letters(0, 2),
      letters(-2, 1),
      letters(-1, 2),
      letters(-3, 0),
      letters(0, 3),
      gap_context(line, place),
      letters(-4, 1),
      letters(-1, 4),
      categories(-1, 1),
      categories(-2, 2),
      categories(-1, 4),
      categories(-4, 1),
      categories(-3, 3),
      left,
      right,
      both,
      joined(run_before, run_after),
      joined(line.letters(two_runs_start, place), run_after),
      joined(run_before, line.letters(place, two_runs_end)),
      joined(run_before, line.shape(place, two_runs_end)),
      joined(line.shape(two_runs_start, place), run_after),
      joined(left_shape, right_shape),
      joined(left_shape, right),
      joined(left, right_shape),
      joined(joined(left_shape, right_shape), onward),
      joined(joined(right, std::min(place - start, 5)), onward),
      joined(both, onward),
      joined(both, line.letters(end, line.chunk(end + 1).end)),
      joined(both, line.letters(line.chunk(start - 2).start, start)),
  };
}

TokenFeatures token_features(const Line& line, Span token) {
  const auto [start, end] = token;
  const int previous_start = line.chunk(start - 2).start;
  const int next_end = line.chunk(end + 1).end;
  const Hash previous = line.letters(previous_start, start);
  const Hash previous_shape = line.shape(previous_start, start);
  const Hash next = line.letters(end, next_end);
  const Hash next_shape = line.shape(end, next_end);
  const Hash onward = line.categories(end, end + 2);
  const std::array<Hash, 10> around = {
      onward,
      next_shape,
      next,
      line.letters(std::max(next_end - 2, end), next_end),
      previous_shape,
      previous,
      line.letters(std::max(start - 3, previous_start), start),
      joined(previous, onward),
      joined(previous_shape, next_shape),
      joined(previous, next),
  };

  const Hash letters = line.letters(start, end);
  const Hash shape = line.shape(start, end);
  TokenFeatures features = {letters};
  for (std::size_t i = 0; i < around.size(); ++i) {
    features[1 + i] = around[i];
    features[1 + around.size() + i] = joined(letters, around[i]);
    features[1 + 2 * around.size() + i] = joined(shape, around[i]);
  }
  return features;
}

SpellingFeatures spelling_features(const Line& word) {
  const int size = word.size();
  SpellingFeatures features = {word.shape(0, size)};
  for (int length = 1; length <= kPrefixes; ++length) {
    features[length] = word.letters(0, std::min(length, size));
  }
  for (int length = 1; length <= kSuffixes; ++length) {
    features[kPrefixes + length] = word.letters(std::max(size - length, 0), size);
  }
  for (std::size_t i = 0; i < features.size(); ++i) features[i] += scrambled(i);
  return features;
}

}  // namespace pytreerae::parsing
