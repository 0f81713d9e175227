// The words with the highest `query . vector + prior`, by a first pass over a copy in four bits.
#pragma once

#include <cstdint>
#include <vector>

#include "weights/stored_table.h"

namespace pytreerae {

// The best words so far, best first.
struct Shortlist {
  static constexpr int kSize = 8;
  int ids[kSize];
  float scores[kSize];
  int size = 0;

  // Returns whether the word got in.
  bool offer(int id, float score);
};

class WordIndex {
 public:
  // Words that score this far below the best have no weight in a softmax, and may be left out.
  static constexpr float kReach = 12;

  // The table must outlive this. `priors` has a number for each row.
  WordIndex(const StoredTable& table, const float* priors);

  const StoredTable& table() const { return table_; }
  float prior(int word) const { return priors_[word]; }

  // One query at a time, for one thread.
  class Search {
   public:
    explicit Search(const WordIndex& index);
    // `query` must stay as it is while words are scanned.
    void start(const float* query);
    // Offers the words [begin, end) that may belong on the list, with their exact scores. `best`
    // is the score of any word that is known already.
    void scan(int begin, int end, float best, Shortlist& list);

   private:
    const WordIndex& index_;
    const float* query_ = nullptr;
    CodedQuery coded_{};
    float slack_ = 0;  // what the first pass may be short by
    std::vector<std::int8_t> numbers_;
    std::vector<float> row_;
  };

 private:
  StoredTable table_;
  int quads_;
  // A number is about its column's centre plus (code - 8) steps.
  std::vector<float> centres_, steps_, priors_;
  std::vector<std::uint16_t> codes_;
  float longest_ = 1;  // the most that any row's codes lie from 8
};

}  // namespace pytreerae
