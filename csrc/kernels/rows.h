#pragma once

#include <cstddef>

namespace pytreerae {

// Rows that one task takes through a product: a whole number of every register tile.
constexpr int kTaskRows = 48;

// Starts to load a row that is about to be used.
inline void prefetch_row([[maybe_unused]] const float* row, [[maybe_unused]] int width) {
#ifdef __GNUC__
  for (int i = 0; i < width; i += 16) __builtin_prefetch(row + i);
#endif
}

// A view of equally spaced rows, one for each node, word or query.
struct Rows {
  float* data = nullptr;
  int count = 0;
  int stride = 0;

  float* operator[](int row) const { return data + static_cast<std::size_t>(row) * stride; }
  explicit operator bool() const { return data != nullptr; }
};

// The addresses of the rows that one task works on.
struct RowList {
  float* rows[kTaskRows];

  template <class RowAt>
  RowList(int count, const RowAt& row_at) {
    for (int i = 0; i < count; ++i) rows[i] = row_at(i);
  }
  RowList(const Rows& all, int begin, int end)
      : RowList(end - begin, [&](int i) { return all[begin + i]; }) {}
  RowList(const Rows& all, const int* indices, int count)
      : RowList(count, [&](int i) { return all[indices[i]]; }) {}

  operator float* const*() const { return rows; }
};

}  // namespace pytreerae
