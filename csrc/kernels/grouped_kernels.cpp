#include "kernels/grouped_kernels.h"

#include "runtime/isa.h"

namespace pytreerae {

namespace baseline {
extern const GroupedKernels kInt8Kernels, kBfloat16Kernels;
}
namespace dotprod {
extern const GroupedKernels kInt8Kernels;
}
namespace avx2 {
extern const GroupedKernels kInt8Kernels, kBfloat16Kernels;
}
namespace avx2_vnni {
extern const GroupedKernels kInt8Kernels;
}
namespace avx512 {
extern const GroupedKernels kInt8Kernels, kBfloat16Kernels;
}
namespace avx512_vnni {
extern const GroupedKernels kInt8Kernels;
}
namespace avx512_bf16 {
extern const GroupedKernels kBfloat16Kernels;
}

const GroupedKernels& int8_kernels() {
#ifdef PYTREERAE_HAS_DOTPROD
  if (uses(Feature::dotprod)) return dotprod::kInt8Kernels;
#endif
#ifdef PYTREERAE_HAS_AVX512_VNNI
  if (active_isa() == Isa::avx512 && uses(Feature::vnni)) return avx512_vnni::kInt8Kernels;
#endif
#ifdef PYTREERAE_HAS_AVX2_VNNI
  if (active_isa() == Isa::avx2 && uses(Feature::vnni)) return avx2_vnni::kInt8Kernels;
#endif
#ifdef PYTREERAE_X86_VARIANTS
  if (active_isa() == Isa::avx512) return avx512::kInt8Kernels;
  if (active_isa() == Isa::avx2) return avx2::kInt8Kernels;
#endif
  return baseline::kInt8Kernels;
}

const GroupedKernels& bfloat16_kernels() {
#ifdef PYTREERAE_HAS_AVX512_BF16
  if (uses(Feature::bf16)) return avx512_bf16::kBfloat16Kernels;
#endif
#ifdef PYTREERAE_X86_VARIANTS
  if (active_isa() == Isa::avx512) return avx512::kBfloat16Kernels;
  if (active_isa() == Isa::avx2) return avx2::kBfloat16Kernels;
#endif
  return baseline::kBfloat16Kernels;
}

}  // namespace pytreerae
