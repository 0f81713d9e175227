// What ranks send each other: rows of numbers, each with a key.
//
// A message is a 64-bit count, that many 64-bit keys, and then the rows end to end. The numbers are
// floats, or if `halved`, their upper halves (bfloat16), which have the same range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace pytreerae {

// The parameter's number above, and that of a row in its shard below.
using RowKey = std::int64_t;
constexpr RowKey row_key(int parameter, int row) { return RowKey{parameter} << 32 | row; }
constexpr RowKey parameter_of(RowKey key) { return key >> 32; }
constexpr RowKey row_of(RowKey key) { return key & 0xFFFFFFFF; }

struct Message {
  const char* data;
  std::size_t size;
};

// Copies numbers to and from place `at` of a message's row.
struct Numbers {
  bool halved;

  std::size_t bytes(std::size_t count) const { return count * (halved ? 2 : 4); }

  void write(const float* values, int count, char* row, std::size_t at) const {
    char* target = row + bytes(at);
    if (!halved) {
      std::memcpy(target, values, bytes(count));
      return;
    }
    for (int i = 0; i < count; ++i) {
      std::uint32_t bits;
      std::memcpy(&bits, values + i, 4);
      const auto nearest = static_cast<std::uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
      std::memcpy(target + 2 * i, &nearest, 2);
    }
  }

  void read(const char* row, std::size_t at, float* values, int count) const {
    const char* source = row + bytes(at);
    if (!halved) {
      std::memcpy(values, source, bytes(count));
      return;
    }
    for (int i = 0; i < count; ++i) {
      std::uint16_t half;
      std::memcpy(&half, source + 2 * i, 2);
      const std::uint32_t bits = std::uint32_t{half} << 16;
      std::memcpy(values + i, &bits, 4);
    }
  }
};

}  // namespace pytreerae
