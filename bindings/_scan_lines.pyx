# cython: boundscheck=False, wraparound=False
"""The inner loop of the line reader."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr


def split_lines(bytes block not None):
    """The lines of valid UTF-8, without their LF or CRLF. The last line may lack one."""
    cdef const char* start = block
    cdef const char* limit = start + len(block)
    cdef const char* newline
    cdef const char* end
    cdef list lines = []
    while start < limit:
        newline = <const char*>memchr(start, b"\n", limit - start)
        end = newline if newline else limit
        if newline and end > start and (end - 1)[0] == b"\r":
            end -= 1
        lines.append(PyUnicode_DecodeUTF8(start, end - start, NULL))
        start = newline + 1 if newline else limit
    return lines
