#include "optimiser/gradients.h"

#include <algorithm>
#include <cstdint>

#include "kernels/packing.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

constexpr std::size_t kShardRows = 512;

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

std::vector<int> TableTerms::distinct_ids(const LookupTable& table) const {
  // A bit for each row. Threads could not share a sort.
  std::vector<std::uint16_t> is_read(table.count() / 16 + 1);
  for (const int id : ids) is_read[id / 16] |= 1 << id % 16;
  std::vector<int> distinct(ids.size() + 1);
  std::size_t count = 0;
  for (std::size_t word = 0; word < is_read.size(); ++word) {
    int id = static_cast<int>(16 * word);
    for (unsigned bits = is_read[word]; bits; bits >>= 1, ++id) {
      distinct[count] = id;
      count += bits & 1;
    }
  }
  distinct.resize(count);
  return distinct;
}

int TableTerms::shards(const LookupTable& table) const {
  int count = !ids.empty();
  while (count * kShardRows < ids.size() && count < table.count()) count *= 2;
  return count;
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

bool Gradients::empty() const {
  for (const auto& [weights, matrices] : weights_) {
    for (const MatrixTerms& recorded : matrices) {
      if (!recorded.inputs.empty()) return false;
    }
  }
  return std::all_of(tables_.begin(), tables_.end(),
                     [](const auto& entry) { return entry.second.ids.empty(); });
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

}  // namespace pytreerae
