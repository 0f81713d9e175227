#include "border.h"
#include "coding/text_code.h"
#include "runtime/thread_pool.h"

namespace pytreerae::bindings {
namespace {

constexpr int kTaskLines = 64;

TextCode checked_code(const py::array& starts, const py::array& symbols, const py::array& ends,
                      const py::array& targets, const py::array& backoffs, int first_state) {
  const int states = extent(backoffs, 0), edges = extent(symbols, 0);
  require(first_state >= 0 && first_state < states, "first_state", "is out of range");
  TextCode code{run_starts(starts, "starts", states, edges, 0),
                indices(symbols, "symbols", {edges}, kRareSymbol + 1),
                indices(ends, "ends", {edges}, kFrequencyTotal, 1),
                indices(targets, "targets", {edges}, states),
                indices(backoffs, "backoffs", {states}, states),
                first_state};
  for (int s = 0; s < states; ++s) {
    require(s == 0 || code.backoffs[s] < s, "backoffs", "must lead to lower states");
    for (int e = code.starts[s] + 1; e < code.starts[s + 1]; ++e) {
      require(code.symbols[e - 1] < code.symbols[e] && code.ends[e - 1] < code.ends[e], "the edges",
              "must rise within a state");
    }
  }
  require(code.starts[1] > 0 && code.symbols[code.starts[1] - 1] == kRareSymbol, "the root",
          "lacks the rare symbol");
  return code;
}

py::tuple checked_compress(const TextCode& code, const py::array& points, const py::array& starts,
                           const py::array& bytes) {
  const int lines = extent(bytes, 0), room = extent(bytes, 1);
  auto* out = data<std::uint8_t>(bytes, "bytes", {lines, room});
  const Indices text = indices(points, "points", {kAnySize}, kRareSymbol);
  const Indices firsts = run_starts(starts, "starts", lines, extent(points, 0), 0);
  py::array_t<int> counts(lines), sizes(lines);
  int *count = counts.mutable_data(), *size = sizes.mutable_data();
  {
    const Unlocked unlocked;
    parallel_ranges(lines, kTaskLines, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        std::uint8_t* row = out + static_cast<std::size_t>(i) * room;
        std::fill_n(row, room, 0);
        count[i] =
            code.compress(text.data() + firsts[i], firsts[i + 1] - firsts[i], row, room, size[i]);
      }
    });
  }
  return py::make_tuple(counts, sizes);
}

void checked_expand(const TextCode& code, const py::array& bytes, const py::array& starts,
                    const py::array& points) {
  const int lines = extent(bytes, 0), room = extent(bytes, 1);
  const auto* in = data<const std::uint8_t>(bytes, "bytes", {lines, room});
  int* text = data<int>(points, "points", {kAnySize});
  const Indices firsts = run_starts(starts, "starts", lines, extent(points, 0), 0);
  const Unlocked unlocked;
  parallel_ranges(lines, kTaskLines, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      code.expand(in + static_cast<std::size_t>(i) * room, room, text + firsts[i],
                  firsts[i + 1] - firsts[i]);
    }
  });
}

}  // namespace

void bind_coding(py::module_& module) {
  py::class_<TextCode>(module, "TextCode")
      .def(py::init(&checked_code))
      .def("compress", &checked_compress)
      .def("expand", &checked_expand);
}

}  // namespace pytreerae::bindings
