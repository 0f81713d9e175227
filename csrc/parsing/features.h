// What the parser reads around a place in a line, as hashes. Stored parsers fix them all.
#pragma once

#include <array>

#include "parsing/line.h"

namespace pytreerae::parsing {

using GapFeatures = std::array<Hash, 31>;
using TokenFeatures = std::array<Hash, 31>;
using SpellingFeatures = std::array<Hash, 9>;

// 64 bits for a small number, as `hashes_of` in arrays.py.
constexpr Hash scrambled(Hash number) {
  const Hash mixed = (number + 1) * 0x9E3779B97F4A7C15;
  return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9;
}

// The two letters on each side of the gap before `place`. It is one of the gap's features.
inline Hash gap_context(const Line& line, int place) { return line.letters(place - 2, place + 2); }

// Of the gap before `place`, for deciding what starts there.
GapFeatures gap_features(const Line& line, int place);
// For deciding whether a token ends a sentence, or stands for other words.
TokenFeatures token_features(const Line& line, Span token);
// Of a line that is one word: its shape, which alone shows the case; prefixes; and suffixes.
SpellingFeatures spelling_features(const Line& word);

}  // namespace pytreerae::parsing
