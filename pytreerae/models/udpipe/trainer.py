"""Making a UDPipe model from a treebank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ufal import udpipe

from pytreerae.errors import UsageError
from pytreerae.formats.conllu import format_tree
from pytreerae.formats.output import atomic_write, check_writable
from pytreerae.formats.source import PathLike
from pytreerae.text.tree import Tree


def train_udpipe(
    trees: Iterable[Tree],
    path: PathLike,
    dev: Iterable[Tree],
    tokenizer: str,
    tagger: str,
    parser: str,
) -> None:
    """The strings are UDPipe's options for each stage. It logs to standard error."""
    if "none" in (tokenizer, tagger, parser):
        raise UsageError("a parser needs all three stages, so none of them can be 'none'")
    check_writable(path)
    sentences, error = _sentences(trees), udpipe.ProcessingError()
    if not sentences:
        raise UsageError("there are no sentences to train on")
    content = udpipe.Trainer.train(
        "morphodita_parsito", sentences, _sentences(dev), tokenizer, tagger, parser, error
    )
    if error.occurred():
        raise UsageError(f"UDPipe could not train: {error.message}")
    with atomic_write(path) as partial:
        partial.write_bytes(bytes(content))


def _sentences(trees: Iterable[Tree]) -> Any:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    for number, tree in enumerate(trees, 1):
        if not isinstance(tree, Tree):
            raise TypeError(f"expected trees, not {type(tree).__name__}")
        sentence, error = udpipe.Sentence(), udpipe.ProcessingError()
        reader.setText(format_tree(tree).replace("\r", " "))  # it hangs on a lone CR
        if tree and reader.nextSentence(sentence, error):
            sentences.append(sentence)
        if error.occurred():
            raise UsageError(f"UDPipe cannot read sentence {number:,}: {error.message}")
    return sentences
