// Biaffine scores of the arcs within each sentence. Word d scores
//
//   dependents[d] . heads[h] + distances[d][reach + clip(h - d, -reach, reach)]
//
// for the head h. A word that is its own head is the root.
#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// Sentence s has the rows [starts[s], starts[s + 1]).
struct Arcs {
  Rows dependents, heads, distances;
  const int* starts;
  int sentences, width, reach;

  // The scores of row d, for each row of [begin, end) as its head.
  void score(int d, int begin, int end, float* scores) const;
  int distance_column(int d, int h) const;
};

// Writes each word's cross-entropy of choosing the row `gold[d]` of its sentence, and the gradients
// of their sum.
void arc_loss(const Arcs& arcs, const int* gold, float* losses, const Rows& ddependents,
              const Rows& dheads, const Rows& ddistances);

}  // namespace pytreerae
