#include "weights/linear.h"

#include <algorithm>

#include "kernels/kernels.h"

namespace pytreerae {

void Linear::multiply_block(int matrix, const PreparedRows& x, const Destination& to, Range rows,
                            Range columns) const {
  for (int first = rows.begin; first < rows.end; first += kTaskRows) {
    const int count = std::min(kTaskRows, rows.end - first);
    const RowList inputs(count, [&](int i) { return reinterpret_cast<float*>(x[first + i]); });
    const RowList y(count, [&](int i) { return to.y[first + i] + columns.begin; });
    const RowList residual(to.residual ? count : 0,
                           [&](int i) { return to.residual[first + i] + columns.begin; });
    multiply_columns(matrix, inputs, to.residual ? residual.rows : nullptr, y, count, columns);
    for (int i = 0; to.bias && i < count; ++i) {
      kernels().add_scaled(y[i], to.bias + columns.begin, 1, columns.size());
    }
  }
}

}  // namespace pytreerae
