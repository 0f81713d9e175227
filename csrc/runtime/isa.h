#pragma once

#include <string>
#include <vector>

namespace pytreerae {

enum class Isa { baseline, avx2, avx512 };

// The builds that this processor can run, narrowest first.
std::vector<std::string> supported_isas();

// The build in use: the one that PYTREERAE_ISA names, or else the widest that has been tested.
// Chosen once, since packed weights are laid out for it. Throws if the variable names no
// supported build.
Isa active_isa();
std::string isa_name(Isa isa);

}  // namespace pytreerae
