#include "kernels/gradients.h"

#include <algorithm>
#include <cstdint>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// A table's rows are dealt to shards by id, with about this many recorded rows to a shard.
constexpr std::size_t kShardRows = 512;
// AdaGrad on a matrix costs about as much as this many rows of its gradient.
constexpr std::size_t kUpdateCostInRows = 16;
// A matrix with more rows than this is shared out panel by panel.
constexpr std::size_t kWholeMatrixRows = 64;

template <class Terms, class Parameter>
Terms& terms_for(std::vector<Terms>& all, Parameter& parameter) {
  for (Terms& terms : all) {
    if (terms.parameter == &parameter) return terms;
  }
  all.emplace_back().parameter = &parameter;
  return all.back();
}

void append(std::vector<const float*>& list, const Rows& rows, const int* indices, int count) {
  const std::size_t start = list.size();
  list.resize(start + count);
  for (int i = 0; i < count; ++i) list[start + i] = rows[indices ? indices[i] : i];
}

// A power of two, so that a row's shard is the low bits of its id.
int shard_count(const LookupTable& table, std::size_t rows) {
  int shards = 1;
  while (shards * kShardRows < rows && shards < table.count()) shards *= 2;
  return shards;
}

}  // namespace

void Gradients::add_products(Weights& weights, int matrix, const Rows& inputs,
                             const int* input_rows, const Rows& deltas, const int* delta_rows,
                             int count) {
  if (!weights.trainable()) return;
  auto& matrices = terms_for(weights_, weights).matrices;
  matrices.resize(weights.count());
  append(matrices[matrix].inputs, inputs, input_rows, count);
  append(matrices[matrix].deltas, deltas, delta_rows, count);
}

void Gradients::add_rows(LookupTable& table, const int* ids, const Rows& deltas,
                         const int* delta_rows, int count) {
  if (!table.trainable()) return;
  TableTerms& terms = terms_for(tables_, table);
  if (ids) {
    terms.ids.insert(terms.ids.end(), ids, ids + count);
  } else {
    terms.ids.resize(terms.ids.size() + count, 0);
  }
  append(terms.deltas, deltas, delta_rows, count);
}

OuterProducts Gradients::panel_gradient(const WeightsTerms& terms, int matrix, int column) {
  const Weights& weights = *terms.parameter;
  const MatrixTerms& rows = terms.matrices[matrix];
  thread_local Buffer panel;
  panel.reserve(static_cast<std::size_t>(weights.inputs()) * kernels().panel_width);
  return {rows.inputs.data(),
          rows.deltas.data(),
          static_cast<int>(rows.inputs.size()),
          weights.inputs(),
          column,
          width_of_panel(weights.outputs(), column),
          panel.data()};
}

template <class Visit>
void Gradients::for_each_row_gradient(const TableTerms& terms, int shard, int shards,
                                      const Visit& visit) {
  const LookupTable& table = *terms.parameter;
  thread_local Buffer thread_sum;
  thread_sum.reserve(padded(table.width()));
  float* sum = thread_sum.data();
  const auto visit_sum = [&](int row, const std::vector<const float*>& deltas) {
    kernels().sum_rows(deltas.data(), static_cast<int>(deltas.size()), sum, table.width());
    table.project(row, sum);
    visit(row, sum);
  };
  if (table.count() == 1) return visit_sum(0, terms.deltas);

  thread_local std::vector<std::uint64_t> thread_keys;
  thread_local std::vector<const float*> thread_deltas;
  std::vector<std::uint64_t>& keys = thread_keys;  // the id, then the order of recording
  std::vector<const float*>& deltas = thread_deltas;
  keys.clear();
  for (std::size_t i = 0; i < terms.ids.size(); ++i) {
    const std::uint64_t id = terms.ids[i];
    if (static_cast<int>(id & (shards - 1)) == shard) keys.push_back(id << 32 | i);
  }
  std::sort(keys.begin(), keys.end());
  for (std::size_t i = 0; i < keys.size();) {
    const std::uint64_t id = keys[i] >> 32;
    for (deltas.clear(); i < keys.size() && keys[i] >> 32 == id; ++i) {
      deltas.push_back(terms.deltas[static_cast<std::uint32_t>(keys[i])]);
    }
    visit_sum(static_cast<int>(id), deltas);
  }
}

void Gradients::plan_tasks() {
  tasks_.clear();
  for (int index = 0; index < static_cast<int>(weights_.size()); ++index) {
    const Weights& weights = *weights_[index].parameter;
    const int panels = panel_count(weights.outputs());
    for (int matrix = 0; matrix < weights.count(); ++matrix) {
      const std::size_t rows = weights_[index].matrices[matrix].inputs.size();
      const int step = rows > kWholeMatrixRows ? 1 : panels;
      const std::size_t cost =
          (rows + kUpdateCostInRows) * weights.inputs() * weights.outputs() * step / panels;
      for (int panel = 0; rows > 0 && panel < panels; panel += step) {
        tasks_.push_back({cost, false, index, matrix, panel, panel + step});
      }
    }
  }
  for (int index = 0; index < static_cast<int>(tables_.size()); ++index) {
    const LookupTable& table = *tables_[index].parameter;
    const std::size_t rows = tables_[index].ids.size();
    const int shards = shard_count(table, rows);
    for (int shard = 0; rows > 0 && shard < shards; ++shard) {
      tasks_.push_back(
          {rows / shards * table.width() * kUpdateCostInRows, true, index, shard, 0, 0});
    }
  }
  // Long tasks go first, so that the threads finish together.
  std::sort(tasks_.begin(), tasks_.end(),
            [](const Task& a, const Task& b) { return a.cost > b.cost; });
}

void Gradients::update(float rate_scale, const std::function<void()>& meanwhile) {
  plan_tasks();
  const auto run = [&](int index) {
    const Task& task = tasks_[index];
    if (task.is_table) {
      const TableTerms& terms = tables_[task.terms];
      LookupTable& table = *terms.parameter;
      for_each_row_gradient(
          terms, task.part, shard_count(table, terms.ids.size()),
          [&](int row, const float* sum) { table.update_row(row, sum, rate_scale); });
      return;
    }
    const WeightsTerms& terms = weights_[task.terms];
    for (int panel = task.first_panel; panel < task.end_panel; ++panel) {
      const int column = panel * kernels().panel_width;
      terms.parameter->update_panel(task.part, panel_gradient(terms, task.part, column),
                                    rate_scale);
    }
  };
  parallel_for(static_cast<int>(tasks_.size()), run, meanwhile);
  clear();
}

void Gradients::clear() {
  for (WeightsTerms& terms : weights_) {
    for (MatrixTerms& rows : terms.matrices) rows.clear();
  }
  for (TableTerms& terms : tables_) {
    terms.ids.clear();
    terms.deltas.clear();
  }
}

void Gradients::read(const Weights& weights, float* out) const {
  const std::size_t inputs = weights.inputs();
  const int outputs = weights.outputs();
  for (const WeightsTerms& terms : weights_) {
    if (terms.parameter != &weights) continue;
    parallel_for(weights.count(), [&](int matrix) {
      if (terms.matrices[matrix].inputs.empty()) return;
      float* target = out + matrix * inputs * outputs;
      for (int column = 0; column < outputs; column += kernels().panel_width) {
        const OuterProducts sum = panel_gradient(terms, matrix, column);
        kernels().sum_outer_products(sum);
        for (int j = 0; j < std::min(sum.width, outputs - column); ++j) {
          for (std::size_t k = 0; k < inputs; ++k) {
            target[(column + j) * inputs + k] += weights.scale() * sum.panel[k * sum.width + j];
          }
        }
      }
    });
  }
}

void Gradients::read(const LookupTable& table, float* out) const {
  const Rows target{out, table.count(), table.width()};
  for (const TableTerms& terms : tables_) {
    if (terms.parameter != &table) continue;
    for_each_row_gradient(terms, 0, 1, [&](int row, const float* sum) {
      kernels().add_scaled(target[row], sum, 1, table.width());
    });
  }
}

int Gradients::recorded_rows(const Weights& weights, int matrix) const {
  for (const WeightsTerms& terms : weights_) {
    if (terms.parameter == &weights) return static_cast<int>(terms.matrices[matrix].inputs.size());
  }
  return 0;
}

void Gradients::take_sums(const Weights& weights, const int* matrices, int count, float* sums) {
  std::fill_n(sums, count * weights.packed_size(), 0.0f);
  const int panels = panel_count(weights.outputs());
  for (WeightsTerms& terms : weights_) {
    if (terms.parameter != &weights) continue;
    parallel_for(count * panels, [&](int task) {
      const std::size_t column = task % panels * kernels().panel_width;
      OuterProducts sum = panel_gradient(terms, matrices[task / panels], column);
      sum.panel = sums + task / panels * weights.packed_size() + column * weights.inputs();
      kernels().sum_outer_products(sum);
    });
    for (int i = 0; i < count; ++i) terms.matrices[matrices[i]].clear();
  }
}

void Gradients::take_products(const Weights& weights, const Rows& inputs, const Rows& deltas) {
  int row = 0;
  for (WeightsTerms& terms : weights_) {
    if (terms.parameter != &weights) continue;
    for (MatrixTerms& rows : terms.matrices) {
      for (std::size_t i = 0; i < rows.inputs.size(); ++i, ++row) {
        std::copy_n(rows.inputs[i], padded(weights.inputs()), inputs[row]);
        std::copy_n(rows.deltas[i], padded(weights.outputs()), deltas[row]);
      }
      rows.clear();
    }
  }
}

void Gradients::take_rows(const LookupTable& table, std::vector<int>& ids,
                          std::vector<float>& sums) {
  for (TableTerms& terms : tables_) {
    if (terms.parameter != &table || terms.ids.empty()) continue;
    for_each_row_gradient(terms, 0, 1, [&](int row, const float* sum) {
      ids.push_back(row);
      sums.insert(sums.end(), sum, sum + table.width());
      sums.resize(ids.size() * padded(table.width()));
    });
    terms.ids.clear();
    terms.deltas.clear();
  }
}

}  // namespace pytreerae
