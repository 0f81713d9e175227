#include "runtime/isa.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace pytreerae {
namespace {

// The AVX-512 build has not run the whole test suite, so it is opt-in.
constexpr Isa kWidestTested = Isa::avx2;

Isa widest_supported() {
#ifdef PYTREERAE_X86_VARIANTS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    return wide ? Isa::avx512 : Isa::avx2;
  }
#endif
  return Isa::baseline;
}

Isa choose() {
  const char* wanted = std::getenv("PYTREERAE_ISA");
  if (!wanted || !*wanted) return std::min(widest_supported(), kWidestTested);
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
