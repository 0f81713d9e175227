#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "optimiser/gradients.h"
#include "optimiser/update_rule.h"

namespace pytreerae {

// Trains parameters, and owns all the state of their training. No call may run beside another use
// of them. Tables change in place; weights change in their packed copies, until `store`.
//
// A call throws if its parameter was never added.
class Optimiser {
 public:
  // `gradients` and every parameter must outlive this.
  explicit Optimiser(Gradients& gradients) : gradients_(gradients) {}
  Optimiser(const Optimiser&) = delete;

  // A rate of zero freezes the parameter. Any other needs it writable, and tracks it. A value's sum
  // of squares is multiplied by `decay` at each step that touches it.
  void add(Weights& weights, float rate, float epsilon, float decay);
  void add(LookupTable& table, float rate, float epsilon, float decay);
  bool frozen(Weights& weights) { return rule(weights).frozen(); }
  bool frozen(LookupTable& table) { return rule(table).frozen(); }

  // Takes a step, at `rate_scale` times each rate, on all that was recorded, and forgets it. Each
  // matrix that the batch touched takes one product, and each panel steps while it is in cache.
  // The calling thread runs `meanwhile` before it joins in; that must leave the parameters and
  // recorded rows alone.
  void update(float rate_scale, const std::function<void()>& meanwhile = {});
  // Writes every trained matrix back to its caller's values.
  void store();

  // Copies of a parameter's state in the plain layout, which no instruction set changes. A frozen
  // one has no `squares`.
  void save(Weights& weights, float* values, float* squares);
  void save(LookupTable& table, float* values, float* squares);
  void restore(Weights& weights, const float* values, const float* squares);
  void restore(LookupTable& table, const float* values, const float* squares);

 private:
  // Some panels of one matrix, or one shard of a table's rows.
  struct Task {
    std::size_t cost;
    UpdateRule* rule;
    Weights* weights;
    LookupTable* table;
    int part;        // the matrix, or the shard
    int begin, end;  // the panels; for a table, `end` counts the shards
  };

  UpdateRule& rule(Weights& weights);
  UpdateRule& rule(LookupTable& table);
  void plan(Weights& weights, UpdateRule& rule);
  void plan(LookupTable& table, UpdateRule& rule);
  void update_panels(const Task& task, float rate_scale);
  void update_rows(const Task& task, float rate_scale);

  Gradients& gradients_;
  std::unordered_map<Weights*, UpdateRule> weights_;
  std::unordered_map<LookupTable*, UpdateRule> tables_;
  std::vector<Task> tasks_;
};

}  // namespace pytreerae
