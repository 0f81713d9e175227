#include "operators/linear_algebra.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXf orthonormal_columns(const Eigen::MatrixXf& tall) {
  const Eigen::HouseholderQR<Eigen::MatrixXf> qr(tall);
  Eigen::MatrixXf q = qr.householderQ() * Eigen::MatrixXf::Identity(tall.rows(), tall.cols());
  for (Eigen::Index j = 0; j < q.cols(); ++j) {
    if (qr.matrixQR()(j, j) < 0) q.col(j) *= -1;
  }
  return q;
}

}  // namespace

void orthonormalise(float* matrices, int count, int rows, int columns) {
  parallel_for(count, [&](int index) {
    Eigen::Map<RowMajor> matrix(matrices + static_cast<std::size_t>(index) * rows * columns, rows,
                                columns);
    if (rows >= columns) {
      matrix = orthonormal_columns(matrix);
    } else {
      matrix = orthonormal_columns(matrix.transpose()).transpose();
    }
  });
}

void whiten(float* vectors, int count, int width) {
  if (count == 0) return;
  constexpr int kBlock = 4096;
  Eigen::Map<RowMajor> all(vectors, count, width);
  const auto block = [&](int begin) {
    return all.middleRows(begin, std::min(kBlock, count - begin));
  };
  Eigen::RowVectorXd mean = Eigen::RowVectorXd::Zero(width);
  for (int i = 0; i < count; ++i) mean += all.row(i).cast<double>() / count;
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(width, width);
  for (int begin = 0; begin < count; begin += kBlock) {
    block(begin).rowwise() -= mean.cast<float>();
    const Eigen::MatrixXf rows = block(begin);
    const Eigen::MatrixXf products = rows.transpose() * rows;
    covariance += products.cast<double>() / count;
  }
  // Directions with no variance, as with fewer rows than columns, must not be blown up.
  covariance.diagonal().array() += 1e-6 * covariance.trace() / width + 1e-30;
  const Eigen::MatrixXf transform = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(covariance)
                                        .operatorInverseSqrt()
                                        .cast<float>();
  parallel_ranges(count, kBlock, [&](int begin, int) {
    const Eigen::MatrixXf rows = block(begin);
    const Eigen::MatrixXf whitened = rows * transform;
    block(begin) = whitened;
  });
}

}  // namespace pytreerae
