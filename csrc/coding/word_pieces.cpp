#include "coding/word_pieces.h"

#include <algorithm>
#include <utility>

namespace pytreerae {

WordPieces::WordPieces(CodePointStrings spellings, CodePointStrings pieces,
                       std::u32string_view mark, int unknown_id, int longest_word)
    : spellings_(std::move(spellings)),
      pieces_(std::move(pieces)),
      unknown_id_(unknown_id),
      longest_word_(longest_word) {
  first_pieces_.reserve(pieces_.count());
  for (int id = 0; id < pieces_.count(); ++id) {
    const std::u32string_view piece = pieces_[id];
    longest_piece_ = std::max(longest_piece_, piece.size());
    first_pieces_[piece] = id;
    if (piece.substr(0, mark.size()) == mark) later_pieces_[piece.substr(mark.size())] = id;
  }
}

bool WordPieces::split(std::u32string_view text, std::vector<int>& ids) const {
  std::u32string spelled;
  spelled.reserve(2 * text.size());
  for (const char32_t point : text) {
    if (point >= static_cast<char32_t>(spellings_.count())) return false;
    for (const char32_t letter : spellings_[static_cast<int>(point)]) {
      if (letter == kUnreadable) return false;
      spelled.push_back(letter);
    }
  }
  std::size_t start = 0;
  while (start < spelled.size()) {
    const std::size_t end = std::min(spelled.find(U' ', start), spelled.size());
    split_word(std::u32string_view(spelled).substr(start, end - start), ids);
    start = end + 1;
  }
  return true;
}

void WordPieces::split_word(std::u32string_view word, std::vector<int>& ids) const {
  if (word.size() > longest_word_) {
    ids.push_back(unknown_id_);
    return;
  }
  const std::size_t ids_before = ids.size();
  const Ids* candidates = &first_pieces_;
  while (!word.empty()) {
    std::size_t length = std::min(word.size(), longest_piece_);
    auto match = candidates->end();
    for (; length > 0; --length) {
      match = candidates->find(word.substr(0, length));
      if (match != candidates->end()) break;
    }
    if (length == 0) {
      ids.resize(ids_before);
      ids.push_back(unknown_id_);
      return;
    }
    ids.push_back(match->second);
    word.remove_prefix(length);
    candidates = &later_pieces_;
  }
}

}  // namespace pytreerae
