#include "runtime/isa.h"

#include <cstdlib>
#include <stdexcept>

#if defined(PYTREERAE_X86_VARIANTS) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(PYTREERAE_X86_VARIANTS)
#include <cpuid.h>
#elif defined(PYTREERAE_HAS_DOTPROD) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(PYTREERAE_HAS_DOTPROD) && defined(_WIN32)
#include <windows.h>
#endif

namespace pytreerae {
namespace {

constexpr const char* kIsaNames[] = {"baseline", "avx2", "avx512"};
constexpr const char* kFeatureNames[] = {"vnni", "bf16", "dotprod"};

// A set, and a bit for each of its features.
struct Choice {
  Isa isa;
  unsigned features;
};

constexpr unsigned bit_of(Feature feature) { return 1u << static_cast<int>(feature); }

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
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
    return wide ? Isa::avx512 : Isa::avx2;
  }
#endif
  return Isa::baseline;
}

#ifdef PYTREERAE_X86_VARIANTS
// A bit of CPUID's leaf 7, which every processor with AVX2 has. A missing subleaf reads as zeros.
enum Register { kEax, kEbx, kEcx, kEdx };
[[maybe_unused]] bool has_extended_feature(int subleaf, Register place, int bit) {
#ifdef _MSC_VER
  int registers[4];
  __cpuidex(registers, 7, subleaf);
#else
  unsigned registers[4];
  __cpuid_count(7, subleaf, registers[kEax], registers[kEbx], registers[kEcx], registers[kEdx]);
#endif
  return registers[place] >> bit & 1;
}
#endif

// Those that were compiled, and that the processor has. It must support `isa`.
unsigned features_of([[maybe_unused]] Isa isa) {
  unsigned features = 0;
#ifdef PYTREERAE_HAS_AVX2_VNNI
  if (isa == Isa::avx2 && has_extended_feature(1, kEax, 4)) features |= bit_of(Feature::vnni);
#endif
#ifdef PYTREERAE_HAS_AVX512_VNNI
  if (isa == Isa::avx512 && has_extended_feature(0, kEcx, 11)) features |= bit_of(Feature::vnni);
#endif
#ifdef PYTREERAE_HAS_AVX512_BF16
  if (isa == Isa::avx512 && has_extended_feature(1, kEax, 5)) features |= bit_of(Feature::bf16);
#endif
#if defined(PYTREERAE_HAS_DOTPROD) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) features |= bit_of(Feature::dotprod);
#elif defined(PYTREERAE_HAS_DOTPROD) && defined(_WIN32)
  if (IsProcessorFeaturePresent(PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE)) {
    features |= bit_of(Feature::dotprod);
  }
#elif defined(PYTREERAE_HAS_DOTPROD) && defined(__APPLE__)
  features |= bit_of(Feature::dotprod);  // every Mac with Arm has it
#endif
  return features;
}

std::vector<std::string> names_of(unsigned features) {
  std::vector<std::string> names;
  for (int feature = 0; features >> feature; ++feature) {
    if (features >> feature & 1) names.push_back(kFeatureNames[feature]);
  }
  return names;
}

// As PYTREERAE_ISA spells it.
std::string name_of(const Choice& choice) {
  std::string name = isa_name(choice.isa);
  for (const std::string& feature : names_of(choice.features)) name += "+" + feature;
  return name;
}

// Each supported set with each subset of its features. The last is the best.
std::vector<Choice> supported_choices() {
  std::vector<Choice> choices;
  for (int index = 0; index <= static_cast<int>(widest_supported()); ++index) {
    const Isa isa = static_cast<Isa>(index);
    const unsigned all = features_of(isa);
    for (unsigned some = 0; some <= all; ++some) {
      if ((some & all) == some) choices.push_back({isa, some});
    }
  }
  return choices;
}

Choice choose() {
  const std::vector<Choice> choices = supported_choices();
  const char* wanted = std::getenv("PYTREERAE_ISA");
  if (!wanted || !*wanted) return choices.back();
  std::string names;
  for (const Choice& choice : choices) {
    if (name_of(choice) == wanted) return choice;
    names += (names.empty() ? "" : ", ") + name_of(choice);
  }
  throw std::invalid_argument(std::string("PYTREERAE_ISA is '") + wanted +
                              "', but this processor runs only: " + names);
}

const Choice& active_choice() {
  static const Choice choice = choose();
  return choice;
}

}  // namespace

std::string isa_name(Isa isa) { return kIsaNames[static_cast<int>(isa)]; }

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (const Choice& choice : supported_choices()) names.push_back(name_of(choice));
  return names;
}

Isa active_isa() { return active_choice().isa; }

bool uses(Feature feature) { return active_choice().features & bit_of(feature); }

std::vector<std::string> active_features() { return names_of(active_choice().features); }

bool bfloat16_is_fast() {
#if defined(PYTREERAE_X86_VARIANTS) && defined(_MSC_VER)
  constexpr int kAuthenticAmd = 0x68747541;  // the first four letters
  int vendor[4];
  __cpuid(vendor, 0);
  return uses(Feature::bf16) && vendor[kEbx] == kAuthenticAmd;
#elif defined(PYTREERAE_X86_VARIANTS)
  return uses(Feature::bf16) && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace pytreerae
