// Arithmetic coding of text under a back-off n-gram model, in integers alone.
// Stored vectors hold these bits, so nothing here may ever change.
#pragma once

#include <cstdint>
#include <vector>

namespace pytreerae {

constexpr int kFrequencyTotal = 1 << 16;
// One past the last code point. It stands for any that the root lacks, which is then spelled out.
constexpr int kRareSymbol = 0x110000;

// The model as an automaton. State s has the edges [starts[s], starts[s + 1]), by rising symbol.
// Edge e owns the frequencies from the end of the edge before it up to ends[e], and leads to
// targets[e]. What a state leaves of the total is the escape, to the lower state backoffs[s].
// State 0 is the root: it has an edge for kRareSymbol, and no back-off.
struct TextCode {
  std::vector<int> starts, symbols, ends, targets, backoffs;
  int first_state;

  // Codes as many of the points as fit in `room` bytes, which must be zeros, and returns how many.
  // `size` takes the bytes that were used.
  int compress(const int* points, int count, std::uint8_t* bytes, int room, int& size) const;
  // Any bytes give code points, though only those of `compress` give sense.
  void expand(const std::uint8_t* bytes, int size, int* points, int count) const;
};

}  // namespace pytreerae
