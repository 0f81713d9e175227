#pragma once

#include <string>
#include <vector>

namespace pytreerae {

// The vectors that all kernels are built for.
enum class Isa { baseline, avx2, avx512 };

// Products of narrow numbers, which a processor may have or lack whatever its vectors. With AVX2,
// `vnni` is AVX-VNNI. `bf16` belongs to AVX-512, and `dotprod` to Arm.
enum class Feature { vnni, bf16, dotprod };

// What PYTREERAE_ISA may name on this processor: each set that it runs, narrowest first, alone and
// with every choice of its features.
std::vector<std::string> supported_isas();

// What is in use: the widest set with all its features, or else just what PYTREERAE_ISA names, as
// in `avx2` or `avx512+vnni`. It is chosen once, since float weights are packed for it. These throw
// if the variable names something that is not supported.
Isa active_isa();
bool uses(Feature feature);
std::vector<std::string> active_features();
// Whether bfloat16 products beat float32 ones. Intel's processors run that instruction too slowly.
bool bfloat16_is_fast();

std::string isa_name(Isa isa);

}  // namespace pytreerae
