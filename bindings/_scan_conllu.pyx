# cython: boundscheck=False, wraparound=False, cdivision=True
"""The inner loop of the CoNLL-U reader: bytes in, flat arrays out, no object for a word."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp
from libcpp.string cimport string
from libcpp.vector cimport vector

cdef enum:
    ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC, COLUMNS

cdef struct Span:
    const char* start
    Py_ssize_t size


class Fault(Exception):
    """A broken sentence. The arguments are the line and the cause."""


@cython.final
cdef class Interner:
    """Numbers distinct byte strings in the order first seen."""

    cdef string text
    cdef vector[size_t] ends
    cdef vector[uint64_t] slots  # the hash above, the index plus one below; 0 if free

    def __cinit__(self):
        self.ends.push_back(0)
        self.slots.resize(1024)

    cdef int32_t intern(self, Span key) except -1:
        cdef uint32_t code = 2166136261u
        cdef Py_ssize_t i
        for i in range(key.size):
            code = (code ^ <uint8_t>key.start[i]) * 16777619u
        code ^= code >> 15
        cdef size_t mask = self.slots.size() - 1, at = code & mask, index
        while self.slots[at]:
            index = <uint32_t>self.slots[at] - 1
            if (self.slots[at] >> 32 == code
                    and self.ends[index + 1] - self.ends[index] == <size_t>key.size
                    and memcmp(self.text.data() + self.ends[index], key.start, key.size) == 0):
                return index
            at = (at + 1) & mask
        self.slots[at] = <uint64_t>code << 32 | self.ends.size()
        self.text.append(key.start, key.size)
        self.ends.push_back(self.text.size())
        if 2 * self.ends.size() > mask:
            self.grow()
        return self.ends.size() - 2

    cdef int grow(self) except -1:
        cdef vector[uint64_t] old
        old.swap(self.slots)
        self.slots.resize(2 * old.size())
        cdef size_t at, mask = self.slots.size() - 1
        cdef uint64_t entry
        for entry in old:
            if entry:
                at = (entry >> 32) & mask
                while self.slots[at]:
                    at = (at + 1) & mask
                self.slots[at] = entry
        return 0

    cdef list names(self):
        cdef const char* text = self.text.data()
        cdef size_t i
        return [
            text[self.ends[i]:self.ends[i + 1]].decode("utf-8") for i in range(self.ends.size() - 1)
        ]


cdef inline bint equals(Span span, const char* text, Py_ssize_t size) noexcept:
    return span.size == size and memcmp(span.start, text, size) == 0


cdef str quoted(Span span):
    return repr(span.start[:min(span.size, 40)].decode("utf-8", "replace"))


cdef inline int64_t take_number(Span* span) noexcept:
    """Removes up to nine leading digits and returns their value, or -1 if there are none."""
    cdef int64_t value = 0
    cdef int digits = 0
    while digits < 9 and digits < span.size and b"0" <= span.start[digits] <= b"9":
        value = value * 10 + span.start[digits] - 48
        digits += 1
    span.start += digits
    span.size -= digits
    return value if digits else -1


cdef inline bint find_item(Span misc, const char* name, Py_ssize_t size, Span* rest) noexcept:
    """Whether an item of MISC starts with `name`. `rest` is then all that follows it."""
    cdef Py_ssize_t i
    for i in range(misc.size - size + 1):
        if (i == 0 or misc.start[i - 1] == b"|") and memcmp(misc.start + i, name, size) == 0:
            rest[0] = Span(misc.start + i + size, misc.size - i - size)
            return True
    return False


cdef bint has_space_after(Span misc) noexcept:
    cdef Span rest
    return not find_item(misc, b"SpaceAfter=No", 13, &rest)


cdef (int64_t, int64_t) offsets_of(Span misc) noexcept:
    """Where a token starts and ends in its text, as Stanza or UDPipe says. -1 if neither does."""
    cdef Span rest
    cdef int64_t start = -1, end = -1
    if misc.size < 14:
        return start, end
    if find_item(misc, b"start_char=", 11, &rest):
        start = take_number(&rest)
        if find_item(misc, b"end_char=", 9, &rest):
            end = take_number(&rest)
    elif find_item(misc, b"TokenRange=", 11, &rest):
        start = take_number(&rest)
        if rest.size and rest.start[0] == b":":
            rest = Span(rest.start + 1, rest.size - 1)
            end = take_number(&rest)
    return start, end


cdef bint is_white_space(Span* fields) except -1:
    """spaCy makes a token of any space but one between words, and some writers put `_` for it."""
    cdef Span form = fields[FORM]
    if equals(fields[UPOS], b"SPACE", 5) or equals(fields[XPOS], b"_SP", 3):
        return form.start[:form.size].decode("utf-8").strip() in ("", "_")
    return form.size > 0 and form.start[0] == b" " and form.start[:form.size].isspace()


cdef int append(bytearray column, const void* values, size_t size) except -1:
    if size:
        column.extend((<const char*>values)[:size])
    return 0


@cython.final
cdef class Scanner:
    """Takes blocks of whole lines of valid UTF-8, and keeps the sentences that they complete.

    With `skip_invalid`, a broken sentence becomes an empty one and is counted in `skipped`.
    """

    cdef readonly Py_ssize_t skipped
    cdef readonly object first_fault
    cdef bint skip_invalid
    cdef Py_ssize_t most_words
    cdef int64_t line

    # The sentence being read. Its text is held until it ends, so that `take` can start afresh.
    cdef bint broken, marked_empty
    cdef bint broken_midway  # past its start, so that an ID of 1 begins the next
    cdef string text
    cdef vector[size_t] cuts  # four spans of `text` for each word
    cdef vector[int64_t] heads, lines
    cdef vector[uint8_t] spaces
    cdef vector[int64_t] numbers  # for each ID, how many words up to it are not white space
    cdef int64_t token_end, token_last  # the last token's end in the text, and its last word
    cdef list multiwords
    cdef vector[int32_t] visits

    # The finished sentences.
    cdef Interner forms, lemmas, tags, relations
    cdef dict columns
    cdef vector[int32_t] form_ids, lemma_ids, tag_ids
    cdef vector[uint16_t] relation_ids, all_heads
    cdef vector[uint8_t] all_spaces
    cdef vector[int64_t] offsets, all_multiwords
    cdef readonly int64_t word_count, sentence_count

    def __init__(self, Py_ssize_t most_words, bint skip_invalid):
        self.most_words = min(most_words, 65535)
        self.skip_invalid = skip_invalid
        self.start_corpus()
        self.start_sentence()

    def feed(self, bytes block not None):
        cdef const char* start = block
        cdef const char* limit = start + len(block)
        cdef const char* end
        while start < limit:
            end = <const char*>memchr(start, b"\n", limit - start)
            if end == NULL:
                end = limit
            self.line += 1
            try:
                self.read_line(start, end)
            except Fault as fault:
                self.reject(fault)
            start = end + 1
        self.flush()

    def finish(self):
        """Ends the last sentence."""
        self.end_sentence()
        self.flush()

    def take(self):
        """Hands over the finished sentences: the bytes of each column, and the strings."""
        cdef Interner table
        names = [table.names() for table in (self.forms, self.lemmas, self.tags, self.relations)]
        columns = self.columns
        self.start_corpus()
        return columns, dict(zip(("forms", "lemmas", "tags", "relations"), names))

    cdef int start_corpus(self) except -1:
        self.forms, self.lemmas = Interner(), Interner()
        self.tags, self.relations = Interner(), Interner()
        names = "offsets forms lemmas tags relations heads space_after multiwords".split()
        self.columns = {name: bytearray() for name in names}
        self.word_count = self.sentence_count = 0
        self.offsets.push_back(0)
        return self.flush()

    cdef int flush(self) except -1:
        append(self.columns["offsets"], self.offsets.data(), 8 * self.offsets.size())
        append(self.columns["forms"], self.form_ids.data(), 4 * self.form_ids.size())
        append(self.columns["lemmas"], self.lemma_ids.data(), 4 * self.lemma_ids.size())
        append(self.columns["tags"], self.tag_ids.data(), 4 * self.tag_ids.size())
        append(self.columns["relations"], self.relation_ids.data(), 2 * self.relation_ids.size())
        append(self.columns["heads"], self.all_heads.data(), 2 * self.all_heads.size())
        append(self.columns["space_after"], self.all_spaces.data(), self.all_spaces.size())
        append(self.columns["multiwords"], self.all_multiwords.data(), 8 * self.all_multiwords.size())
        self.offsets.clear()
        self.form_ids.clear()
        self.lemma_ids.clear()
        self.tag_ids.clear()
        self.relation_ids.clear()
        self.all_heads.clear()
        self.all_spaces.clear()
        self.all_multiwords.clear()
        return 0

    cdef int start_sentence(self) except -1:
        self.broken = self.broken_midway = self.marked_empty = False
        self.text.clear()
        self.cuts.assign(1, 0)
        self.heads.clear()
        self.lines.clear()
        self.spaces.clear()
        self.numbers.assign(1, 0)
        self.token_end, self.token_last = -1, 0
        self.multiwords = []
        return 0

    cdef int reject(self, fault) except -1:
        if not self.skip_invalid:
            raise fault
        if not self.broken:
            self.skipped += 1
            self.first_fault = self.first_fault or fault.args
        self.broken = True
        return 0

    cdef int read_line(self, const char* start, const char* end) except -1:
        while end - start >= 3 and memcmp(start, b"\xef\xbb\xbf", 3) == 0:
            start += 3
        cdef const char* content_end = end
        while content_end > start and (content_end - 1)[0] in b" \t\r":
            content_end -= 1
        if content_end == start:
            return self.end_sentence()
        if start[0] == b"#":
            if equals(Span(start, content_end - start), b"# empty", 7):
                self.end_sentence()
                self.marked_empty = True
            return 0

        cdef Span fields[COLUMNS]
        cdef Py_ssize_t count = 0
        cdef const char* at = start
        while True:
            while at < content_end and at[0] != b"\t":
                at += 1
            if count < COLUMNS:
                fields[count] = Span(start, at - start)
            count += 1
            if at == content_end:
                break
            at += 1
            start = at
        if count != COLUMNS:
            cause = f"expected 10 tab-separated columns, found {count}"
            if count in (6, 7):
                cause += " (if CoreNLP wrote this, ask it for `-outputFormat conllu`)"
            raise Fault(self.line, cause)
        return self.read_fields(fields)

    cdef int read_fields(self, Span* fields) except -1:
        cdef Span rest = fields[ID]
        cdef int64_t first = take_number(&rest), last = 0
        cdef char mark = rest.start[0] if rest.size else 0
        if mark in b"-.":
            rest = Span(rest.start + 1, rest.size - 1)
            last = take_number(&rest)
        if first < 0 or last < 0 or rest.size:
            raise Fault(self.line, f"the ID {quoted(fields[ID])} is not a number")
        if mark == b".":
            return 0
        if first == 1 and (self.broken_midway or not self.heads.empty()):
            self.end_sentence()
        if self.broken:
            self.broken_midway = True
            return 0
        cdef int64_t expected = self.heads.size() + 1
        if first != expected:
            self.broken_midway = True
            raise Fault(self.line, f"the ID {quoted(fields[ID])} is out of sequence: expected {expected}")
        cdef bint is_space = mark != b"-" and is_white_space(fields)
        if fields[FORM].size == 0 and not is_space:
            raise Fault(self.line, "FORM is empty")
        if first > self.token_last:
            self.start_token(fields[MISC], max(first, last))
        if mark == b"-":
            text = fields[FORM].start[:fields[FORM].size]
            self.multiwords.append((first, last, text, has_space_after(fields[MISC])))
            return 0
        if first > self.most_words:
            raise Fault(self.line, f"the sentence has more than {self.most_words:,} words")
        self.numbers.push_back(self.numbers.back() + (not is_space))
        return self.read_word(fields)

    cdef void start_token(self, Span misc, int64_t last) noexcept:
        cdef int64_t start, end
        start, end = offsets_of(misc)
        if start >= 0 and start == self.token_end and not self.spaces.empty():
            self.spaces[self.spaces.size() - 1] = False
        self.token_end, self.token_last = end, last

    cdef int read_word(self, Span* fields) except -1:
        cdef Span rest = fields[HEAD]
        self.heads.push_back(take_number(&rest))
        if equals(fields[HEAD], b"_", 1):
            raise Fault(self.line, "HEAD is _, so the sentence has not been parsed")
        if self.heads.back() < 0 or rest.size:
            raise Fault(self.line, f"HEAD {quoted(fields[HEAD])} is not a word's number")
        self.lines.push_back(self.line)
        self.spaces.push_back(has_space_after(fields[MISC]))
        cdef int column
        for column in range(FORM, DEPREL + 1):
            if column == HEAD:
                continue
            if fields[column].size:
                self.text.append(fields[column].start, fields[column].size)
            else:
                self.text.push_back(b"_")
            if column == UPOS or column == XPOS:
                self.text.push_back(b"\t")
            else:
                self.cuts.push_back(self.text.size())
        return 0

    cdef int check_tree(self) except -1:
        cdef int64_t size = self.heads.size(), start, word, lowest
        cdef bint has_root = False
        for word in range(size):
            if self.heads[word] > size:
                raise Fault(
                    self.lines[word],
                    f"HEAD {self.heads[word]} is out of range: the sentence has {size} words",
                )
            if self.heads[word] == 0:
                if has_root:
                    raise Fault(self.lines[word], "the sentence has more than one root")
                has_root = True
        self.visits.assign(size + 1, 0)
        self.visits[0] = -1
        for start in range(1, size + 1):
            word = start
            while not self.visits[word]:
                self.visits[word] = start
                word = self.heads[word - 1]
            if self.visits[word] == start:
                start = lowest = word
                while self.heads[word - 1] != start:
                    word = self.heads[word - 1]
                    lowest = min(lowest, word)
                raise Fault(self.lines[lowest - 1], "the heads form a cycle")
        return 0

    cdef int end_sentence(self) except -1:
        if not self.broken:
            try:
                self.check_tree()
            except Fault as fault:
                self.reject(fault)
        if not self.broken:
            self.keep_words()
        if self.broken or self.marked_empty or not self.heads.empty():
            self.offsets.push_back(self.word_count)
            self.sentence_count += 1
        return self.start_sentence()

    cdef inline Span piece(self, size_t index) noexcept:
        return Span(self.text.data() + self.cuts[index], self.cuts[index + 1] - self.cuts[index])

    cdef inline bint is_word(self, int64_t number) noexcept:
        return self.numbers[number] > self.numbers[number - 1]

    cdef void bypass_white_space(self) noexcept:
        """It becomes a space after the word before it, and its dependents go to its head."""
        cdef int64_t word, head, above, next_above, root = 0, size = self.heads.size()
        for word in range(size):
            if word and not self.is_word(word + 1):
                self.spaces[word - 1] = True
            head = self.heads[word]
            while head and not self.is_word(head):
                head = self.heads[head - 1]
            above = word + 1
            while above != head:  # so that no chain is climbed twice
                next_above = self.heads[above - 1]
                self.heads[above - 1] = head
                above = next_above
        for word in range(size):
            if self.is_word(word + 1) and self.heads[word] == 0:
                self.heads[word] = root  # of a root's orphans, the first takes its place
                root = root or word + 1

    cdef int keep_words(self) except -1:
        cdef int64_t word, first, last, covered = 0, size = self.heads.size()
        cdef bytes text
        for first, last, text, space in self.multiwords:
            if covered < first < last <= size and self.numbers[last] - self.numbers[first - 1] > last - first:
                covered = last
                for word in range(first - 1, last):
                    self.spaces[word] = word == last - 1 and space and self.spaces[word]
                self.all_multiwords.push_back(self.word_count + self.numbers[first - 1])
                self.all_multiwords.push_back(last - first + 1)
                self.all_multiwords.push_back(self.forms.intern(Span(text, len(text))))
        if self.numbers[size] < size:
            self.bypass_white_space()
        for word in range(size):
            if not self.is_word(word + 1):
                continue
            self.form_ids.push_back(self.forms.intern(self.piece(4 * word)))
            self.lemma_ids.push_back(self.lemmas.intern(self.piece(4 * word + 1)))
            self.tag_ids.push_back(self.tags.intern(self.piece(4 * word + 2)))
            self.relation_ids.push_back(self.relations.intern(self.piece(4 * word + 3)))
            self.all_heads.push_back(self.numbers[self.heads[word]])
            self.all_spaces.push_back(self.spaces[word])
        self.word_count += self.numbers[size]
        return 0
