// Factorisations for starting weights. They are here, and not in NumPy, because a threaded BLAS
// rounds differently on different numbers of cores, and a seed must give one model.
#pragma once

namespace pytreerae {

// Makes the columns of each row-major matrix orthonormal (the rows, if it is wider than tall).
// Gaussian input gives matrices drawn uniformly from all such.
void orthonormalise(float* matrices, int count, int rows, int columns);

// Centres the rows and gives them unit covariance, rotating them as little as possible.
void whiten(float* vectors, int count, int width);

}  // namespace pytreerae
