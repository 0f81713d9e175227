#include "parsing/strings.h"

#include <utility>

namespace pytreerae::parsing {

int StringIndex::add(Text text) {
  const std::uint32_t hash = hash_of(text);
  Slot& slot = slots_[slot_of(text, hash)];
  if (slot.number != kAbsent) return slot.number;
  const int number = strings_.size();
  strings_.add(text);
  slot = {hash, number};
  if (2 * static_cast<std::size_t>(strings_.size()) > slots_.size()) grow();
  return number;
}

std::uint32_t StringIndex::hash_of(Text text) {
  std::uint64_t hash = text.size();
  for (const char32_t letter : text) hash = (hash + letter) * 0x9E3779B97F4A7C15;
  return static_cast<std::uint32_t>(hash >> 32);
}

std::size_t StringIndex::slot_of(Text text, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot& slot = slots_[place];
    if (slot.number == kAbsent || (slot.hash == hash && strings_[slot.number] == text)) {
      return place;
    }
  }
}

void StringIndex::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.number == kAbsent) continue;
    std::size_t place = slot.hash & mask;
    while (slots_[place].number != kAbsent) place = (place + 1) & mask;
    slots_[place] = slot;
  }
}

}  // namespace pytreerae::parsing
