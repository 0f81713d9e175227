#include "coding/text_code.h"

#include <algorithm>

namespace pytreerae {
namespace {

constexpr std::uint64_t kQuarter = std::uint64_t{1} << 30, kHalf = 2 * kQuarter;
constexpr int kPageBits = 7;  // the letters of an alphabet mostly share a page

// The interval of Witten, Neal and Cleary (1987), which stays wider than a quarter.
struct Interval {
  std::uint64_t low = 0, high = 4 * kQuarter - 1;

  // Calls `shift(taken)` at each doubling, with what was taken off both ends before it.
  template <class Shift>
  void narrow(int begin, int end, const Shift& shift) {
    const std::uint64_t width = high - low + 1;
    high = low + width * end / kFrequencyTotal - 1;
    low += width * begin / kFrequencyTotal;
    while (high < kHalf || low >= kHalf || (low >= kQuarter && high < 3 * kQuarter)) {
      const std::uint64_t taken = high < kHalf ? 0 : low >= kHalf ? kHalf : kQuarter;
      low = 2 * (low - taken);
      high = 2 * (high - taken) + 1;
      shift(taken);
    }
  }
};

// Bits past the room are counted, and dropped.
class BitWriter {
 public:
  BitWriter(std::uint8_t* bytes, int room) : bytes_(bytes), room_(8 * std::int64_t{room}) {}

  void put(int begin, int end) {
    interval_.narrow(begin, end, [&](std::uint64_t taken) {
      taken == kQuarter ? void(++undecided_) : settle(taken == kHalf);
    });
  }
  void put_number(int value, int bits) { put(value << (16 - bits), (value + 1) << (16 - bits)); }
  bool can_finish() const { return written_ + undecided_ + 2 <= room_; }
  int finish() {
    ++undecided_;
    settle(interval_.low >= kQuarter);
    return static_cast<int>((std::min(written_, room_) + 7) / 8);
  }

 private:
  void settle(bool bit) {
    for (write(bit); undecided_ > 0; --undecided_) write(!bit);
  }
  void write(bool bit) {
    if (bit && written_ < room_) bytes_[written_ / 8] |= 0x80 >> written_ % 8;
    ++written_;
  }

  Interval interval_;
  std::uint8_t* bytes_;
  std::int64_t room_, written_ = 0, undecided_ = 0;
};

// Bits past the end are zeros.
class BitReader {
 public:
  BitReader(const std::uint8_t* bytes, int size) : bytes_(bytes), size_(size) {
    for (int i = 0; i < 32; ++i) shift(0);
  }

  int frequency() const {
    const std::uint64_t width = interval_.high - interval_.low + 1;
    return static_cast<int>(((value_ - interval_.low + 1) * kFrequencyTotal - 1) / width);
  }
  void take(int begin, int end) {
    interval_.narrow(begin, end, [&](std::uint64_t taken) { shift(taken); });
  }
  int take_number(int bits) {
    const int value = frequency() >> (16 - bits);
    take(value << (16 - bits), (value + 1) << (16 - bits));
    return value;
  }

 private:
  void shift(std::uint64_t taken) {
    const bool bit = read_ / 8 < size_ && (bytes_[read_ / 8] & 0x80 >> read_ % 8);
    value_ = 2 * (value_ - taken) + bit;
    ++read_;
  }

  Interval interval_;
  const std::uint8_t* bytes_;
  std::int64_t size_, read_ = 0;
  std::uint64_t value_ = 0;
};

// 8 bits on the page of the last rare point, 18 elsewhere in the first plane, and 22 beyond it.
void put_rare(BitWriter& out, int point, int last) {
  const bool is_near = point >> kPageBits == last >> kPageBits;
  out.put_number(is_near, 1);
  if (is_near) return out.put_number(point % (1 << kPageBits), kPageBits);
  out.put_number(point > 0xffff, 1);
  if (point > 0xffff) out.put_number((point >> 16) - 1, 4);
  out.put_number(point & 0xffff, 16);
}

int take_rare(BitReader& in, int last) {
  if (in.take_number(1)) return (last >> kPageBits << kPageBits) + in.take_number(kPageBits);
  const int plane = in.take_number(1) ? in.take_number(4) + 1 : 0;
  return (plane << 16) + in.take_number(16);
}

// The first edge of the state whose key is at least `value`, or the end of its edges.
int first_edge(const TextCode& code, const std::vector<int>& keys, int state, int value) {
  const int* all = keys.data();
  return static_cast<int>(
      std::lower_bound(all + code.starts[state], all + code.starts[state + 1], value) - all);
}

int edge_of(const TextCode& code, int state, int symbol) {
  const int edge = first_edge(code, code.symbols, state, symbol), end = code.starts[state + 1];
  return edge < end && code.symbols[edge] == symbol ? edge : end;
}

// The end of a state's edges stands for its escape.
int begin_of(const TextCode& code, int state, int edge) {
  return edge == code.starts[state] ? 0 : code.ends[edge - 1];
}

}  // namespace

int TextCode::compress(const int* points, int count, std::uint8_t* bytes, int room,
                       int& size) const {
  BitWriter out(bytes, room);
  for (int i = 0, state = first_state, last_rare = 0; i < count; ++i) {
    const int symbol = edge_of(*this, 0, points[i]) < starts[1] ? points[i] : kRareSymbol;
    int edge;
    for (; (edge = edge_of(*this, state, symbol)) == starts[state + 1]; state = backoffs[state]) {
      out.put(begin_of(*this, state, edge), kFrequencyTotal);
    }
    out.put(begin_of(*this, state, edge), ends[edge]);
    state = targets[edge];
    if (symbol == kRareSymbol) {
      put_rare(out, points[i], last_rare);
      last_rare = points[i];
    }
    if (!out.can_finish()) {
      std::fill_n(bytes, room, 0);
      return compress(points, i, bytes, room, size);
    }
  }
  size = out.finish();
  return count;
}

void TextCode::expand(const std::uint8_t* bytes, int size, int* points, int count) const {
  BitReader in(bytes, size);
  for (int i = 0, state = first_state, last_rare = 0; i < count; ++i) {
    int edge;
    while ((edge = first_edge(*this, ends, state, in.frequency() + 1)) == starts[state + 1]) {
      in.take(begin_of(*this, state, edge), kFrequencyTotal);
      if (state == 0) return void(std::fill(points + i, points + count, 0));
      state = backoffs[state];
    }
    in.take(begin_of(*this, state, edge), ends[edge]);
    state = targets[edge];
    points[i] = symbols[edge] < kRareSymbol ? symbols[edge] : last_rare = take_rare(in, last_rare);
  }
}

}  // namespace pytreerae
