#include "optimiser/optimiser.h"

#include <algorithm>
#include <stdexcept>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// A step on a matrix costs about as much as this many rows of its gradient.
constexpr std::size_t kUpdateCostInRows = 16;
// A matrix with more rows than this is shared out panel by panel.
constexpr std::size_t kWholeMatrixRows = 64;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class Parameter>
using Rules = std::unordered_map<Parameter*, UpdateRule>;

template <class Parameter>
void add_rule(Rules<Parameter>& rules, Parameter& parameter, UpdateRule rule,
              Gradients& gradients) {
  require(!rules.count(&parameter), "the parameter is already in the optimiser");
  require(rule.frozen() || parameter.writable(), "the parameter is read-only");
  if (!rule.frozen()) gradients.track(parameter);
  rules.emplace(&parameter, std::move(rule));
}

template <class Parameter>
UpdateRule& find_rule(Rules<Parameter>& rules, Parameter& parameter) {
  const auto found = rules.find(&parameter);
  require(found != rules.end(), "the parameter is not in the optimiser");
  return found->second;
}

}  // namespace

void Optimiser::add(Weights& weights, float rate, float epsilon, float decay) {
  const std::size_t size = weights.count() * weights.packed_size();
  add_rule(weights_, weights, {rate, epsilon, decay, weights.scale(), size}, gradients_);
}

void Optimiser::add(LookupTable& table, float rate, float epsilon, float decay) {
  add_rule(tables_, table, {rate, epsilon, decay, 1, table.offset(table.count())}, gradients_);
}

UpdateRule& Optimiser::rule(Weights& weights) { return find_rule(weights_, weights); }
UpdateRule& Optimiser::rule(LookupTable& table) { return find_rule(tables_, table); }

void Optimiser::plan(Weights& weights, UpdateRule& rule) {
  if (rule.frozen()) return;
  const MatrixTerms* terms = gradients_.terms(weights);
  const int panels = panel_count(weights.outputs());
  for (int matrix = 0; matrix < weights.count(); ++matrix) {
    const std::size_t rows = terms[matrix].inputs.size();
    const int step = rows > kWholeMatrixRows ? 1 : panels;
    const std::size_t cost = (rows + kUpdateCostInRows) * weights.plain_size() * step / panels;
    for (int panel = 0; rows > 0 && panel < panels; panel += step) {
      tasks_.push_back({cost, &rule, &weights, nullptr, matrix, panel, panel + step});
    }
  }
}

void Optimiser::plan(LookupTable& table, UpdateRule& rule) {
  if (rule.frozen()) return;
  const std::size_t rows = gradients_.terms(table)->ids.size();
  const int shards = gradients_.terms(table)->shards(table);
  for (int shard = 0; shard < shards; ++shard) {
    const std::size_t cost = rows / shards * table.width() * kUpdateCostInRows;
    tasks_.push_back({cost, &rule, nullptr, &table, shard, 0, shards});
  }
}

void Optimiser::update_panels(const Task& task, float rate_scale) {
  Weights& weights = *task.weights;
  const int matrix = task.part;
  const MatrixTerms& terms = gradients_.terms(weights)[matrix];
  for (int panel = task.begin; panel < task.end; ++panel) {
    const int column = panel * kernels().panel_width;
    task.rule->step_panel(rate_scale, terms.panel(weights, column), matrix * weights.packed_size(),
                          weights.packed(matrix), weights.packed_transpose(matrix),
                          weights.outputs());
    weights.panel_changed(matrix, column);
  }
}

void Optimiser::update_rows(const Task& task, float rate_scale) {
  LookupTable& table = *task.table;
  gradients_.terms(table)->for_each_row(table, task.part, task.end, [&](int row, const float* sum) {
    task.rule->step(rate_scale, sum, table.offset(row), table[row], table.width());
    if (table.unit_rows()) scale_to_unit_length(table[row], table.width());
  });
}

void Optimiser::update(float rate_scale, const std::function<void()>& meanwhile) {
  tasks_.clear();
  for (auto& [weights, rule] : weights_) plan(*weights, rule);
  for (auto& [table, rule] : tables_) plan(*table, rule);
  // Long tasks go first, so that the threads finish together. No two write to one value, so their
  // order changes no result.
  std::sort(tasks_.begin(), tasks_.end(),
            [](const Task& a, const Task& b) { return a.cost > b.cost; });
  const auto run = [&](int index) {
    const Task& task = tasks_[index];
    task.weights ? update_panels(task, rate_scale) : update_rows(task, rate_scale);
  };
  parallel_for(static_cast<int>(tasks_.size()), run, meanwhile);
  gradients_.clear();
}

void Optimiser::store() {
  for (auto& [weights, rule] : weights_) {
    if (!rule.frozen()) weights->store();
  }
}

void Optimiser::save(Weights& weights, float* values, float* squares) {
  const UpdateRule& its_rule = rule(weights);
  if (!its_rule.frozen()) weights.store();
  const std::size_t size = weights.plain_size();
  parallel_for(weights.count(), [&](int matrix) {
    std::copy_n(weights.plain(matrix), size, values + matrix * size);
    if (its_rule.frozen()) return;
    const float* packed = its_rule.squares() + matrix * weights.packed_size();
    unpack_columns({packed, weights.inputs(), weights.outputs()}, squares + matrix * size);
  });
}

void Optimiser::save(LookupTable& table, float* values, float* squares) {
  const UpdateRule& its_rule = rule(table);
  const std::size_t size = table.offset(table.count());
  std::copy_n(table[0], size, values);
  if (!its_rule.frozen()) std::copy_n(its_rule.squares(), size, squares);
}

void Optimiser::restore(Weights& weights, const float* values, const float* squares) {
  const UpdateRule& its_rule = rule(weights);
  require(weights.writable(), "the parameter is read-only");
  weights.assign(values);
  if (its_rule.frozen()) return;
  parallel_for(weights.count(), [&](int matrix) {
    pack_columns({squares + matrix * weights.plain_size(), weights.inputs(), weights.outputs()},
                 its_rule.squares() + matrix * weights.packed_size());
  });
}

void Optimiser::restore(LookupTable& table, const float* values, const float* squares) {
  const UpdateRule& its_rule = rule(table);
  require(table.writable(), "the parameter is read-only");
  const std::size_t size = table.offset(table.count());
  std::copy_n(values, size, table[0]);
  if (!its_rule.frozen()) std::copy_n(squares, size, its_rule.squares());
}

}  // namespace pytreerae
