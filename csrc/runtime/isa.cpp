#include "runtime/isa.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#if defined(PYTREERAE_X86_VARIANTS) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace pytreerae {
namespace {

Isa widest_supported() {
#if defined(PYTREERAE_X86_VARIANTS) && defined(_MSC_VER)
  int leaves[4], basic[4], extended[4];
  __cpuid(leaves, 0);
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto has = [](unsigned long long bits, unsigned wanted) {
    return (bits & wanted) == wanted;
  };
  // FMA, OSXSAVE, AVX and F16C; AVX2; and a system that saves their registers.
  if (leaves[0] >= 7 && has(basic[2], 0x38001000) && has(extended[1], 0x20) && has(_xgetbv(0), 6)) {
    // AVX-512 F, DQ, CD, BW and VL, all of which /arch:AVX512 may use.
    return has(extended[1], 0xD0030000) && has(_xgetbv(0), 0xE6) ? Isa::avx512 : Isa::avx2;
  }
#elif defined(PYTREERAE_X86_VARIANTS)
  // Every processor with AVX2 has F16C too.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    return wide ? Isa::avx512 : Isa::avx2;
  }
#endif
  return Isa::baseline;
}

Isa choose() {
  const char* wanted = std::getenv("PYTREERAE_ISA");
  if (!wanted || !*wanted) return widest_supported();
  const auto names = supported_isas();
  const auto found = std::find(names.begin(), names.end(), wanted);
  if (found != names.end()) return static_cast<Isa>(found - names.begin());
  std::string choices;
  for (const auto& name : names) choices += (choices.empty() ? "" : ", ") + name;
  throw std::invalid_argument(std::string("PYTREERAE_ISA is '") + wanted +
                              "', but this processor runs only: " + choices);
}

}  // namespace

std::string isa_name(Isa isa) {
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(isa)];
}

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (int isa = 0; isa <= static_cast<int>(widest_supported()); ++isa) {
    names.push_back(isa_name(static_cast<Isa>(isa)));
  }
  return names;
}

Isa active_isa() {
  static const Isa isa = choose();
  return isa;
}

}  // namespace pytreerae
