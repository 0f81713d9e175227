#pragma once

#include <functional>
#include <vector>

#include "optimiser/gradients.h"
#include "optimiser/message.h"

namespace pytreerae {

// One rank's part of an optimiser that several share. Each value has one owner, which alone keeps
// its sum of squares and updates it. The parameters themselves are working copies.
//
// Row i of a table's shard is the table's row i * ranks + rank. Row m of a stack's shard is this
// rank's slice of matrix m, whose transpose is flattened and cut into equal slices; zeros fill the
// last. No instruction set changes that layout.
class ShardedOptimiser {
 public:
  struct Shard {
    Weights* weights;  // or
    LookupTable* table;
    AdaGrad rule;
    int count, width;
    float *values, *squares;
  };
  // Gives memory for some messages, and is told the bytes of each.
  using Room = std::function<char*(const std::vector<std::size_t>&)>;

  // `gradients`, and all that is added, must outlive this.
  ShardedOptimiser(Gradients& gradients, int rank, int ranks)
      : gradients_(gradients), rank_(rank), ranks_(ranks) {}

  // The shard of a parameter, without its rule and its memory.
  Shard shard_of(Weights& weights) const;
  Shard shard_of(LookupTable& table) const;
  void add(const Shard& shard);
  int parameters() const { return static_cast<int>(shards_.size()); }

  // Sums what is recorded for parameters [first, last) into a message for each owner, and forgets
  // it. `meanwhile` is as for `Optimiser::update`.
  void pack_gradients(int first, int last, Numbers numbers, const Room& room,
                      const std::function<void()>& meanwhile);
  // Takes a step on the sum of each rank's message, in their order. Returns the rows that changed.
  std::vector<RowKey> update(const std::vector<Message>& messages, Numbers numbers,
                             float rate_scale);
  // One message, with the values of these rows.
  void pack_values(const std::vector<RowKey>& keys, Numbers numbers, const Room& room) const;
  // Copies each owner's message into the parameters.
  void unpack_values(const std::vector<Message>& messages, Numbers numbers);
  // Writes every matrix back to its caller's values.
  void store();

 private:
  struct Received {
    RowKey key;
    int sender;
    const char* row;
  };

  int rows_owned(const LookupTable& table, int owner) const;
  // Throws unless the owner has such a row.
  const Shard& shard_at(RowKey key, int owner) const;
  // Starts a message for each list of keys, and returns where each row goes.
  std::vector<std::vector<char*>> lay_out(const std::vector<std::vector<RowKey>>& keys,
                                          Numbers numbers, const Room& room) const;
  // By key, then by sender. The rows are their senders' own, or else this rank's.
  std::vector<Received> read(const std::vector<Message>& messages, Numbers numbers,
                             bool of_senders) const;

  Gradients& gradients_;
  const int rank_, ranks_;
  std::vector<Shard> shards_;
};

}  // namespace pytreerae
