#include "forest/forest.h"

#include <stdexcept>
#include <utility>

#include "kernels/rows.h"

namespace pytreerae {
namespace {

constexpr int kMostMatrices = 1 << 20;
// A product with this many rows hides the time that its matrix takes to load.
constexpr int kEnoughRows = 16;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace

void Forest::assign(const int* heads, const int* matrices, const int* siblings,
                    const int* sibling_matrices, int size) {
  groups_.clear();
  try {
    heads_.assign(heads, heads + size);
    siblings_.assign(siblings, siblings + size);
    link(matrices, sibling_matrices);
    schedule(matrices, sibling_matrices, find_depths());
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
  below_.assign(size(), 0);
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
    ++below_[head];
    if (sibling == kNone) continue;
    require(followers_[sibling] == kNone, "two nodes link to one sibling");
    require(sibling_matrices[node] >= 0 && sibling_matrices[node] < kMostMatrices,
            "a sibling matrix is out of range");
    sibling_matrix_count_ = std::max(sibling_matrix_count_, sibling_matrices[node] + 1);
    followers_[sibling] = node;
    ++below_[sibling];
  }
}

int Forest::find_depths() {
  unscheduled_ = below_;
  nodes_.resize(size() + 1);
  int queued = 0;
  for (int node = 0; node < size(); ++node) {
    nodes_[queued] = node;
    queued += below_[node] == 0;
  }
  for (int next = 0; next < queued; ++next) {
    for (const int above : {heads_[nodes_[next]], siblings_[nodes_[next]]}) {
      if (above == kNone) continue;
      nodes_[queued] = above;
      queued += --unscheduled_[above] == 0;
    }
  }
  require(queued == size(), "the heads or siblings form a cycle");

  depths_.resize(size() + 1);
  int* depths = depths_.data() + 1;
  depths[kNone] = -1;
  int deepest = -1;
  while (queued-- > 0) {
    const int node = nodes_[queued];
    depths[node] = std::max(depths[heads_[node]], depths[siblings_[node]]) + 1;
    deepest = std::max(deepest, depths[node]);
  }
  return deepest;
}

// Cuts nodes into groups of at most one task, with one matrix each.
template <class MatrixOf>
void Forest::add_groups(const int* begin, const int* end, bool links, const MatrixOf& matrix) {
  for (const int* node = begin; node != end; ++node) {
    if (node == begin || groups_.back().matrix != matrix(*node) ||
        groups_.back().size == kTaskRows) {
      groups_.push_back({matrix(*node), links, node, 0});
    }
    ++groups_.back().size;
    (links ? link_groups_ : node_groups_)[*node] = static_cast<int>(groups_.size()) - 1;
  }
}

void Forest::schedule(const int* matrices, const int* sibling_matrices, int deepest) {
  const auto matrix = [&](int node) { return heads_[node] == kNone ? kNone : matrices[node]; };
  const auto link = [&](int node) { return sibling_matrices[node]; };
  for (auto* list : {&linked_nodes_, &node_groups_, &link_groups_, &next_ready_}) {
    list->resize(size());
  }
  queues_.assign(matrix_count_ + 1, {});
  const auto enqueue = [&](int node) {
    Queue& queue = queues_[matrix(node) + 1];
    (queue.ready++ ? next_ready_[queue.last] : queue.first) = node;
    queue.last = node;
    queue.deepest = std::max(queue.deepest, depths_[node + 1]);
  };
  for (int node = 0; node < size(); ++node) {
    ++queues_[matrix(node) + 1].left;
    if (below_[node] == 0) enqueue(node);
  }

  int *end = nodes_.data(), *links_end = linked_nodes_.data();
  for (int depth = deepest; depth >= 0; --depth) {
    int *const begin = end, *const links_begin = links_end;
    for (Queue& queue : queues_) {
      // A few nodes wait for more of their kind, unless that would add a level.
      if (queue.ready < std::min(kEnoughRows, queue.left) && queue.deepest < depth) continue;
      for (int i = 0, node = queue.first; i < queue.ready; ++i, node = next_ready_[node]) {
        *end++ = node;
      }
      queue = {kNone, kNone, 0, queue.left - queue.ready, -1};
    }
    for (const int* node = begin; node != end; ++node) {
      if (siblings_[*node] != kNone) *links_end++ = *node;
      for (const int above : {heads_[*node], siblings_[*node]}) {
        if (above != kNone && --below_[above] == 0) enqueue(above);
      }
    }
    if (sibling_matrix_count_ > 1) {
      std::sort(links_begin, links_end,
                [&](int a, int b) { return std::pair(link(a), a) < std::pair(link(b), b); });
    }
    add_groups(begin, end, false, matrix);
    add_groups(links_begin, links_end, true, link);
  }
  if (groups_.size() > finished_capacity_) {
    finished_ = std::make_unique<std::atomic<long long>[]>(2 * groups_.size());
    finished_capacity_ = 2 * groups_.size();
  }
}

}  // namespace pytreerae
