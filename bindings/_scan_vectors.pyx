# cython: boundscheck=False, wraparound=False, cdivision=True
"""The inner loops of the word-vector readers."""

from cpython.conversion cimport PyOS_string_to_double
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport isfinite
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy

cdef enum:
    EXACT_DIGITS = 15  # a double holds these, and their power of ten, exactly

cdef double[EXACT_DIGITS + 1] POWERS_OF_TEN = [10.0**n for n in range(EXACT_DIGITS + 1)]
cdef double[2] SIGNS = [1.0, -1.0]


cdef inline bint is_digit(char c) noexcept:
    return <unsigned char>(c - 48) < 10


cdef const char* read_long_number(const char* start, float* out) noexcept:
    cdef char* end
    try:
        out[0] = <float>PyOS_string_to_double(start, &end, NULL)
    except ValueError:
        return NULL
    return end if isfinite(out[0]) else NULL


cdef inline const char* read_number(const char* start, float* out) noexcept:
    """Returns the end of the finite number at `start`, or NULL. A NUL must end the text."""
    cdef bint negative = start[0] == b"-"
    cdef const char* at = start + negative
    cdef const char* first = at
    cdef uint64_t mantissa = 0
    cdef Py_ssize_t digits, decimals = 0
    while is_digit(at[0]):
        mantissa = mantissa * 10 + (at[0] - 48)
        at += 1
    digits = at - first
    if at[0] == b".":
        at += 1
        first = at
        while is_digit(at[0]):
            mantissa = mantissa * 10 + (at[0] - 48)
            at += 1
        decimals = at - first
        digits += decimals
    if digits == 0 or digits > EXACT_DIGITS or at[0] > b" ":
        return read_long_number(start, out)
    out[0] = <float>(SIGNS[negative] * <double><long long>mantissa / POWERS_OF_TEN[decimals])
    return at


def scan_text_rows(bytes block not None, Py_ssize_t offset, list words not None,
                   float[:, ::1] vectors not None):
    """Reads rows of one word and its numbers from `offset`, into `words` and the same rows of
    `vectors`. Stops at the end, when `vectors` is full, or before any other kind of row, and
    returns that offset.
    """
    cdef const char* base = block
    cdef const char* limit = base + len(block)
    cdef const char* start = base + min(max(offset, 0), len(block))
    cdef const char* word_end
    cdef const char* at
    cdef Py_ssize_t column, width = vectors.shape[1], row = len(words)
    while start < limit and row < vectors.shape[0]:
        at = start
        while at[0] != b" " and at[0] != b"\n" and at[0] != 0:
            at += 1
        word_end = at
        column = 0
        while column < width and at[0] == b" ":
            at = read_number(at + 1, &vectors[row, column])
            if at == NULL:
                return start - base
            column += 1
        while at[0] == b" ":
            at += 1
        at += at[0] == b"\r"
        if column < width or word_end == start or (at < limit and at[0] != b"\n"):
            break
        words.append(PyUnicode_DecodeUTF8(start, word_end - start, "replace"))
        row += 1
        start = at + (at < limit)
    return start - base


def scan_binary_rows(bytes block not None, list words not None, float[:, ::1] vectors not None):
    """Reads whole word2vec records into `words` and the same rows of `vectors`, until either runs
    out. Returns the number of bytes used.
    """
    cdef const char* base = block
    cdef const char* limit = base + len(block)
    cdef const char* start = base
    cdef const char* word
    cdef const char* space
    cdef Py_ssize_t size = vectors.shape[1] * sizeof(float), row = len(words)
    while start < limit and row < vectors.shape[0]:
        word = start + (start[0] == b"\n")
        space = <const char*>memchr(word, b" ", limit - word)
        if space == NULL or limit - (space + 1) < size:
            break
        memcpy(&vectors[row, 0], space + 1, size)
        words.append(PyUnicode_DecodeUTF8(word, space - word, "replace"))
        row += 1
        start = space + 1 + size
    return start - base
