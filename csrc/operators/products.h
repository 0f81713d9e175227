// One product, shared among the threads.
#pragma once

#include "weights/linear.h"

namespace pytreerae {

// Whether so few rows would leave threads idle, unless the columns were shared out too.
bool cuts_columns(const Linear& weights, int rows);

// `Linear::multiply_prepared`, to the bit, on every thread.
void multiply_in_parallel(const Linear& weights, int matrix, const PreparedRows& x,
                          const Destination& to);

}  // namespace pytreerae
