#include "forest/layout.h"

#include <stdexcept>
#include <vector>

#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

constexpr int kTaskSentences = 16;
constexpr int kNone = -1;

class SentenceLayout {
 public:
  SentenceLayout(const SlotTable& slots, const NodeArrays& nodes, std::vector<int> (&lists)[3])
      : slots_(slots), nodes_(nodes), scratch_(lists[0]), children_(lists[1]), by_row_(lists[2]) {}

  // Returns the root.
  int run(const CorpusView& corpus, std::int64_t offset, int start, int length) {
    scratch_.assign(3 * static_cast<std::size_t>(length), kNone);
    int* rows = scratch_.data();
    int* first_children = rows + length;
    int* next_children = first_children + length;
    int root = kNone, roots = 0;
    for (int word = length - 1; word >= 0; --word) {
      const int head = corpus.heads[offset + word] - 1, node = start + word;
      const int relation = corpus.relations[offset + word];
      if (head >= length || head == word || relation >= slots_.relation_count) {
        throw std::invalid_argument("a head or a relation is out of range");
      }
      rows[word] = slots_.relation_rows[relation];
      nodes_.positions[node] = offset + word;
      nodes_.weights[node] = 1.0f / length;
      nodes_.heads[node] = head == kNone ? kNone : start + head;
      nodes_.matrices[node] = nodes_.siblings[node] = kNone;
      nodes_.places[node] = 0;
      if (head == kNone) {
        root = node;
        ++roots;
      } else {
        next_children[word] = first_children[head];
        first_children[head] = word;
      }
    }
    if (roots != 1) throw std::invalid_argument("a sentence must have exactly one root");

    by_row_.resize(slots_.row_count);
    for (int head = 0; head < length; ++head) {
      if (first_children[head] == kNone) continue;
      children_.clear();
      int on_left = 0;
      for (int child = first_children[head]; child != kNone; child = next_children[child]) {
        children_.push_back(child);
        on_left += child < head;
      }
      link_siblings(rows, start);
      fill_side(rows, start, 0, on_left - 1, -1);
      fill_side(rows, start, 1, on_left, static_cast<int>(children_.size()));
    }
    return root;
  }

 private:
  void link_siblings(const int* rows, int start) {
    for (const int child : children_) by_row_[rows[child]] = kNone;
    for (const int child : children_) {
      nodes_.siblings[start + child] = by_row_[rows[child]];
      by_row_[rows[child]] = start + child;
    }
  }

  void fill_side(const int* rows, int start, int side, int nearest, int end) {
    for (const int child : children_) by_row_[rows[child]] = 0;
    int place = 0, spares = 0;
    for (int i = nearest; i != end; i += side ? 1 : -1) {
      const int row = rows[children_[i]], node = start + children_[i];
      const int rank = std::min(by_row_[row]++, slots_.rank_count - 1);
      const int matrix = slots_.matrices[(row * 2 + side) * slots_.rank_count + rank];
      nodes_.matrices[node] =
          matrix >= 0 ? matrix
                      : slots_.spares[side * slots_.spare_count + spares++ % slots_.spare_count];
      nodes_.places[node] = place++;
    }
  }

  const SlotTable& slots_;
  const NodeArrays& nodes_;
  std::vector<int>&scratch_, &children_, &by_row_;
};

}  // namespace

void lay_out(const CorpusView& corpus, const SlotTable& slots, const std::int64_t* first_words,
             const int* starts, int count, const NodeArrays& nodes, int* roots) {
  parallel_ranges(count, kTaskSentences, [&](int begin, int end) {
    thread_local std::vector<int> lists[3];
    SentenceLayout layout(slots, nodes, lists);
    for (int i = begin; i < end; ++i) {
      roots[i] = layout.run(corpus, first_words[i], starts[i], starts[i + 1] - starts[i]);
    }
  });
}

}  // namespace pytreerae
