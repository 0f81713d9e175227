# cython: boundscheck=False, wraparound=False, cdivision=True
"""Dealing the sentences of CoNLL-U to several readers, without reading their words."""

cimport cython
from libc.string cimport memchr, memcmp
from libcpp.string cimport string
from libcpp.vector cimport vector


@cython.final
cdef class Dealer:
    """Cuts where `_scan_conllu.Scanner` ends a sentence, and gives each to the next reader.

    A reader gets a blank line for every line of the others, so its faults have the file's numbers.
    """

    cdef readonly Py_ssize_t count  # of the sentences that have ended
    cdef size_t reader  # whose sentence is under way, or comes next
    cdef bint has_words, marked_empty
    cdef vector[string] hands
    cdef vector[Py_ssize_t] lines_given  # to each reader, of this block

    def __init__(self, Py_ssize_t first_reader, Py_ssize_t readers):
        if not 0 <= first_reader < readers:
            raise ValueError("the first reader is out of range")
        self.reader = first_reader
        self.hands.resize(readers)

    def deal(self, bytes block not None):
        """Each reader's part of a block of whole lines."""
        cdef const char* start = block
        cdef const char* limit = start + len(block)
        cdef const char* end
        cdef const char* run_start = start  # of the lines that go to one reader
        cdef Py_ssize_t line = 0, run_line = 0
        cdef size_t reader = self.reader
        self.lines_given.assign(self.hands.size(), 0)
        while start < limit:
            end = <const char*>memchr(start, b"\n", limit - start)
            if end == NULL:
                end = limit
            self.follow(start, end)
            if self.reader != reader:
                self.give(reader, run_start, start, run_line, line)
                reader, run_start, run_line = self.reader, start, line
            start = end + 1
            line += 1
        self.give(reader, run_start, limit, run_line, line)
        hands = []
        for reader in range(self.hands.size()):
            self.give(reader, limit, limit, line, line)
            hands.append(self.hands[reader].data()[:self.hands[reader].size()])
            self.hands[reader].clear()
        return hands

    def finish(self):
        """Ends the last sentence."""
        self.end_sentence()

    cdef int give(
        self, size_t reader, const char* start, const char* end,
        Py_ssize_t first_line, Py_ssize_t next_line,
    ) except -1:
        """Some lines, after a blank one for each that went to others meanwhile."""
        self.hands[reader].append(<size_t>(first_line - self.lines_given[reader]), <char>b"\n")
        self.hands[reader].append(start, end - start)
        self.lines_given[reader] = next_line
        return 0

    cdef void follow(self, const char* start, const char* end) noexcept:
        """Passes the turn on if this line is past the sentence under way."""
        while end - start >= 3 and memcmp(start, b"\xef\xbb\xbf", 3) == 0:
            start += 3
        while end > start and (end - 1)[0] in b" \t\r":
            end -= 1
        if end == start:
            self.end_sentence()
        elif end - start == 7 and memcmp(start, b"# empty", 7) == 0:
            self.end_sentence()
            self.marked_empty = True
        else:
            self.follow_id(start, end)

    cdef void follow_id(self, const char* at, const char* end) noexcept:
        """A word or a token with the ID 1 opens a sentence, even with no blank line before it."""
        cdef int number = 0  # or 2, for any that is larger
        while at < end and b"0" <= at[0] <= b"9":
            number = min(2, 10 * number + at[0] - 48)
            at += 1
        if number == 0 or at == end or at[0] == b".":
            return
        if number == 1 and self.has_words:
            self.end_sentence()
        self.has_words |= at[0] == b"\t"

    cdef void end_sentence(self) noexcept:
        if self.has_words or self.marked_empty:
            self.count += 1
            self.reader = (self.reader + 1) % self.hands.size()
        self.has_words = self.marked_empty = False
