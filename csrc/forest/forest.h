#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/thread_pool.h"

namespace pytreerae {

// A batch of trees as flat arrays, and the order in which to visit its nodes.
//
// A node's level is above those of its children and of the sibling that links to it. Nodes of one
// level that share a matrix form groups, and each group is one matrix product. Nodes with time to
// spare wait for a later level, to make fewer and larger groups. A forest serves one pass at a
// time. It keeps its memory from one batch to the next.
class Forest {
 public:
  static constexpr int kNone = -1;

  struct Group {
    int matrix;        // kNone for roots
    bool is_siblings;  // whether `matrix` is a sibling matrix, not a relation's
    const int* nodes;
    int size;
  };

  // For each node: its head, the matrix of the edge to it, the sibling that it reads from, and
  // the matrix of that link; kNone where there is none. Throws, and is left empty, on an index
  // out of range or a cycle.
  void assign(const int* heads, const int* matrices, const int* siblings,
              const int* sibling_matrices, int size);

  int size() const { return static_cast<int>(heads_.size()); }
  int tree_count() const { return tree_count_; }
  int matrix_count() const { return matrix_count_; }
  int sibling_matrix_count() const { return sibling_matrix_count_; }
  const std::vector<Group>& groups() const { return groups_; }

  int head(int node) const { return heads_[node]; }
  int sibling(int node) const { return siblings_[node]; }
  // The node whose `sibling` this one is.
  int follower(int node) const { return followers_[node]; }
  // Children run in node order.
  int first_child(int node) const { return first_children_[node]; }
  int next_child(int child) const { return next_children_[child]; }
  // Roots are numbered in node order.
  int tree_of_root(int root) const { return root_numbers_[root]; }

  // Calls `visit(group)` on all threads, leaves first or roots first. There is no barrier between
  // levels: `visit` awaits just the nodes that it reads, and must not throw.
  // The calling thread first runs `meanwhile`.
  template <class Visit>
  void sweep_up(const Visit& visit, const std::function<void()>& meanwhile = {}) {
    sweep(visit, 0, 1, meanwhile);
  }
  template <class Visit>
  void sweep_down(const Visit& visit, const std::function<void()>& meanwhile = {}) {
    sweep(visit, static_cast<int>(groups_.size()) - 1, -1, meanwhile);
  }
  void await_node(int node) const { await_group(node_groups_[node]); }
  void await_sibling_link(int node) const { await_group(link_groups_[node]); }

 private:
  void link(const int* matrices, const int* sibling_matrices);
  int find_depths();
  void schedule(const int* matrices, const int* sibling_matrices, int deepest);
  template <class MatrixOf>
  void add_groups(const int* begin, const int* end, bool links, const MatrixOf& matrix);

  template <class Visit>
  void sweep(const Visit& visit, int first, int direction, const std::function<void()>& meanwhile) {
    ++pass_;
    const auto task = [&](int i) {
      const int group = first + direction * i;
      visit(groups_[group]);
      finished_[group].store(pass_, std::memory_order_release);
    };
    parallel_for(static_cast<int>(groups_.size()), task, meanwhile);
  }
  void await_group(int group) const {
    spin_until([&] { return finished_[group].load(std::memory_order_acquire) == pass_; });
  }

  std::vector<int> heads_, siblings_, followers_, first_children_, next_children_, root_numbers_;
  std::vector<int> nodes_, linked_nodes_, node_groups_, link_groups_;
  std::vector<Group> groups_;
  int tree_count_ = 0, matrix_count_ = 0, sibling_matrix_count_ = 0;

  // Scratch for scheduling. `below_` counts the nodes that must come before each one.
  struct Queue {
    int first = kNone, last = kNone, ready = 0, left = 0, deepest = -1;
  };
  std::vector<Queue> queues_;  // for each matrix, after the one for roots
  std::vector<int> below_, unscheduled_, depths_, next_ready_;

  // The last pass that each group finished.
  std::unique_ptr<std::atomic<long long>[]> finished_;
  std::size_t finished_capacity_ = 0;
  long long pass_ = 0;
};

}  // namespace pytreerae
