// Works the thread pool from several callers at once. `make sanitize` runs it under
// ThreadSanitizer, which sees any plain read that the pool fails to order after its write.
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "runtime/thread_pool.h"
#include "weights/hot_cache.h"

using namespace pytreerae;

namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

void run_a_chain(int count) {
  std::vector<int> depths(count);
  std::vector<std::atomic<bool>> done(count);
  int meanwhiles = 0;
  const auto task = [&](int i) {
    if (i) spin_until([&] { return done[i - 1].load(); });
    depths[i] = i ? depths[i - 1] + 1 : 1;
    done[i] = true;
  };
  parallel_for(count, task, [&] { ++meanwhiles; });
  expect(depths.back() == count && meanwhiles == 1);
}

void run_nested(int count) {
  std::vector<int> cells(count * count);
  parallel_for(count, [&](int i) { parallel_for(count, [&](int j) { ++cells[i * count + j]; }); });
  for (int cell : cells) expect(cell == 1);
}

void run_shared_copies(int count) {
  HotCache cache(count, 1, 5);
  parallel_for(100 * count, [&](int i) {
    const int matrix = i % count;
    const float* copy = cache.use(matrix, [&](float* target) { *target = matrix; });
    expect(!copy || *copy == matrix);
  });
}

void run_a_failure(int count) {
  try {
    parallel_for(count, [](int i) {
      if (i % 3 == 0) throw std::runtime_error("planned");
    });
  } catch (const std::runtime_error&) {
    return;
  }
  expect(false);
}

}  // namespace

int main() {
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 3; ++caller) {
    callers.emplace_back([caller] {
      for (int round = 0; round < 500; ++round) {
        set_thread_count(1 + (round + caller) % 4);
        for (auto run : {run_a_chain, run_nested, run_shared_copies, run_a_failure})
          run(1 + round % 17);
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
}
