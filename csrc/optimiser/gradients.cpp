#include "optimiser/gradients.h"

#include <algorithm>
#include <cstdint>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

void append(std::vector<const float*>& list, const Rows& rows, const int* indices, int count) {
  const std::size_t start = list.size();
  list.resize(start + count);
  for (int i = 0; i < count; ++i) list[start + i] = rows[indices ? indices[i] : i];
}

// Removes the part of a gradient that lies along a unit row.
void project(float* gradient, const float* row, int width) {
  kernels().add_scaled(gradient, row, -kernels().dot(gradient, row, width), width);
}

}  // namespace

OuterProducts MatrixTerms::panel(const Weights& weights, int column) const {
  thread_local Buffer scratch;
  scratch.reserve(static_cast<std::size_t>(weights.inputs()) * kernels().panel_width);
  return {inputs.data(),    deltas.data(), static_cast<int>(inputs.size()),
          weights.inputs(), column,        width_of_panel(weights.outputs(), column),
          scratch.data()};
}

void MatrixTerms::clear() {
  inputs.clear();
  deltas.clear();
}

void TableTerms::for_each_row(const LookupTable& table, int shard, int shards,
                              const std::function<void(int, const float*)>& visit) const {
  if (ids.empty()) return;
  thread_local Buffer thread_sum;
  thread_sum.reserve(padded(table.width()));
  float* sum = thread_sum.data();
  const auto visit_sum = [&](int row, const std::vector<const float*>& terms) {
    kernels().sum_rows(terms.data(), static_cast<int>(terms.size()), sum, table.width());
    if (table.unit_rows()) project(sum, table[row], table.width());
    visit(row, sum);
  };
  if (table.count() == 1) return visit_sum(0, deltas);

  thread_local std::vector<std::uint64_t> thread_keys;
  thread_local std::vector<const float*> thread_terms;
  std::vector<std::uint64_t>& keys = thread_keys;  // the id, then the order of recording
  std::vector<const float*>& terms = thread_terms;
  keys.clear();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const std::uint64_t id = ids[i];
    if (static_cast<int>(id & (shards - 1)) == shard) keys.push_back(id << 32 | i);
  }
  std::sort(keys.begin(), keys.end());
  for (std::size_t i = 0; i < keys.size();) {
    const std::uint64_t id = keys[i] >> 32;
    for (terms.clear(); i < keys.size() && keys[i] >> 32 == id; ++i) {
      terms.push_back(deltas[static_cast<std::uint32_t>(keys[i])]);
    }
    visit_sum(static_cast<int>(id), terms);
  }
}

void TableTerms::clear() {
  ids.clear();
  deltas.clear();
}

MatrixTerms* Gradients::terms(const Linear& weights) {
  const auto found = weights_.find(&weights);
  return found == weights_.end() ? nullptr : found->second.data();
}

TableTerms* Gradients::terms(const LookupTable& table) {
  const auto found = tables_.find(&table);
  return found == tables_.end() ? nullptr : &found->second;
}

void Gradients::add_products(const Linear& weights, int matrix, const Rows& inputs,
                             const int* input_rows, const Rows& deltas, const int* delta_rows,
                             int count) {
  MatrixTerms* recorded = terms(weights);
  if (!recorded) return;
  append(recorded[matrix].inputs, inputs, input_rows, count);
  append(recorded[matrix].deltas, deltas, delta_rows, count);
}

void Gradients::add_rows(const LookupTable& table, const int* ids, const Rows& deltas,
                         const int* delta_rows, int count) {
  TableTerms* recorded = terms(table);
  if (!recorded) return;
  if (ids) {
    recorded->ids.insert(recorded->ids.end(), ids, ids + count);
  } else {
    recorded->ids.resize(recorded->ids.size() + count, 0);
  }
  append(recorded->deltas, deltas, delta_rows, count);
}

void Gradients::clear() {
  for (auto& [weights, matrices] : weights_) {
    for (MatrixTerms& recorded : matrices) recorded.clear();
  }
  for (auto& [table, recorded] : tables_) recorded.clear();
}

void Gradients::read(const Weights& weights, float* out) {
  const MatrixTerms* recorded = terms(weights);
  if (!recorded) return;
  const std::size_t inputs = weights.inputs();
  const int outputs = weights.outputs();
  parallel_for(weights.count(), [&](int matrix) {
    if (recorded[matrix].inputs.empty()) return;
    float* target = out + matrix * weights.plain_size();
    for (int column = 0; column < outputs; column += kernels().panel_width) {
      const OuterProducts sum = recorded[matrix].panel(weights, column);
      kernels().sum_outer_products(sum);
      for (int j = 0; j < std::min(sum.width, outputs - column); ++j) {
        for (std::size_t k = 0; k < inputs; ++k) {
          target[(column + j) * inputs + k] += weights.scale() * sum.panel[k * sum.width + j];
        }
      }
    }
  });
}

void Gradients::read(const LookupTable& table, float* out) {
  const TableTerms* recorded = terms(table);
  if (!recorded) return;
  recorded->for_each_row(table, 0, 1, [&](int row, const float* sum) {
    kernels().add_scaled(out + table.offset(row), sum, 1, table.width());
  });
}

int Gradients::recorded_rows(const Weights& weights, int matrix) {
  const MatrixTerms* recorded = terms(weights);
  return recorded ? static_cast<int>(recorded[matrix].inputs.size()) : 0;
}

void Gradients::take_sums(const Weights& weights, const int* matrices, int count, float* sums) {
  std::fill_n(sums, count * weights.packed_size(), 0.0f);
  MatrixTerms* recorded = terms(weights);
  if (!recorded) return;
  const int panels = panel_count(weights.outputs());
  parallel_for(count * panels, [&](int task) {
    const int column = task % panels * kernels().panel_width;
    OuterProducts sum = recorded[matrices[task / panels]].panel(weights, column);
    sum.panel = sums + task / panels * weights.packed_size() +
                static_cast<std::size_t>(column) * weights.inputs();
    kernels().sum_outer_products(sum);
  });
  for (int i = 0; i < count; ++i) recorded[matrices[i]].clear();
}

void Gradients::take_products(const Weights& weights, const Rows& inputs, const Rows& deltas) {
  MatrixTerms* recorded = terms(weights);
  if (!recorded) return;
  for (int matrix = 0, row = 0; matrix < weights.count(); ++matrix) {
    MatrixTerms& rows = recorded[matrix];
    for (std::size_t i = 0; i < rows.inputs.size(); ++i, ++row) {
      std::copy_n(rows.inputs[i], padded(weights.inputs()), inputs[row]);
      std::copy_n(rows.deltas[i], padded(weights.outputs()), deltas[row]);
    }
    rows.clear();
  }
}

void Gradients::take_rows(const LookupTable& table, std::vector<int>& ids,
                          std::vector<float>& sums) {
  TableTerms* recorded = terms(table);
  if (!recorded) return;
  recorded->for_each_row(table, 0, 1, [&](int row, const float* sum) {
    ids.push_back(row);
    sums.insert(sums.end(), sum, sum + table.width());
    sums.resize(ids.size() * padded(table.width()));
  });
  recorded->clear();
}

}  // namespace pytreerae
