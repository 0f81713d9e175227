// Strings of code points, in lists and in a hash table.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pytreerae::parsing {

using Text = std::u32string_view;

// Strings that lie one after another. Adding one ends the life of every view.
class StringList {
 public:
  int size() const { return static_cast<int>(bounds_.size()) - 1; }
  Text operator[](int index) const {
    return Text(letters_.data() + bounds_[index], bounds_[index + 1] - bounds_[index]);
  }
  // All of them, with nothing between.
  Text joined() const { return letters_; }

  void add(Text text) {
    letters_.append(text);
    bounds_.push_back(letters_.size());
  }

 private:
  std::u32string letters_;
  std::vector<std::size_t> bounds_{0};
};

// Numbers distinct strings in the order of their arrival.
class StringIndex {
 public:
  static constexpr int kAbsent = -1;

  const StringList& strings() const { return strings_; }
  // The string's number, which is the next one if it is new.
  int add(Text text);
  // The string's number, or `kAbsent`.
  int find(Text text) const { return slots_[slot_of(text, hash_of(text))].number; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    int number = kAbsent;
  };

  static std::uint32_t hash_of(Text text);
  // Where the string is, or would go.
  std::size_t slot_of(Text text, std::uint32_t hash) const;
  void grow();

  StringList strings_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);  // a power of two, at most half full
};

}  // namespace pytreerae::parsing
