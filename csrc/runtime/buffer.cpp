#include "runtime/buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pytreerae {

void Buffer::Free::operator()(void* block) const { std::free(block); }

void Buffer::reserve(std::size_t size) {
  if (size <= size_) return;
  size = std::max(size, size_ + size_ / 2);
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t bytes = size * sizeof(float);
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kRowPadding * sizeof(float);
  void* block = std::calloc(bytes + alignment, 1);
  if (!block) throw std::bad_alloc();
  block_.reset(block);
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  data_ = reinterpret_cast<float*>((address + alignment - 1) / alignment * alignment);
  size_ = size;
#ifdef MADV_HUGEPAGE
  // A training step sweeps more weights than the TLB covers in small pages.
  if (alignment == kHugePage) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace pytreerae
