"""Opening a model of any kind: a file of ours, or a pretrained encoder.

Only the class of the model at hand is imported, since importing them all takes longer than
loading one.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any, TypeVar

from pytreerae.errors import InputError, UsageError, argument
from pytreerae.formats.hub import is_pretrained
from pytreerae.formats.model_file import read_model_file, refusing_damage
from pytreerae.formats.source import PathLike

if TYPE_CHECKING:
    from pytreerae.api.bridge import Bridge
    from pytreerae.api.encoder import SentenceEncoder
    from pytreerae.api.labellers import ActTagger, Classifier, PairClassifier
    from pytreerae.api.parser import Parser
    from pytreerae.api.pretrained import PretrainedEncoder
    from pytreerae.api.rctm import RCTM
    from pytreerae.api.tree_rae import TreeRAE
    from pytreerae.models.bert.network import Precision

    _Encoder = TreeRAE | PretrainedEncoder | SentenceEncoder
    Model = _Encoder | Bridge | Parser | RCTM | Classifier | PairClassifier | ActTagger

_Model = TypeVar("_Model")
# For each kind of file, its class, and the module of this package that has it.
_CLASSES = {
    "tree-rae": "tree_rae.TreeRAE",
    "semantic-rae": "tree_rae.TreeRAE",
    "pretrained encoder": "pretrained.PretrainedEncoder",
    "sentence-encoder": "encoder.SentenceEncoder",
    "bridge": "bridge.Bridge",
    "parser": "parser.Parser",
    "rctm": "rctm.RCTM",
    "classifier": "labellers.Classifier",
    "pair-classifier": "labellers.PairClassifier",
    "act-tagger": "labellers.ActTagger",
}
# What errors call each class.
_NOUNS = {
    "TreeRAE": "an autoencoder",
    "PretrainedEncoder": "a pretrained encoder",
    "SentenceEncoder": "a sentence encoder",
    "TextEncoder": "a model that encodes sentences",
    "Embedder": "a model that makes vectors to search",
    "Bridge": "a bridge",
    "Parser": "a parser",
    "RCTM": "a language or translation model",
    "Classifier": "a sentence classifier",
    "PairClassifier": "a classifier of pairs",
    "ActTagger": "a tagger of dialogue acts",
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
        from pytreerae.api.pretrained import open_pretrained

        return open_pretrained(path, precision or "int8")
    if precision is not None:
        raise UsageError(f"{argument('precision')} is only for a hub name or a folder")
    model: Model = _load_file(path)
    return model


def load_as(path: PathLike, wanted: type[_Model]) -> _Model:
    """As `load`, but a model of another class raises an InputError that names both."""
    return _checked(path, load(path), wanted)


def load_encoder(path: PathLike) -> SentenceEncoder:
    """As `load_as`, but an autoencoder or a pretrained encoder will do."""
    from pytreerae.api.encoder import SentenceEncoder
    from pytreerae.api.pretrained import PretrainedEncoder
    from pytreerae.api.saved import file_of
    from pytreerae.api.tree_rae import TreeRAE

    model = load(path)
    if isinstance(model, TreeRAE):
        return SentenceEncoder.from_autoencoder(model)
    if isinstance(model, PretrainedEncoder):
        return SentenceEncoder(file_of(model))
    return _checked(path, model, SentenceEncoder)


def _load_file(path: PathLike) -> Any:
    file = read_model_file(path)
    if file.kind == "checkpoint":
        remedy = f"finish its run with {argument('resume', True)}"
        raise InputError(path, None, f"this is a checkpoint, not a model; {remedy}")
    with refusing_damage(path):
        if file.kind not in _CLASSES:
            raise InputError(path, None, f"this pytreerae has no model of kind {file.kind!r}")
    module, name = _CLASSES[file.kind].split(".")
    model_class = getattr(importlib.import_module(f"pytreerae.api.{module}"), name)
    if file.kind == "parser":  # which pickles as its path
        return model_class(path)
    with refusing_damage(path):
        return model_class(file)


def _checked(path: PathLike, model: object, wanted: type[_Model]) -> _Model:
    if not isinstance(model, wanted):
        given = _NOUNS[type(model).__name__]
        raise InputError(path, None, f"this is {given}, not {_NOUNS[wanted.__name__]}")
    return model
