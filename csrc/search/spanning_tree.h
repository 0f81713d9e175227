#pragma once

#include "operators/arcs.h"

namespace pytreerae {

// Each word weighs so many of its best heads, and its neighbours, which keeps memory linear.
constexpr int kCandidateHeads = 128;

// The best tree of each sentence among those with one root; its arcs may cross. Writes the row of
// each word's head, which for the root is its own. Any scores give a tree, even NaN.
void best_trees(const Arcs& arcs, int* heads);

// The same for the one sentence that has the rows [begin, end), on the calling thread.
void best_tree(const Arcs& arcs, int begin, int end, int* heads);

}  // namespace pytreerae
