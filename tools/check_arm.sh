#!/bin/sh
# Builds the int8 and bfloat16 kernels for Arm, and checks them on emulated processors with and
# without the dot product. On Debian it needs the packages g++-aarch64-linux-gnu and qemu-user.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

compile() {
  ${ARM_CXX:-aarch64-linux-gnu-g++} -std=c++17 -Wall -Wextra -Werror -ffp-contract=off -Icsrc "$@"
}
kernels=csrc/kernels/grouped
compile -O3 -c -o "$work/bfloat16.o" -DPYTREERAE_ISA=baseline $kernels/bfloat16.cpp
compile -O3 -c -o "$work/int8.o" -DPYTREERAE_ISA=baseline $kernels/int8.cpp
compile -O3 -c -o "$work/dotprod.o" -DPYTREERAE_ISA=dotprod -DPYTREERAE_USE_DOTPROD \
  -march=armv8.2-a+dotprod $kernels/int8.cpp
compile -O1 -static -o "$work/check" -DPYTREERAE_HAS_DOTPROD tests/grouped_check.cpp \
  csrc/kernels/grouped_kernels.cpp csrc/runtime/isa.cpp "$work"/*.o

qemu-aarch64 -cpu neoverse-n1 "$work/check" dotprod
qemu-aarch64 -cpu cortex-a72 "$work/check" none
PYTREERAE_ISA=baseline qemu-aarch64 -cpu neoverse-n1 "$work/check" none
