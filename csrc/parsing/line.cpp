#include "parsing/line.h"

#include <algorithm>
#include <array>

namespace pytreerae::parsing {
namespace {

constexpr Hash kBase = 0x9E3779B97F4A7C15;
constexpr Hash kInverse = 0xF1DE83E19937733D;
static_assert(kBase * kInverse == 1);

constexpr Character describe_ascii(std::uint32_t code) {
  if (code == kCut) return {' ', ' ', ' '};
  if (code >= 'a' && code <= 'z') return {code, 'a', 'x'};
  if (code >= 'A' && code <= 'Z') return {code - 'A' + 'a', 'A', 'x'};
  if (code >= '0' && code <= '9') return {'0', '0', '0'};
  return {code, code, code};
}

constexpr auto kAscii = [] {
  std::array<Character, 128> table{};
  for (std::uint32_t code = 0; code < table.size(); ++code) table[code] = describe_ascii(code);
  return table;
}();

}  // namespace

Character Alphabet::operator[](char32_t code) const {
  return code < kAscii.size() ? kAscii[code] : taught_.at(code);
}

void Line::assign(Text text, const Alphabet& alphabet) {
  size_ = static_cast<int>(text.size());
  const int count = size_ + 2 * kMargin;
  make_room(count + 1);

  Hash letters = 0;
  Hash categories = 0;
  Hash shapes = 0;
  int shape_place = -1;
  std::uint32_t last_category = 0;
  for (int i = 0; i < count; ++i) {
    const char32_t code = i >= kMargin && i < kMargin + size_ ? text[i - kMargin] : U'\n';
    const Character character = alphabet[code];
    const bool is_new_category = i == 0 || character.category != last_category;
    shape_place += is_new_category;
    shapes += is_new_category * (character.category * powers_[shape_place]);
    shapes_before_[shape_place + 1] = shapes;
    last_category = character.category;

    Place& place = places_[i];
    place.letters_before = letters;
    place.categories_before = categories;
    place.character = character;
    place.shape_place = shape_place;
    place.is_space = parsing::is_space(code);
    letters += character.lower * powers_[i];
    categories += character.category * powers_[i];
  }
  places_[count].letters_before = letters;
  places_[count].categories_before = categories;
  find_stretches(count);
}

void Line::make_room(int count) {
  if (static_cast<int>(places_.size()) >= count) return;
  places_.resize(count);
  shapes_before_.resize(count);
  while (static_cast<int>(powers_.size()) < count) {
    powers_.push_back(powers_.empty() ? 1 : powers_.back() * kBase);
    inverses_.push_back(inverses_.empty() ? 1 : inverses_.back() * kInverse);
  }
}

void Line::find_stretches(int count) {
  int chunk_start = -kMargin;
  int run_start = -kMargin;
  for (int i = 0; i < count; ++i) {
    const Place& last = places_[std::max(i - 1, 0)];
    Place& place = places_[i];
    chunk_start = place.is_space | last.is_space ? i - kMargin : chunk_start;
    run_start =
        place.is_space | (place.character.kind != last.character.kind) ? i - kMargin : run_start;
    place.chunk.start = chunk_start;
    place.run.start = run_start;
  }
  int chunk_end = count - kMargin;
  int run_end = count - kMargin;
  for (int i = count - 1; i >= 0; --i) {
    Place& place = places_[i];
    place.chunk.end = chunk_end;
    place.run.end = run_end;
    chunk_end = place.chunk.start == i - kMargin ? i - kMargin : chunk_end;
    run_end = place.run.start == i - kMargin ? i - kMargin : run_end;
  }
}

Span line_around(Text text, int place) {
  const std::size_t before = text.substr(0, place).rfind(U'\n');
  const std::size_t end = std::min(text.find(U'\n', place), text.size());
  return {before == Text::npos ? 0 : static_cast<int>(before) + 1, static_cast<int>(end)};
}

}  // namespace pytreerae::parsing
