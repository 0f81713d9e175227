#include "parsing/lexicon.h"

#include <memory>
#include <tuple>

#include "parsing.h"

namespace pytreerae::bindings {
namespace {

constexpr std::size_t kSpellingFeatures = std::tuple_size_v<parsing::SpellingFeatures>;

// Plain words need no knowledge of Unicode, and so no call to Python.
bool is_plain_word(parsing::Text word) {
  return !word.empty() && std::all_of(word.begin(), word.end(), [](char32_t code) {
    return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') ||
           (code >= '0' && code <= '9');
  });
}

void lower_plain_word(std::u32string& word) {
  for (char32_t& code : word) code += code >= 'A' && code <= 'Z' ? 'a' - 'A' : 0;
}

// Each word in lower case if it is plain, and otherwise as `convert(word)` gives it.
template <class Convert>
parsing::StringList lowered_or(const parsing::StringList& words, const Convert& convert) {
  parsing::StringList results;
  std::u32string result;
  for (int i = 0; i < words.size(); ++i) {
    if (is_plain_word(words[i])) {
      result = words[i];
      lower_plain_word(result);
    } else {
      read_text(convert(python_text(words[i])), "a callback's result", result);
    }
    results.add(result);
  }
  return results;
}

py::array_t<std::int64_t> checked_spelling_features(const py::list& word_list,
                                                    const py::function& describe) {
  const parsing::StringList words = string_list(word_list, "words");
  const parsing::Alphabet alphabet = alphabet_of(words.joined(), describe);
  py::array_t<std::int64_t> rows({static_cast<std::size_t>(words.size()), kSpellingFeatures});
  std::int64_t* out = rows.mutable_data();
  {
    const Unlocked unlocked;
    parsing::Line line;
    for (int i = 0; i < words.size(); ++i) {
      line.assign(words[i], alphabet);
      for (const parsing::Hash feature : parsing::spelling_features(line)) {
        *out++ = static_cast<std::int64_t>(feature);
      }
    }
  }
  return rows;
}

std::unique_ptr<parsing::Lexicon> make_lexicon(const py::list& words, const py::function& key_of,
                                               const py::array& features) {
  const parsing::StringList keys = lowered_or(string_list(words, "words"), key_of);
  const std::int64_t* hashes = data<const std::int64_t>(features, "features", {kAnySize});
  return std::make_unique<parsing::Lexicon>(keys, hashes, extent(features, 0));
}

// `reading(form)` gives the word that is read in place of a form, and that word's key.
py::tuple read_forms(const parsing::Lexicon& lexicon, const py::list& form_list,
                     const py::function& reading, const py::function& describe) {
  const parsing::StringList forms = string_list(form_list, "forms");
  parsing::StringList words;
  parsing::StringList keys;
  std::u32string word;
  std::u32string key;
  for (int i = 0; i < forms.size(); ++i) {
    if (is_plain_word(forms[i])) {
      key = word = forms[i];
      lower_plain_word(key);
    } else {
      const py::tuple both = called(reading, python_text(forms[i]), 2);
      read_text(both[0], "a callback's result", word);
      read_text(both[1], "a callback's result", key);
    }
    words.add(word);
    keys.add(key);
  }
  const parsing::Alphabet alphabet = alphabet_of(words.joined(), describe);

  py::array_t<int> id_array(forms.size());
  py::array_t<int> row_array({static_cast<std::size_t>(forms.size()), kSpellingFeatures});
  int* ids = id_array.mutable_data();
  int* rows = row_array.mutable_data();
  {
    const Unlocked unlocked;
    parsing::Line line;
    for (int i = 0; i < forms.size(); ++i) {
      ids[i] = lexicon.word(keys[i]);
      line.assign(words[i], alphabet);
      lexicon.spelling(line, rows + i * kSpellingFeatures);
    }
  }
  return py::make_tuple(id_array, row_array);
}

// A tag and a key; whether to lower the case, how many letters to cut, and what to add.
using ListedEdit = std::tuple<int, py::str, bool, int, py::str>;

std::unique_ptr<parsing::Lemmatizer> make_lemmatizer(const std::vector<ListedEdit>& edits) {
  auto lemmatizer = std::make_unique<parsing::Lemmatizer>();
  std::u32string key;
  std::u32string added;
  for (const auto& [tag, key_text, lowers, cut, added_text] : edits) {
    require(tag >= 0 && cut >= 0, "an edit", "has a negative number");
    read_text(key_text, "an edit", key);
    read_text(added_text, "an edit", added);
    lemmatizer->add(tag, key, {lowers, cut, added});
  }
  return lemmatizer;
}

py::tuple checked_lemmas(const parsing::Lemmatizer& lemmatizer, const py::list& form_list,
                         const py::array& id_array, const py::array& tag_array) {
  const parsing::StringList forms = string_list(form_list, "forms");
  const parsing::StringList lowered =
      lowered_or(forms, [](const py::str& form) { return form.attr("lower")(); });
  const Indices ids = indices(id_array, "ids", {kAnySize}, forms.size());
  const int count = extent(id_array, 0);
  const Indices tags = indices(tag_array, "tags", {count}, INT_MAX);

  py::array_t<int> lemma_ids(count);
  int* out = lemma_ids.mutable_data();
  parsing::StringIndex lemmas;
  {
    const Unlocked unlocked;
    lemmas = lemmatizer.lemmas(forms, lowered, ids.data(), tags.data(), count, out);
  }
  return py::make_tuple(lemma_ids, python_list(lemmas.strings()));
}

}  // namespace

void bind_lexicon(py::module_& module) {
  module.def("spelling_features", &checked_spelling_features);
  py::class_<parsing::Lexicon>(module, "Lexicon")
      .def(py::init(&make_lexicon))
      .def("read", &read_forms);
  py::class_<parsing::Lemmatizer>(module, "Lemmatizer")
      .def(py::init(&make_lemmatizer))
      .def("lemmas", &checked_lemmas);
}

}  // namespace pytreerae::bindings
