"""Sentences to vectors and back, fast, on CPUs.

The names in `__all__` are the public interface; every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING

from pytreerae import _moved  # noqa: F401

if TYPE_CHECKING:
    from pytreerae.api.encoder import SentenceEncoder
    from pytreerae.api.fetching import fetch
    from pytreerae.api.labellers import ActTagger, Classifier, Conversation, PairClassifier
    from pytreerae.api.loading import load
    from pytreerae.api.parser import Parser
    from pytreerae.api.rctm import RCTM
    from pytreerae.api.rescoring import rescore, tune
    from pytreerae.api.tree_rae import TreeRAE
    from pytreerae.api.vectorizer import SentenceVectorizer
    from pytreerae.errors import Error, InputError, PytreeraeWarning, UsageError
    from pytreerae.formats.conllu import read_conllu, write_conllu
    from pytreerae.formats.lines import read_lines
    from pytreerae.formats.nbest import NBestEntry, read_nbest
    from pytreerae.formats.parallel import read_parallel
    from pytreerae.formats.vectors import WordVectors, read_vectors
    from pytreerae.models.translation.model import Perplexity, Score
    from pytreerae.models.tree_rae.evaluation import Evaluation
    from pytreerae.tasks.classify.scoring import Accuracy
    from pytreerae.tasks.paraphrase.request import Paraphrase
    from pytreerae.tasks.rescore.reranking import Tuning
    from pytreerae.text.corpus import Corpus
    from pytreerae.text.decoded import Decoded
    from pytreerae.text.tree import Tree
    from pytreerae.text.vocabulary import Vocabulary

__version__: str

__all__ = [
    "RCTM",
    "Accuracy",
    "ActTagger",
    "Classifier",
    "Conversation",
    "Corpus",
    "Decoded",
    "Error",
    "Evaluation",
    "InputError",
    "NBestEntry",
    "PairClassifier",
    "Paraphrase",
    "Parser",
    "Perplexity",
    "PytreeraeWarning",
    "Score",
    "SentenceEncoder",
    "SentenceVectorizer",
    "Tree",
    "TreeRAE",
    "Tuning",
    "UsageError",
    "Vocabulary",
    "WordVectors",
    "fetch",
    "load",
    "read_conllu",
    "read_lines",
    "read_nbest",
    "read_parallel",
    "read_vectors",
    "rescore",
    "tune",
    "write_conllu",
]

# Names are imported on first use, so that `--help` and parser processes start without NumPy.
_HOMES = {
    "tasks.classify.scoring": ("Accuracy",),
    "api.vectorizer": ("SentenceVectorizer",),
    "api.labellers": ("ActTagger", "Classifier", "Conversation", "PairClassifier"),
    "api.encoder": ("SentenceEncoder",),
    "api.fetching": ("fetch",),
    "api.loading": ("load",),
    "api.tree_rae": ("TreeRAE",),
    "models.tree_rae.evaluation": ("Evaluation",),
    "errors": ("Error", "InputError", "PytreeraeWarning", "UsageError"),
    "formats.conllu": ("read_conllu", "write_conllu"),
    "formats.lines": ("read_lines",),
    "formats.vectors": ("WordVectors", "read_vectors"),
    "tasks.paraphrase.request": ("Paraphrase",),
    "api.parser": ("Parser",),
    "api.rctm": ("RCTM",),
    "api.rescoring": ("rescore", "tune"),
    "formats.nbest": ("NBestEntry", "read_nbest"),
    "formats.parallel": ("read_parallel",),
    "models.translation.model": ("Perplexity", "Score"),
    "tasks.rescore.reranking": ("Tuning",),
    "text.corpus": ("Corpus",),
    "text.decoded": ("Decoded",),
    "text.tree": ("Tree",),
    "text.vocabulary": ("Vocabulary",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version(__name__)
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
