// BERT's WordPiece: text to token ids, by the longest piece that fits at each place of a word.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace pytreerae {

// Strings of code points, one after another.
struct CodePointStrings {
  std::u32string points;
  std::vector<int> starts;  // of each string, and the end of the last

  int count() const { return static_cast<int>(starts.size()) - 1; }
  std::u32string_view operator[](int i) const {
    return std::u32string_view(points).substr(starts[i], starts[i + 1] - starts[i]);
  }
};

// It knows nothing of Unicode. A table gives each code point's spelling: what normalising makes of
// it, with a space wherever it parts words. Any number of threads may read one at once.
class WordPieces {
 public:
  // The spelling of a code point that cannot be read by itself.
  static constexpr char32_t kUnreadable = 0x110000;

  // A piece's id is its place. One that starts with `mark` can go on with a word. A word that has
  // more than `longest_word` code points, or that no pieces spell, becomes `unknown_id`.
  WordPieces(CodePointStrings spellings, CodePointStrings pieces, std::u32string_view mark,
             int unknown_id, int longest_word);
  WordPieces(const WordPieces&) = delete;  // the maps point into `pieces_`
  WordPieces& operator=(const WordPieces&) = delete;

  // Appends a text's ids. If it has a code point that is unreadable or past the table, this
  // appends nothing and returns false.
  bool split(std::u32string_view text, std::vector<int>& ids) const;

 private:
  using Ids = std::unordered_map<std::u32string_view, int>;

  void split_word(std::u32string_view word, std::vector<int>& ids) const;

  CodePointStrings spellings_;
  CodePointStrings pieces_;
  Ids first_pieces_;
  Ids later_pieces_;  // without their mark
  std::size_t longest_piece_ = 0;
  int unknown_id_;
  std::size_t longest_word_;
};

}  // namespace pytreerae
