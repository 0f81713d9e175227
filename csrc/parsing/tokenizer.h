// Cuts single-spaced lines into tokens and words. A text has a line end after each line.
#pragma once

#include <bitset>
#include <map>
#include <vector>

#include "parsing/features.h"
#include "weights/lookup_table.h"

namespace pytreerae::parsing {

// What starts at a character. A `kWord` goes on in the same token, as "n't" does.
enum Mark : std::uint8_t { kNothing, kToken, kWord, kMarks };

// The contexts in which a treebank cuts between two cased letters, sorted. No other such gap can
// be a cut, which settles nine gaps in ten.
class Seams {
 public:
  Seams(const std::int64_t* contexts, int count);

  // Whether the gap before `place` is inside a chunk, and for the classifier to decide.
  bool is_open(const Line& line, int place) const;

 private:
  static constexpr int kFilterBits = 16;
  static std::size_t filter_place(Hash context) { return scrambled(context) >> (64 - kFilterBits); }

  const std::int64_t* contexts_;
  int count_;
  std::bitset<1 << kFilterBits> filter_;  // spares nearly every search
};

// The places of the text whose gap is open.
std::vector<int> open_gaps(Text text, const Alphabet& alphabet, const Seams& seams);

// Writes a mark for each character. `scores` has a power of two of rows, each of `kMarks` numbers.
// Each of `wholes` is one token, and a later one overrules. A combining mark never starts a word
// within a chunk.
void mark_tokens(Text text, const Alphabet& alphabet, const Seams& seams, const LookupTable& scores,
                 const std::vector<Span>& wholes, std::uint8_t* marks);

// The columns of a text's words.
struct Words {
  StringIndex forms;  // of words and of multiword tokens
  std::vector<int> ids;
  std::vector<Span> spans;
  std::vector<std::uint8_t> space_after;
  std::vector<std::int64_t> offsets;     // line i has the words [offsets[i], offsets[i + 1])
  std::vector<std::int64_t> multiwords;  // three for each: first word, length, and the form's id
};

// For the place where a token starts, the words that it stands for. They all have its span.
using Expansions = std::map<int, StringList>;

Words cut_words(Text text, const std::uint8_t* marks, const Expansions& expansions);

}  // namespace pytreerae::parsing
