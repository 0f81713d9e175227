// Chu-Liu-Edmonds, by growing a path and contracting its cycles (Tarjan 1977), in quadratic time.
// No arc from the root is taken until the whole sentence is one node, so exactly one is.
#include "search/spanning_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "runtime/thread_pool.h"

namespace pytreerae {
namespace {

constexpr int kNone = -1;

struct Arc {
  int head, dependent;  // words of the sentence; the same for an arc from the root
  double score;

  bool from_root() const { return head == dependent; }
};
using ArcList = std::vector<Arc>;

void finite_scores(const Arcs& arcs, int row, int begin, int end, float* scores) {
  arcs.score(row, begin, end, scores);
  for (int i = 0; i < end - begin; ++i) scores[i] = std::isfinite(scores[i]) ? scores[i] : 0;
}

ArcList candidates(const float* scores, int size, int word) {
  ArcList list(size);
  for (int head = 0; head < size; ++head) list[head] = {head, word, scores[head]};
  if (size <= kCandidateHeads) return list;
  // The neighbours keep every word within reach of every other.
  const auto rest = std::partition(list.begin(), list.end(),
                                   [&](const Arc& arc) { return std::abs(arc.head - word) <= 1; });
  const auto last = list.begin() + kCandidateHeads;
  std::nth_element(rest, last, list.end(), [](const Arc& a, const Arc& b) {
    return a.score != b.score ? a.score > b.score : a.head < b.head;
  });
  return ArcList(list.begin(), last);
}

// Whether these heads, of the rows [begin, end), have one root and no cycle.
bool is_tree(const int* heads, int begin, int end) {
  int roots = 0;
  for (int row = begin; row < end; ++row) {
    roots += heads[row] == row;
    int above = row;
    for (int steps = 0; heads[above] != above; above = heads[above]) {
      if (++steps == end - begin) return false;
    }
  }
  return roots == 1;
}

// The best arc from another word, or null.
const Arc* best_of(const ArcList& list) {
  const Arc* best = nullptr;
  for (const Arc& arc : list) {
    if (!arc.from_root() && (!best || arc.score > best->score)) best = &arc;
  }
  return best;
}

// The first nodes are the words, and each further one is a cycle of earlier nodes.
class Contraction {
 public:
  explicit Contraction(std::vector<ArcList> incoming)
      : words_(static_cast<int>(incoming.size())),
        incoming_(std::move(incoming)),
        chosen_(2 * words_),
        cycle_of_(2 * words_, kNone),
        outermost_(2 * words_),
        on_path_(2 * words_),
        places_(2 * words_, kNone) {
    std::iota(outermost_.begin(), outermost_.end(), 0);
    std::vector<int> path{0};
    while (const Arc* best = best_of(incoming_[path.back()])) {
      const int node = path.back();
      const Arc choice = chosen_[node] = *best;
      for (Arc& arc : incoming_[node]) arc.score -= choice.score;
      on_path_[node] = true;
      const int head = outermost(choice.head);
      path.push_back(on_path_[head] ? contract(path, head) : head);
    }
    chosen_[path.back()] = incoming_[path.back()].front();
  }

  // An arc into a cycle replaces those of the nodes that hold its dependent.
  void expand(int first_row, int* heads) const {
    std::vector<bool> replaced(incoming_.size());
    for (int node = static_cast<int>(incoming_.size()) - 1; node >= 0; --node) {
      if (replaced[node]) continue;
      const Arc& arc = chosen_[node];
      heads[first_row + arc.dependent] = first_row + arc.head;
      for (int inner = arc.dependent; inner != node; inner = cycle_of_[inner]) {
        replaced[inner] = true;
      }
    }
  }

 private:
  int outermost(int node) {
    while (outermost_[node] != node) node = outermost_[node] = outermost_[outermost_[node]];
    return node;
  }

  // Takes the path's end from `first` on, and makes it one node, with the best arc from each other.
  int contract(std::vector<int>& path, int first) {
    const int cycle = static_cast<int>(incoming_.size());
    const auto members = std::find(path.rbegin(), path.rend(), first).base() - 1;
    for (auto node = members; node != path.end(); ++node) {
      cycle_of_[*node] = outermost_[*node] = cycle;
    }
    // The cycle has no arc from itself, so its own place serves the root.
    ArcList merged;
    for (auto node = members; node != path.end(); ++node) {
      for (const Arc& arc : ArcList(std::move(incoming_[*node]))) {
        const int source = outermost(arc.head);
        if (source == cycle && !arc.from_root()) continue;
        if (places_[source] == kNone) {
          places_[source] = static_cast<int>(merged.size());
          merged.push_back(arc);
        } else if (arc.score > merged[places_[source]].score) {
          merged[places_[source]] = arc;
        }
      }
    }
    for (const Arc& arc : merged) places_[outermost(arc.head)] = kNone;
    path.erase(members, path.end());
    incoming_.push_back(std::move(merged));
    return cycle;
  }

  int words_;
  std::vector<ArcList> incoming_;
  std::vector<Arc> chosen_;
  std::vector<int> cycle_of_, outermost_;
  std::vector<bool> on_path_;
  std::vector<int> places_;  // of each source's arc in the list being merged
};

}  // namespace

void best_tree(const Arcs& arcs, int begin, int end, int* heads) {
  const int size = end - begin;
  // A short sentence keeps all its scores, since its best heads mostly make a tree as they are.
  const bool is_short = size <= kCandidateHeads;
  std::vector<float> scores(is_short ? size * size : size);
  if (is_short) {
    for (int word = 0; word < size; ++word) {
      float* of_word = scores.data() + word * size;
      finite_scores(arcs, begin + word, begin, end, of_word);
      const auto best = std::max_element(of_word, of_word + size) - of_word;
      heads[begin + word] = begin + static_cast<int>(best);
    }
    if (is_tree(heads, begin, end)) return;
  }

  std::vector<ArcList> incoming;
  incoming.reserve(2 * static_cast<std::size_t>(size));
  for (int word = 0; word < size; ++word) {
    float* of_word = scores.data() + (is_short ? word * size : 0);
    if (!is_short) finite_scores(arcs, begin + word, begin, end, of_word);
    incoming.push_back(candidates(of_word, size, word));
  }
  Contraction(std::move(incoming)).expand(begin, heads);
}

void best_trees(const Arcs& arcs, int* heads) {
  parallel_for(arcs.sentences, [&](int sentence) {
    best_tree(arcs, arcs.starts[sentence], arcs.starts[sentence + 1], heads);
  });
}

}  // namespace pytreerae
