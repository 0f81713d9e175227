// Which rows of a table a vector is a positive sum of, by orthogonal matching pursuit.
#pragma once

#include "kernels/rows.h"

namespace pytreerae {

struct Pursuit {
  int rounds, new_rows, most_rows;
  float least_amount;
};

// Each round adds the `new_rows` nearest to what is left of a vector, and fits all amounts by least
// squares. Rows below the least amount or past the most are dropped, and the rest fitted again.
//
// Neither `vectors` nor `table` is padded. `ids` and `amounts` take `most_rows` entries for each
// vector, largest first, and then zeros.
void pursue(const Rows& vectors, const Rows& table, const Pursuit& pursuit, int* ids,
            float* amounts);

}  // namespace pytreerae
