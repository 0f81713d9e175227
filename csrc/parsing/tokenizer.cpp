#include "parsing/tokenizer.h"

#include <algorithm>

namespace pytreerae::parsing {
namespace {

// Calls `visit(span)` for each line. The last needs no line end.
template <class Visit>
void for_each_line(Text text, const Visit& visit) {
  for (int start = 0; start < static_cast<int>(text.size());) {
    const Span span = line_around(text, start);
    visit(span);
    start = span.end + 1;
  }
}

Text part_of(Text text, Span span) { return text.substr(span.start, span.end - span.start); }

// Each feature picks a row of scores, by a hash of its own, and the best sum wins.
Mark classify(const GapFeatures& features, const LookupTable& scores, int row_bits) {
  float sums[kMarks] = {};
  for (std::size_t i = 0; i < features.size(); ++i) {
    const Hash row = features[i] * (scrambled(i) | 1) >> (64 - row_bits);
    for (int mark = 0; mark < kMarks; ++mark) sums[mark] += scores[static_cast<int>(row)][mark];
  }
  return static_cast<Mark>(std::max_element(sums, sums + kMarks) - sums);
}

class WordCutter {
 public:
  WordCutter(Text text, const std::uint8_t* marks, const Expansions& expansions)
      : text_(text), marks_(marks), expansions_(expansions) {}

  Words cut() && {
    words_.offsets.push_back(0);
    for_each_line(text_, [&](Span line) {
      for_each_piece(line, true, [&](Span token) { add_token(token, line); });
      words_.offsets.push_back(words_.ids.size());
    });
    return std::move(words_);
  }

 private:
  // Calls `visit(span)` for each token or word. One runs up to the next, less any spaces.
  template <class Visit>
  void for_each_piece(Span within, bool tokens_only, const Visit& visit) const {
    Span piece = {within.start, within.start};
    for (int place = within.start; place < within.end; ++place) {
      if (is_space(text_[place])) continue;
      const bool starts = tokens_only ? marks_[place] == kToken : marks_[place] != kNothing;
      const bool is_first = piece.start == piece.end;
      if (starts && !is_first) visit(piece);
      if (starts || is_first) piece.start = place;
      piece.end = place + 1;
    }
    if (piece.start < piece.end) visit(piece);
  }

  void add_token(Span token, Span line) {
    const auto first = static_cast<std::int64_t>(words_.ids.size());
    const auto expansion = expansions_.find(token.start);
    if (expansion == expansions_.end()) {
      for_each_piece(token, false, [&](Span word) { add_word(form_of(word), word); });
    } else {
      for (int i = 0; i < expansion->second.size(); ++i) add_word(expansion->second[i], token);
    }
    words_.space_after.back() = token.end == line.end || text_[token.end] == U' ';
    const std::int64_t length = words_.ids.size() - first;
    if (length == 1) return;
    const int form = words_.forms.add(form_of(token));
    words_.multiwords.insert(words_.multiwords.end(), {first, length, form});
  }

  void add_word(Text form, Span span) {
    words_.ids.push_back(words_.forms.add(form));
    words_.spans.push_back(span);
    words_.space_after.push_back(false);
  }

  // Valid until the next call. A cut inside a token was overruled, and is no part of the text.
  Text form_of(Span span) {
    const Text form = part_of(text_, span);
    if (form.find(kCut) == Text::npos) return form;
    uncut_ = form;
    uncut_.erase(std::remove(uncut_.begin(), uncut_.end(), kCut), uncut_.end());
    return uncut_;
  }

  Text text_;
  const std::uint8_t* marks_;
  const Expansions& expansions_;
  Words words_;
  std::u32string uncut_;
};

}  // namespace

Seams::Seams(const std::int64_t* contexts, int count) : contexts_(contexts), count_(count) {
  for (int i = 0; i < count; ++i) filter_[filter_place(contexts[i])] = true;
}

bool Seams::is_open(const Line& line, int place) const {
  if (line.is_space(place - 1) || line.is_space(place)) return false;
  if (!line[place - 1].is_cased() || !line[place].is_cased()) return true;
  const Hash context = gap_context(line, place);
  return filter_[filter_place(context)] &&
         std::binary_search(contexts_, contexts_ + count_, static_cast<std::int64_t>(context));
}

std::vector<int> open_gaps(Text text, const Alphabet& alphabet, const Seams& seams) {
  std::vector<int> gaps;
  Line line;
  for_each_line(text, [&](Span span) {
    line.assign(part_of(text, span), alphabet);
    for (int place = 0; place < line.size(); ++place) {
      if (seams.is_open(line, place)) gaps.push_back(span.start + place);
    }
  });
  return gaps;
}

void mark_tokens(Text text, const Alphabet& alphabet, const Seams& seams, const LookupTable& scores,
                 const std::vector<Span>& wholes, std::uint8_t* marks) {
  int row_bits = 0;
  while (scores.count() >> (row_bits + 1)) ++row_bits;
  std::fill_n(marks, text.size(), kNothing);
  std::vector<int> combining;
  Line line;
  for_each_line(text, [&](Span span) {
    line.assign(part_of(text, span), alphabet);
    for (int place = 0; place < line.size(); ++place) {
      const int in_text = span.start + place;
      if (seams.is_open(line, place)) {
        marks[in_text] = classify(gap_features(line, place), scores, row_bits);
      } else if (line.is_space(place - 1) && !line.is_space(place)) {
        marks[in_text] = kToken;
      }
      if (line[place].is_mark() && place > 0 && text[in_text - 1] != U' ') {
        combining.push_back(in_text);
      }
    }
  });

  for (const auto [start, end] : wholes) {
    std::fill(marks + start, marks + end, kNothing);
    marks[start] = kToken;
    if (end < static_cast<int>(text.size())) marks[end] = is_space(text[end]) ? kNothing : kToken;
  }
  for (const int place : combining) marks[place] = kNothing;
}

Words cut_words(Text text, const std::uint8_t* marks, const Expansions& expansions) {
  return WordCutter(text, marks, expansions).cut();
}

}  // namespace pytreerae::parsing
