// What the bindings of the parser share: Python's strings, to and from the core's.
#pragma once

#include "border.h"
#include "parsing/line.h"

namespace pytreerae::bindings {

// Replaces `letters`. Any code point may occur, even a lone surrogate.
inline void read_text(py::handle text, const char* name, std::u32string& letters) {
  require(PyUnicode_Check(text.ptr()), name, "must be text");
  const Py_ssize_t size = PyUnicode_GetLength(text.ptr());
  require(size < INT_MAX / 2, name, "is too long");
  letters.resize(size);
  if (!PyUnicode_AsUCS4(text.ptr(), reinterpret_cast<Py_UCS4*>(letters.data()), size, 0)) {
    throw py::error_already_set();
  }
}

inline parsing::StringList string_list(const py::list& texts, const char* name) {
  require(texts.size() < INT_MAX / 2, name, "is too long");
  parsing::StringList strings;
  std::u32string letters;
  for (const py::handle text : texts) {
    read_text(text, name, letters);
    strings.add(letters);
  }
  return strings;
}

inline py::str python_text(parsing::Text text) {
  PyObject* made = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.data(), text.size());
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(made);
}

inline py::list python_list(const parsing::StringList& strings) {
  py::list texts(strings.size());
  for (int i = 0; i < strings.size(); ++i) texts[i] = python_text(strings[i]);
  return texts;
}

// What `function` returns, as a tuple of `size` items.
template <class Argument>
py::tuple called(const py::function& function, const Argument& argument, std::size_t size) {
  const py::object result = function(argument);
  require(py::isinstance<py::tuple>(result) && py::len(result) == size, "a callback",
          "gave the wrong kind of result");
  return py::reinterpret_borrow<py::tuple>(result);
}

// `describe(code)` gives the three numbers of a `Character`, and is asked once for each.
inline parsing::Alphabet alphabet_of(parsing::Text text, const py::function& describe) {
  parsing::Alphabet alphabet;
  for (const char32_t code : text) {
    if (alphabet.knows(code)) continue;
    const py::tuple numbers = called(describe, static_cast<std::uint32_t>(code), 3);
    alphabet.teach(code, {numbers[0].cast<std::uint32_t>(), numbers[1].cast<std::uint32_t>(),
                          numbers[2].cast<std::uint32_t>()});
  }
  return alphabet;
}

template <class T>
py::array_t<T> array_of(const std::vector<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

void bind_tokenizer(py::module_& module);
void bind_lexicon(py::module_& module);

}  // namespace pytreerae::bindings
