"""CoNLL-U, the format of Universal Dependencies.

Missing or extra blank lines, trailing white space and the BOMs of joined files are accepted. A
token of white space becomes a space, and its dependents go to its head. Refused are a line without
ten columns, an empty FORM, an ID out of sequence, a missing or impossible HEAD, a second root and a
cycle.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.errors import InputError
from pytreerae.formats._scan_conllu import Fault, Scanner
from pytreerae.formats.decoding import (
    CR_LINE_ENDS,
    ends_lines_with_cr,
    read_blocks,
    refusal,
    report_skipped,
)
from pytreerae.formats.output import open_output
from pytreerae.formats.source import PathLike
from pytreerae.text.corpus import Columns, Corpus, Strings, corpus_of
from pytreerae.text.tree import MOST_WORDS, Tree

EMPTY_SENTENCE = "# empty\n\n"
_SPACE_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
_LINE_ENDS = re.compile("[\0\n\r]")

# With too few columns or spaces for tabs too, so that such a file is refused, not parsed as prose.
_WORD_LINE = re.compile(
    rb"\d+([-.]\d+)?(?:(\t[^\t]*){6,}|(\t[^\t]*){2,4}\t\d+\t[A-Za-z:]+"
    rb"|(\s+\S+){5}\s+(\d+|_)\s+([a-z:]+|_)\s+(_|\d[^\s:]*:\S+)\s+\S+\s*)"
)


def read_conllu(
    path: PathLike, *, encoding: str | None = None, skip_invalid: bool = False
) -> Corpus:
    """Reads the trees of a CoNLL-U file.

    Args:
        path: The file, which may be compressed. `-` is standard input.
        encoding: The text's encoding, if it is not UTF-8 and has no byte order mark.
        skip_invalid: Whether a broken sentence reads as an empty tree. A warning gives the count.

    Returns:
        A tree for each sentence, in order.

    Raises:
        InputError: If the file cannot be read, or a sentence is broken. It names the line.
    """
    (columns,) = scan_conllu(path, read_blocks(path, encoding, skip_invalid), skip_invalid)
    return corpus_of(columns)


def write_conllu(trees: Iterable[Tree], path: PathLike) -> None:
    """Writes trees as CoNLL-U. The file is whole or absent.

    A sentence's `# sent_id` is its place among the trees, from 1. An empty tree is a block that
    holds only `# empty`.

    Args:
        trees: The trees, which are read once.
        path: The file, compressed if its name says so. `-` is standard output.

    Raises:
        Error: If the file cannot be written.
    """
    with open_output(path) as file:
        for block in with_sentence_ids(map(format_tree, trees)):
            file.write(block.encode())


def is_conllu(block: bytes) -> bool:
    """Whether the first line that is neither blank nor a comment is a word's line."""
    marked_empty = False
    for line in block.split(b"\n"):
        line = line.removeprefix(b"\xef\xbb\xbf").strip()
        marked_empty |= line == b"# empty"
        if line and not line.startswith((b"#", b"\0")):
            return _WORD_LINE.fullmatch(line) is not None
    return marked_empty


def scan_conllu(
    path: PathLike,
    blocks: Iterable[bytes],
    skip_invalid: bool,
    part_size: int | None = None,
) -> Iterator[Columns]:
    """The sentences in parts of about `part_size` words and sentences, or all in one part."""
    scanner = Scanner(MOST_WORDS, skip_invalid)
    try:
        for index, block in enumerate(blocks):
            if index == 0 and ends_lines_with_cr(block):
                raise InputError(path, 1, CR_LINE_ENDS)
            scanner.feed(block)
            if part_size and scanner.word_count + scanner.sentence_count >= part_size:
                yield _take(scanner)
        scanner.finish()
    except Fault as fault:
        line, cause = fault.args
        raise refusal(path, line, f"{cause}; mend it") from None
    if scanner.first_fault:
        report_skipped(path, scanner.skipped, *scanner.first_fault)
    yield _take(scanner)


def with_sentence_ids(blocks: Iterable[str]) -> Iterator[str]:
    """Heads each of `format_tree`'s blocks with the `# sent_id` that UD requires.

    An id is the block's place, from 1, so give all of a file's blocks, in order, to one call. An
    empty block is no sentence and gets none, but it counts: an id is its text's line number.
    """
    for number, block in enumerate(blocks, 1):
        yield block if block == EMPTY_SENTENCE else f"# sent_id = {number}\n{block}"


def format_tree(tree: Tree) -> str:
    """A tree's block, with the blank line that ends it, and as yet no `# sent_id`."""
    if not tree:
        return EMPTY_SENTENCE
    text = _LINE_ENDS.sub(" ", tree.text).strip() if tree.spaces else tree.text
    lines = [f"# text = {text}"]
    multiwords = {first: (last, token) for first, last, token in tree.multiwords}
    misc = _spacing(tree)
    words = zip(
        tree.words,
        tree.lemmas,
        tree.upos,
        tree.xpos,
        tree.features,
        tree.heads,
        tree.relations,
        strict=True,
    )
    for number, fields in enumerate(words, 1):
        if number in multiwords:
            # The token's line takes the spacing from its words.
            last, token = multiwords[number]
            lines.append("\t".join([f"{number}-{last}", token, *["_"] * 7, misc[last - 1]]))
            misc[number - 1 : last] = ["_"] * (last - number + 1)
        lines.append("\t".join(map(str, [number, *fields, "_", misc[number - 1]])))
    return "\n".join(lines) + "\n\n"


def _spacing(tree: Tree) -> list[str]:
    """Each word's MISC field. That of a token of several words is on its last."""
    misc = ["_" if has_space else "SpaceAfter=No" for has_space in tree.space_after]
    unusual_spaces = dict(tree.spaces)  # by the number of the word that they follow
    leading = unusual_spaces.pop(0, None)
    for number, space in unusual_spaces.items():
        misc[number - 1] = f"SpacesAfter={_escaped(space)}"
    if leading is not None:
        token_ends = {first: last for first, last, _ in tree.multiwords}
        index = token_ends.get(1, 1) - 1
        misc[index] = f"{misc[index]}|SpacesBefore={_escaped(leading)}".removeprefix("_|")
    return misc


def _escaped(space: str) -> str:
    return "".join(_SPACE_ESCAPES.get(c, f"\\u{ord(c):04X}") for c in space)


def _take(scanner: Scanner) -> Columns:
    raw, names = scanner.take()
    return Columns(
        offsets=np.frombuffer(raw["offsets"], np.int64),
        heads=np.frombuffer(raw["heads"], np.uint16),
        space_after=np.frombuffer(raw["space_after"], bool),
        multiwords=np.frombuffer(raw["multiwords"], np.int64).reshape(-1, 3),
        relations=Strings(np.frombuffer(raw["relations"], np.uint16), names.pop("relations")),
        **{name: Strings(np.frombuffer(raw[name], np.int32), names[name]) for name in names},
    )
