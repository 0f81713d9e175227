"""Opening a model of any kind: a file of ours, or a pretrained encoder."""

from __future__ import annotations

from typing import TypeVar

from pytreerae.api import labellers, rctm, tree_rae
from pytreerae.api.bridge import Bridge
from pytreerae.api.embedder import Embedder
from pytreerae.api.encoder import SentenceEncoder
from pytreerae.api.parser import Parser
from pytreerae.api.pretrained import PretrainedEncoder
from pytreerae.api.saved import file_of
from pytreerae.errors import InputError, UsageError, argument
from pytreerae.formats.hub import is_pretrained
from pytreerae.formats.model_file import read_model_file, refusing_damage
from pytreerae.formats.source import PathLike
from pytreerae.models.bert.config import KIND as PRETRAINED_KIND
from pytreerae.models.bert.encoder import BertEncoder
from pytreerae.models.bert.network import Precision
from pytreerae.models.bridge.network import KIND as BRIDGE_KIND
from pytreerae.models.parser.model import KIND as PARSER_KIND
from pytreerae.tasks.autoencoder import train as autoencoder
from pytreerae.tasks.classify import acts, classifier, pairs
from pytreerae.tasks.search import encoder
from pytreerae.tasks.semantic import config as semantic
from pytreerae.training import checkpoint

Model = (
    tree_rae.TreeRAE
    | PretrainedEncoder
    | SentenceEncoder
    | Bridge
    | Parser
    | rctm.RCTM
    | labellers.Classifier
    | labellers.PairClassifier
    | labellers.ActTagger
)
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
    PRETRAINED_KIND: (PretrainedEncoder, "a pretrained encoder"),
}
_NAMES = dict(_KINDS.values()) | {
    Parser: "a parser",
    Embedder: "a model that makes vectors to search",
}


def load(path: PathLike, *, precision: Precision | None = None) -> Model:
    """Opens a model of any kind. Weights are memory-mapped, and nothing in it is run.

    A pretrained encoder is downloaded and converted the first time, and then needs no network.

    Args:
        path: A file that `save` wrote; "english"; or a pretrained sentence encoder, as a folder or
            as its name on the Hugging Face hub, "owner/model" or "owner/model@revision".
        precision: For such a folder or name: "int8", the default, "bfloat16" or "float32".

    Returns:
        An instance of the class that saved the file, or else a `PretrainedEncoder`.

    Raises:
        InputError: The model cannot be found, downloaded or read, or is of an architecture that
            pytreerae does not run.
        UsageError: The precision is unknown, or is given for a file.
    """
    if is_pretrained(path):
        pretrained = BertEncoder.open(path, precision or "int8")
        return PretrainedEncoder(pretrained.file, pretrained)
    if precision is not None:
        raise UsageError(f"{argument('precision')} is only for a hub name or a folder")
    file = read_model_file(path)
    if file.kind == PARSER_KIND:
        return Parser(path)
    with refusing_damage(path):
        if file.kind in _KINDS:
            model: Model = _KINDS[file.kind][0](file)
            return model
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
    """An autoencoder or a pretrained encoder will do."""
    model = load(path)
    if isinstance(model, tree_rae.TreeRAE):
        return SentenceEncoder.from_autoencoder(model)
    if isinstance(model, PretrainedEncoder):
        return SentenceEncoder(file_of(model))
    return _checked(path, model, SentenceEncoder)


def _checked(path: PathLike, model: object, wanted: type[_Model]) -> _Model:
    if not isinstance(model, wanted):
        raise InputError(path, None, f"this is {_NAMES[type(model)]}, not {_NAMES[wanted]}")
    return model
