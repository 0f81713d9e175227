#pragma once

#include <atomic>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/thread_pool.h"

namespace pytreerae {

// A packed copy of each matrix of a stack, made on first use. The copies lie end to end.
class PackingCache {
 public:
  // `size` is the floats of one copy.
  PackingCache(int count, std::size_t size) : size_(size), copies_(size * count), states_(count) {}

  // The matrix's copy. One thread calls `pack(copy)` if there is none, and the others wait.
  template <class Pack>
  float* use(int matrix, const Pack& pack) {
    std::atomic<State>& state = states_[matrix];
    if (State seen = state; seen != kPacked) {
      // A forked child takes over from a thread that it has lost.
      if (seen != fork_depth() && state.compare_exchange_strong(seen, fork_depth())) {
        pack(copy(matrix));
        state = kPacked;
      }
      spin_until([&] { return state == kPacked; });
    }
    return copy(matrix);
  }

  // Null if the matrix has no copy.
  float* find(int matrix) { return states_[matrix] == kPacked ? copy(matrix) : nullptr; }
  void invalidate(int matrix) { states_[matrix] = kUnpacked; }

 private:
  // While a matrix is being packed, its state is the `fork_depth` of the process that packs it.
  using State = int;
  static constexpr State kUnpacked = 0, kPacked = -1;

  float* copy(int matrix) const { return copies_.data() + matrix * size_; }

  std::size_t size_;
  Buffer copies_;
  std::vector<std::atomic<State>> states_;
};

}  // namespace pytreerae
