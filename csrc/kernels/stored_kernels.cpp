#include "kernels/stored_kernels.h"

#include "runtime/isa.h"

namespace pytreerae {

namespace baseline {
extern const StoredKernels kStoredKernels[];
}
namespace avx2 {
extern const StoredKernels kStoredKernels[];
}
namespace avx512 {
extern const StoredKernels kStoredKernels[];
}

const StoredKernels& stored_kernels(StoredNumber number) {
  const int type = static_cast<int>(number);
#ifdef PYTREERAE_X86_VARIANTS
  if (active_isa() == Isa::avx512) return avx512::kStoredKernels[type];
  if (active_isa() == Isa::avx2) return avx2::kStoredKernels[type];
#endif
  return baseline::kStoredKernels[type];
}

}  // namespace pytreerae
