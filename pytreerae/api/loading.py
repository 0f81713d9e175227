"""Opening a model file of any kind."""

from __future__ import annotations

from typing import Any, TypeVar

from pytreerae.api import labellers, rctm, tree_rae
from pytreerae.api.bridge import Bridge
from pytreerae.api.embedder import Embedder
from pytreerae.api.encoder import SentenceEncoder
from pytreerae.api.parser import Parser
from pytreerae.errors import InputError, argument
from pytreerae.formats.model_file import read_model_file, refusing_damage
from pytreerae.formats.source import PathLike
from pytreerae.models.bridge.network import KIND as BRIDGE_KIND
from pytreerae.models.parser.model import KIND as PARSER_KIND
from pytreerae.tasks.autoencoder import train as autoencoder
from pytreerae.tasks.classify import acts, classifier, pairs
from pytreerae.tasks.search import encoder
from pytreerae.tasks.semantic import config as semantic
from pytreerae.training import checkpoint

_Model = TypeVar("_Model")
# By kind: the class, and what errors call it.
_KINDS: dict[str, tuple[type, str]] = {
    autoencoder.KIND: (tree_rae.TreeRAE, "an autoencoder"),
    semantic.KIND: (tree_rae.TreeRAE, "an autoencoder"),
    BRIDGE_KIND: (Bridge, "a bridge"),
    rctm.KIND: (rctm.RCTM, "a language or translation model"),
    classifier.SentenceLabeller.kind: (labellers.Classifier, "a sentence classifier"),
    pairs.PairLabeller.kind: (labellers.PairClassifier, "a classifier of pairs"),
    acts.ActLabeller.kind: (labellers.ActTagger, "a tagger of dialogue acts"),
    encoder.KIND: (SentenceEncoder, "a sentence encoder"),
}
_NAMES = dict(_KINDS.values()) | {
    Parser: "a parser",
    Embedder: "a model that makes vectors to search",
}


def load(path: PathLike) -> Any:
    """Opens a saved model of any kind. Weights are memory-mapped, and nothing in it is run."""
    file = read_model_file(path)
    if file.kind == PARSER_KIND:
        return Parser(path)
    with refusing_damage(path):
        if file.kind in _KINDS:
            return _KINDS[file.kind][0](file)
    if file.kind == checkpoint.KIND:
        raise InputError(
            path,
            None,
            f"this is a checkpoint, not a model; finish its run with {argument('resume', True)}",
        )
    raise InputError(path, None, f"this pytreerae has no model of kind {file.kind!r}")


def load_as(path: PathLike, wanted: type[_Model]) -> _Model:
    return _checked(path, load(path), wanted)


def load_encoder(path: PathLike) -> SentenceEncoder:
    """An autoencoder will do."""
    model = load(path)
    if isinstance(model, tree_rae.TreeRAE):
        return SentenceEncoder.from_autoencoder(model)
    return _checked(path, model, SentenceEncoder)


def _checked(path: PathLike, model: object, wanted: type[_Model]) -> _Model:
    if not isinstance(model, wanted):
        raise InputError(path, None, f"this is {_NAMES[type(model)]}, not {_NAMES[wanted]}")
    return model
