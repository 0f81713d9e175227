#include <memory>

#include "border.h"
#include "coding/word_pieces.h"
#include "runtime/thread_pool.h"

namespace pytreerae::bindings {
namespace {

constexpr int kTaskTexts = 64;

std::u32string checked_points(const py::array& points, const char* name) {
  const Indices values = indices(points, name, {kAnySize}, WordPieces::kUnreadable + 1);
  return {values.begin(), values.end()};
}

CodePointStrings checked_strings(const py::array& points, const py::array& starts,
                                 const char* name) {
  const int count = extent(starts, 0) - 1;
  require(count >= 0, "starts", "must not be empty");
  return {checked_points(points, name), run_starts(starts, "starts", count, extent(points, 0), 0)};
}

std::unique_ptr<WordPieces> checked_word_pieces(
    const py::array& spellings, const py::array& spelling_starts, const py::array& pieces,
    const py::array& piece_starts, const py::array& mark, int unknown_id, int longest_word) {
  CodePointStrings vocabulary = checked_strings(pieces, piece_starts, "pieces");
  require(unknown_id >= 0 && unknown_id < vocabulary.count(), "unknown_id", "is out of range");
  require(longest_word >= 0, "longest_word", "is out of range");
  return std::make_unique<WordPieces>(checked_strings(spellings, spelling_starts, "spellings"),
                                      std::move(vocabulary), checked_points(mark, "mark"),
                                      unknown_id, longest_word);
}

// The ids of one text after another, and how many each has, or -1 if it could not be read.
py::tuple checked_split(const WordPieces& pieces, const py::array& points,
                        const py::array& starts) {
  const CodePointStrings texts = checked_strings(points, starts, "points");
  py::array_t<int> counts(texts.count());
  int* count = counts.mutable_data();
  std::vector<int> ids;
  {
    const Unlocked unlocked;
    std::vector<std::vector<int>> ids_by_task(texts.count() / kTaskTexts + 1);
    parallel_ranges(texts.count(), kTaskTexts, [&](int begin, int end) {
      std::vector<int> found;
      for (int i = begin; i < end; ++i) {
        const std::size_t before = found.size();
        count[i] = pieces.split(texts[i], found) ? static_cast<int>(found.size() - before) : -1;
      }
      ids_by_task[begin / kTaskTexts] = std::move(found);
    });
    for (const std::vector<int>& found : ids_by_task) {
      ids.insert(ids.end(), found.begin(), found.end());
    }
  }
  return py::make_tuple(py::array_t<int>(ids.size(), ids.data()), counts);
}

}  // namespace

void bind_subwords(py::module_& module) {
  py::class_<WordPieces>(module, "WordPieces")
      .def(py::init(&checked_word_pieces), "spellings"_a, "spelling_starts"_a, "pieces"_a,
           "piece_starts"_a, "mark"_a, "unknown_id"_a, "longest_word"_a)
      .def("split", &checked_split, "points"_a, "starts"_a);
}

}  // namespace pytreerae::bindings
