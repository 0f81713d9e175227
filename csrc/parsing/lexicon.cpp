#include "parsing/lexicon.h"

#include <algorithm>

namespace pytreerae::parsing {
namespace {

// An edit that would leave nothing is not made.
void apply(const LemmaEdit* edit, Text form, Text lowered, std::u32string& lemma) {
  lemma.clear();
  if (edit) {
    const Text stem = edit->lowers ? lowered : form;
    lemma = stem.substr(0, stem.size() - std::min<std::size_t>(edit->cut, stem.size()));
    lemma += edit->added;
  }
  if (lemma.empty()) lemma = form;
}

}  // namespace

Lexicon::Lexicon(const StringList& keys, const std::int64_t* features, int feature_count) {
  for (int word = 0; word < keys.size(); ++word) {
    const int number = keys_.add(keys[word]);
    words_.resize(keys_.strings().size());
    words_[number] = word;
  }
  std::size_t size = 2;
  while (size < 2 * static_cast<std::size_t>(feature_count)) size *= 2;
  slots_.resize(size);
  for (int i = 0; i < feature_count; ++i) {
    const auto feature = static_cast<Hash>(features[i]);
    slots_[slot_of(feature)] = {feature, i + 1};
  }
}

int Lexicon::word(Text key) const {
  const int number = keys_.find(key);
  return number == StringIndex::kAbsent ? 0 : words_[number];
}

void Lexicon::spelling(const Line& word, int* rows) const {
  for (const Hash feature : spelling_features(word)) *rows++ = slots_[slot_of(feature)].row;
}

std::size_t Lexicon::slot_of(Hash feature) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = (scrambled(feature) >> 32) & mask;
  while (slots_[place].row && slots_[place].feature != feature) place = (place + 1) & mask;
  return place;
}

void Lemmatizer::add(int tag, Text key, LemmaEdit edit) {
  const int number = keys_.add(static_cast<char32_t>(tag) + std::u32string(key));
  edits_.resize(keys_.strings().size());
  edits_[number] = std::move(edit);
}

StringIndex Lemmatizer::lemmas(const StringList& forms, const StringList& lowered, const int* ids,
                               const int* tags, int count, int* lemma_ids) const {
  // A form mostly comes again with the tag that it last had.
  std::vector<int> last_word(forms.size(), -1);
  StringIndex found;
  std::u32string key;
  std::u32string lemma;
  for (int word = 0; word < count; ++word) {
    const int form = ids[word];
    const int last = last_word[form];
    if (last >= 0 && tags[last] == tags[word]) {
      lemma_ids[word] = lemma_ids[last];
      continue;
    }
    apply(find(tags[word], lowered[form], key), forms[form], lowered[form], lemma);
    lemma_ids[word] = found.add(lemma);
    last_word[form] = word;
  }
  return found;
}

const LemmaEdit* Lemmatizer::find(int tag, Text lowered, std::u32string& key) const {
  key = {static_cast<char32_t>(tag), U'\n'};
  key += lowered;
  int number = keys_.find(key);
  for (std::size_t length = std::min(kLongestEnding, lowered.size()) + 1;
       number == StringIndex::kAbsent && length-- > 0;) {
    key.resize(1);
    key += lowered.substr(lowered.size() - length);
    number = keys_.find(key);
  }
  return number == StringIndex::kAbsent ? nullptr : &edits_[number];
}

}  // namespace pytreerae::parsing
