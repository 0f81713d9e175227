#include "kernels/kernels.h"

#include "runtime/isa.h"

namespace pytreerae {

namespace baseline {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

const Kernels& kernels() {
#ifdef PYTREERAE_X86_VARIANTS
  static const Kernels* const builds[] = {&baseline::kKernels, &avx2::kKernels, &avx512::kKernels};
  static const Kernels& active = *builds[static_cast<int>(active_isa())];
  return active;
#else
  return baseline::kKernels;
#endif
}

}  // namespace pytreerae
