// Dynamic pooling (Socher et al. 2011): two trees of any sizes give a grid of one size.
#pragma once

#include "kernels/rows.h"

namespace pytreerae {

// Tree t has the nodes [starts[t], starts[t + 1]), and none is empty. Pair p is the trees
// pairs[2p] and pairs[2p + 1]. Each of its `size` by `size` cells gets the least Euclidean distance
// between a run of the first tree's nodes and a run of the second's. Short trees repeat nodes.
void pool_distances(const Rows& nodes, int width, const int* starts, const int* pairs, int size,
                    const Rows& grids);

}  // namespace pytreerae
