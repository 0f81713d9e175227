// From sentences as a corpus stores them to the arrays that a `Forest` takes.
#pragma once

#include <cstdint>

namespace pytreerae {

struct CorpusView {
  const std::uint16_t* heads;  // from 1 within the sentence; 0 for the root
  const std::uint16_t* relations;
};

// Which matrix serves an edge, by its relation, its side of the head (left, right), and its rank
// among like siblings on that side, counted outwards. Higher ranks read the last column.
struct SlotTable {
  const int* relation_rows;  // the row of `matrices` for each of the corpus's relations
  int relation_count;
  const int* matrices;  // [row][side][rank]; negative where the edge takes a spare
  int row_count, rank_count;
  const int* spares;  // [side][spare]; a head deals them out in turn
  int spare_count;
};

// One entry for each node of the batch, in reading order.
struct NodeArrays {
  std::int64_t* positions;  // in the corpus
  int* heads;               // in the batch; -1 for a root
  int* matrices;            // -1 for a root
  int* siblings;            // the nearest like sibling to the left, or -1
  int* places;              // the rank among all siblings on its side, counted outwards
  float* weights;           // one over the length of the sentence
};

// Lays out sentences. Sentence i starts at the corpus's word first_words[i] and at node starts[i];
// `roots` gets each one's root. Throws on an index out of range, or a sentence without exactly one
// root.
void lay_out(const CorpusView& corpus, const SlotTable& slots, const std::int64_t* first_words,
             const int* starts, int count, const NodeArrays& nodes, int* roots);

}  // namespace pytreerae
