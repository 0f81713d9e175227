#include "parsing/tokenizer.h"

#include "parsing.h"

namespace pytreerae::bindings {
namespace {

using parsing::Hash;

// Lines, each with its line end, and the characters that they use.
struct DescribedText {
  DescribedText(const py::str& text, const py::function& describe) {
    read_text(text, "text", letters);
    alphabet = alphabet_of(letters, describe);
  }

  int size() const { return static_cast<int>(letters.size()); }

  std::u32string letters;
  parsing::Alphabet alphabet;
};

parsing::Seams checked_seams(const py::array& seams) {
  return {data<const std::int64_t>(seams, "seams", {kAnySize}), extent(seams, 0)};
}

// A row for each: its start and its end. None is empty or leaves its line.
std::vector<parsing::Span> checked_spans(const py::array& array, const char* name,
                                         const DescribedText& text) {
  const Indices bounds = indices(array, name, {kAnySize, 2}, text.size() + 1);
  std::vector<parsing::Span> spans;
  for (std::size_t i = 0; i < bounds.size(); i += 2) {
    const parsing::Span span = {bounds[i], bounds[i + 1]};
    require(span.start < span.end, name, "holds an empty span");
    const auto inside = parsing::Text(text.letters).substr(span.start, span.end - span.start);
    require(inside.find(U'\n') == parsing::Text::npos, name, "holds a line end");
    spans.push_back(span);
  }
  return spans;
}

// A row of `features_of(line, span)` for each span, whose places it counts from that line's start.
template <class Features, class FeaturesOf>
py::array_t<Hash> feature_rows(const DescribedText& text, const std::vector<parsing::Span>& spans,
                               const FeaturesOf& features_of) {
  py::array_t<Hash> rows({spans.size(), std::tuple_size_v<Features>});
  Hash* out = rows.mutable_data();
  {
    const Unlocked unlocked;
    const parsing::Text letters = text.letters;
    parsing::Line line;
    parsing::Span held = {0, -1};
    for (const parsing::Span& span : spans) {
      if (span.start < held.start || span.start > held.end) {
        held = parsing::line_around(letters, span.start);
        line.assign(letters.substr(held.start, held.end - held.start), text.alphabet);
      }
      const Features features = features_of(line, {span.start - held.start, span.end - held.start});
      out = std::copy(features.begin(), features.end(), out);
    }
  }
  return rows;
}

py::array_t<Hash> checked_gap_features(const py::str& lines, const py::function& describe,
                                       const py::array& gaps) {
  const DescribedText text(lines, describe);
  std::vector<parsing::Span> spans;
  for (const int gap : indices(gaps, "gaps", {kAnySize}, text.size())) spans.push_back({gap, gap});
  return feature_rows<parsing::GapFeatures>(text, spans,
                                            [](const parsing::Line& line, parsing::Span gap) {
                                              return parsing::gap_features(line, gap.start);
                                            });
}

py::array_t<Hash> checked_token_features(const py::str& lines, const py::function& describe,
                                         const py::array& tokens) {
  const DescribedText text(lines, describe);
  return feature_rows<parsing::TokenFeatures>(text, checked_spans(tokens, "tokens", text),
                                              parsing::token_features);
}

py::array_t<int> checked_open_gaps(const py::str& lines, const py::function& describe,
                                   const py::array& seam_array) {
  const DescribedText text(lines, describe);
  const parsing::Seams seams = checked_seams(seam_array);
  std::vector<int> gaps;
  {
    const Unlocked unlocked;
    gaps = parsing::open_gaps(text.letters, text.alphabet, seams);
  }
  return array_of(gaps);
}

py::array_t<std::uint8_t> checked_mark_tokens(const py::str& lines, const py::function& describe,
                                              const py::array& seam_array,
                                              const LookupTable& scores,
                                              const py::array& whole_array) {
  const DescribedText text(lines, describe);
  const parsing::Seams seams = checked_seams(seam_array);
  const int rows = scores.count();
  require(rows > 1 && (rows & (rows - 1)) == 0 && scores.width() == parsing::kMarks, "scores",
          "has the wrong shape");
  const std::vector<parsing::Span> wholes = checked_spans(whole_array, "wholes", text);
  py::array_t<std::uint8_t> marks(text.size());
  std::uint8_t* out = marks.mutable_data();
  {
    const Unlocked unlocked;
    parsing::mark_tokens(text.letters, text.alphabet, seams, scores, wholes, out);
  }
  return marks;
}

py::tuple checked_cut_words(const py::str& lines, const py::array& mark_array,
                            const std::map<int, py::list>& expanded) {
  std::u32string text;
  read_text(lines, "text", text);
  const auto size = static_cast<py::ssize_t>(text.size());
  const std::uint8_t* marks = data<const std::uint8_t>(mark_array, "marks", {size});
  parsing::Expansions expansions;
  for (const auto& [start, words] : expanded) {
    require(!words.empty(), "an expansion", "has no words");
    expansions[start] = string_list(words, "an expansion");
  }

  parsing::Words words;
  {
    const Unlocked unlocked;
    words = parsing::cut_words(text, marks, expansions);
  }
  const std::size_t count = words.ids.size();
  py::array_t<int> spans({count, std::size_t{2}});
  py::array_t<bool> space_after(count);
  int* bounds = spans.mutable_data();
  for (const parsing::Span& span : words.spans) {
    *bounds++ = span.start;
    *bounds++ = span.end;
  }
  std::copy(words.space_after.begin(), words.space_after.end(), space_after.mutable_data());
  const py::array_t<std::int64_t> multiwords({words.multiwords.size() / 3, std::size_t{3}},
                                             words.multiwords.data());
  return py::make_tuple(python_list(words.forms.strings()), array_of(words.ids), spans, space_after,
                        array_of(words.offsets), multiwords);
}

}  // namespace

void bind_tokenizer(py::module_& module) {
  module.def("open_gaps", &checked_open_gaps);
  module.def("gap_features", &checked_gap_features);
  module.def("token_features", &checked_token_features);
  module.def("mark_tokens", &checked_mark_tokens);
  module.def("cut_words", &checked_cut_words);
}

}  // namespace pytreerae::bindings
