// The parser's look-ups: a word's place in the vocabulary, the rows of its spelling, and its lemma.
#pragma once

#include <vector>

#include "parsing/features.h"

namespace pytreerae::parsing {

class Lexicon {
 public:
  // `keys` has each word of the vocabulary, as it is looked up. `features` has the hash of each row
  // of the spelling table but the first, which stands for all others.
  Lexicon(const StringList& keys, const std::int64_t* features, int feature_count);

  // Its place in the vocabulary, or 0.
  int word(Text key) const;
  // Writes a row for each spelling feature of a line that is one word.
  void spelling(const Line& word, int* rows) const;

 private:
  struct Slot {
    Hash feature = 0;
    int row = 0;  // 0 while the slot is free
  };

  // Where the feature is, or would go.
  std::size_t slot_of(Hash feature) const;

  StringIndex keys_;
  std::vector<int> words_;   // for each distinct key
  std::vector<Slot> slots_;  // a power of two, at most half full
};

// Makes a lemma from a form.
struct LemmaEdit {
  bool lowers;
  int cut;  // letters from the end
  std::u32string added;
};

// Takes the edit that is listed for a tag and the whole word, or else its longest ending.
class Lemmatizer {
 public:
  static constexpr std::size_t kLongestEnding = 5;

  // `key` is an ending in lower case, or a line end and a whole word.
  void add(int tag, Text key, LemmaEdit edit);

  // Writes the number of each word's lemma among those that it returns. `lowered` has each of
  // `forms` in lower case, and `ids` each word's place in both.
  StringIndex lemmas(const StringList& forms, const StringList& lowered, const int* ids,
                     const int* tags, int count, int* lemma_ids) const;

 private:
  // Null if none is listed. `key` is scratch.
  const LemmaEdit* find(int tag, Text lowered, std::u32string& key) const;

  StringIndex keys_;  // each starts with its tag
  std::vector<LemmaEdit> edits_;
};

}  // namespace pytreerae::parsing
