#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// For each query, `width` candidate rows of an unpadded table of unit vectors.
struct Shortlists {
  const int* ids;
  int width;
  // The log of the summed exp(bias) of the rows that no search has looked at. They are taken to
  // lie evenly over the sphere.
  float unsearched_mass;
  // For each query, whether those rows share in the mean. NumPy's booleans may hold any byte.
  const unsigned char* open;
};

// Weighs each query's candidates by softmax(query . row + biases[row]). Sets `means` to their
// weighted mean, `best` to the heaviest, and `doubtful` to whether the unsearched rows together
// would outweigh it. `queries` and `means` are unpadded.
void weigh_shortlists(const Rows& queries, const Rows& table, const float* biases,
                      const Shortlists& lists, const Rows& means, int* best, bool* doubtful);

}  // namespace pytreerae
