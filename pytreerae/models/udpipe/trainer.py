"""Making a UDPipe model from a treebank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ufal import udpipe

from pytreerae.errors import UsageError
from pytreerae.formats.conllu import format_tree
from pytreerae.formats.output import atomic_write, check_writable
from pytreerae.formats.source import PathLike
from pytreerae.text.corpus import columns_of, corpus_of
from pytreerae.text.tree import Tree
from pytreerae.text.withholding import disguised


def train_udpipe(
    trees: Iterable[Tree],
    path: PathLike,
    dev: Iterable[Tree],
    tokenizer: str,
    tagger: str,
    parser: str,
    *,
    redact: bool = True,
) -> None:
    """Trains a UDPipe model, and writes it. UDPipe logs to standard error.

    Args:
        trees: The treebank.
        path: The file to write.
        dev: Held-out trees, which may be none.
        tokenizer: UDPipe's options for that stage, as "a=1;b=2".
        tagger: Likewise.
        parser: Likewise.
        redact: Whether to disguise long numbers and addresses, which its dictionaries would keep.

    Raises:
        UsageError: If a stage is left out, or UDPipe refuses the trees or the options.
        TypeError: If something other than trees is given.
        Error: If the file cannot be written.
    """
    if "none" in (tokenizer, tagger, parser):
        raise UsageError("a parser needs all three stages, so none of them can be 'none'")
    check_writable(path)
    sentences = _sentences(corpus_of(disguised(columns_of(trees))) if redact else trees)
    if not sentences:
        raise UsageError("there are no sentences to train on")
    error = udpipe.ProcessingError()
    content = udpipe.Trainer.train(
        "morphodita_parsito", sentences, _sentences(dev), tokenizer, tagger, parser, error
    )
    if error.occurred():
        raise UsageError(f"UDPipe could not train: {error.message}")
    with atomic_write(path) as partial:
        partial.write_bytes(bytes(content))


def _sentences(trees: Iterable[Tree]) -> Any:
    """The trees as UDPipe's `Sentences`, without the empty ones."""
    reader = udpipe.InputFormat.newConlluInputFormat()
    sentences = udpipe.Sentences()
    for row, tree in enumerate(trees):
        if not isinstance(tree, Tree):
            raise TypeError(f"expected trees, not {type(tree).__name__}")
        sentence = udpipe.Sentence()
        error = udpipe.ProcessingError()
        reader.setText(format_tree(tree).replace("\r", " "))  # it hangs on a lone CR
        if tree and reader.nextSentence(sentence, error):
            sentences.append(sentence)
        if error.occurred():
            place = f"the sentence in row {row:,}, counting from 0"
            raise UsageError(f"UDPipe cannot read {place}: {error.message}")
    return sentences
