#include "optimiser/sharded.h"

#include <algorithm>
#include <stdexcept>

#include "kernels/packing.h"
#include "optimiser/update_rule.h"

namespace pytreerae {
namespace {

constexpr int kTaskFloats = 1 << 13;  // which stay in cache through an update's passes

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// Calls `visit(offset, count, owner, at)` for each stretch of a panel that lies in one slice:
// `offset` is its start within the panel, and `at` within the owner's slice.
template <class Visit>
void for_each_stretch(const Weights& weights, int column, int slice, const Visit& visit) {
  const int outputs = weights.outputs(), stride = width_of_panel(outputs, column);
  const int width = std::min(stride, outputs - column);
  int owner = 0, at = column;
  for (int k = 0; k < weights.inputs(); ++k, at += outputs - width) {
    for (int j = 0, count; j < width; j += count, at += count) {
      for (; at >= slice; at -= slice) ++owner;
      count = std::min(width - j, slice - at);
      visit(k * stride + j, count, owner, at);
    }
  }
}

// Where each run of equal keys starts, and where the last ends.
template <class Row>
std::vector<int> runs_of(const std::vector<Row>& rows) {
  std::vector<int> starts;
  for (std::size_t i = 0; i <= rows.size(); ++i) {
    if (i == 0 || i == rows.size() || rows[i].key != rows[i - 1].key) {
      starts.push_back(static_cast<int>(i));
    }
  }
  return starts;
}

}  // namespace

int ShardedOptimiser::rows_owned(const LookupTable& table, int owner) const {
  return (table.count() + ranks_ - 1 - owner) / ranks_;
}

ShardedOptimiser::Shard ShardedOptimiser::shard_of(Weights& weights) const {
  const int slice = static_cast<int>((weights.plain_size() + ranks_ - 1) / ranks_);
  return {&weights, nullptr, {0, 0, weights.scale(), 0}, weights.count(), slice, nullptr, nullptr};
}

ShardedOptimiser::Shard ShardedOptimiser::shard_of(LookupTable& table) const {
  return {nullptr, &table, {0, 0, 1, 0}, rows_owned(table, rank_), table.width(), nullptr, nullptr};
}

void ShardedOptimiser::add(const Shard& shard) {
  require(shard.weights ? shard.weights->writable() : shard.table->writable(),
          "the parameter is read-only");
  for (const Shard& other : shards_) {
    require(other.weights != shard.weights || other.table != shard.table,
            "the parameter is already in the optimiser");
  }
  shard.weights ? gradients_.track(*shard.weights) : gradients_.track(*shard.table);
  shards_.push_back(shard);
}

const ShardedOptimiser::Shard& ShardedOptimiser::shard_at(RowKey key, int owner) const {
  require(key >= 0 && parameter_of(key) < parameters(), "a key names no parameter");
  const Shard& shard = shards_[parameter_of(key)];
  require(row_of(key) < (shard.table ? rows_owned(*shard.table, owner) : shard.count),
          "a key names no row");
  return shard;
}

std::vector<std::vector<char*>> ShardedOptimiser::lay_out(
    const std::vector<std::vector<RowKey>>& keys, Numbers numbers, const Room& room) const {
  const auto bytes = [&](RowKey key) { return numbers.bytes(shards_[parameter_of(key)].width); };
  std::vector<std::size_t> sizes;
  for (const auto& rank_keys : keys) {
    sizes.push_back(sizeof(RowKey) * (1 + rank_keys.size()));
    for (const RowKey key : rank_keys) sizes.back() += bytes(key);
  }
  char* at = room(sizes);
  std::vector<std::vector<char*>> places;
  for (const auto& rank_keys : keys) {
    const auto put = [&](RowKey number) {
      at = std::copy_n(reinterpret_cast<const char*>(&number), sizeof number, at);
    };
    put(static_cast<RowKey>(rank_keys.size()));
    std::for_each(rank_keys.begin(), rank_keys.end(), put);
    places.emplace_back();
    for (const RowKey key : rank_keys) {
      places.back().push_back(at);
      at += bytes(key);
    }
  }
  return places;
}

std::vector<ShardedOptimiser::Received> ShardedOptimiser::read(const std::vector<Message>& messages,
                                                               Numbers numbers,
                                                               bool of_senders) const {
  require(static_cast<int>(messages.size()) == ranks_, "there must be a message from each rank");
  std::vector<Received> rows;
  for (int sender = 0; sender < ranks_; ++sender) {
    const auto [data, size] = messages[sender];
    std::uint64_t count = 0;
    if (size >= sizeof count) std::memcpy(&count, data, sizeof count);
    require(count < size / sizeof(RowKey), "a message is cut short");
    std::size_t at = sizeof(RowKey) * (1 + count);
    for (RowKey i = 1, key, last = -1; i <= static_cast<RowKey>(count); ++i, last = key) {
      std::memcpy(&key, data + i * sizeof key, sizeof key);
      const std::size_t bytes = numbers.bytes(shard_at(key, of_senders ? sender : rank_).width);
      require(key > last && bytes <= size - at, "a message is out of order or cut short");
      rows.push_back({key, sender, data + at});
      at += bytes;
    }
    require(at == size, "a message is too long");
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Received& a, const Received& b) { return a.key < b.key; });
  return rows;
}

void ShardedOptimiser::pack_gradients(int first, int last, Numbers numbers, const Room& room,
                                      const std::function<void()>& meanwhile) {
  // One panel of a matrix, or one of `parts` of a table's rows.
  struct Task {
    int parameter, matrix, part, parts;
  };
  std::vector<Task> tasks;
  std::vector<std::vector<RowKey>> keys(ranks_);
  for (int p = first; p < last; ++p) {
    const Shard& shard = shards_[p];
    if (shard.table) {
      const TableTerms& terms = *gradients_.terms(*shard.table);
      for (const int id : terms.distinct_ids(*shard.table))
        keys[id % ranks_].push_back(row_key(p, id / ranks_));
      const int parts = terms.shards(*shard.table);
      for (int part = 0; part < parts; ++part) tasks.push_back({p, 0, part, parts});
      continue;
    }
    const int panels = panel_count(shard.weights->outputs());
    for (int matrix = 0; matrix < shard.count; ++matrix) {
      if (gradients_.terms(*shard.weights)[matrix].inputs.empty()) continue;
      for (auto& rank_keys : keys) rank_keys.push_back(row_key(p, matrix));
      for (int panel = 0; panel < panels; ++panel) tasks.push_back({p, matrix, panel, panels});
    }
  }
  const auto places = lay_out(keys, numbers, room);
  const auto place = [&](int owner, RowKey key) {
    const auto& rank_keys = keys[owner];
    return places[owner]
                 [std::lower_bound(rank_keys.begin(), rank_keys.end(), key) - rank_keys.begin()];
  };

  const auto pack = [&](int index) {
    const Task task = tasks[index];
    const Shard& shard = shards_[task.parameter];
    if (shard.table) {
      const auto write = [&](int id, const float* sum) {
        numbers.write(sum, shard.width, place(id % ranks_, row_key(task.parameter, id / ranks_)),
                      0);
      };
      return gradients_.terms(*shard.table)
          ->for_each_row(*shard.table, task.part, task.parts, write);
    }
    const Weights& weights = *shard.weights;
    std::vector<char*> slices;
    for (int owner = 0; owner < ranks_; ++owner) {
      slices.push_back(place(owner, row_key(task.parameter, task.matrix)));
    }
    const int column = task.part * kernels().panel_width;
    const OuterProducts sum = gradients_.terms(weights)[task.matrix].panel(weights, column);
    kernels().sum_outer_products(sum);
    for_each_stretch(weights, column, shard.width, [&](int offset, int count, int owner, int at) {
      numbers.write(sum.panel + offset, count, slices[owner], at);
    });
    const float zero = 0;
    for (auto i = weights.plain_size(); task.part == 0 && i < slices.size() * shard.width; ++i) {
      numbers.write(&zero, 1, slices[i / shard.width], i % shard.width);
    }
  };
  parallel_for(static_cast<int>(tasks.size()), pack, meanwhile);

  for (int p = first; p < last; ++p) {
    const Shard& shard = shards_[p];
    if (shard.table) gradients_.terms(*shard.table)->clear();
    for (int m = 0; shard.weights && m < shard.count; ++m) {
      gradients_.terms(*shard.weights)[m].clear();
    }
  }
}

std::vector<RowKey> ShardedOptimiser::update(const std::vector<Message>& messages, Numbers numbers,
                                             float rate_scale) {
  const std::vector<Received> rows = read(messages, numbers, false);
  const std::vector<int> runs = runs_of(rows);
  // A table's row is updated whole, and a slice in stretches.
  struct Stretch {
    int run, begin, count;
  };
  std::vector<Stretch> stretches;
  std::vector<int> tasks{0};
  std::vector<RowKey> changed;
  for (int run = 0, floats = 0; run + 1 < static_cast<int>(runs.size()); ++run) {
    changed.push_back(rows[runs[run]].key);
    const Shard& shard = shards_[parameter_of(changed.back())];
    const int step = shard.table ? shard.width : kTaskFloats;
    for (int begin = 0; begin < shard.width; begin += step) {
      if (floats >= kTaskFloats) {
        tasks.push_back(static_cast<int>(stretches.size()));
        floats = 0;
      }
      stretches.push_back({run, begin, std::min(step, shard.width - begin)});
      floats += stretches.back().count;
    }
  }
  tasks.push_back(static_cast<int>(stretches.size()));

  parallel_for(static_cast<int>(tasks.size()) - 1, [&](int task) {
    thread_local Buffer sum, term;
    for (int i = tasks[task]; i < tasks[task + 1]; ++i) {
      const auto [run, begin, count] = stretches[i];
      sum.reserve(count);
      term.reserve(count);
      numbers.read(rows[runs[run]].row, begin, sum.data(), count);
      for (int other = runs[run] + 1; other < runs[run + 1]; ++other) {
        numbers.read(rows[other].row, begin, term.data(), count);
        kernels().add_scaled(sum.data(), term.data(), 1, count);
      }
      const Shard& shard = shards_[parameter_of(changed[run])];
      const std::size_t at = row_of(changed[run]) * shard.width + begin;
      AdaGrad rule = shard.rule;
      rule.rate *= rate_scale;
      kernels().adagrad(rule, sum.data(), shard.squares + at, shard.values + at, count);
      if (shard.table && shard.table->unit_rows()) scale_to_unit_length(shard.values + at, count);
    }
  });
  return changed;
}

void ShardedOptimiser::pack_values(const std::vector<RowKey>& keys, Numbers numbers,
                                   const Room& room) const {
  for (const RowKey key : keys) shard_at(key, rank_);
  const std::vector<char*> places = lay_out({keys}, numbers, room)[0];
  parallel_ranges(static_cast<int>(keys.size()), kTaskRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const Shard& shard = shards_[parameter_of(keys[i])];
      numbers.write(shard.values + row_of(keys[i]) * shard.width, shard.width, places[i], 0);
    }
  });
}

void ShardedOptimiser::unpack_values(const std::vector<Message>& messages, Numbers numbers) {
  const std::vector<Received> rows = read(messages, numbers, true);
  const std::vector<int> runs = runs_of(rows);
  // One panel of a matrix, or some rows of tables.
  struct Task {
    int begin, end, panel;
  };
  constexpr int kNoPanel = -1;
  std::vector<Task> tasks;
  for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
    if (const Weights* weights = shards_[parameter_of(rows[runs[run]].key)].weights) {
      for (int panel = 0; panel < panel_count(weights->outputs()); ++panel) {
        tasks.push_back({runs[run], runs[run + 1], panel});
      }
    } else if (tasks.empty() || tasks.back().panel != kNoPanel ||
               runs[run] - tasks.back().begin >= kTaskRows) {
      tasks.push_back({runs[run], runs[run + 1], kNoPanel});
    } else {
      tasks.back().end = runs[run + 1];
    }
  }

  parallel_for(static_cast<int>(tasks.size()), [&](int index) {
    const Task task = tasks[index];
    if (task.panel == kNoPanel) {
      for (int i = task.begin; i < task.end; ++i) {
        LookupTable& table = *shards_[parameter_of(rows[i].key)].table;
        const int id = static_cast<int>(row_of(rows[i].key)) * ranks_ + rows[i].sender;
        numbers.read(rows[i].row, 0, table[id], table.width());
      }
      return;
    }
    const Shard& shard = shards_[parameter_of(rows[task.begin].key)];
    Weights& weights = *shard.weights;
    const int matrix = static_cast<int>(row_of(rows[task.begin].key));
    const int column = task.panel * kernels().panel_width;
    std::vector<const char*> slices(ranks_);
    for (int i = task.begin; i < task.end; ++i) slices[rows[i].sender] = rows[i].row;
    float* packed = weights.packed(matrix);
    float* panel = packed + static_cast<std::size_t>(column) * weights.inputs();
    for_each_stretch(weights, column, shard.width, [&](int offset, int count, int owner, int at) {
      if (slices[owner]) numbers.read(slices[owner], at, panel + offset, count);
    });
    if (float* transposed = weights.packed_transpose(matrix)) {
      kernels().transpose_panel({packed, weights.inputs(), weights.outputs()}, column, transposed);
    }
    weights.panel_changed(matrix, column);
  });
}

void ShardedOptimiser::store() {
  for (const Shard& shard : shards_) {
    if (shard.weights) shard.weights->store();
  }
}

}  // namespace pytreerae
