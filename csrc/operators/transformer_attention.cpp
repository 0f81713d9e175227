#include "operators/transformer_attention.h"

#include <cmath>
#include <vector>

#include "kernels/transformer_kernels.h"
#include "runtime/buffer.h"
#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

// The addresses of rows [starts[sentence], starts[sentence + 1]), or of the rows that `order` has
// in those places.
class SentenceRows {
 public:
  float* const* find(const Rows& rows, const int* starts, int sentence,
                     const int* order = nullptr) {
    addresses_.clear();
    for (int i = starts[sentence]; i < starts[sentence + 1]; ++i) {
      addresses_.push_back(rows[order ? order[i] : i]);
    }
    return addresses_.data();
  }

 private:
  std::vector<float*> addresses_;
};

// The row of the bias for a diagonal of `Head`.
int bias_row(const Rows& bias, const Head& head, int diagonal) {
  const int reach = bias.count / 2;
  return reach + std::clamp(head.query_count - 1 - diagonal, -reach, reach);
}

int diagonal_count(const Head& head) {
  return head.query_count + head.key_count + Head::kMostQueries;
}

// Presents the heads of one sentence at a time to the kernels. Each thread has one.
class SentenceHeads {
 public:
  void open(const HeadedAttention& in, int sentence) {
    head_.queries = queries_.find(in.queries, in.query_starts, sentence);
    head_.keys = keys_.find(in.keys, in.key_starts, sentence, in.key_rows);
    head_.values = values_.find(in.values, in.key_starts, sentence, in.key_rows);
    head_.query_count = in.query_starts[sentence + 1] - in.query_starts[sentence];
    head_.key_count = in.key_starts[sentence + 1] - in.key_starts[sentence];
    head_.size = in.head_size;
    head_.scale = in.scale;
    scratch_.reserve(Head::kMostQueries * (head_.size + std::size_t{2} * head_.key_count));
    head_.scratch = scratch_.data();
  }

  const Head& head(const HeadedAttention& in, int number) {
    head_.column = number * in.head_size;
    head_.diagonals = nullptr;
    if (!in.bias && !in.causal) return head_;

    diagonals_.assign(diagonal_count(head_), 0.0f);
    if (in.bias) {
      for (int d = 0; d < head_.query_count + head_.key_count - 1; ++d) {
        diagonals_[d] = in.bias[bias_row(in.bias, head_, d)][number];
      }
    }
    if (in.causal) std::fill_n(diagonals_.begin(), head_.query_count - 1, -INFINITY);
    head_.diagonals = diagonals_.data();
    return head_;
  }

 private:
  Head head_{};
  SentenceRows queries_;
  SentenceRows keys_;
  SentenceRows values_;
  std::vector<float> diagonals_;
  Buffer scratch_;
};

void attend_sentence(const HeadedAttention& in, int sentence, int first_head, int end_head,
                     const Rows& y) {
  thread_local SentenceHeads heads;
  thread_local SentenceRows results;
  heads.open(in, sentence);
  float* const* rows = results.find(y, in.query_starts, sentence);
  for (int number = first_head; number < end_head; ++number) {
    transformer_kernels().attend(heads.head(in, number), rows);
  }
}

// `dbias` is null, or has a float for each row of the bias.
void attend_sentence_backward(const HeadedAttention& in, int sentence, int number,
                              const AttentionGradients& gradients, float* dbias) {
  thread_local SentenceHeads heads;
  thread_local SentenceRows dy, dqueries, dkeys, dvalues;
  thread_local std::vector<float> ddiagonals;
  heads.open(in, sentence);
  const Head& head = heads.head(in, number);
  ddiagonals.assign(diagonal_count(head), 0.0f);
  const HeadGradients to{dy.find(gradients.y, in.query_starts, sentence),
                         dqueries.find(gradients.queries, in.query_starts, sentence),
                         dkeys.find(gradients.keys, in.key_starts, sentence),
                         dvalues.find(gradients.values, in.key_starts, sentence),
                         dbias ? ddiagonals.data() : nullptr};
  transformer_kernels().attend_backward(head, to);
  if (!dbias) return;
  for (int d = 0; d < head.query_count + head.key_count - 1; ++d) {
    dbias[bias_row(in.bias, head, d)] += ddiagonals[d];
  }
}

}  // namespace

void attend_heads(const HeadedAttention& in, const Rows& y) {
  // With few sentences, the heads of each are shared out too.
  const int parts = std::clamp(4 * thread_count() / std::max(1, in.sentences), 1, in.heads);
  parallel_for(in.sentences * parts, [&](int task) {
    const int part = task % parts;
    attend_sentence(in, task / parts, part * in.heads / parts, (part + 1) * in.heads / parts, y);
  });
}

void attend_heads_alone(const HeadedAttention& in, const Rows& y) {
  for (int sentence = 0; sentence < in.sentences; ++sentence) {
    attend_sentence(in, sentence, 0, in.heads, y);
  }
}

void attend_heads_backward(const HeadedAttention& in, const AttentionGradients& gradients) {
  // A task is one head of a group of sentences. The groups do not depend on the threads, so
  // neither does the order in which the bias's gradient is summed.
  constexpr int kGroup = 8;
  const int tasks = (in.sentences + kGroup - 1) / kGroup * in.heads;
  const std::size_t distances = gradients.bias.count;
  std::vector<float> dbiases(tasks * distances);
  parallel_for(tasks, [&](int task) {
    const int first = task / in.heads * kGroup;
    float* dbias = gradients.bias ? &dbiases[task * distances] : nullptr;
    for (int sentence = first; sentence < std::min(in.sentences, first + kGroup); ++sentence) {
      attend_sentence_backward(in, sentence, task % in.heads, gradients, dbias);
    }
  });
  for (int task = 0; task < tasks; ++task) {
    for (int row = 0; row < gradients.bias.count; ++row) {
      gradients.bias[row][task % in.heads] += dbiases[task * distances + row];
    }
  }
}

}  // namespace pytreerae
