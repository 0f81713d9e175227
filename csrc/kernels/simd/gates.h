// The cell of an LSTM whose forget gate is one less its input gate.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

namespace pytreerae::PYTREERAE_ISA {

// Calls `visit(read, write)` for each vector of `size` floats. Both take the start of a row.
template <class Visit>
PYTREERAE_INLINE void for_each_vector(int size, const Visit& visit) {
  int i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    visit([i](const float* row) { return load(row + i); },
          [i](float* row, Vector value) { store(row + i, value); });
  }
  if (const int rest = size - i) {
    visit([i, rest](const float* row) { return load_part(row + i, rest, 0); },
          [i, rest](float* row, Vector value) { store_part(row + i, value, rest); });
  }
}

PYTREERAE_INLINE Vector logistic(Vector x) {
  const Vector half = splat(0.5f);
  return simd::pmadd(simd::ptanh(simd::pmul(x, half)), half, half);
}

PYTREERAE_INLINE Vector complement(Vector x) { return simd::psub(splat(1), x); }

inline void lstm_cell(const LstmCell& cell, float* h) {
  float *input = cell.gates, *candidate = input + cell.size, *output = candidate + cell.size;
  for_each_vector(cell.size, [&](const auto& read, const auto& write) {
    const Vector i = logistic(read(input)), g = simd::ptanh(read(candidate));
    const Vector o = logistic(read(output)), last = cell.last ? read(cell.last) : splat(0);
    const Vector c = simd::pmadd(i, simd::psub(g, last), last);
    write(input, i);
    write(candidate, g);
    write(output, o);
    write(cell.c, c);
    write(h, simd::pmul(o, simd::ptanh(c)));
  });
}

inline void lstm_cell_backward(const LstmCell& cell, const float* dh, float* dc) {
  using simd::pmul;
  float *input = cell.gates, *candidate = input + cell.size, *output = candidate + cell.size;
  for_each_vector(cell.size, [&](const auto& read, const auto& write) {
    const Vector i = read(input), g = read(candidate), o = read(output);
    const Vector last = cell.last ? read(cell.last) : splat(0), t = simd::ptanh(read(cell.c));
    const Vector shown = pmul(read(dh), o);
    const Vector total = simd::pmadd(shown, complement(pmul(t, t)), read(dc));
    const Vector admitted = pmul(total, i);
    write(input, pmul(pmul(admitted, complement(i)), simd::psub(g, last)));
    write(candidate, pmul(admitted, complement(pmul(g, g))));
    write(output, pmul(pmul(shown, t), complement(o)));
    write(dc, simd::psub(total, admitted));
  });
}

}  // namespace pytreerae::PYTREERAE_ISA
