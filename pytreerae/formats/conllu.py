"""CoNLL-U, the format of Universal Dependencies."""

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
    """The trees of a CoNLL-U file.

    With `skip_invalid`, a broken sentence reads as an empty tree, and a warning gives the count.
    """
    (columns,) = scan_conllu(path, read_blocks(path, encoding, skip_invalid), skip_invalid)
    return corpus_of(columns)


def write_conllu(trees: Iterable[Tree], path: PathLike) -> None:
    """Writes trees as CoNLL-U. An empty tree is a block that holds only `# empty`."""
    with open_output(path) as file:
        for tree in trees:
            file.write(format_tree(tree).encode())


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
    turn: tuple[int, int] = (0, 1),
) -> Iterator[Columns]:
    """The sentences in parts of about `part_size` words and sentences, or all in one part.

    With the `turn` (r, n), only every n-th from the r-th on is wanted, and the rest may be empty.
    """
    # Only a full reading can tell where a broken sentence ends.
    scanner = Scanner(MOST_WORDS, skip_invalid, *((0, 1) if skip_invalid else turn))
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


def format_tree(tree: Tree) -> str:
    if not tree:
        return EMPTY_SENTENCE
    text = _LINE_ENDS.sub(" ", tree.text).strip() if tree.spaces else tree.text
    lines, spaces = [f"# text = {text}"], dict(tree.spaces)
    multiwords = {first: (last, text) for first, last, text in tree.multiwords}
    misc = ["_" if space else "SpaceAfter=No" for space in tree.space_after]
    for word in spaces.keys() - {0}:
        misc[word - 1] = f"SpacesAfter={_escaped(spaces[word])}"
    if 0 in spaces:
        first = multiwords.get(1, (1,))[0] - 1
        misc[first] = f"{misc[first]}|SpacesBefore={_escaped(spaces[0])}".removeprefix("_|")
    columns = (tree.words, tree.lemmas, tree.upos, tree.xpos, tree.features, tree.heads)
    for number, fields in enumerate(zip(*columns, tree.relations, strict=True), 1):
        if number in multiwords:
            last, text = multiwords[number]
            lines.append("\t".join([f"{number}-{last}", text, *"_" * 7, misc[last - 1]]))
            misc[number - 1 : last] = "_" * (last - number + 1)
        lines.append("\t".join(map(str, [number, *fields, "_", misc[number - 1]])))
    return "\n".join(lines) + "\n\n"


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
