#include "search/cosines.h"

#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>

#include "runtime/thread_pool.h"
#include "search/screen.h"
#include "weights/grouped_weights.h"

namespace pytreerae {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
// With more queries than this, rounding a row for the screen costs less than it saves.
constexpr int kMostUnscreened = 8;
constexpr int kUnscreenedTaskRows = 256;

// Takes a table past some queries. Any thread may call the two methods of a `Collector`:
//   floor(query)               the least cosine that it now wants, which never falls
//   take(query, row, cosine)   one that reached that floor; one thread has all of a row's, in order
template <class Collector>
class Scan {
 public:
  // With `only_later`, a row meets only the queries whose number is above its own.
  Scan(const StoredRows& queries, const StoredRows& table, bool only_later, Collector& collector)
      : table_(table),
        only_later_(only_later),
        collector_(collector),
        buffer_(static_cast<std::size_t>(queries.count()) * padded(table.width())),
        queries_{buffer_.data(), queries.count(), padded(table.width())},
        is_asked_(queries.count()),
        first_damaged_(table.count()) {
    parallel_ranges(queries.count(), kTaskRows, [&](int begin, int end) {
      for (int query = begin; query < end; ++query) {
        is_asked_[query] = queries.direction(query, queries_[query]) == StoredRows::State::sound;
      }
    });
  }

  // Returns the first damaged row that it met, or -1.
  int run() {
    if (queries_.count <= kMostUnscreened || table_.width() > GroupedWeights::kMostInputs) {
      parallel_ranges(table_.count(), kUnscreenedTaskRows,
                      [&](int begin, int end) { compare_all(begin, end); });
    } else {
      const Screen screen(queries_, table_.width());
      parallel_ranges(table_.count(), kTaskRows,
                      [&](int begin, int end) { compare_screened(screen, begin, end); });
    }
    return first_damaged_ < table_.count() ? first_damaged_.load() : -1;
  }

 private:
  int first_query(int row) const { return only_later_ ? row + 1 : 0; }

  // A task's copy of the floors. Nothing reaches that of a blank query.
  std::vector<float> current_floors() const {
    std::vector<float> floors(queries_.count, kInfinity);
    for (int query = 0; query < queries_.count; ++query) {
      if (is_asked_[query]) floors[query] = collector_.floor(query);
    }
    return floors;
  }

  void compare(int query, int row, float& floor) {
    const float cosine = table_.cosine(row, queries_[query]);
    if (std::isnan(cosine)) return note_damage(row);
    if (cosine < floor || cosine == -kInfinity) return;
    collector_.take(query, row, cosine);
    floor = collector_.floor(query);
  }

  void compare_all(int begin, int end) {
    std::vector<float> floors = current_floors();
    for (int row = begin; row < end; ++row) {
      for (int query = first_query(row); query < queries_.count; ++query) {
        compare(query, row, floors[query]);
      }
    }
  }

  void compare_screened(const Screen& screen, int begin, int end) {
    if (first_query(begin) >= queries_.count) return;
    thread_local PreparedRows prepared;
    thread_local Buffer scratch;
    const int stride = padded(queries_.count);
    scratch.reserve(std::max<std::size_t>(table_.width(), std::size_t{kTaskRows} * stride));

    bool is_sound[kTaskRows];
    prepared.reset(Precision::int8, end - begin, table_.width());
    for (int row = begin; row < end; ++row) {
      const StoredRows::State state = table_.direction(row, scratch.data());
      if (state == StoredRows::State::damaged) note_damage(row);
      is_sound[row - begin] = state == StoredRows::State::sound;
      prepared.set(row - begin, scratch.data());
    }

    const Rows bounds{scratch.data(), end - begin, stride};
    screen.bound(prepared, first_query(begin), bounds);
    std::vector<float> floors = current_floors();
    for (int row = begin; row < end; ++row) {
      if (is_sound[row - begin]) compare_hopeful(row, bounds[row - begin], floors.data());
    }
  }

  // Compares a row with the queries whose floors its bounds reach.
  void compare_hopeful(int row, const float* bounds, float* floors) {
    constexpr int kSpan = 64;  // which is first tested as a whole, in vectors
    for (int begin = first_query(row); begin < queries_.count; begin += kSpan) {
      const int end = std::min(queries_.count, begin + kSpan);
      int hopeful = 0;
      for (int query = begin; query < end; ++query) hopeful += bounds[query] >= floors[query];
      for (int query = begin; hopeful > 0 && query < end; ++query) {
        if (!(bounds[query] >= floors[query])) continue;
        compare(query, row, floors[query]);
        --hopeful;
      }
    }
  }

  void note_damage(int row) {
    int first = first_damaged_;
    while (row < first && !first_damaged_.compare_exchange_weak(first, row)) {
    }
  }

  const StoredRows& table_;
  const bool only_later_;
  Collector& collector_;
  const Buffer buffer_;
  const Rows queries_;  // at unit length
  std::vector<char> is_asked_;
  std::atomic<int> first_damaged_;
};

// All threads share one heap for each query, so that each gains by the others' floors.
class HeapCollector {
 public:
  HeapCollector(const BestRows& best, int queries, std::int64_t first_row)
      : best_(best), first_row_(first_row), floors_(queries), locks_(queries) {
    for (int query = 0; query < queries; ++query) floors_[query] = best.scores[heap_start(query)];
  }

  float floor(int query) const { return floors_[query].load(std::memory_order_relaxed); }

  void take(int query, int row, float cosine) {
    std::int64_t* rows = best_.rows + heap_start(query);
    float* scores = best_.scores + heap_start(query);
    const auto entry_at = [&](int place) { return Entry{scores[place], rows[place]}; };
    const Entry entry{cosine, first_row_ + row};

    const std::lock_guard<std::mutex> lock(locks_[query]);
    if (!is_worse(entry_at(0), entry)) return;
    // The entry takes the place of the worst, and sinks below all that are worse than it.
    int place = 0;
    for (int child = 1; child < best_.k; child = 2 * place + 1) {
      if (child + 1 < best_.k && is_worse(entry_at(child + 1), entry_at(child))) ++child;
      if (!is_worse(entry_at(child), entry)) break;
      scores[place] = scores[child];
      rows[place] = rows[child];
      place = child;
    }
    scores[place] = entry.score;
    rows[place] = entry.row;
    floors_[query].store(scores[0], std::memory_order_relaxed);
  }

 private:
  struct Entry {
    float score;
    std::int64_t row;
  };

  static bool is_worse(const Entry& a, const Entry& b) {
    return a.score < b.score || (a.score == b.score && a.row > b.row);
  }
  std::size_t heap_start(int query) const { return static_cast<std::size_t>(query) * best_.k; }

  const BestRows best_;
  const std::int64_t first_row_;
  std::vector<std::atomic<float>> floors_;
  std::vector<std::mutex> locks_;
};

struct ListCollector {
  float threshold;
  std::vector<std::vector<NearRow>>& lists;  // one for each row of the table

  float floor(int) const { return threshold; }
  void take(int query, int row, float cosine) { lists[row].push_back({query, cosine}); }
};

}  // namespace

int keep_nearest(const StoredRows& queries, const StoredRows& table, std::int64_t first_row,
                 const BestRows& best) {
  HeapCollector collector(best, queries.count(), first_row);
  return Scan<HeapCollector>(queries, table, false, collector).run();
}

std::vector<std::vector<NearRow>> near_rows(const StoredRows& firsts, const StoredRows& seconds,
                                            bool are_same, float threshold) {
  std::vector<std::vector<NearRow>> lists(firsts.count());
  ListCollector collector{threshold, lists};
  Scan<ListCollector>(seconds, firsts, are_same, collector).run();
  return lists;
}

}  // namespace pytreerae
