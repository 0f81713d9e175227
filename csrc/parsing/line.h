// A line of text as the parser's features see it, with a hash of any span in constant time.
// Stored parsers fix these hashes.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "parsing/strings.h"

namespace pytreerae::parsing {

using Hash = std::uint64_t;

// Stands between two tokens that touch. Features read it as a blank.
constexpr char32_t kCut = U'\0';

constexpr bool is_space(char32_t code) { return code == U' ' || code == U'\n' || code == kCut; }

struct Character {
  std::uint32_t lower;     // its lower case, with all digits alike
  std::uint32_t category;  // 'A', 'a' or 'x' for a letter; 'm' for a mark; '0'; or the sign itself
  std::uint32_t kind;      // the same, with all letters and marks alike

  bool is_cased() const { return category == 'A' || category == 'a'; }
  bool is_mark() const { return category == 'm'; }
};

// It knows ASCII. The core has no Unicode tables, so it must be taught every other character.
class Alphabet {
 public:
  bool knows(char32_t code) const { return code < 128 || taught_.count(code); }
  void teach(char32_t code, const Character& character) { taught_[code] = character; }
  Character operator[](char32_t code) const;

 private:
  std::unordered_map<char32_t, Character> taught_;
};

struct Span {
  int start;
  int end;
};

// Places count from the line's first character. Line ends fill `kMargin` places on each side.
class Line {
 public:
  static constexpr int kMargin = 4;

  void assign(Text text, const Alphabet& alphabet);

  int size() const { return size_; }
  const Character& operator[](int place) const { return at(place).character; }
  bool is_space(int place) const { return at(place).is_space; }
  // The stretch between spaces that holds this place. A space stands alone.
  Span chunk(int place) const { return at(place).chunk; }
  // The same for the stretch of letters, of digits, or of one other character.
  Span run(int place) const { return at(place).run; }

  Hash letters(int start, int end) const {
    return (at(end).letters_before - at(start).letters_before) * inverses_[start + kMargin];
  }
  Hash categories(int start, int end) const {
    return (at(end).categories_before - at(start).categories_before) * inverses_[start + kMargin];
  }
  // Of the categories without repeats: "Aa" for a name, and "0.0" for a decimal.
  Hash shape(int start, int end) const {
    const int first = at(start).shape_place;
    return (shapes_before_[at(end - 1).shape_place + 1] - shapes_before_[first]) * inverses_[first];
  }

 private:
  // Hashes are polynomials modulo 2^64, so that of a span is a difference of running sums.
  struct Place {
    Hash letters_before;
    Hash categories_before;
    Character character;
    int shape_place;
    Span chunk;
    Span run;
    bool is_space;
  };

  const Place& at(int place) const { return places_[place + kMargin]; }
  void make_room(int count);
  void find_stretches(int count);

  int size_ = 0;
  std::vector<Place> places_;
  std::vector<Hash> shapes_before_;
  std::vector<Hash> powers_;
  std::vector<Hash> inverses_;
};

// The line of the text that holds this place, without its line end.
Span line_around(Text text, int place);

}  // namespace pytreerae::parsing
