#include "tree/forest.h"

#include <numeric>
#include <stdexcept>

#include "kernels/rows.h"

namespace pytreerae {
namespace {

constexpr int kMostMatrices = 1 << 20;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// A stable counting sort of `from` into `to`, by keys below `key_count`.
template <class Key>
void sort_by(const std::vector<int>& from, int key_count, const Key& key, std::vector<int>& starts,
             std::vector<int>& to) {
  starts.assign(key_count + 1, 0);
  for (const int node : from) ++starts[key(node) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  to.resize(from.size());
  for (const int node : from) to[starts[key(node)]++] = node;
}

}  // namespace

void Forest::assign(const int* heads, const int* matrices, const int* siblings,
                    const int* sibling_matrices, int size) {
  groups_.clear();
  try {
    heads_.assign(heads, heads + size);
    siblings_.assign(siblings, siblings + size);
    link(matrices, sibling_matrices);
    make_groups(matrices, sibling_matrices, find_levels());
  } catch (...) {
    heads_.clear();
    groups_.clear();
    tree_count_ = 0;
    throw;
  }
}

void Forest::link(const int* matrices, const int* sibling_matrices) {
  followers_.assign(size(), kNone);
  first_children_.assign(size(), kNone);
  next_children_.resize(size());
  root_numbers_.resize(size());
  counts_.assign(size(), 0);  // the nodes that must come below each one
  tree_count_ = static_cast<int>(std::count(heads_.begin(), heads_.end(), kNone));
  matrix_count_ = sibling_matrix_count_ = 0;
  for (int node = size() - 1, tree = tree_count_; node >= 0; --node) {
    const int head = heads_[node], sibling = siblings_[node];
    require(head >= kNone && head < size(), "a head is out of range");
    require(sibling >= kNone && sibling < size(), "a sibling is out of range");
    if (head == kNone) {
      require(sibling == kNone, "a root has a sibling");
      root_numbers_[node] = --tree;
      continue;
    }
    require(matrices[node] >= 0 && matrices[node] < kMostMatrices, "a matrix is out of range");
    matrix_count_ = std::max(matrix_count_, matrices[node] + 1);
    next_children_[node] = first_children_[head];
    first_children_[head] = node;
    ++counts_[head];
    if (sibling == kNone) continue;
    require(followers_[sibling] == kNone, "two nodes link to one sibling");
    require(sibling_matrices[node] >= 0 && sibling_matrices[node] < kMostMatrices,
            "a sibling matrix is out of range");
    sibling_matrix_count_ = std::max(sibling_matrix_count_, sibling_matrices[node] + 1);
    followers_[sibling] = node;
    ++counts_[sibling];
  }
}

int Forest::find_levels() {
  levels_.assign(size(), 0);
  queue_.resize(size() + 1);
  int queued = 0;
  for (int node = 0; node < size(); ++node) {
    queue_[queued] = node;
    queued += counts_[node] == 0;
  }
  for (int next = 0; next < queued; ++next) {
    const int node = queue_[next];
    for (const int above : {heads_[node], siblings_[node]}) {
      if (above == kNone) continue;
      levels_[above] = levels_[node] + 1;  // the queue runs in order of level
      queue_[queued] = above;
      queued += --counts_[above] == 0;
    }
  }
  require(queued == size(), "the heads or siblings form a cycle");
  return queued ? levels_[queue_[queued - 1]] + 1 : 0;
}

void Forest::sort_nodes(const int* matrices, int matrix_count, int level_count, bool links_only,
                        std::vector<int>& sorted) {
  sorted.resize(size() + 1);
  int kept = 0;
  for (int node = 0; node < size(); ++node) {
    sorted[kept] = node;
    kept += !links_only || siblings_[node] != kNone;
  }
  sorted.resize(kept);
  const auto matrix = [&](int node) { return heads_[node] == kNone ? 0 : matrices[node] + 1; };
  sort_by(sorted, matrix_count + 1, matrix, counts_, queue_);
  sort_by(queue_, level_count, [&](int node) { return levels_[node]; }, counts_, sorted);
}

void Forest::make_groups(const int* matrices, const int* sibling_matrices, int level_count) {
  sort_nodes(matrices, matrix_count_, level_count, false, nodes_);
  sort_nodes(sibling_matrices, sibling_matrix_count_, level_count, true, linked_nodes_);
  node_groups_.resize(size());
  link_groups_.resize(size());

  const auto cut = [&](const std::vector<int>& sorted, std::size_t& next, int level, bool links) {
    const std::size_t first_group = groups_.size();
    for (; next < sorted.size() && levels_[sorted[next]] == level; ++next) {
      const int node = sorted[next];
      const int matrix =
          heads_[node] == kNone ? kNone : (links ? sibling_matrices : matrices)[node];
      if (groups_.size() == first_group || groups_.back().matrix != matrix ||
          groups_.back().size == kTaskRows) {
        groups_.push_back({matrix, links, &sorted[next], 0});
      }
      ++groups_.back().size;
      (links ? link_groups_ : node_groups_)[node] = static_cast<int>(groups_.size()) - 1;
    }
  };
  std::size_t next_node = 0, next_link = 0;
  for (int level = 0; level < level_count; ++level) {
    cut(nodes_, next_node, level, false);
    cut(linked_nodes_, next_link, level, true);
  }
  if (groups_.size() > finished_capacity_) {
    finished_ = std::make_unique<std::atomic<long long>[]>(2 * groups_.size());
    finished_capacity_ = 2 * groups_.size();
  }
}

}  // namespace pytreerae
