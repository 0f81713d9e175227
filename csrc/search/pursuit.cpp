#include "search/pursuit.h"

#include <Eigen/Cholesky>
#include <numeric>
#include <vector>

#include "kernels/kernels.h"
#include "runtime/thread_pool.h"
#include "search/nearest.h"

namespace pytreerae {
namespace {

constexpr double kRidge = 1e-5;
constexpr float kSettled = 1e-6f;  // the squared length of a residual that is only rounding

// Fits the vector by some of the `tried` rows, and leaves what they miss in `residual`.
void fit(const float* vector, const Rows& table, const std::vector<int>& tried,
         const Pursuit& pursuit, int* ids, float* amounts, float* residual) {
  const Kernels& kernel = kernels();
  const int count = static_cast<int>(tried.size()), width = table.stride;
  Eigen::MatrixXd gram(count, count);
  Eigen::VectorXd dots(count), fitted;
  for (int i = 0; i < count; ++i) {
    dots[i] = kernel.dot(table[tried[i]], vector, width);
    for (int j = 0; j <= i; ++j) {
      gram(i, j) = gram(j, i) = kernel.dot(table[tried[i]], table[tried[j]], width);
    }
    gram(i, i) += kRidge;
  }
  std::vector<int> kept(count), order;
  std::iota(kept.begin(), kept.end(), 0);
  for (std::size_t before = kept.size() + 1; !kept.empty() && kept.size() < before;) {
    fitted = Eigen::MatrixXd(gram(kept, kept)).ldlt().solve(Eigen::VectorXd(dots(kept)));
    before = kept.size();
    order.clear();
    for (int i = 0; i < fitted.size(); ++i) {
      if (fitted[i] > pursuit.least_amount) order.push_back(i);
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return fitted[a] > fitted[b]; });
    order.resize(std::min<std::size_t>(order.size(), pursuit.most_rows));
    fitted = Eigen::VectorXd(fitted(order));
    for (int& place : order) place = kept[place];
    kept.swap(order);
  }
  std::copy_n(vector, width, residual);
  for (int i = 0, size = static_cast<int>(kept.size()); i < pursuit.most_rows; ++i) {
    ids[i] = i < size ? tried[kept[i]] : 0;
    amounts[i] = i < size ? static_cast<float>(fitted[i]) : 0;
    if (i < size) kernel.add_scaled(residual, table[ids[i]], -amounts[i], width);
  }
}

}  // namespace

void pursue(const Rows& vectors, const Rows& table, const Pursuit& pursuit, int* ids,
            float* amounts) {
  const int width = table.stride;
  const std::size_t most = pursuit.most_rows, k = pursuit.new_rows;
  std::fill_n(ids, vectors.count * most, 0);
  std::fill_n(amounts, vectors.count * most, 0.0f);
  std::vector<float> left(vectors[0], vectors[vectors.count]), scores(vectors.count * k);
  std::vector<int> open(vectors.count), nearest(scores.size());
  std::iota(open.begin(), open.end(), 0);
  for (int round = 0; round < pursuit.rounds && !open.empty(); ++round) {
    const Rows residuals{left.data(), static_cast<int>(open.size()), width};
    top_k(residuals, table, nullptr, pursuit.new_rows, nearest.data(), scores.data());
    parallel_for(residuals.count, [&](int i) {
      const std::size_t at = open[i] * most;
      std::vector<int> tried;
      for (std::size_t j = 0; j < most && amounts[at + j] > 0; ++j) tried.push_back(ids[at + j]);
      for (std::size_t j = i * k; j < (i + 1) * k; ++j) {
        if (!std::count(tried.begin(), tried.end(), nearest[j])) tried.push_back(nearest[j]);
      }
      fit(vectors[open[i]], table, tried, pursuit, ids + at, amounts + at, residuals[i]);
    });
    int still = 0;
    for (int i = 0; i < residuals.count; ++i) {
      if (kernels().dot(residuals[i], residuals[i], width) <= kSettled) continue;
      if (still < i) std::copy_n(residuals[i], width, residuals[still]);
      open[still++] = open[i];
    }
    open.resize(still);
  }
}

}  // namespace pytreerae
