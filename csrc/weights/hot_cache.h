#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "runtime/buffer.h"

namespace pytreerae {

// A bounded cache of packed matrices. It admits the first to become hot, and evicts none.
// No thread waits for a copy.
class HotCache {
 public:
  // `size` is the floats of one copy, and `room` of them all.
  HotCache(int count, std::size_t size, std::size_t room)
      : size_(size),
        places_(std::min<std::size_t>(count, room / size)),
        copies_(places_ * size),
        matrices_(count) {}

  // Counts a use. Null if the matrix has no copy.
  template <class Pack>
  const float* use(int matrix, const Pack& pack) {
    Entry& entry = matrices_[matrix];
    if (!entry.copy && taken_ < places_ && ++entry.uses == kUsesToAdmit) {
      if (const std::size_t place = taken_++; place < places_) {
        float* copy = copies_.data() + place * size_;
        pack(copy);
        entry.copy = copy;
      }
    }
    return entry.copy;
  }

 private:
  static constexpr unsigned kUsesToAdmit = 64;
  struct Entry {
    std::atomic<unsigned> uses{0};
    std::atomic<const float*> copy{nullptr};
  };

  std::size_t size_, places_;
  Buffer copies_;
  std::vector<Entry> matrices_;
  std::atomic<std::size_t> taken_{0};
};

}  // namespace pytreerae
