#include "kernels/transformer_kernels.h"

#include "runtime/isa.h"

namespace pytreerae {

namespace baseline {
extern const TransformerKernels kTransformerKernels;
}
namespace avx2 {
extern const TransformerKernels kTransformerKernels;
}
namespace avx512 {
extern const TransformerKernels kTransformerKernels;
}

const TransformerKernels& transformer_kernels() {
#ifdef PYTREERAE_X86_VARIANTS
  static const TransformerKernels* const builds[] = {
      &baseline::kTransformerKernels, &avx2::kTransformerKernels, &avx512::kTransformerKernels};
  static const TransformerKernels& active = *builds[static_cast<int>(active_isa())];
  return active;
#else
  return baseline::kTransformerKernels;
#endif
}

}  // namespace pytreerae
