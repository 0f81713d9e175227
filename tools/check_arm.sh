#!/usr/bin/env bash
# Builds the int8 and bfloat16 kernels for Arm, and checks them on emulated processors with and
# without the dot product. Then it checks the plain kernels, which a processor with no vectors gets.
# On Debian it needs the packages g++-aarch64-linux-gnu and qemu-user. ARM_CXX names the compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch="$(mktemp -d)"
trap 'rm -r "$scratch"' EXIT

compile() {
  ${ARM_CXX:-aarch64-linux-gnu-g++} -std=c++17 -Wall -Wextra -Werror -ffp-contract=off -Icsrc "$@"
}

# Links the check with the baseline kernels, built for the given architecture.
link_check() {
  compile -O3 -static -march="$1" -DPYTREERAE_ISA=baseline -o "$scratch/check" \
    csrc/kernels/grouped/{int8,bfloat16}.cpp "$scratch"/*.o
}

compile -O3 -march=armv8.2-a+dotprod -DPYTREERAE_ISA=dotprod -DPYTREERAE_USE_DOTPROD \
  -c csrc/kernels/grouped/int8.cpp -o "$scratch/dotprod.o"
for source in tests/grouped_check.cpp csrc/kernels/grouped_kernels.cpp csrc/runtime/isa.cpp; do
  compile -O1 -DPYTREERAE_HAS_DOTPROD -c "$source" -o "$scratch/$(basename "$source").o"
done

link_check armv8-a
qemu-aarch64 -cpu neoverse-n1 "$scratch/check" dotprod
qemu-aarch64 -cpu cortex-a72 "$scratch/check" none
PYTREERAE_ISA=baseline qemu-aarch64 -cpu neoverse-n1 "$scratch/check" none
link_check armv8-a+nosimd
qemu-aarch64 -cpu cortex-a72 "$scratch/check" none
